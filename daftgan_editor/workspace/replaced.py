"""Files that the editor writes over are kept for a while, in the data folder."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from daftgan_core.errors import DaftganError
from daftgan_editor.places import data_folder

DAYS = 30


def folder() -> Path:
    return data_folder("replaced")


def keep(path: Path) -> None:
    """Copy `path` aside, if it exists. If that fails, it must not be replaced."""
    if not path.exists():
        return
    try:
        shutil.copy2(path, tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d %H.%M.%S "), dir=folder()))
    except OSError as error:
        raise DaftganError(f"{path}: not replaced, because no copy could be kept: {error.strerror}") from error


def clear_old() -> None:
    for kept in folder().iterdir():
        with suppress(OSError):
            if time.time() - kept.stat().st_mtime > DAYS * 86_400:
                shutil.rmtree(kept)
