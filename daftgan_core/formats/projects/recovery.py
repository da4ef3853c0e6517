"""Autosave. The original is written once; each save after that holds only the work on top of it."""

from pathlib import Path
from zipfile import ZipFile

from daftgan_core.document.state import State
from daftgan_core.formats.atomic import replacing
from daftgan_core.formats.photos import blaming
from daftgan_core.formats.projects import native
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.formats.source import Source

ORIGINAL = "original.zip"
WORK = "work.zip"


def save(folder: Path, source: Source, state: State) -> None:
    """`folder` must be this document's alone."""
    for name, content in ((ORIGINAL, State.of(source.photo)), (WORK, state)):
        if name == WORK or not (folder / name).exists():
            with replacing(folder / name) as scratch, ZipFile(scratch, "w") as archive:
                native.Writer(archive, source, content).write([None] * len(content.layers), name == ORIGINAL)


def load(folder: Path) -> Opened:
    with blaming(folder), ZipFile(folder / ORIGINAL) as original, ZipFile(folder / WORK) as work:
        source = native.Reader(original).source()
        return Opened(source, native.Reader(work).state(source))
