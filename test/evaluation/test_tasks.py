from anticipation_ros.evaluation.tasks import pooled


def test_the_delay_runs_until_the_task_is_right_for_good():
    scores = pooled([[True, False, True, True], [True, True, False, False], []])
    assert scores == {"task_accuracy": 5 / 8, "task_accuracy_at_end": 0.5, "task_delay_s": 2}
