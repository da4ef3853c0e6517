"""Tools that paint the mask, the source area or what to keep."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPainterPathStroker

from daftgan_core.document import mask_edits
from daftgan_core.document.mask_edits import Dab, Point
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import State
from daftgan_editor.tools.base import Brush, Pointer, Tool, ToolSettings
from daftgan_editor.tools.floating import polyline
from daftgan_editor.workspace.document import Document


def painted(state: State, options: ToolSettings) -> Raster:
    mask: Raster = getattr(state, options.target)
    return mask


def with_painted(state: State, options: ToolSettings, mask: Raster) -> State:
    changes: dict[str, Any] = {options.target: mask}
    return replace(state, **changes)


class MaskBrush(Brush):
    """Alt swaps painting and erasing."""

    uses = ("size", "on_source", "on_keep")

    def __init__(self, label: str, options: ToolSettings, adds: bool) -> None:
        super().__init__(label, options)
        self._adds = adds

    def begin(self, document: Document, pointer: Pointer) -> bool:
        self._state, self._adding = document.state, self._adds != pointer.alt
        return True

    def paint(self, document: Document, start: Dab, end: Dab) -> None:
        mask = mask_edits.stroke(painted(self._state, self.options), start, end, self._adding)
        self._state = with_painted(self._state, self.options, mask)
        document.preview(self._state)

    def end(self, document: Document) -> None:
        document.edit(self.label, lambda _: self._state)


class SpotHeal(Brush):
    """Fills each stroke as it ends, and leaves the rest of the mask alone."""

    uses = ("size",)
    stroked = Signal(object)

    def begin(self, document: Document, pointer: Pointer) -> bool:
        self._spot = document.state.mask.cleared()
        self._shown = document.state.mask
        return True

    def paint(self, document: Document, start: Dab, end: Dab) -> None:
        self._spot, self._shown = (mask_edits.stroke(mask, start, end, True) for mask in (self._spot, self._shown))
        document.preview(replace(document.state, mask=self._shown))

    def end(self, document: Document) -> None:
        document.preview(None)
        if not self._spot.empty:
            self.stroked.emit(self._spot)


class Curve(Tool):
    """Two gestures: a drag from end to end, and then a click or drag that bends it."""

    uses = ("size", "subtract", "on_source", "on_keep")
    tip = "Drag from one end of a wire to the other. Then click where its middle hangs."
    _ends: tuple[Point, Point] | None = None
    _middle: Point | None = None

    def reset(self, document: Document | None) -> None:
        self._ends = self._middle = None

    def key(self, document: Document, key: int, step: tuple[int, int]) -> bool:
        if key == Qt.Key.Key_Escape:
            self.reset(document)
        return key == Qt.Key.Key_Escape

    def press(self, document: Document, pointer: Pointer) -> None:
        document.begin_gesture(lambda: self._end(document))
        self._dragging = True
        if self._ends:
            self._middle = pointer.point
        else:
            self._ends = pointer.point, pointer.point

    def move(self, document: Document, pointer: Pointer) -> None:
        if self._middle:
            self._middle = pointer.point
        elif self._ends:
            self._ends = self._ends[0], pointer.point

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        if not self._ends:
            return QPainterPath()
        hovering = None if self._dragging or position is None else (position.x(), position.y())
        start, end = self._ends
        points = mask_edits.curve(start, self._middle or hovering or tuple(np.mean(self._ends, 0)), end)
        stroker = QPainterPathStroker()
        stroker.setWidth(self.options.size)
        return stroker.createStroke(polyline(points)).simplified()

    def _end(self, document: Document) -> None:
        self._dragging = False
        if self._ends and self._middle:
            mask = painted(document.state, self.options)
            points = mask_edits.curve(self._ends[0], self._middle, self._ends[1]).tolist()
            for start, end in pairwise(Dab(x, y, self.options.size / 2) for x, y in points):
                mask = mask_edits.stroke(mask, start, end, not self.options.subtract)
            document.edit(self.label, lambda state: with_painted(state, self.options, mask))
        if self._middle or (self._ends and self._ends[0] == self._ends[1]):
            self.reset(document)


class Shape(Tool):
    """A lasso, rectangle or ellipse. Alt swaps adding and subtracting."""

    uses = ("subtract", "on_source", "on_keep")

    def __init__(self, label: str, options: ToolSettings, kind: str) -> None:
        super().__init__(label, options)
        self._kind = kind
        self._points = list[Point]()

    def press(self, document: Document, pointer: Pointer) -> None:
        document.begin_gesture(lambda: self._end(document, adds=self.options.subtract == pointer.alt))
        self._points = [pointer.point]

    def move(self, document: Document, pointer: Pointer) -> None:
        self._points = [*(self._points if self._kind == "lasso" else self._points[:1]), pointer.point]

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        return polyline(np.reshape(self._corners(), (-1, 2)), closed=True)

    def _corners(self) -> list[Point]:
        if self._kind == "lasso" or len(self._points) < 2:
            return self._points
        first, last = self._points
        if self._kind == "ellipse":
            return [(x, y) for x, y in mask_edits.ellipse_outline(first, last)]
        return [first, (last[0], first[1]), last, (first[0], last[1])]

    def _end(self, document: Document, adds: bool) -> None:
        corners, self._points, mask = self._corners(), [], painted(document.state, self.options)
        if len(corners) > 2 and self._kind == "rectangle":
            mask = mask_edits.rectangle(mask, corners[0], corners[2], adds)
        elif len(corners) > 2:
            mask = mask_edits.polygon(mask, corners, adds)
        document.edit(self.label, lambda state: with_painted(state, self.options, mask))
