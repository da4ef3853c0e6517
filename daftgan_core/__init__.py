"""Text-guided photo inpainting. torch is loaded only when a prompt needs the network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from daftgan_core.errors import DaftganError, DaftganWarning, InputError

if TYPE_CHECKING:
    from daftgan_core.fill.inpainter import Inpainter

__version__ = "0.6.0"
__all__ = ["DaftganError", "DaftganWarning", "Inpainter", "InputError"]


def __getattr__(name: str) -> Any:
    if name == "Inpainter":
        return import_module("daftgan_core.fill.inpainter").Inpainter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
