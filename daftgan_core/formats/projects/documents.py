"""Opening any file as a document, and saving one."""

from pathlib import Path

from daftgan_core.document.state import State
from daftgan_core.errors import InputError
from daftgan_core.formats.photos import blaming, read_photo
from daftgan_core.formats.projects import openraster, psd
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.formats.source import Source

SUFFIXES = (".ora", ".psd")


def open_document(path: Path) -> Opened:
    with blaming(path), path.open("rb") as file:
        signature = file.read(4)
        if signature in (b"PK\x03\x04", b"8BPS"):
            return (psd if signature == b"8BPS" else openraster).load(path)
    source = read_photo(path)
    return Opened(source, State.of(source.photo))


def save_document(path: Path, source: Source, state: State) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a project's name must end in .ora or .psd")
    (psd if path.suffix.lower() == ".psd" else openraster).save(path, source, state)
