"""Tools that move things: a layer, or what is under the mask."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath

from daftgan_core.document import layer_edits, masked_area, transforms
from daftgan_core.document.state import State
from daftgan_core.imaging.blending import NORMAL
from daftgan_core.imaging.placement import UNMOVED, Placement
from daftgan_editor.tools import handles
from daftgan_editor.tools.base import Pointer, Tool
from daftgan_editor.tools.floating import Floating, lifted, polyline
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.workspace import Change

SMALLEST_SCALE = 0.02


class Transform(Tool):
    """The layer is drawn anew when the drag ends. Until then a small copy of it floats above the others."""

    tip = "Drag inside the frame to move the layer, a handle to scale it (Shift: freely), or outside to turn it."
    _document: Document | None = None
    _floating: Floating | None = None
    _change = UNMOVED

    def reset(self, document: Document | None) -> None:
        self._document = document
        self._floating = None
        self._change = UNMOVED

    def key(self, document: Document, key: int, step: tuple[int, int]) -> bool:
        if any(step) and document.active:
            self._ask("Nudge layer", document.active.identity, Placement.shift(*step), amend=True)
        return any(step) or key == Qt.Key.Key_Return

    def press(self, document: Document, pointer: Pointer) -> None:
        document.settle()
        state, layer = document.state, document.active
        if self._floating:  # the last drag is still being drawn
            return
        if layer is None or not layer.visible or not transforms.outline(layer)[0].area:
            self.hinted.emit("Select a visible layer first.")
            return
        self._box, self._placement = transforms.outline(layer)
        self._start, self._handle = (
            np.array(pointer.point),
            handles.under(pointer.point, self._box, pointer.zoom, self._placement),
        )
        self._turns = not polyline(self._placement.corners(self._box), closed=True).contains(pointer.position)
        alone = state.only(replace(layer, blend=NORMAL))
        self._floating = lifted(alone, self._placement.bounds(self._box), 1024)
        document.begin_gesture(lambda: self._end(document, layer.identity))
        document.preview(state.swapped(replace(layer, visible=False)))

    def move(self, document: Document, pointer: Pointer) -> None:
        point = np.array(pointer.point)
        if self._handle is not None:
            self._change = self._scaled(point, freely=pointer.shift)
        elif self._turns:
            centre = self._placement.corners(self._box).mean(0)
            before, now = (math.degrees(math.atan2(*(place - centre)[::-1])) for place in (self._start, point))
            self._change = Placement.around(
                centre[0], centre[1], round((now - before) / 15) * 15 if pointer.shift else now - before
            )
        else:
            self._change = Placement.shift(*np.rint(point - self._start)[::-1])

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        if self._floating:
            self._floating.draw(painter, self._change)

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        if not (self._document and (layer := self._document.active)):
            return QPainterPath()
        box, placement = transforms.outline(layer)
        return handles.frame(box, zoom, placement.then(self._change))

    def _scaled(self, point: np.ndarray, freely: bool) -> Placement:
        """About the opposite handle, along the layer's own sides."""
        assert self._handle is not None
        fixed = handles.places(self._box, -self._handle)
        start, now = self._placement.inverse.points(np.array([self._start, point])) - fixed
        scales = np.where(self._handle, now / np.where(self._handle, start, 1), 1)
        if self._handle.all() and not freely:
            scales[:] = now @ start / (start @ start)
        scales = np.where(np.abs(scales) < SMALLEST_SCALE, SMALLEST_SCALE, scales)
        return self._placement.inverse.then(Placement.around(fixed[0], fixed[1], 0, scales[0], scales[1])).then(
            self._placement
        )

    def _end(self, document: Document, identity: int) -> None:
        if self._change == UNMOVED:
            self._land(None)
        else:
            self._ask("Transform layer", identity, self._change)

    def _ask(self, label: str, identity: int, change: Placement, amend: bool = False) -> None:
        def make(state: State) -> State:
            layer = state.find(identity)
            return transforms.transformed(state, layer, change) if layer else state

        self.asked.emit(Change(label, make, amend, self._land))

    def _land(self, before: State | None) -> None:
        self._floating, self._change = None, UNMOVED
        if self._document:
            self._document.preview(None)


class DragArea(Tool):
    """Drags the mask's shape across the picture."""

    _floating: Floating | None = None
    _offset = 0, 0

    def press(self, document: Document, pointer: Pointer) -> None:
        document.settle()
        if document.state.mask.empty:
            self.hinted.emit("Paint a mask first; then drag it.")
            return
        self._state = document.state
        self._start = pointer.position
        self._offset = (0, 0)
        self._floating = lifted(self._state, self._state.mask.bounds, 512, self._state.mask)
        document.begin_gesture(self._end)

    def move(self, document: Document, pointer: Pointer) -> None:
        moved = pointer.position - self._start
        self._offset = round(moved.y()), round(moved.x())

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        if not self._floating:
            return QPainterPath()
        return polyline(Placement.shift(*self._offset).corners(self._state.mask.bounds), closed=True)

    def drop(self, down: int, right: int) -> None:
        raise NotImplementedError

    def _end(self) -> None:
        self._floating = None
        if any(self._offset):
            self.drop(*self._offset)


class MoveArea(DragArea):
    tip = "Mask an object, then drag it. Its old place is filled."
    dropped = Signal(int, int)

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        if self._floating:
            self._floating.draw(painter, Placement.shift(*self._offset))

    def drop(self, down: int, right: int) -> None:
        self.dropped.emit(down, right)


class Patch(DragArea):
    tip = "Mask a flaw, then drag the mask onto the texture to use."

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        if self._floating and (shown := lifted(self._state, self._floating.box, 256, self._state.mask, self._offset)):
            shown.draw(painter)

    def drop(self, down: int, right: int) -> None:
        def make(state: State) -> State:
            layer = replace(masked_area.patched(state, down, right), name=state.unique_name("Patch"))
            return replace(layer_edits.add(state, layer), mask=state.mask.cleared())

        self.asked.emit(Change("Patch", make))
