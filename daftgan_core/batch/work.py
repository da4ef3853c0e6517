"""One photo, from its files to a staged result. Several threads may be in here at once: they take turns to fill."""

import os
import secrets
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from daftgan_core.batch.jobs import Job, Result, Settings, Status
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import DaftganError
from daftgan_core.formats.atomic import create_beside, write_bytes
from daftgan_core.formats.capabilities import format_for
from daftgan_core.formats.export import Export
from daftgan_core.formats.photos import (
    blaming,
    blaming_input,
    encode_mask,
    read_mask,
)
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging.photo import Photo
from daftgan_core.job import check_destination, encode_result, read_job, read_job_mask
from daftgan_core.tasks import Control, cores

STAGED_SUFFIX = ".daftgan-staged"
_filling = threading.Lock()


@lru_cache(1)
def load(settings: Settings, changed: str | None) -> Engine:
    return settings.open_engine()


def engine_for(settings: Settings) -> Engine:
    return load(settings, settings.model and stamp(settings.model))


def hole_for(job: Job, photo: Photo, settings: Settings) -> np.ndarray:
    """With what the last run found in it."""
    hole = read_job_mask(job.files, photo.box, settings, Control(notify=lambda _: None))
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
    output = Path(job.output)
    original, task = read_job(job.files, settings, job.prompt, control)
    asked = time.perf_counter()
    with _filling:
        waited = time.perf_counter() - asked
        task = task.find(control)
    if settings.remove:
        with blaming(job.found):
            os.makedirs(os.path.dirname(job.found), exist_ok=True)
        write_bytes(Path(job.found), encode_mask(task.mask))
    idle = not (task.mask.any() or any(task.margins))
    if idle and not settings.remove:
        control.notify("the mask is empty" if job.mask else "it already has that shape")
    data = None
    if not (
        idle
        and format_for(output, original) == original.format
        and settings.choices == Export().choices
        and not settings.concat
    ):
        for warning in check_destination(original, settings, output, job.in_place):
            control.notify(warning)
        asked = time.perf_counter()
        with _filling, blaming_input(job.mask or job.photo):
            waited += time.perf_counter() - asked
            (result,) = task.retouch(engine_for(settings), [job.seed], control)
        data = encode_result(original, result, settings, output, control)
    with blaming(job.output):
        create_beside(Path(staged), Path(job.output))
        with open(staged, "wb") as file:
            file.write(Path(job.photo).read_bytes() if data is None else data)
            file.flush()
            os.fsync(file.fileno())
    return Status.COPIED if idle else Status.FILLED, waited, task.margins.canvas(task.box).shape
