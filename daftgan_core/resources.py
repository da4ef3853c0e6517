"""The files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "resources"
"""resources/ in a checkout; a wheel carries it as daftgan_core/data."""

WEIGHTS = FOLDER / "compact.safetensors"
ICON = FOLDER / "icon.png"


def samples() -> list[Path]:
    return sorted((FOLDER / "samples").glob("*.jpg"))
