# What the person has done in this session. Each message is complete in itself, so a lost one costs
# nothing. Another recogniser may publish it: a stamp and one account are enough.

# stamp: the time of the newest observation used. Zero before the first one.
std_msgs/Header header
# Names this run of the task. Zero: no session is open, or the publisher keeps none.
builtin_interfaces/Time session_start
# Counts the publisher's sessions from 1, so that its restart can be noticed. 0: not counted.
uint32 session_number

# OK (0), WAITING, DEGRADED or STALE, as in FutureActivities. WAITING and STALE have no accounts.
uint8 status
# Why, as a constant of Reason.msg.
uint8 reason
# The reason as a sentence for people. Empty with NONE.
string reason_text

# The recogniser's vocabulary. Empty: not stated.
string[] activities
# Weighted accounts of the past, heaviest first, at most 64.
Account[] accounts
# Activities that an event has stated to be done in this session, by whomever.
string[] stated_done

# The tasks that the recogniser knows. Empty: it names none.
string[] tasks
# [t]: the probability that tasks[t] is the one under way. Empty: not stated.
float32[] task_probabilities
