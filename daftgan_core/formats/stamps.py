"""Telling whether a file has changed."""

import hashlib
import os


def stamp(path: str | os.PathLike[str]) -> str | None:
    """A file's size and time of last change, or None if it is not there."""
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return f"{stat.st_size}:{stat.st_mtime_ns}"


def digest(path: str | os.PathLike[str]) -> str:
    """Of its content, which a copy or a sync leaves alone."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
