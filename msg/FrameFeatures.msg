# One camera frame, described by your own network.

# stamp: the time of the frame.
std_msgs/Header header
# Finite numbers, as many as the model was trained on.
float32[] features
