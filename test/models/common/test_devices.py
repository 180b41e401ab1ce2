import os
import re

import pytest
from environments import with_release

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.definitions import share_path
from anticipation_ros.models.common import devices
from anticipation_ros.models.common.devices import device_caveat, resolve_device
from anticipation_ros.models.common.torch_release import torch_fault
from anticipation_ros.models.segmenter.camera import ImageReader

NVIDIAS = "2.6.0a0+ecf3bae40a.nv25.1"


@pytest.fixture
def gpu_that_fails(monkeypatch):
    """torch claims a GPU that it cannot use. The trial and its failure are real."""
    import torch

    if torch.cuda.is_available():
        pytest.skip("this machine's GPU would pass the trial")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_caveat", None)
    devices.gpu_fault.cache_clear()
    yield
    devices.gpu_fault.cache_clear()


def test_auto_passes_over_a_gpu_that_fails_and_says_so_once(gpu_that_fails, caplog):
    assert [resolve_device("auto", gains_from_gpu=True) for _ in range(2)] == ["cpu", "cpu"]
    assert "cannot run on this GPU" in device_caveat()
    assert caplog.text.count(device_caveat()) == 1


def test_cuda_on_a_gpu_that_fails_is_refused(gpu_that_fails):
    with pytest.raises(InputError, match="cannot run on this GPU") as raised:
        resolve_device("cuda", gains_from_gpu=False)
    assert "\n" not in str(raised.value)


OLDEST = re.search(r"transformers>=(.*)", share_path("requirements", "run.txt").read_text())[1]


@pytest.mark.parametrize(
    ("torch", "cure"),
    [
        ("2.6.0", None),
        ("2.8.0a0+5228986c39.nv25.6", None),
        (NVIDIAS, f"pip install transformers=={OLDEST}.0`"),
        ("2.1.0", "built for this machine"),
    ],
)
def test_a_torch_that_transformers_refuses_is_named(tmp_path, monkeypatch, torch, cure):
    with_release(tmp_path, "torch", torch)
    requires = ('torch>=2.6; extra == "torch"', 'torch>=9; extra == "dev"', "torchvision>=9")
    with_release(tmp_path, "transformers", "5.27.1", *requires)
    monkeypatch.syspath_prepend(os.fspath(tmp_path))
    if cure is None:
        assert torch_fault() is None
        return
    with pytest.raises(InputError, match=r"transformers 5\.27\.1 refuses torch") as raised:
        ImageReader.load(None, "cpu")
    assert str(raised.value).endswith(cure)
    assert resolve_device("cpu", gains_from_gpu=True) == "cpu"  # SigLIP needs no transformers.
