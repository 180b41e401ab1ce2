# A fact from a planner or an operator. It enters the history as certain.

uint8 STARTED=0  # The person has started the activity; whatever came before it has ended.
uint8 DONE=1     # The activity is complete, whoever did it. If it was under way, a pause begins.
uint8 RESET=2    # The task starts anew: forget the history.

# stamp: when it happened. Zero: now.
std_msgs/Header header
# A name from the model's vocabulary. Unused with RESET.
string activity
# STARTED, DONE or RESET.
uint8 kind
