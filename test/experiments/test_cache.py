from anticipation_ros.experiments.cache import imported_by


def test_a_fold_is_kept_only_while_all_the_code_that_it_reaches_is_the_same():
    reached = {
        name.partition(".")[2] for name in imported_by("anticipation_ros.experiments.cad120.tracks")
    }
    assert {"models.interaction.beliefs", "core.body", "experiments.cad120.tracks"} <= reached
    assert "models.interaction.torch_ops" in reached  # It is imported within a function.
    assert "display.picture" not in reached
