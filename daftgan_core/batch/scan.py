"""Listing a folder, and matching names as people vary them."""

import os
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from daftgan_core.errors import InputError

_SIDECAR_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information"}


def fold(name: str) -> str:
    """Letter case does not count, nor whether an accent is its own character, as it is on macOS."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


class File(NamedTuple):
    path: str
    name: str
    """Below the folder, with forward slashes."""
    stem: str
    """`name` folded, without its extension."""
    suffix: str

    @classmethod
    def at(cls, path: str, name: str) -> "File":
        stem, suffix = os.path.splitext(name)
        return cls(path, name, fold(stem), suffix)


def scan(folder: str, recursive: bool, skip: Collection[str], prefix: str = "") -> Iterator[File]:
    """Yield the files that are not hidden, leaving out the paths in `skip`. Links to folders are not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.path in skip:
            continue
        if not entry.is_dir():
            yield File.at(entry.path, prefix + entry.name)
        elif recursive and not entry.is_symlink() and entry.name.lower() not in _SIDECAR_FOLDERS:
            yield from scan(entry.path, recursive, skip, f"{prefix}{entry.name}/")
