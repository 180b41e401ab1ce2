# What the hands do now and next, and to which object. This is no safety function.
#
# Under WAITING and STALE, all arrays are empty. When the tracks are unfamiliar or show nobody,
# every probability is NaN and timelines is empty.

# stamp: the time of the person's track that was used. Zero before the first one.
std_msgs/Header header
# OK, WAITING, DEGRADED or STALE, as in FutureActivities.
uint8 status
# Why, as a constant of Reason.msg.
uint8 reason
# The reason as a sentence for people. Empty with NONE.
string reason_text

# The person's vocabulary.
string[] sub_activities
# The objects' vocabulary. Empty if the model was trained without affordances.
string[] affordances
# Seconds from header.stamp to the time that the anticipated fields are about. NaN: unknown.
float32 look_ahead_s
# Seconds from header.stamp that each object's handled_soon covers. NaN: unknown.
float32 window_s

# The probability of each of sub_activities now.
float32[] detected
# The same at look_ahead_s.
float32[] anticipated
# Every object that is being tracked.
ObjectInteraction[] objects
# Sampled sub-activity timelines, heaviest first.
Timeline[] timelines
