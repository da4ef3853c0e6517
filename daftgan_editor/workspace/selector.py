"""Selecting objects, off the GUI thread."""

import threading
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from daftgan_core.document.raster import Raster
from daftgan_core.document.state import State
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection import objects
from daftgan_core.selection.finder import LONGEST
from daftgan_core.selection.grabcut import GrabCut
from daftgan_core.selection.objects import Click, Hints, Segmenter
from daftgan_core.selection.things.networks import Outliner
from daftgan_core.selection.things.shadows import shade_of_mask
from daftgan_editor.workspace import collector
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.worker import Worker


@dataclass(frozen=True)
class SelectionRequest:
    document: Document
    mark: Box | Click
    visible: Box
    model: Path | None
    """Segment Anything's weights, or None for GrabCut."""
    device: str
    keeps: bool = False
    """Whether the object is a subject to keep. It is then outlined tightly, with no fringe or shadow."""
    with_shadow: bool = True
    """Whether its shadow and reflection are selected too. GrabCut finds neither."""

    @property
    def target(self) -> str:
        """The field of `State` that the selection goes to."""
        return "keep" if self.keeps else "mask"


@dataclass(frozen=True)
class Selection:
    """The object last selected. Clicks refine it for as long as nothing else changes the mask."""

    hints: Hints
    box: Box
    under: Raster
    mask: Raster


class _Look(NamedTuple):
    key: object
    """What the picture was made from."""
    region: Box
    rgb: np.ndarray
    segmenter: Segmenter

    def serves(self, wanted: Box, visible: Box) -> bool:
        """Not once the user has zoomed far in."""
        return wanted & self.region == wanted and self.region.area < 9 * visible.area


class Selector(QObject):
    hinted = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self._cancel = threading.Event()
        self._queue = deque[SelectionRequest]()
        self._last: Selection | None = None
        self._seen: _Look | None = None
        self._whole: tuple[object, np.ndarray] | None = None

    def request(self, request: SelectionRequest) -> None:
        self._queue.append(request)
        self.go_on()

    def warm_up(self, model: Path) -> None:
        """Load it while the user aims. The click that needs it reports any fault."""
        self.worker.submit(Outliner(model).load, lambda _: collector.set_aside(), lambda _: None, self.go_on)

    def whole_picture(self, state: State) -> np.ndarray:
        """On the worker. It is kept, since one wire is seldom alone."""
        key = state.layers, state.frame
        if (whole := self._whole) is None or whole[0] != key:
            self._whole = whole = key, state.preview(state.box, LONGEST * 2 // 3).preview(LONGEST)
        return whole[1]

    def cancel(self) -> None:
        self._queue.clear()
        self._cancel.set()
        self._whole = None

    def stop(self) -> None:
        self.cancel()
        self.worker.stop()

    def go_on(self) -> None:
        """Whoever gives the worker another job calls this when that ends."""
        if not self._queue or self.worker.pending:
            return
        request = self._queue.popleft()
        self._cancel = threading.Event()
        state, mark = request.document.state, request.mark
        last = self._last if self._last and self._last.mask is getattr(state, request.target) else None
        if isinstance(mark, Box):
            hints = Hints(mark)
            last = None
        elif last and (
            not mark[2] or not request.model or (_spot(mark) & last.box.grown(max(last.box.shape) // 3)).area
        ):
            hints = replace(last.hints, clicks=(*last.hints.clicks, mark))
        elif mark[2]:
            hints = Hints(clicks=(mark,))
            last = None
        else:
            self.hinted.emit("Select something first; then Alt-click takes away from it.")
            self.go_on()
            return
        done = partial(self._receive, request, state, hints, last, self._cancel)
        job = partial(self._select, request, state, hints, self._cancel)
        settled = partial(request.document.when_settled, self.go_on)
        self.worker.submit(
            job, lambda found: request.document.when_settled(partial(done, *found)), self.hinted.emit, settled
        )

    def _receive(
        self,
        request: SelectionRequest,
        asked: State,
        hints: Hints,
        last: Selection | None,
        cancel: threading.Event,
        box: Box,
        found: np.ndarray,
    ) -> None:
        document = request.document
        if cancel.is_set() or document.state.frame != asked.frame:
            return
        before = getattr(document.state, request.target)
        under = last.under if last and last.mask is before else before
        mask = under.written(box, np.broadcast_to(np.uint8(255), box.shape), found)
        if request.keeps:
            document.edit("Keep", lambda state: replace(state, keep=mask))
        else:
            document.edit("Select", lambda state: replace(state, mask=mask))
        self._last = Selection(hints, box | (hints.box or box), under, getattr(document.state, request.target))
        self.hinted.emit("Click to add to it; Alt-click to take away." if box.area else "No object was found there.")

    def _select(
        self, request: SelectionRequest, state: State, hints: Hints, cancel: threading.Event
    ) -> tuple[Box, np.ndarray]:
        """On the worker. The picture in view is looked at once, and again only when it no longer serves."""
        wanted = hints.box or Box(0, 0, 0, 0)
        key = (state.layers, state.frame, request.model)
        for click in hints.clicks:
            wanted |= _spot(click)
        outliner = request.model and Outliner(request.model, request.device)
        seen = self._seen
        if not (seen and seen.key == key and seen.serves(wanted, request.visible)):
            region = (request.visible | wanted).grown(16) & state.box
            step = min(128, 1 << max(0, (max(region.shape) // objects.SIDE).bit_length() - 2))
            region = region._replace(top=region.top // step * step, left=region.left // step * step)
            rgb = Photo(state.read(region, step), state.space).preview(objects.SIDE)
            if outliner:
                control = Control(
                    lambda share: self.worker.post(self.hinted.emit, f"Looking at the photo… {share:.0%}"),
                    cancel.is_set,
                )
                self._seen = seen = _Look(key, region, rgb, outliner.look(rgb, control))
            else:
                self._seen = seen = _Look(key, region, rgb, GrabCut(rgb))
        shade_of = None
        if outliner and request.with_shadow and not request.keeps:
            shade_of = partial(shade_of_mask, seen.rgb, outliner.mark_shade)
        return objects.select(seen.segmenter, seen.region, hints, request.keeps, shade_of)


def _spot(click: Click) -> Box:
    return Box(int(click[1]), int(click[0]), int(click[1]) + 1, int(click[0]) + 1)
