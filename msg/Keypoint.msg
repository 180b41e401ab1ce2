# One point of a body. 2-D: pixels, x to the right and y down. 3-D: metres.

# Such as "head" or "right_hand". A model looks keypoints up by name, in any order.
string name
# NaN: not seen.
float32 x
# NaN: not seen.
float32 y
# Unused in 2-D.
float32 z
# 0 to 1. At 0 the point counts as not seen.
float32 confidence 1.0
