"""Tools whose gesture asks for slow work: selecting an object, and extending the canvas."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QPainterPath

from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.geometry import Box
from daftgan_editor.tools.base import Pointer, Tool
from daftgan_editor.workspace.document import Document


class Drag(Tool):
    _start: Pointer | None = None

    def press(self, document: Document, pointer: Pointer) -> None:
        def end() -> None:
            start, self._start = self._start, None
            if start:
                self.finish(start)

        document.begin_gesture(end)
        self._start, self._now, self._canvas = pointer, pointer.position, document.state.box

    def move(self, document: Document, pointer: Pointer) -> None:
        self._now = pointer.position

    def outline(self, position: QPointF | None) -> QPainterPath:
        path = QPainterPath()
        if self._start:
            box = self.box(self._start.position)
            path.addRect(QRectF(box.left, box.top, box.width, box.height))
        return path

    def box(self, start: QPointF) -> Box:
        raise NotImplementedError

    def finish(self, start: Pointer) -> None:
        raise NotImplementedError


class Select(Drag):
    """Box or click an object. Further clicks add to it, or with Alt take away."""

    uses = ("subtract",)
    boxed = Signal(object)
    clicked = Signal(object)

    def box(self, start: QPointF) -> Box:
        area = QRectF(start, self._now).normalized().toAlignedRect()
        return Box(area.top(), area.left(), area.bottom() + 1, area.right() + 1) & self._canvas

    def finish(self, start: Pointer) -> None:
        x, y = start.point
        if min((box := self.box(start.position)).shape) * start.zoom >= 6:
            self.boxed.emit(box)
        elif 0 <= x < self._canvas.width and 0 <= y < self._canvas.height:
            self.clicked.emit((x, y, self.options.subtract == start.alt))


class Extend(Drag):
    """Drag outward from near an edge or a corner."""

    extended = Signal(object)

    def box(self, start: QPointF) -> Box:
        canvas, moved = self._canvas, self._now - start
        x, y, across, down = start.x() / canvas.width, start.y() / canvas.height, round(moved.x()), round(moved.y())
        return canvas | Box(
            down * (y < 0.2), across * (x < 0.2), canvas.bottom + down * (y > 0.8), canvas.right + across * (x > 0.8)
        )

    def finish(self, start: Pointer) -> None:
        box, canvas = self.box(start.position), self._canvas
        if box == canvas:
            self.hinted.emit("Drag an edge or a corner of the photo outward.")
        else:
            self.extended.emit(Margins(-box.top, box.right - canvas.right, box.bottom - canvas.bottom, -box.left))
