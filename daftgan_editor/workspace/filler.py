"""Fills, off the GUI thread. The model is loaded on first need."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from daftgan_core.document import layer_edits
from daftgan_core.document.state import Layer, State
from daftgan_core.engines import catalogue
from daftgan_core.engines.interface import Engine
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.engines.sampling import Sampling
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.shot import Shot
from daftgan_core.inference.control import Control
from daftgan_core.job import Job
from daftgan_editor.workspace import collector
from daftgan_editor.workspace.variants import Variants
from daftgan_editor.workspace.worker import Worker

PICTURE = 640
"""The longer side of a variant's picture."""
Choice = tuple[Path | None, str, Sampling]
"""A model, a device, and how to run it."""


class Filler(QObject):
    busy_changed = Signal(bool)
    progressed = Signal(float)
    variants_changed = Signal()
    noticed = Signal(str)
    failed = Signal(str)
    loaded = Signal(str)
    """The model is ready, on the named device."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.weights: Path | None = None
        self.device = "auto"
        self.sampling = Sampling()
        self.variants: Variants | None = None
        self._worker = Worker(self)
        self._loader = Worker(self)
        self._cancel = threading.Event()
        self._queue: deque[tuple[Variants, int]] = deque()
        self._engine: tuple[Choice, Engine] | None = None
        self._running: Variants | None = None
        self._opening = threading.Lock()
        self.busy = False

    @property
    def _choice(self) -> Choice:
        return self.weights, self.device, self.sampling

    def warm_up(self) -> None:
        """Load the model while the user types, and hold no removal up. The fill that needs it reports any fault."""
        self._loader.submit(partial(self._load, self._choice), self.loaded.emit, lambda _: None)

    def request(self, variants: Variants, count: int) -> None:
        """Make `count` more variants. The first of all is applied when it arrives."""
        if not variants.results:
            self.drop_spares()
        self._queue.append((variants, count))
        if not self.busy:
            self._next()

    @property
    def unfinished(self) -> list[Variants]:
        """The fills that have been asked for, and have nothing to show yet."""
        running = [self._running] if self._running and not self._cancel.is_set() else []
        return [variants for variants in (*running, *(each for each, _ in self._queue)) if not variants.results]

    def drop_spares(self) -> None:
        """Other work goes ahead of further variants."""
        self.cancel(only=lambda variants: bool(variants.results))

    def choose(self, index: int) -> None:
        if variants := self.variants:
            variants.document.edit(
                "Choose variant", lambda s: variants.showing(s, variants.results[index][0]), amend=True
            )

    def preview(self, index: int | None) -> None:
        if (variants := self.variants) and not variants.document.in_gesture:
            document = variants.document
            document.preview(None if index is None else variants.showing(document.state, variants.results[index][0]))

    def cancel(self, only: Callable[[Variants], bool] = lambda variants: True) -> None:
        self._queue = deque(each for each in self._queue if not only(each[0]))
        if self._running and only(self._running):
            self._cancel.set()

    def forget(self) -> None:
        """The document is closing, or its canvas changed size."""
        self.cancel()
        self.variants = None
        self.variants_changed.emit()

    def stop(self) -> None:
        self.cancel()
        self._worker.stop()
        self._loader.stop()

    def _next(self) -> None:
        self._running = None
        if self.busy != bool(self._queue):
            self.busy = bool(self._queue)
            self.busy_changed.emit(self.busy)
        if not self._queue:
            return
        variants, count = self._queue.popleft()
        variants.below = variants.below or variants.document.state  # read now, so that earlier fills are in it
        seeds = range(first := variants.fill.seed + len(variants.results), first + count)
        self._running, self._cancel = variants, threading.Event()
        job = partial(self._fill, variants, variants.below, seeds, self._cancel, self._choice)
        settled = partial(variants.document.when_settled, self._next)
        self._worker.submit(job, lambda _: None, self.failed.emit, settled)

    def _receive(self, variants: Variants, layer: Layer, thumbnail: np.ndarray, cancel: threading.Event) -> None:
        if cancel.is_set():
            return
        variants.results.append((layer, thumbnail))
        if len(variants.results) == 1:
            variants.document.edit(variants.label, lambda state: variants.showing(state, layer), variants.continues)
        if not variants.gathers:
            self.variants = variants
            self.variants_changed.emit()
        if self.unfinished:
            self.drop_spares()

    # The rest runs on the workers.

    def _open(self, choice: Choice) -> Engine:
        with self._opening:
            if self._engine is None or self._engine[0][:2] != choice[:2]:
                self._engine = choice, catalogue.open_engine(*choice)
            if isinstance(self._engine[1], DiffusionEngine):  # other steps need no loading
                self._engine[1].sampling = choice[2]
            return self._engine[1]

    def _load(self, choice: Choice) -> str:
        name = self._open(choice).load()
        collector.set_aside()
        return name

    def _fill(self, variants: Variants, below: State, seeds: range, cancel: threading.Event, choice: Choice) -> None:
        post, fill = self._worker.post, variants.fill
        control = Control(partial(post, self.progressed.emit), cancel.is_set, partial(post, self.noticed.emit))
        control.reached(0)
        other_shots = []
        if second := variants.second_photo:
            other_shots.append(Shot(below.only(replace(second, visible=True, opacity=1)).flattened()))
            below = below.only(*(layer for layer in below.layers if layer.identity != second.identity))
        job = Job(
            variants.settings,
            below,
            fill.mask.read(),
            fill.prompt,
            keep=fill.keep.read() > 127 if fill.keep and not fill.keep.empty else None,
            texture_mask=None if fill.source.empty else fill.source.read() > 127,
            guide=None if fill.sketch.empty else Photo(fill.sketch.read()),
            other_shots=other_shots,
            no_data=variants.document.source.no_data,
        )
        made = job.fill(self._open(choice), seeds, control)
        for seed, result in zip(seeds, made, strict=True):
            layer = layer_edits.fill_layer(below, replace(fill, seed=seed), result.patches, result.by_model)
            filled = layer_edits.add(below, layer)
            hole = fill.mask.bounds
            if variants.on_top and not variants.top:
                variants.top = variants.on_top(filled)
            thumbnail = filled.preview(hole.grown(max(hole.shape) // 6 + 8) & below.box, PICTURE).preview(PICTURE)
            post(variants.document.when_settled, partial(self._receive, variants, layer, thumbnail, cancel))
