# A fact from a planner or an operator. It enters the history as certain.

uint8 STARTED=0  # The person has started the activity; whatever came before it has ended.
uint8 DONE=1     # The activity is complete, whoever did it. If it was under way, a pause begins.
uint8 RESET=2    # The task starts anew: forget the history.
uint8 TASK=3     # The person does this task, or is about to.
uint8 RETRACT=4  # Withdraws the newest event about this activity or task, as if it had not come.

# stamp: when it happened. Zero: now.
std_msgs/Header header
# A name from the model's activities, or with TASK from its tasks. Unused with RESET.
string activity
# STARTED, DONE, RESET, TASK or RETRACT.
uint8 kind
