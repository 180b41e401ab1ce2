"""Fetches an image-text network, which is too large to keep inside a model."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from anticipation_ros.core.errors import InputError

FOLDER_VARIABLE = "ANTICIPATION_BACKBONE"  # Names a folder that stands in for the hub.
_WEIGHTS = "model.safetensors"
_IMAGE_FILES = ("config.json", "preprocessor_config.json", _WEIGHTS)
_TEXT_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


def fetch(
    name: str,
    *,
    text: bool = False,
    to: Path | None = None,
    report: Callable[[int, int], None] | None = None,
) -> Path:
    """Return the network's folder, downloading only what is missing.

    `report` is told the bytes of the weights so far and in all, in place of a progress bar.
    """
    if not to and (folder := Path(os.environ.get(FOLDER_VARIABLE) or name).expanduser()).is_dir():
        return folder
    if not to and os.environ.get(FOLDER_VARIABLE):
        raise InputError(f"{FOLDER_VARIABLE} names {folder}, and there is no such folder")
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    def download(file: str) -> str:
        class Reporter(tqdm):  # type: ignore[type-arg]
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(total=options.get("total"), disable=True)
                self.n = options.get("initial", 0)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if report and self.total and file == _WEIGHTS:
                    report(int(self.n), int(self.total))

        with suppress(OSError):  # A robot with no network must not wait for one.
            return hf_hub_download(name, file, local_dir=to, local_files_only=True)
        quiet = report or file != _WEIGHTS
        return hf_hub_download(name, file, local_dir=to, tqdm_class=Reporter if quiet else None)

    try:
        files = [download(file) for file in (*_IMAGE_FILES, *_TEXT_FILES * text)]
    except Exception as error:  # The client's errors share no other base.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(
            f"the image network {name} cannot be downloaded ({cause}): with a network, run "
            f"`anticipation download MODEL`, or name its folder in {FOLDER_VARIABLE}"
        ) from None
    return Path(files[0]).parent
