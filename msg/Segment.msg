# One stretch of one activity.

# Its name. In a short-range timeline, a sub-activity's.
string activity
# Seconds from the enclosing message's header.stamp, negative in the past.
float32 start_s
# Seconds, never negative. A timeline's last segment may run past the horizon.
float32 duration_s
