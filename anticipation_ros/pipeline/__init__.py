"""Each node's whole behaviour, without ROS: stamped inputs in, stamped results out."""
