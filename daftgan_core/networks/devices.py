"""Choosing where a network runs, and carrying on when a GPU cannot."""

import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from daftgan_core.errors import InputError
from daftgan_core.inference.control import Control

Result = TypeVar("Result")
CPU = torch.device("cpu")
NO_KERNELS = "this build of torch cannot run on the NVIDIA card"
_WITHOUT_FLOAT16 = re.compile(r"GTX 16\d0|\bT[1-9]\d{2,3}\b|\bMX[45]50")
"""The GTX 16 cards, and those built on their chips, give NaNs in half precision."""


def choose_device(name: str) -> torch.device:
    """Resolve `auto` to CUDA, else MPS, else the CPU. A device asked for by name must exist."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        name = next(kind for kind, available in present.items() if available())
    if name not in present:
        raise InputError(f"unknown device {name!r}: choose auto, cpu, cuda or mps")
    if not present[name]():
        raise InputError(f"device {name} is not available on this computer; use auto or cpu")
    return torch.device(name)


def choose_training_device(name: str) -> torch.device:
    """Training needs the gradient of `grid_sample`, which older versions of torch lack on MPS."""
    device = choose_device(name)
    if device.type == "mps" and torch.__version__ < "2.13":
        raise InputError("training on Apple's GPU needs torch 2.13: upgrade it, or give --device cpu")
    return device


def usable(device: torch.device) -> torch.device:
    """torch finds an older NVIDIA card available, though it has no kernels for it."""
    return CPU if device.type == "cuda" and not _cuda_runs() else device


def run_on(device: torch.device, work: Callable[[torch.device], Result], control: Control) -> Result:
    """Do `work` on the device or, with a notice, on the CPU."""
    if usable(device) != device:
        control.notify(f"{NO_KERNELS}, so the CPU is used")
        return work(CPU)
    try:
        return work(device)
    except RuntimeError as error:
        if "can't allocate memory" in str(error) or "not enough memory" in str(error):  # the CPU's allocator
            raise MemoryError from error
        if device == CPU or "out of memory" not in str(error).lower():
            raise
    control.notify(f"the {device.type} device ran out of memory, so the work was finished on the CPU")
    return run_on(CPU, work, control)


def has_float16(device: torch.device) -> bool:
    if device.type == "cuda":
        return not _WITHOUT_FLOAT16.search(torch.cuda.get_device_name(device))
    return device.type == "mps"


def has_bfloat16(device: torch.device) -> bool:
    """Whether its hardware multiplies in bfloat16. Emulating that is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def quickly(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, has_bfloat16(device))


def why_chosen(name: str) -> str:
    device = choose_device(name)
    if usable(device) != device:
        return NO_KERNELS
    if name != "auto":
        return "it was asked for"
    if device.type == "cuda":
        return f"CUDA found {torch.cuda.get_device_name()}"
    no_cuda = "CUDA found no GPU or driver" if torch.version.cuda else "this build of torch has no CUDA"
    return f"{no_cuda}, and Apple's MPS is {'available' if device.type == 'mps' else 'not available'}"


@cache
def _cuda_runs() -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.nn.functional.conv2d(*torch.ones(2, 1, 1, 3, 3, device="cuda")).item()
    except RuntimeError as error:
        return "out of memory" in str(error).lower()
    return True
