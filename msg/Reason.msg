# The codes in the `reason` fields of this package's messages. It is never published itself.

uint8 NONE=0              # Nothing to report.
uint8 NO_INPUT=1          # Nothing has come on an input topic.
uint8 INPUT_STOPPED=2     # An input topic has been silent for longer than its timeout.
uint8 SWITCHED_OFF=3      # The model or a parameter leaves this part out. This is no fault.
uint8 BAD_INPUT=4         # Messages come and are dropped: damaged, too large, or badly stamped.
uint8 MODEL_MISMATCH=5    # The input's size, keypoints or vocabulary are not the model's.
uint8 UNFAMILIAR_INPUT=6  # The input is unlike the model's training data.
uint8 NO_PERSON=7         # The tracker sees nobody.
uint8 CLOCK_SKEW=8        # Stamps disagree with each other or with the node's clock.
uint8 HISTORY_LOST=9      # The recogniser restarted in mid-task; what was done before is unknown.
uint8 NO_OBJECTS=10       # The person's track comes and the objects' does not.
uint8 FROZEN_INPUT=11     # New messages repeat the same picture, vector or pose.
uint8 SEVERAL_PEOPLE=12   # The tracker sees more than one person, and one of them is followed.
