"""Reads the nodes' parameter file with no ROS, so that scoring runs with the robot's settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.pipeline.settings import PipelineSettings


class _Loader(yaml.SafeLoader):
    """Reads 1e2 as a number, and y and n as booleans, as ROS does and PyYAML does not."""

    bool_values = yaml.SafeLoader.bool_values | {"y": True, "n": False}


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"[yYnN]$"), "yYnN")


def read_settings(
    path: Path | None, seed: int | None, *, for_bags: bool = True
) -> tuple[PipelineSettings, list[str]]:
    """Return the settings, and a note on each name that seems misspelt. `seed` wins."""
    stages: dict[str, Any] = PipelineSettings()._asdict()
    notes = []
    if path:
        try:
            sections = list(_sections(yaml.load(path.read_bytes(), _Loader), ""))
        except (yaml.YAMLError, RecursionError) as error:
            if for_bags:
                raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
            sections = []  # ROS judges the nodes' file, and allows more, such as tabs.
        if for_bags and not sections:
            raise InputError(f"{path} is no parameter file: it has no ros__parameters")
        for node, parameters in sections:
            names = [name for name in stages if node in (name, "*", "**")]
            if not names and (hint := suggestion(node, stages)):
                notes.append(f"{node} in {path.name} is none of the three nodes{hint}")
            known = {field for name in names for field in vars(stages[name])}
            for name in names:
                given = {k: v for k, v in parameters.items() if k in vars(stages[name])}
                try:
                    stages[name] = replace(stages[name], **given)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
            # The nodes have further parameters, such as their topics' types, which no stage reads.
            notes += [
                f"{key} in {path.name} is not used{hint}"
                for key in map(str, parameters)
                if key not in known and (hint := suggestion(key, known))
            ]
        if for_bags and any(parameters.get("keypoint_names") for _, parameters in sections):
            notes.append(f"keypoint_names in {path.name} is not used: bags take each by --remap")
    if seed is not None:
        stages = {name: replace(settings, seed=seed) for name, settings in stages.items()}
    return PipelineSettings(**stages), notes


def _sections(tree: Any, node: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    """Yield each node's name, without its namespace, and its parameters."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key != "ros__parameters":
            yield from _sections(branch, str(key).rsplit("/", 1)[-1])
        elif isinstance(branch, dict):
            yield node, branch
