"""Writes that leave either the old file or the whole new one."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from daftgan_core.errors import DaftganError

PARTIAL_SUFFIX = ".daftgan-partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it over `path` once the block succeeds."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    scratch = target.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    try:
        if target.exists() and not os.access(target, os.W_OK):  # renaming over it would succeed
            raise PermissionError(errno.EACCES, "it is read-only")
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if `path` plainly cannot be written."""
    try:
        if path.is_dir():
            raise DaftganError(f"{path}: cannot be written: it is a folder")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> DaftganError:
    reason = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror or error
    return DaftganError(f"{path}: cannot be written: {reason}")
