# Every parameter with its default. docs/interfaces.md describes them. A file of your own, given as
# params_file, needs only the ones that differ.

/**:
  ros__parameters:
    model: ""  # kitchen on a real camera, and shipped when simulating or replaying.
    device: auto
    autostart: true
    seed: 0
    timeout_s: 2.0
    heartbeat_s: 0.5

    # perception and interaction
    slop_s: 0.02
    hold_s: 1.0
    human_type: HumanFeatures
    objects_type: ObjectFeatures
    keypoint_names: ""
    min_confidence: 0.3
    class_names: ""
    image_width: 0
    image_height: 0
    network_width: 0
    network_height: 0
    network_fit: letterbox

    # perception
    use_segmenter: true
    absent_s: 120.0
    over_s: 20.0

    # interaction
    enabled: true

    # forecast. The first five can change while it runs.
    horizon_s: 120.0
    time_step_s: 1.0
    rollouts: 512
    timelines: 25
    rate_hz: 10.0
    use_activities: true
    use_interactions: true
