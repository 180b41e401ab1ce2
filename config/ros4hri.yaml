# ROS4HRI's bodies, with any detector whose boxes are in the camera's pixels. See docs/trackers.md.

/**:
  ros__parameters:
    human_type: IdsList
    objects_type: Detection2DArray
