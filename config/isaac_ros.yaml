# Isaac ROS's YOLOv8, with ROS4HRI's bodies. See docs/trackers.md.

/**:
  ros__parameters:
    human_type: IdsList
    objects_type: Detection2DArray
    network_width: 640
    network_height: 640
    network_fit: letterbox
