# One object, as a tracker sees it.

# Stays the same while the tracker follows the object. Unique within a message.
string id
# Such as "cup". One that the model never saw is fine.
string category
# Where it is. A size of 0 or a NaN means that it is hidden.
Box box
# Your own features, of the size that the model was trained on. Empty: none.
float32[] features
