# The objects in one sensor frame. Publish it also when there are none.

# stamp: the time of the sensor's frame. frame_id: the same frame as in HumanFeatures.
std_msgs/Header header
# 2 for pixels, 3 for metres. It must be what the model was trained on.
uint8 dimensions 2
# At most 32, in any order.
TrackedObject[] objects
