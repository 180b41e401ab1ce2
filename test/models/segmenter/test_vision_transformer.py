import platform

import numpy as np
import PIL.Image
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from anticipation_ros.models.segmenter.int8 import has_int8, int8_linear
from anticipation_ros.models.segmenter.views import Views
from anticipation_ros.models.segmenter.vision_transformer import VisionTransformer

SMALL = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
}
FRAMES = np.random.default_rng(0).integers(256, size=(4, 12, 16, 3), dtype=np.uint8)
FRAMES = FRAMES.repeat(10, axis=1).repeat(10, axis=2)
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 is for x86")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch.manual_seed(0)
    config = transformers.SiglipConfig(
        text_config=SMALL | {"vocab_size": 8}, vision_config=SMALL | {"image_size": 64}
    )
    network = transformers.SiglipModel(config)
    for weights in network.parameters():  # Biases start at zero, which would hide a missing one.
        weights.data += 0.05 * torch.randn_like(weights)
    network.save_pretrained(path := tmp_path_factory.mktemp("siglip"))
    return path


def embeddings(network):
    embed = Views(network).start()
    return np.array([embed(frame, 10.0 * number) for number, frame in enumerate(FRAMES)])


def test_in_float32_it_is_the_network_of_transformers(folder):
    theirs = transformers.SiglipVisionModel.from_pretrained(folder)
    pictures = [PIL.Image.fromarray(f).resize((64, 64), PIL.Image.BILINEAR) for f in FRAMES]
    pixels = torch.tensor(np.array(pictures)).permute(0, 3, 1, 2) / 127.5 - 1
    expected = torch.nn.functional.normalize(theirs(pixels).pooler_output).detach()
    found = embeddings(VisionTransformer(folder, "cpu", exact=True))
    np.testing.assert_allclose(found[:, :64], expected, atol=1e-3)


@on_x86
def test_int8_is_used_and_changes_little(folder):
    quick, exact = (VisionTransformer(folder, "cpu", exact=exact) for exact in (False, True))
    assert quick.int8 and not exact.int8
    np.testing.assert_allclose(embeddings(quick), embeddings(exact), atol=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_cuda_agrees_with_the_cpu(folder):
    cuda, cpu = VisionTransformer(folder, "cuda"), VisionTransformer(folder, "cpu", exact=True)
    np.testing.assert_allclose(embeddings(cuda), embeddings(cpu), atol=0.005)


def test_two_cameras_share_a_network_and_nothing_else(folder):
    views = Views(network := VisionTransformer(folder, "cpu"))
    one, other, found = views.start(), views.start(), []
    for number, frame in enumerate(FRAMES):
        other(255 - frame, 10.0 * number)
        found.append(one(frame, 10.0 * number))
    np.testing.assert_array_equal(found, embeddings(network))


@on_x86
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(1, 9), st.floats(1e-3, 1e4))
def test_a_large_token_costs_the_others_no_precision(seed, rows, largest):
    assert has_int8()
    torch.manual_seed(seed)
    weight, bias, inputs = torch.randn(24, 80), torch.randn(24), torch.randn(rows, 80)
    inputs[0] *= largest
    errors = int8_linear(weight, bias, rows)(inputs) - (inputs @ weight.T + bias)
    assert (errors.abs().amax(dim=1) < 0.08 * inputs.norm(dim=1)).all()


@on_x86
def test_inputs_that_are_zero_add_nothing_beside_a_large_one():
    inputs, weight = torch.zeros(1, 512), torch.ones(4, 512)
    inputs[0, :2], weight[:, :2] = torch.tensor([100.0, -0.17]), 0.0
    assert int8_linear(weight, torch.zeros(4), 1)(inputs).abs().max() < 0.01
