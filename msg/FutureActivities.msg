# What one person will do next, when, and how sure that is. Published reliably, latched, depth 1,
# on new input and as a heartbeat when input stops.
#
# Every time that ends in _s is in seconds from header.stamp, negative in the past. Add the
# message's age (now - header.stamp) to a lead time before you look it up. Unknown is NaN, never 0.
#
# What the long-range fields hold in each status:
#   OK, DEGRADED    Everything. Under DEGRADED the input was poor: don't commit a robot to it.
#   WAITING, STALE  timelines, probabilities and started_by are empty, the per-activity arrays are
#                   NaN, and current_activity is "unknown".

uint8 OK=0        # The forecast rests on fresh, familiar input.
uint8 WAITING=1   # No usable input has come yet, or this part is switched off.
uint8 DEGRADED=2  # Input comes, but it is unfamiliar or incomplete.
uint8 STALE=3     # Input came and has stopped.

# stamp: the time of the newest observation used, not of publishing. Zero before the first one.
std_msgs/Header header
# Names this run of the task. When it changes, forget what you did for the last one. Zero: none.
builtin_interfaces/Time session_start
# Names the model folder's content, in hexadecimal digits.
string model_hash
# How far ahead the timelines and grids reach, in seconds.
float32 horizon_s

# The status of the long-range fields. short_range has its own.
uint8 status
# Why, as a constant of Reason.msg. Under OK it is NONE, or a caveat.
uint8 reason
# The reason as a sentence for people. Empty with NONE.
string reason_text

# Distinct possible futures, heaviest first. Their weights sum to 1.
Timeline[] timelines

# The vocabulary. It ends with "idle" (a pause) and "unknown". Index a below is a place in it.
string[] activities
# Seconds between two rows of the grids. Row 0 is header.stamp; the last is at or before horizon_s.
float32 time_step_s
# [row * activities.size() + a]: the probability that a is under way at row * time_step_s.
# A row sums to 1 less the probability that the task is over by then.
float32[] probabilities
# [row * activities.size() + a]: the probability that the next start of a has come by
# row * time_step_s. The run of an activity that is under way now is not its next start.
float32[] started_by

# [a]: the probability that a has been completed in this session. 1 if an event said so.
float32[] done
# [a]: 10% of the next starts of a that fall within the horizon come by this time. NaN: none does.
float32[] next_start_p10_s
# [a]: the same for 50%.
float32[] next_start_p50_s
# [a]: the same for 90%.
float32[] next_start_p90_s

# The most probable activity now.
string current_activity
# Its probability, 0 to 1. NaN: unknown.
float32 current_probability
# The median of its remaining time, in seconds. It may exceed horizon_s. NaN: unknown.
float32 current_time_left_s

# The next few seconds: what the hands do, and to which object.
ShortRange short_range

# The tasks that the model knows. Empty: it was trained without tasks.
string[] tasks
# [t]: the probability that tasks[t] is the one under way. NaN under WAITING and STALE.
float32[] task_probabilities
