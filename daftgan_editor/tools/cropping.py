"""The crop tool, which also extends and straightens."""

import math

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath

from daftgan_core.document import canvas_edits
from daftgan_core.formats.projects.exchange import lossless_crop
from daftgan_core.imaging.geometry import Box
from daftgan_editor.tools import handles
from daftgan_editor.tools.base import Pointer, Tool, ToolSettings
from daftgan_editor.tools.floating import polyline, to_rectangle
from daftgan_editor.workspace.document import Document

LONGEST_SIDE = 100_000


class Crop(Tool):
    uses = ("crop",)
    tip = "Drag the frame, inward to crop or outward to extend; then press Enter. Ctrl-drag along a line to straighten."
    confirmed = Signal(str, object)
    """A label, and a `Reframing`."""

    def __init__(self, label: str, options: ToolSettings) -> None:
        super().__init__(label, options)
        self.ratio: float | None = None
        """Width over height."""
        self.extends = self.fills_corners = self.keeps_blocks = False
        self.reset(None)

    def reset(self, document: Document | None) -> None:
        self._document = document
        self.canvas = self.box = self.extent = document.state.box if document else Box(0, 0, 1, 1)
        self.is_jpeg = bool(document and document.source.format == "JPEG")
        self.straightening = False
        self._line: list[tuple[float, float]] = []
        self.changed.emit()

    def set_ratio(self, ratio: float | None, extends: bool) -> None:
        """Make the frame the largest of that shape inside the canvas or, if it `extends`, the smallest around it."""
        self.ratio, self.extends = ratio, extends
        height = (max if extends else min)(self.canvas.height, self.canvas.width / ratio) if ratio else 0
        shape = (round(height), round(height * ratio)) if ratio else self.canvas.shape
        self._settle(_centred(self.canvas, *shape))

    def set_size(self, height: int, width: int) -> None:
        self._settle(_centred(self.box, height, width))

    def start_straightening(self) -> None:
        self.straightening = True
        self.hinted.emit("Drag along something that should be level or upright.")
        self.changed.emit()

    def confirm(self) -> None:
        if self.box != self.canvas and (self.box & self.canvas).area:
            label = "Crop" if self.box & self.canvas == self.box else "Extend canvas"
            self.confirmed.emit(label, canvas_edits.cropping(self.box))

    def key(self, document: Document, key: int, step: tuple[int, int]) -> bool:
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.confirm()
        elif key == Qt.Key.Key_Escape:
            self.reset(document)
        elif any(step):
            self._settle(self.box.moved(*step), snap=False)
        else:
            return False
        return True

    def press(self, document: Document, pointer: Pointer) -> None:
        document.begin_gesture(lambda: self._end(pointer.zoom))
        self._start, self._before = pointer.point, self.box
        self._handle = handles.under(pointer.point, self.box, pointer.zoom)
        self._line = [pointer.point] if self.straightening or pointer.control else []
        # Outside the frame, or while that is still the whole canvas, a drag draws a new one.
        self._draws = self._handle is None and (
            self.box == self.canvas or not to_rectangle(self.box).contains(pointer.position)
        )

    def move(self, document: Document, pointer: Pointer) -> None:
        box = self._before
        (x, y) = np.subtract(pointer.point, self._start).round().astype(int).tolist()
        if self._line:
            self._line[1:] = [pointer.point]
        elif self._draws:
            left, top = np.clip(self._start, 0, self.canvas.shape[::-1]).round().astype(int).tolist()
            corner = np.array([1 if x >= 0 else -1, 1 if y >= 0 else -1])
            self.box = self._within(self._dragged(Box(top, left, top, left), corner, x, y))
        elif self._handle is None:
            self.box = self._within(box.moved(y, x)) if box & self.canvas == box else box.moved(y, x)
        else:
            self.box = self._dragged(box, self._handle, x, y)
        self.changed.emit()

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        """Dim what will be cut off, and show what will be added."""
        canvas = self.canvas
        kept = self.box & self.canvas
        for whole, colour in ((canvas, QColor(0, 0, 0, 150)), (self.box, QColor(128, 128, 128, 110))):
            for part in _around(kept, whole):
                painter.fillRect(to_rectangle(part), colour)

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        if self._line or self.straightening:
            return polyline(np.reshape(self._line, (-1, 2)))
        path = handles.frame(self.box, zoom)
        for third in (-1 / 3, 1 / 3):
            for line in ([(third, -1), (third, 1)], [(-1, third), (1, third)]):
                path.addPath(polyline(handles.places(self.box, np.array(line))))
        return path

    def _dragged(self, box: Box, handle: np.ndarray, x: int, y: int) -> Box:
        """The opposite side stays where it is."""
        across, down = handle.tolist()
        width, height = box.width + across * x, box.height + down * y
        if self.ratio and (not down or (across and width > height * self.ratio)):
            height = round(width / self.ratio)
        elif self.ratio:
            width = round(height * self.ratio)
        height, width = (min(max(side, 1), LONGEST_SIDE) for side in (height, width))
        top, left = (
            box.top + (box.height - height) * (1 - down) // 2,
            box.left + (box.width - width) * (1 - across) // 2,
        )
        return Box(top, left, top + height, left + width)

    def _within(self, box: Box) -> Box:
        """Pushed back onto the canvas, and cut if it is too large."""
        down = max(-box.top, 0) - max(box.bottom - self.canvas.bottom, 0)
        right = max(-box.left, 0) - max(box.right - self.canvas.right, 0)
        return (box if self._draws and not self.ratio else box.moved(down, right)) & self.canvas

    def _end(self, zoom: float) -> None:
        line = self._line
        self._line = []
        self.straightening = False
        if len(line) == 2 and math.dist(*line) * zoom > 10:
            self.confirmed.emit(
                "Straighten", canvas_edits.straightening(self.canvas, line[0], line[1], not self.fills_corners)
            )
        self._settle(self.box if min(self.box.shape) * zoom > 4 else self._before)

    def _settle(self, box: Box, snap: bool = True) -> None:
        if snap and self.keeps_blocks and self._document:
            box = lossless_crop(self._document.source, self._document.state, box)
        self.box, self.extent = box, box | self.canvas
        self.changed.emit()


def _centred(box: Box, height: int, width: int) -> Box:
    height, width = (min(max(side, 1), LONGEST_SIDE) for side in (height, width))
    return Box(0, 0, height, width).moved(box.top - (height - box.height) // 2, box.left - (width - box.width) // 2)


def _around(inner: Box, outer: Box) -> list[Box]:
    """The four strips of `outer` that `inner` leaves."""
    if not inner.area:
        return [outer]
    beside = outer._replace(top=inner.top, bottom=inner.bottom)
    above, below = outer._replace(bottom=inner.top), outer._replace(top=inner.bottom)
    return [above, below, beside._replace(right=inner.left), beside._replace(left=inner.right)]
