import json

import numpy as np
import pytest
import safetensors.numpy

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.parts import Stored
from anticipation_ros.io.model_folder import SHIPPED, Entry, ModelFolder, save_model

WEIGHTS = np.arange(6.0).reshape(2, 3).T
ENTRIES = {
    "forecaster": Entry(Stored("x", {"names": ("é", "b")}, {"w": WEIGHTS}), {"score": float("nan")})
}


@pytest.fixture
def model(tmp_path):
    return save_model(
        tmp_path / "model", ENTRIES, MarkovChain(["serve"], {"serve": {"": 1}}, {"serve": 2.0})
    )


def test_a_model_opens_as_it_was_saved(model):
    stored, card = model.entry("forecaster")
    assert np.array_equal(stored.weights["w"], WEIGHTS)
    assert (stored.config, card, model.chain) == (
        {"names": ["é", "b"]},
        {"score": None},
        MarkovChain(["serve"], {"serve": {"": 1}}, {"serve": 2.0}),
    )
    assert model.segmenter() is None


def test_reformatting_the_json_keeps_the_hash(model):
    file = model.path / "model.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=4).replace("\n", "\r\n"))
    assert ModelFolder.open(model.path).hash == model.hash


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.json", None, "holds no model.json"),
        ("model.json", lambda data: data[:40], "damaged"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b"serve", b"swerve"), "changed"),
        ("model.json", lambda data: data.replace(b'version": 2', b'version": 99'), "version 99"),
        ("forecaster.safetensors", None, "missing"),
        ("forecaster.safetensors", lambda data: data[:-1] + b"\1", "checksum"),
    ],
)
def test_damage_is_named(model, name, damage, cause):
    file = model.path / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(InputError, match=cause):
        ModelFolder.open(model.path).entry("forecaster")


def test_a_model_is_replaced_only_when_told_and_other_files_never(model):
    with pytest.raises(InputError, match="--force"):
        save_model(model.path, ENTRIES, None)
    assert save_model(model.path, ENTRIES, None, replace=True).chain is None
    (model.path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        save_model(model.path, ENTRIES, None, replace=True)


def test_an_interrupted_save_leaves_the_old_model_whole(model, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(safetensors.numpy, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_model(model.path, ENTRIES, None, replace=True)
    assert ModelFolder.open(model.path).hash == model.hash
    assert list(model.path.parent.iterdir()) == [model.path]


def test_the_shipped_models_are_small_and_say_where_they_come_from():
    shipped = ModelFolder.open()
    assert set(shipped.parts) == {"segmenter", "interaction", "forecaster"}
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
    assert all({"data", "terms", "command"} <= shipped.entry(p).card.keys() for p in shipped.parts)
