"""One photo, from its files to a staged result. Several threads may be in here at once: they take turns to fill."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from daftgan_core.batch import review_masks
from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import DaftganError
from daftgan_core.formats.atomic import create_beside
from daftgan_core.formats.capabilities import format_for
from daftgan_core.formats.export import Export
from daftgan_core.formats.photos import blaming, blaming_input
from daftgan_core.formats.stamps import stamp
from daftgan_core.inference.control import Control, cores
from daftgan_core.job import Settings, check_destination, encode_result, read_job

STAGED_SUFFIX = ".daftgan-staged"
_filling = threading.Lock()


class _Stopwatch:
    """Times one photo, without its waits for the others."""

    def __init__(self) -> None:
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @contextmanager
    def turn(self) -> Iterator[None]:
        asked = time.perf_counter()
        with _filling:
            self._started += time.perf_counter() - asked
            yield


@lru_cache(1)
def load(settings: Settings, changed: str | None) -> Engine:
    return settings.open_engine()


def engine_for(settings: Settings) -> Engine:
    return load(settings, settings.model and stamp(settings.model))


def process(item: Item, settings: Settings, folder: str, threads: int = 0) -> Result:
    """Never raises. The result is staged in `folder`."""
    watch = _Stopwatch()
    notes = list[str]()
    staged = os.path.join(folder, f".{secrets.token_hex(8)}{STAGED_SUFFIX}")
    try:
        result, data = _retouch(item, settings, watch, Control(notify=notes.append, threads=threads or cores()))
        with blaming(item.output):
            create_beside(Path(staged), Path(item.output))
            with open(staged, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        return replace(result, seconds=watch.seconds, notes=notes, staged=staged)
    except Exception as error:
        with suppress(OSError):
            os.unlink(staged)
        text = str(error) if isinstance(error, DaftganError) else f"{type(error).__name__}: {error}"
        text = "not enough memory" if isinstance(error, MemoryError) else text
        return Result(item, Status.FAILED, watch.seconds, text, notes)


def _retouch(item: Item, settings: Settings, watch: _Stopwatch, control: Control) -> tuple[Result, bytes]:
    output = Path(item.output)
    original, job = read_job(item.files, settings, item.prompt, control)
    finds_its_mask = settings.remove or job.to_recolour
    if job.words:
        with watch.turn():
            job = job.find(control)
    idle = not (job.mask.any() or any(job.margins))
    if idle and not finds_its_mask:
        control.notify("the mask is empty" if item.mask else "it already has that shape")
    converts = format_for(output, original) != original.format or settings.choices != Export().choices
    if idle and not (converts or settings.concat):
        with blaming(item.photo):
            return Result(item, Status.COPIED), Path(item.photo).read_bytes()

    for warning in check_destination(original, settings, output, item.in_place):
        control.notify(warning)
    with watch.turn(), blaming_input(item.mask or item.photo):
        (retouched,) = job.retouch(engine_for(settings), [item.seed], control)
    data = encode_result(original, retouched, settings, output, control)
    masks = {review_masks.HOLE: review_masks.packed(retouched.hole)}
    if finds_its_mask:
        masks[review_masks.FOUND] = review_masks.packed(job.mask)
    if job.keep is not None:
        masks[review_masks.KEPT] = review_masks.packed(job.keep)
    status = Status.COPIED if idle else Status.FILLED
    return Result(
        replace(item, by_model=retouched.by_model), status, shape=list(retouched.hole.shape), masks=masks
    ), data
