from argparse import Namespace

import pytest

from anticipation_ros.cli.node_options import node_options
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.definitions import share_path


def options_for(file):
    return node_options(Namespace(params_file=file, model=None, device=None, seed=None))


def parameter_file(folder, line):
    (folder / "mine.yaml").write_text(f"/**:\n  ros__parameters:\n    {line}\n")
    return folder / "mine.yaml"


def test_a_misspelt_parameter_is_pointed_out(tmp_path, capsys):
    options_for(parameter_file(tmp_path, "horizon: 45.0"))
    assert "horizon in mine.yaml is not used (did you mean 'horizon_s'?)" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["use_sim_time: true", "keypoint_names: nose:=head", None])
def test_the_nodes_own_parameters_pass_without_a_word(tmp_path, capsys, line):
    file = parameter_file(tmp_path, line) if line else share_path("config", "kitchen.yaml")
    ros_arguments, _ = options_for(file)
    assert (ros_arguments[-1], capsys.readouterr().err) == (str(file), "")


def test_a_bad_value_is_named_with_its_file(tmp_path):
    with pytest.raises(InputError, match=r"mine\.yaml: horizon_s must be between"):
        options_for(parameter_file(tmp_path, "horizon_s: -4.0"))


@pytest.mark.parametrize(
    "text",
    [
        "# Nothing differs yet.\n",
        "interaction:\n  ros__parameters:\n    enabled: n\n",
        "forecast:\n  ros__parameters:\n    horizon_s: 60.0\t# A minute.\n",
    ],
)
def test_a_file_that_ros_accepts_is_passed_on(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    assert options_for(tmp_path / "mine.yaml")[0][-1] == str(tmp_path / "mine.yaml")
