# The true labels of a whole recording, which a bag carries on the topic `labels` for training and
# scoring. No node reads it.

# stamp: time 0 of the recording.
std_msgs/Header header
# Who was recorded. Empty: not stated.
string person
# False: the recording stops before the task does.
bool finished
# In order and without gaps. Empty: not labelled.
Segment[] activities
# In order. A gap has no label.
Segment[] sub_activities
# One entry for each labelled object.
AffordanceLabels[] affordances
# The task that was done. Empty: not stated.
string task
