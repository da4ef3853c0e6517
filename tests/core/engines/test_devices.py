import cv2
import numpy as np
import pytest
import torch

from daftgan_core import DaftganWarning, Inpainter, InputError
from daftgan_core.imaging.photo import Photo
from daftgan_core.networks import devices
from tests.helpers import disc, needs_cuda, scene


def test_a_gpu_out_of_memory_finishes_on_the_cpu_and_says_so(inpainter, monkeypatch):
    strained, photo, hole = Inpainter(device="cpu"), scene(), disc((96, 128))
    strained.engine.network.device, move = torch.device("cuda"), strained.engine.network.model.generator.to

    monkeypatch.setattr("daftgan_core.networks.devices._cuda_runs", lambda: True)

    def full(device):
        if device.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return move(device)

    monkeypatch.setattr(strained.engine.network.model.generator, "to", full)
    with pytest.warns(DaftganWarning, match="finished on the CPU"):
        assert np.array_equal(strained.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))


@pytest.mark.parametrize(
    ("card", "halved"),
    [("GeForce GTX 1660 Ti", False), ("Quadro T1000", False), ("Tesla T4", True), ("GeForce RTX 3060", True)],
)
def test_half_precision_is_kept_from_the_cards_that_get_it_wrong(monkeypatch, card, halved):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: f"NVIDIA {card}")
    assert devices.has_float16(torch.device("cuda")) == halved


def test_training_on_apples_gpu_needs_a_torch_that_can(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.13.0"))
    assert devices.choose_training_device("mps").type == "mps"
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1"))
    with pytest.raises(InputError, match=r"needs torch 2\.13"):
        devices.choose_training_device("mps")


@needs_cuda
def test_cuda_is_used_again_after_it_really_ran_out_of_memory(inpainter):
    gpu, photo, hole = Inpainter(device="cuda"), scene(), disc((96, 128), radius=30)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        with pytest.warns(DaftganWarning, match="finished on the CPU"):
            assert np.array_equal(gpu.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    difference = cv2.absdiff(gpu.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))
    assert 0 < difference[hole].mean() < 3


@needs_cuda
def test_on_cuda_a_variant_is_the_same_alone_and_in_a_batch():
    gpu, photo, hole = Inpainter(device="cuda"), scene(), disc((96, 128), radius=30)
    variants = list(gpu.variants(Photo(photo), hole, "red flower", range(6)))
    assert np.array_equal(variants[5].pixels, gpu.fill(photo, hole, "red flower", 5))
