"""What may ship, and how a shipped part is replaced."""

from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.io.model_folder import PARTS, SHIPPED, ModelFolder, save_model
from anticipation_ros.training.model import beside_kept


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


def test_replacing_a_part_keeps_the_others_and_the_forecasters_chain(tmp_path):
    shipped = ModelFolder.open()
    for part in (*PARTS, "segmenter"):
        theirs = MarkovChain([part], {}, {})
        parts, chain = beside_kept(tmp_path / "model", {part: shipped.entry(part)}, theirs)
        save_model(tmp_path / "model", parts, chain, replace=True)
    model = ModelFolder.open(tmp_path / "model")
    assert (set(model.parts), model.chain.activities) == (set(PARTS), ["forecaster"])


def test_kitchen_is_the_shipped_model_with_a_segmenter_of_names():
    shipped, kitchen = ModelFolder.open(), ModelFolder.open("kitchen")
    assert kitchen.hash != shipped.hash == ModelFolder.open("shipped").hash
    assert kitchen.entry("forecaster").card == shipped.entry("forecaster").card
    assert kitchen.segmenter().vocabulary == shipped.forecaster().vocabulary
    assert len(kitchen.forecaster().tasks) == 10
    assert (
        sum(file.stat().st_size for model in (shipped, kitchen) for file in model.path.iterdir())
        < 10e6
    )
