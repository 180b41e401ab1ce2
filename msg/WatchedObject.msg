# Whether the person is about to handle one object.

# The tracker's id.
string id
# The tracker's category, such as "cup".
string category
# Where it was last seen, in the units and frame of object_features.
Box box
# The probability that the person reaches for it or moves it now. NaN: unknown.
float32 handled_now
# The probability that they do so at some time within window_s. NaN: unknown.
float32 handled_soon
