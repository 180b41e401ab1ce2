import pytest

from anticipation_ros.core.errors import InputError
from anticipation_ros.evaluation.parameters import read_settings
from anticipation_ros.io.definitions import share_path
from anticipation_ros.pipeline.settings import PipelineSettings


def test_the_shipped_configuration_gives_the_defaults():
    assert read_settings(share_path("config", "kitchen.yaml"), None) == (PipelineSettings(), [])


def test_a_section_sets_its_own_node_and_the_seed_option_wins(tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(
        "/**: {ros__parameters: {seed: 4, horizon_s: 60, horizn_s: 5}}\n"
        "alice: {perception: {ros__parameters: {timeout_s: 9}}}\n"
        "/planner: {ros__parameters: {timeout_s: 1, speed: 2}}\n"
    )
    settings, notes = read_settings(file, None)
    assert [stage.timeout_s for stage in settings] == [9, 2, 2]
    assert (settings.forecast.horizon_s, settings.interaction.seed) == (60, 4)
    assert len(notes) == 1 and "did you mean 'horizon_s'" in notes[0]
    assert read_settings(file, 0)[0].forecast.seed == 0


def test_a_misspelt_node_is_pointed_out_and_numbers_are_read_as_ros_reads_them(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "forcast: {ros__parameters: {rollouts: 9}}\nforecast: {ros__parameters: {horizon_s: 1e2}}"
    )
    settings, (note,) = read_settings(tmp_path / "p.yaml", None)
    assert "did you mean 'forecast'" in note and settings.forecast.horizon_s == 100


def test_renamed_keypoints_are_not_passed_over_in_silence(tmp_path):
    (tmp_path / "p.yaml").write_text("interaction: {ros__parameters: {keypoint_names: nose:=head}}")
    (note,) = read_settings(tmp_path / "p.yaml", None)[1]
    assert "keypoint_names" in note and "--remap" in note


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "is not YAML"),
        ("horizon_s: 60", "no ros__parameters"),
        ("forecast: {ros__parameters: {rollouts: 0}}", "rollouts must be between"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=f"p.yaml.*{cause}"):
        read_settings(tmp_path / "p.yaml", None)
