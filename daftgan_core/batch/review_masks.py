"""The masks that reviewing a result needs. They show the outline of whoever was removed, so they stay out of the
output folder, which may be handed on. Each is named by its result's digest, and so follows it when it is moved.
"""

import base64
import shutil
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from daftgan_core.batch.ledger import Ledger
from daftgan_core.errors import DaftganError
from daftgan_core.formats.photos import read_mask
from daftgan_core.system import data_folder

FOUND = "found"
"""What the words found, over the photo."""
KEPT = "kept"
"""What the fill had to leave alone, over the photo."""
HOLE = "hole"
"""What was really filled, over the result's canvas."""
FOLDER_OF_0_6 = ".daftgan-found"


def packed(mask: np.ndarray) -> str:
    """As text that a worker can send, since it may be on another machine."""
    png = cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
    return base64.b64encode(png.tobytes()).decode()


def store(digest: str, masks: dict[str, str]) -> None:
    """`masks` are `packed`, by kind. A result is good without them, so a data folder that is read-only is no fault."""
    with suppress(OSError):
        for kind, text in masks.items():
            (_made_folder() / f"{digest}.{kind}.png").write_bytes(base64.b64decode(text))


def load(digest: str, kind: str) -> np.ndarray | None:
    try:
        return read_mask(_folder() / f"{digest}.{kind}.png")
    except DaftganError:  # there never was one, or it has been deleted
        return None


def move_out_of(ledger: Ledger) -> None:
    """Take the masks that 0.6.0 left in an output folder. One without a result would be found again, and is dropped."""
    old = Path(ledger.folder, FOLDER_OF_0_6)
    if not old.is_dir() or old.is_symlink():
        return
    try:
        for mask in list(old.rglob("*.png")):
            output = Path(ledger.folder, mask.relative_to(old).with_suffix(""))
            if entries := ledger.entries(str(output)):
                shutil.copyfile(mask, _made_folder() / f"{entries[-1].digest}.{FOUND}.png")
        shutil.rmtree(old)
    except OSError as error:
        raise DaftganError(f"{old}: its masks cannot be moved to {_folder()}: {error.strerror}") from error


def _folder() -> Path:
    return data_folder() / "batch-masks"


def _made_folder() -> Path:
    _folder().mkdir(0o700, parents=True, exist_ok=True)
    return _folder()
