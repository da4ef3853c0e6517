"""One photo, from its files to a staged result. Several threads may be in here at once: they take turns to fill."""

import os
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from daftgan_core.batch import anchors, side_by_side
from daftgan_core.batch.jobs import Job, Result, Settings, Status
from daftgan_core.engines.sampling import Sampling
from daftgan_core.errors import DaftganError
from daftgan_core.fill.inpainter import Inpainter
from daftgan_core.fill.options import Options, wrap_of
from daftgan_core.formats.atomic import create_beside, write_bytes
from daftgan_core.formats.capabilities import format_for
from daftgan_core.formats.export import Export
from daftgan_core.formats.in_place import check_output
from daftgan_core.formats.photos import (
    blaming,
    blaming_input,
    encode_mask,
    encode_photo,
    plain_source,
    read_mask,
    read_photo,
)
from daftgan_core.formats.source import Edit
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging.extend import new_area, padded, parse_margins
from daftgan_core.imaging.masks import grown
from daftgan_core.imaging.photo import Photo
from daftgan_core.selection.finder import Finder
from daftgan_core.tasks import Control, cores

STAGED_SUFFIX = ".daftgan-staged"
_filling = threading.Lock()


@lru_cache(1)
def load(model: str | None, changed: str | None, device: str, sampling: Sampling) -> Inpainter:
    return Inpainter(model, device, **asdict(sampling))


def inpainter_for(settings: Settings) -> Inpainter:
    return load(settings.model, settings.model and stamp(settings.model), settings.device, settings.sampling)


def finder_for(settings: Settings) -> Finder:
    return Finder(Path(settings.model_dir) if settings.model_dir else None, settings.device)


def hole_for(job: Job, photo: Photo, settings: Settings) -> np.ndarray:
    """With what the last run found in it."""
    hole = _given_hole(job, photo, settings)
    return hole | read_mask(Path(job.found), photo.box) if os.path.exists(job.found) else hole


def process(job: Job, settings: Settings, folder: str, threads: int = 0) -> Result:
    """Never raises. The result is staged in `folder`."""
    started = time.perf_counter()
    notes = list[str]()
    staged = os.path.join(folder, f".{secrets.token_hex(8)}{STAGED_SUFFIX}")
    try:
        status, waited, shape = _process(
            job, settings, staged, Control(notify=notes.append, threads=threads or cores())
        )
        return Result(
            job, status, time.perf_counter() - started - waited, notes=notes, staged=staged, shape=list(shape)
        )
    except Exception as error:
        with suppress(OSError):
            os.unlink(staged)
        text = str(error) if isinstance(error, DaftganError) else f"{type(error).__name__}: {error}"
        text = "not enough memory" if isinstance(error, MemoryError) else text
        return Result(job, Status.FAILED, time.perf_counter() - started, text, notes)


def _process(job: Job, settings: Settings, staged: str, control: Control) -> tuple[Status, float, tuple[int, int]]:
    source = read_photo(Path(job.photo))
    photo = source.photo
    name = format_for(Path(job.output), source)
    hole = _given_hole(job, photo, settings)
    margins = parse_margins(settings.extend or "0", photo.box)
    waited, data = 0.0, None
    if settings.remove:
        asked = time.perf_counter()
        with _filling:
            waited = time.perf_counter() - asked
            found = finder_for(settings).mask(photo, settings.remove, control)
        with blaming(job.found):
            os.makedirs(os.path.dirname(job.found), exist_ok=True)
        write_bytes(Path(job.found), encode_mask(found))
        hole = hole | found
    idle = not (hole.any() or any(margins))
    options = Options(settings.grow, settings.feather, wrap=wrap_of(source.metadata, settings.wrap))
    edit = replace(settings.edit(margins), mask=margins.around(grown(hole, options.widening)))
    if idle and not settings.remove:
        control.notify("the mask is empty" if job.mask else "it already has that shape")
    if not (idle and name == source.format and settings.choices == Export().choices and not settings.concat):
        for warning in check_output(source, name, edit, margins.canvas(photo.box), job.in_place):
            control.notify(warning)
        asked = time.perf_counter()
        with _filling:
            inpainter = inpainter_for(settings)
            waited = waited + time.perf_counter() - asked
            if hole.any():
                with blaming_input(job.mask or job.photo):
                    (photo,) = inpainter.variants(photo, hole, job.prompt, [job.seed], options, control)
            photo = inpainter.extend(photo, margins, job.seed, control)
        if settings.concat:
            new = margins.around(hole) | new_area(source.photo.box, margins)
            photo = side_by_side.joined(padded(source.photo, margins), new, photo)
            source = plain_source(photo)
            edit = Edit(**settings.choices)
        with blaming(job.output, "cannot be encoded"):
            data, dropped = encode_photo(photo, source, name, edit)
        if dropped:
            control.notify(f"left out, since it could show what was removed: {'; '.join(dropped)}")
    with blaming(job.output):
        create_beside(Path(staged), Path(job.output))
        with open(staged, "wb") as file:
            file.write(Path(job.photo).read_bytes() if data is None else data)
            file.flush()
            os.fsync(file.fileno())
    return Status.COPIED if idle else Status.FILLED, waited, photo.box.shape


def _given_hole(job: Job, photo: Photo, settings: Settings) -> np.ndarray:
    if not job.mask:
        return np.zeros(photo.box.shape, bool)
    mask = mask_at(job.mask, stamp(job.mask), settings.invert_mask)
    with blaming_input(job.mask):
        return anchors.placed(mask, job, photo.box, settings)


@lru_cache(1)
def mask_at(path: str, changed: str | None, invert: bool) -> np.ndarray:
    return read_mask(Path(path), invert=invert)
