# One object's part in Labels.

# The tracker's id of the object.
string id
# Its affordances, in order. A gap has no label.
Segment[] segments
