"""From what a user names to an engine."""

import os
from pathlib import Path

from daftgan_core import resources
from daftgan_core.engines.daftgan.engine import DaftGan
from daftgan_core.engines.interface import Engine


def open_engine(model: str | os.PathLike[str] | None = None, device: str = "auto") -> Engine:
    """Only the model's header is read."""
    return DaftGan(Path(model or resources.WEIGHTS), device)
