import json
import shutil
from itertools import islice

import finetune_backbone
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from anticipation_ros.core.errors import InputError
from anticipation_ros.models.segmenter.backbone import Backbone, build_network
from anticipation_ros.models.segmenter.camera import ImageReader
from anticipation_ros.models.segmenter.images import picture_of
from anticipation_ros.simulation.kitchen import simulate

IMAGES = list(islice(simulate(0).images(), 0, 200, 20))
PICTURES = np.stack([picture_of(image) for image in IMAGES])
SMALL = {
    "resnet": {
        "embedding_size": 8,
        "hidden_sizes": [8] * 4,
        "depths": [1] * 4,
        "layer_type": "basic",
    },
    "convnext": {"hidden_sizes": [8] * 4, "depths": [1] * 4},
    "vit": {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 64},
}


def saved(folder, kind):
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(kind, **SMALL[kind])
    )
    for name, buffer in network.named_buffers():
        if "running" in name:
            buffer.uniform_(0.5, 1.5)
    network.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", SMALL)
def test_a_kept_backbone_needs_no_folder_and_batches_change_nothing(tmp_path, kind):
    reader = ImageReader.load(saved(tmp_path / kind, kind), "cpu")
    shutil.rmtree(tmp_path / kind)
    config, weights = reader.keep()
    describe = ImageReader.restore(json.loads(json.dumps(config)), weights, "cpu").start()
    batched = np.array(list(reader.describe_all(zip(IMAGES, PICTURES, strict=True))))
    assert batched.shape == (len(IMAGES), sum(block.size for block in reader.blocks))
    np.testing.assert_allclose([describe(image) for image in IMAGES], batched, rtol=2e-3, atol=1e-4)


def test_the_grid_is_that_of_the_plain_network(tmp_path):
    backbone = Backbone.load(saved(tmp_path, "resnet"), "cpu")
    scaled = (PICTURES / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    pixels = torch.tensor(scaled, dtype=torch.float32).permute(0, 3, 1, 2)
    plain = build_network(backbone.config, backbone.weights)(pixels).last_hidden_state
    expected = torch.nn.functional.adaptive_avg_pool2d(plain, (6, 8)).flatten(2).transpose(1, 2)
    np.testing.assert_allclose(backbone.grids(PICTURES), expected, rtol=2e-3, atol=1e-3)


def test_a_classifier_without_a_pooler_loads_the_same_each_time(tmp_path):
    config = transformers.AutoConfig.for_model("vit", **SMALL["vit"])
    transformers.AutoModelForImageClassification.from_config(config).save_pretrained(tmp_path)
    first, second = (Backbone.load(str(tmp_path), "cpu") for _ in range(2))
    assert first.digest() == second.digest()


def test_weights_under_other_names_are_not_replaced_by_random_ones(tmp_path):
    folder, file = saved(tmp_path, "resnet"), tmp_path / "model.safetensors"
    save_file({f"module.{key}": value.clone() for key, value in load_file(file).items()}, file)
    with pytest.raises(InputError, match="its weights lack embedder"):
        Backbone.load(folder, "cpu")


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=f"the backbone {tmp_path} cannot be loaded"):
        Backbone.load(str(tmp_path), "cpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("kind", SMALL)
def test_cuda_agrees_with_the_cpu_in_batches_and_frame_by_frame(tmp_path, kind):
    cpu, cuda = (Backbone.load(saved(tmp_path, kind), device) for device in ("cpu", "cuda"))
    cuda.warm_up()
    expected = cpu.grids(PICTURES).astype(float)
    singly = np.concatenate([cuda.grids(picture[None]) for picture in PICTURES])
    for found in (cuda.grids(PICTURES), singly):
        np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())


def test_fine_tuning_changes_the_last_stage_alone_and_gives_a_backbone(tmp_path, monkeypatch):
    monkeypatch.setattr(finetune_backbone, "FRAMES", 20)
    monkeypatch.setattr(finetune_backbone, "STEPS", 4)
    before = Backbone.load(saved(tmp_path / "before", "resnet"), "cpu")
    pictures, labels = finetune_backbone.labelled_pictures([simulate(0, tracks_hz=0)])
    finetune_backbone.finetuned(before, pictures, labels, "cpu").save_pretrained(tmp_path / "after")
    after = Backbone.load(str(tmp_path / "after"), "cpu").weights
    changed = [name for name in after if not np.array_equal(after[name], before.weights[name])]
    assert changed and all(name.startswith("encoder.stages.2.") for name in changed)
