# A box along the axes of the enclosing message's frame.
# 2-D: pixels, x to the right and y down, and the third values are 0. 3-D: metres.

# x, y, z of the middle. NaN: the object is hidden.
float32[3] center
# The whole extent along x, y, z.
float32[3] size
