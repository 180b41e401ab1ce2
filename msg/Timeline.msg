# One possible future.

# The share of all rollouts that this timeline stands for, above 0 and at most 1.
float32 weight
# True: the task is over when the last segment ends. False: it goes on past the horizon.
bool task_ends
# In order and without gaps. The first is the activity under way, so it starts at or before 0.
Segment[] segments
