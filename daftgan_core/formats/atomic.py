"""Writes that leave either the old file or the whole new one."""

import ctypes
import errno
import os
import platform
import re
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from daftgan_core.errors import DaftganError
from daftgan_core.system import is_running

PARTIAL_SUFFIX = ".daftgan-partial"
ABANDONED_AFTER = 24 * 3600
"""Seconds. It allows for a file server whose clock is set to another time zone."""
_COPY_ACL_AND_ATTRIBUTES = 1 | 4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it over `path` once the block succeeds."""
    scratch = _scratch_beside(path)
    _clear_abandoned(scratch.parent)
    try:
        _check_replaceable(path)
        create_beside(scratch, path)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        put_in_place(scratch, path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def create_beside(scratch: Path, target: Path) -> None:
    """Make an empty file for what will become `target`. If that exists it may be private, so this is."""
    scratch.touch(0o600 if target.exists() else 0o666, exist_ok=False)


def put_in_place(scratch: Path, path: Path) -> None:
    """Give `path` the content of `scratch`, and keep its links, owner, mode and extended attributes."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    _check_replaceable(target)
    same_disk = scratch.stat().st_dev == target.parent.stat().st_dev
    if same_disk and (not target.is_file() or _take_identity(scratch, target)):
        try:
            scratch.replace(target)
        except PermissionError as error:
            if sys.platform == "win32":
                raise PermissionError(error.errno, "it is open in another program, or protected") from error
            raise
        return
    # Only the file itself has its other names, or an owner who cannot be given a new one.
    written = scratch.stat()
    target.touch()
    with scratch.open("rb") as new, target.open("rb+") as old:
        _reserve(old, written.st_size)
        shutil.copyfileobj(new, old)
        old.truncate()
        old.flush()
        os.fsync(old.fileno())
    with suppress(PermissionError):
        os.utime(target, ns=(written.st_atime_ns, written.st_mtime_ns))
    scratch.unlink()


def _check_replaceable(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):  # renaming over it would succeed
        raise PermissionError(errno.EACCES, "it is read-only")


def _take_identity(scratch: Path, target: Path) -> bool:
    """Give `scratch` all that `target` has besides its content, and return whether that could be done."""
    old, new = target.stat(), scratch.stat()
    if old.st_nlink > 1:
        return False
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            shutil.chown(scratch, old.st_uid, old.st_gid)
    except PermissionError:
        return False
    with suppress(PermissionError):  # some file systems have no modes
        shutil.copystat(target, scratch)  # on Linux, extended attributes too
    if sys.platform == "darwin":
        ctypes.CDLL(None).copyfile(os.fsencode(target), os.fsencode(scratch), None, _COPY_ACL_AND_ATTRIBUTES)
    os.utime(scratch, ns=(new.st_atime_ns, new.st_mtime_ns))
    return True


def _reserve(file: BinaryIO, size: int) -> None:
    """Lengthen `file` first, so that a full disk stops the work before any of it is overwritten."""
    length = file.seek(0, os.SEEK_END)
    try:
        file.write(bytes(max(size - length, 0)))
        file.flush()
    except OSError:
        os.ftruncate(file.fileno(), length)
        raise
    file.seek(0)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if `path` plainly cannot be written."""
    try:
        if path.is_dir():
            raise DaftganError(f"{path}: cannot be written: it is a folder")
        _check_replaceable(path)
        # Not tempfile's: on Windows it takes a refusal for a clash of names, and tries for ever.
        (probe := _scratch_beside(path)).touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def _scratch_beside(path: Path) -> Path:
    name = f".{_this_machine()}-{os.getpid()}-{secrets.token_hex(4)}{PARTIAL_SUFFIX}"
    return Path(os.path.realpath(path)).with_name(name)


def _this_machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _clear_abandoned(folder: Path) -> None:
    """Delete the partial files that killed programs left. Only on this machine can a process be asked after."""
    with suppress(OSError):
        for name in [name for name in os.listdir(folder) if name.startswith(".") and name.endswith(PARTIAL_SUFFIX)]:
            writer = re.match(rf"\.{_this_machine()}-(\d{{1,9}})-", name)
            with suppress(OSError):
                old = time.time() - (folder / name).stat().st_mtime > ABANDONED_AFTER
                if old or (writer and not is_running(int(writer[1]))):
                    (folder / name).unlink()


def _unwritable(path: Path, error: OSError) -> DaftganError:
    reason = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror or error
    return DaftganError(f"{path}: cannot be written: {reason}")
