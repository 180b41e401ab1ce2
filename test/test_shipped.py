"""What may ship, and the tool that replaces a shipped part."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from anticipation_ros.io.model_folder import PARTS, SHIPPED, ModelFolder

TOOL = Path(__file__).parents[1] / "tools" / "train_shipped.py"


def test_the_shipped_model_is_small_and_its_cards_allow_shipping():
    model = ModelFolder.open()
    assert set(model.parts) == set(PARTS)
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
    for part in model.parts:
        card = model.entry(part).card
        assert card["data"].startswith(("Breakfast", "the simulated kitchen"))
        assert card["terms"] in ("CC BY 4.0", "Apache-2.0")
        assert card["command"].startswith(f"python tools/train_shipped.py {part}")
        assert card["scores"]


def test_parts_that_are_replaced_at_once_are_all_kept(tmp_path):
    replace_part, shipped = runpy.run_path(str(TOOL))["replace_part"], ModelFolder.open()

    def replace(part):
        replace_part(tmp_path / "model", part, shipped.entry(part), {part: 1.0})

    with ThreadPoolExecutor() as pool:
        list(pool.map(replace, PARTS))
    model = ModelFolder.open(tmp_path / "model")
    assert (set(model.parts), model.endings) == (set(PARTS), {"forecaster": 1.0})
