# depthai-ros with its default network, MobileNet-SSD, and ROS4HRI's bodies. See docs/trackers.md.

/**:
  ros__parameters:
    human_type: IdsList
    objects_type: Detection3DArray
    network_width: 300
    network_height: 300
    network_fit: crop
    class_names: "5:=bottle 9:=chair 11:=diningtable 15:=person"
