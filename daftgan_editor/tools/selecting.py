"""The tool that asks for an object to be selected."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainterPath

from daftgan_core.imaging.geometry import Box
from daftgan_editor.tools.base import Pointer, Tool
from daftgan_editor.tools.floating import to_rectangle
from daftgan_editor.workspace.document import Document


class Select(Tool):
    uses = ("subtract", "on_keep", "with_shadow")
    tip = "Box or click an object. Further clicks add to it, or with Alt take away."
    marked = Signal(object)
    """A box, or a click."""
    _start: Pointer | None = None

    def press(self, document: Document, pointer: Pointer) -> None:
        document.begin_gesture(lambda: self._end(pointer))
        self._start = pointer
        self._now = pointer.position
        self._canvas = document.state.box

    def move(self, document: Document, pointer: Pointer) -> None:
        self._now = pointer.position

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        if self._start:
            path.addRect(to_rectangle(self._box(self._start.position)))
        return path

    def _box(self, start: QPointF) -> Box:
        area = QRectF(start, self._now).normalized().toAlignedRect()
        return Box(area.top(), area.left(), area.bottom() + 1, area.right() + 1) & self._canvas

    def _end(self, start: Pointer) -> None:
        self._start, (x, y) = None, start.point
        if min((box := self._box(start.position)).shape) * start.zoom >= 6:
            self.marked.emit(box)
        elif 0 <= x < self._canvas.width and 0 <= y < self._canvas.height:
            self.marked.emit((x, y, self.options.subtract == start.alt))
