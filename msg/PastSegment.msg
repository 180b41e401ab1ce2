# One stretch of the past.

# The activity's name, or "idle" for a pause, or "unknown" where nothing could be recognised.
string activity
# Seconds from header.stamp: zero or negative.
float32 start_s
# Seconds, never negative. For the activity under way, the time so far.
float32 duration_s
# True: it was stated as a fact. False: it was recognised, and may be wrong.
bool certain
