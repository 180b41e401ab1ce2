rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2000000000
  files:
  - duration:
      nanoseconds: 2000000000
    message_count: 3
    path: format_1.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 3
  relative_file_paths:
  - format_1.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /labels
      offered_qos_profiles: ''
      serialization_format: cdr
      type: anticipation_ros/msg/Labels
      type_description_hash: 
        RIHS01_6c05a3679420e32623488a4abbf29693209b56b5b658c56f013a97c2c7873c07
  - message_count: 1
    topic_metadata:
      name: /observed_activities
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: anticipation_ros/msg/ObservedActivities
      type_description_hash: 
        RIHS01_92861f3323cdb90ff0ec1350829533b9a6fce64c06986112efffa09ce23c3b52
  - message_count: 1
    topic_metadata:
      name: /future_activities
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: anticipation_ros/msg/FutureActivities
      type_description_hash: 
        RIHS01_375f419408aa98513dd1c3582428b62afe1a25b76973a9fb2ad0d7fd719d71eb
  version: 8
