"""Where downloaded models lie."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from daftgan_core.downloads.published import PIPELINE_INDEX, Published, pipeline_at
from daftgan_core.inference.control import Control
from daftgan_core.system import data_folder


def locate(model: Published, folder: Path | None = None) -> Path | None:
    """Return the model's file, if it lies undamaged in the user's `folder`, in ours, or in Hugging Face's cache."""
    for place in _places(model, folder):
        if (path := place / model.file).is_file() and (not model.sha256 or _is_intact(path, model)):
            return path
    return None


def described(model: Published, folder: Path | None = None) -> str:
    """For a message about a model that was not located. It names a damaged copy."""
    copies = [place / model.file for place in _places(model, folder) if place != folder]
    damaged = next(filter(Path.is_file, copies), None)
    return f"{model.description} (the copy at {damaged} is damaged)" if damaged else model.description


def download_all(models: Sequence[Published], folder: Path | None, control: Control) -> None:
    from daftgan_core.downloads.fetching import download  # its imports would slow every start

    for number, model in enumerate(models):
        part = control.part(number / len(models), (number + 1) / len(models))
        download(model, unfinished(model, folder), home(model, folder), part)


def home(model: Published, folder: Path | None = None) -> Path:
    """Where a download goes."""
    return (folder or data_folder()) / model.name


def unfinished(model: Published, folder: Path | None = None) -> Path:
    return home(model, folder).with_name(f".{model.name}.partial")


def remove(model: Published) -> None:
    """Only our own copy goes: other programs may need the others."""
    for folder in (home(model), unfinished(model)):
        if folder.exists():
            shutil.rmtree(folder)


def other_pipelines() -> list[Published]:
    """Those that were downloaded by their name at the hub."""
    return [pipeline_at(p.parent.name.replace("--", "/", 1)) for p in data_folder().glob(f"[!.]*--*/{PIPELINE_INDEX}")]


def _is_intact(path: Path, model: Published) -> bool:
    stat = path.stat()
    return stat.st_size == model.size and _has_digest(path, f"{stat.st_mtime_ns} {stat.st_ctime_ns}", model.sha256)


@cache
def _has_digest(path: Path, changed: str, sha256: str) -> bool:
    """Reading a model takes a moment, so an empty file records a pass, until the model's file has `changed`."""
    passed = data_folder() / "checked" / hashlib.sha256(os.fsencode(f"{path.resolve()} {changed} {sha256}")).hexdigest()
    if passed.exists():
        return True
    try:
        with path.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
    if intact:
        with suppress(OSError):
            data_folder().mkdir(0o700, parents=True, exist_ok=True)
            passed.parent.mkdir(exist_ok=True)
            passed.touch()
    return intact


def _places(model: Published, folder: Path | None) -> Iterator[Path]:
    snapshots = f"models--{model.repository.replace('/', '--')}/snapshots/*"
    if folder:
        yield from (folder / model.name, folder / model.repository.split("/")[-1])
        if model.file != PIPELINE_INDEX:  # any pipeline has a file of that name
            yield folder
        for hub in (folder, folder / "hub", folder / "huggingface" / "hub"):  # the last is IOPaint's
            yield from hub.glob(snapshots)
    yield home(model)
    from huggingface_hub import constants

    yield from Path(constants.HF_HUB_CACHE).glob(snapshots)
