"""Tools for what the program finds: tracing a wire, and keeping or dropping finds."""

from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from daftgan_core.document.raster import Raster
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Found, mask_of
from daftgan_editor.tools.base import Pointer, Tool
from daftgan_editor.tools.floating import polyline
from daftgan_editor.workspace.document import Document

REACH = 6
"""How near a click must come, in the screen's pixels."""


class TraceWire(Tool):
    tip = "Click a wire, and it is masked along its length. Where the mask stops short, click the rest."
    clicked = Signal(object, float)
    """The place, and how far from it the wire may be."""

    def press(self, document: Document, pointer: Pointer) -> None:
        self.clicked.emit(pointer.point, REACH / pointer.zoom)

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        if position is not None:
            path.addEllipse(position, REACH / zoom, REACH / zoom)
        return path


class Review(Tool):
    """A find is kept while the mask covers it, so undo needs nothing more."""

    tip = "Click a find to drop it, or to keep it again. Then fill."
    _document: Document | None = None

    def reset(self, document: Document | None) -> None:
        self._document, self._finds = document, list[tuple[Found, QPainterPath]]()
        self._judged: tuple[Raster, list[bool]] | None = None

    def propose(self, document: Document, finds: list[Found]) -> None:
        self.reset(document)
        self._finds = [(find, _contours(find)) for find in finds]
        self._under = document.state.mask
        self._layers, mask = document.state.layers, self._under
        for find in finds:
            mask = mask.painted(find.box, find.mask)
        document.edit("Find", lambda state: replace(state, mask=mask))

    def press(self, document: Document, pointer: Pointer) -> None:
        spot = Box(0, 0, 1, 1).moved(int(pointer.position.y()), int(pointer.position.x()))
        for box in (spot, spot.grown(round(REACH / pointer.zoom))):
            if hit := [n for n, (find, _, _) in enumerate(self._shown()) if mask_of([find], box).any()]:
                self._toggle(document, min(hit, key=lambda n: self._finds[n][0].box.area))
                return

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        for _, contours, kept in self._shown():
            path.addPath(contours if kept else QPainterPath())
        return path

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        pen = QPen(QColor(255, 210, 0), 1.5, Qt.PenStyle.DashLine)
        pen.setCosmetic(True)
        for _, contours, kept in self._shown():
            painter.strokePath(QPainterPath() if kept else contours, pen)

    def _shown(self) -> list[tuple[Found, QPainterPath, bool]]:
        """Each with its outline, and whether it is kept. A fill ends the review."""
        if not (self._document and self._finds and self._document.state.layers == self._layers):
            return []
        mask = self._document.state.mask
        if self._judged is None or self._judged[0] is not mask:
            self._judged = mask, [bool(mask.read(find.box)[find.mask].all()) for find, _ in self._finds]
        return [(*each, kept) for each, kept in zip(self._finds, self._judged[1], strict=True)]

    def _toggle(self, document: Document, number: int) -> None:
        shown = self._shown()
        find, _, kept = shown.pop(number)
        where = find.mask
        if kept:  # what was painted before, or belongs to another find too, stays
            where = (
                where & ~mask_of([other for other, _, on in shown if on], find.box) & (self._under.read(find.box) == 0)
            )
        mask = document.state.mask.painted(find.box, where, 0 if kept else 255)
        document.edit("Drop a find" if kept else "Keep a find", lambda state: replace(state, mask=mask))


def _contours(find: Found) -> QPainterPath:
    path = QPainterPath()
    corner = (find.box.left + 0.5, find.box.top + 0.5)
    for contour in cv2.findContours(find.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        path.addPath(polyline(cv2.approxPolyDP(contour, 0.8, True)[:, 0] + corner, closed=True))
    return path
