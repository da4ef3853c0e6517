"""Choosing where the network runs."""

from collections.abc import Callable

import torch

from daftgan_core.errors import InputError


def choose_device(name: str) -> torch.device:
    """Resolve `auto` to CUDA, else MPS, else the CPU. A device asked for by name must exist."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, available in present.items() if available()))
    if name not in present:
        raise InputError(f"unknown device {name!r}: choose auto, cpu, cuda or mps")
    if not present[name]():
        raise InputError(f"device {name} is not available on this computer; use auto or cpu")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether its hardware multiplies in bfloat16. Emulating that is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def why_chosen(name: str) -> str:
    if name != "auto":
        return "it was asked for"
    kind = choose_device(name).type
    if kind == "cuda":
        return f"CUDA found {torch.cuda.get_device_name()}"
    no_cuda = "CUDA found no GPU or driver" if torch.version.cuda else "this build of torch has no CUDA"
    return f"{no_cuda}, and Apple's MPS is {'available' if kind == 'mps' else 'not available'}"
