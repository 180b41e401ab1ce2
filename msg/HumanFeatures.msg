# One person, as a tracker sees them. No seen keypoint and no vector means that nobody is there.

# stamp: the time of the sensor's frame. frame_id: the same frame as in ObjectFeatures.
std_msgs/Header header
# 2 for pixels, 3 for metres. It must be what the model was trained on.
uint8 dimensions 2
# At most 256.
Keypoint[] keypoints
# Your own features, of the size that the model was trained on. Empty: none.
float32[] features
