# The next few seconds, as a part of FutureActivities. This is no safety function.
#
# Under WAITING and STALE, objects is empty. Under those, and whenever the tracks are unfamiliar or
# show nobody, the sub-activities are "unknown" and every probability is NaN.

# OK, WAITING, DEGRADED or STALE, as in FutureActivities.
uint8 status
# Why, as a constant of Reason.msg.
uint8 reason
# The reason as a sentence for people. Empty with NONE.
string reason_text
# Seconds by which these fields are older than header.stamp. NaN: there was no input.
float32 age_s

# The most probable sub-activity now, such as "reaching".
string sub_activity
# Its probability, 0 to 1.
float32 sub_activity_probability
# Seconds from the observation to the time that sub_activity_ahead is about. NaN: unknown.
float32 look_ahead_s
# The most probable sub-activity then.
string sub_activity_ahead
# Its probability, 0 to 1.
float32 sub_activity_ahead_probability

# Seconds from the observation that each object's handled_soon covers. NaN: unknown.
float32 window_s
# Every object that is being tracked.
WatchedObject[] objects
