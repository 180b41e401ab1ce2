# yolo_ros: a pose model gives the person, and a detection model the objects. See docs/trackers.md.

/**:
  ros__parameters:
    human_type: DetectionArray
    objects_type: DetectionArray
