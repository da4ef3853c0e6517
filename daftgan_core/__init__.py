"""Text-guided photo inpainting. torch is loaded only when a prompt needs the network."""

from typing import TYPE_CHECKING, Any

from daftgan_core.errors import DaftganError, DaftganWarning, InputError
from daftgan_core.version import VERSION

if TYPE_CHECKING:
    from daftgan_core.library.inpainter import Inpainter

__version__ = VERSION
__all__ = ["DaftganError", "DaftganWarning", "Inpainter", "InputError"]


def __getattr__(name: str) -> Any:
    """Importing it takes a while, which a command that only prints its help should not wait for."""
    if name == "Inpainter":
        from daftgan_core.library.inpainter import Inpainter

        return Inpainter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
