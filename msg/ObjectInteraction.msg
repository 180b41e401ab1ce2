# One object's part in Interactions.

# The object, and whether it is about to be handled.
WatchedObject watched
# The probability of each of Interactions.affordances now. NaN: unknown.
float32[] detected
# The same at look_ahead_s.
float32[] anticipated
