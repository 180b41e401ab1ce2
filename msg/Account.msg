# One account of what has happened in a session.

# Its probability among the message's accounts. Weights are normalised; a lone account may give 0.
float32 weight
# In order, at most 512. The last is under way at header.stamp. A gap is read as "idle".
PastSegment[] segments
