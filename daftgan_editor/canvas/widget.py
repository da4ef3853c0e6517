"""The canvas: draws the document, moves the view, and hands strokes to the current tool."""

import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFocusEvent,
    QInputDevice,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QSinglePointEvent,
    QTabletEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from daftgan_core.document.state import State
from daftgan_core.imaging.placement import UNMOVED
from daftgan_editor.canvas.tiles import MaskTiles, PictureTiles, Tiles
from daftgan_editor.canvas.view import View
from daftgan_editor.tools.base import Brush, Pointer, Tool
from daftgan_editor.tools.floating import to_transform
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document

RENDER_SECONDS = 0.003
"""Spent on new tiles in one frame. The rest follow in the next frames."""
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Canvas(QWidget):
    zoomed = Signal(float)

    def __init__(self, tool: Tool) -> None:
        super().__init__()
        configured(self, mouseTracking=True, objectName="canvas")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Canvas")
        self.tool = tool
        self.view = View()
        self.document: Document | None = None
        self.complete = True
        """Whether the last frame had every tile at full quality."""
        self.split: float | None = None
        """Where, across the widget, the original gives way to the result."""
        self.overlay = QColor(255, 50, 70, 140)
        self.shows_mask = True
        self._tiles: list[Tiles] = []
        self._pointer: QPointF | None = None
        self._drag: str | None = None
        self._space = self._original = self._local = False

    def set_document(self, document: Document | None) -> None:
        self.document = document
        self._tiles = []
        self._drag = None
        if document:
            self._tiles = [
                PictureTiles(State.of(document.source.photo)),
                PictureTiles(document.shown),
                MaskTiles(document.shown, self.overlay),
            ]
            document.shown_changed.connect(self._show_change)
            document.edited.connect(self.update)
            self.fit()

    def set_tool(self, tool: Tool) -> None:
        if self.document:
            self.document.settle()
        self.tool = tool
        self.update()

    def set_overlay(self, colour: QColor, shown: bool) -> None:
        self.overlay, self.shows_mask = colour, shown
        if self.document:
            self._tiles[2] = MaskTiles(self._tiles[2].state, colour)
        self.update()

    def set_split(self, on: bool) -> None:
        self.split = 0.5 if on else None
        self.update()

    def fit(self) -> None:
        self.view.fitted = True
        self.update()

    def zoom_to(self, zoom: float, at: QPointF | None = None) -> None:
        self.view.zoom_at(at or self._pointer or QRectF(self.rect()).center(), zoom)
        self.zoomed.emit(self.view.zoom)
        self.update()

    def pan(self, by: QPointF) -> None:
        if self.document:
            self.view.pan(by, self.document.state.box, QSizeF(self.size()))
            self.update()

    @property
    def _zoom(self) -> float:
        """In the widget's own pixels, which a hand moves in."""
        return self.view.zoom / self.view.ratio

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            if self.document:
                self._paint_picture(painter, self.document.shown, QRectF(event.rect()))
                self._paint_outlines(painter)
        if not self.complete:
            self.update()

    def _paint_picture(self, painter: QPainter, state: State, area: QRectF) -> None:
        view = self.view
        size = QSizeF(self.size())
        if state.frame != self._tiles[1].state.frame:
            self._tiles[1:] = [PictureTiles(state), MaskTiles(state, self.overlay)]
            view.fitted = True
        view.ratio = self.devicePixelRatioF()
        if view.fitted:
            view.fit(state.box | self.tool.extent, size)
            self.zoomed.emit(view.zoom)
        frame = view.transform.mapRect(QRectF(0, 0, state.box.width, state.box.height)) & QRectF(self.rect())
        edge = self.width() * (1 if self._original else self.split or 0)
        before, after = QRectF(0, 0, edge, self.height()), QRectF(edge, 0, self.width() - edge, self.height())
        deadline = time.perf_counter() + RENDER_SECONDS
        self.complete = True
        for tiles, side in zip(self._tiles, (before, after, after), strict=True):
            if tiles is not self._tiles[0]:
                tiles.show(state)
            if (side & frame).isEmpty() or (tiles is self._tiles[2] and not self.shows_mask):
                continue
            painter.save()
            painter.setClipRect(side & frame if tiles is self._tiles[0] else side)
            if isinstance(tiles, PictureTiles) and tiles.state.has_alpha:
                painter.fillRect(frame, _checkerboard())
            placement = state.placement if tiles is self._tiles[0] else UNMOVED
            painter.setTransform(to_transform(placement) * view.transform)
            smooth = isinstance(tiles, PictureTiles) and view.zoom < 2 and view.zoom != 1
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            level = replace(view, zoom=view.zoom * placement.scale).level
            self.complete &= tiles.draw(
                painter, placement.inverse.bounds(view.visible(area)) & tiles.state.box, level, deadline
            )
            painter.restore()

    def _paint_outlines(self, painter: QPainter) -> None:
        hovering = self._pointer is not None and not self._space and self._drag in (None, "tool")
        position = self.view.to_photo(self._pointer) if hovering and self._pointer else None
        painter.save()
        painter.setTransform(self.view.transform)
        self.tool.paint_over(painter, position)
        painter.restore()
        outline = self.view.transform.map(self.tool.outline(position, self._zoom))
        if self.split is not None:
            x = self.split * self.width()
            outline.moveTo(x, 0)
            outline.lineTo(x, self.height())
            outline.addEllipse(QPointF(x, self.height() / 2), 9, 9)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in ((QColor(0, 0, 0, 170), 2.6), (QColor("white"), 1)):
            painter.strokePath(outline, QPen(colour, width))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press(event, 1)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(event, 1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._release()

    def tabletEvent(self, event: QTabletEvent) -> None:
        if event.type() == QEvent.Type.TabletPress:
            self._press(event, event.pressure())
        elif event.type() == QEvent.Type.TabletMove:
            self._move(event, event.pressure())
        else:
            self._release()
        event.accept()  # or Qt would send it again as a mouse event

    def wheelEvent(self, event: QWheelEvent) -> None:
        trackpad = (
            event.device().type() == QInputDevice.DeviceType.TouchPad or event.phase() != Qt.ScrollPhase.NoScrollPhase
        )
        if trackpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(QPointF(event.pixelDelta()) or QPointF(event.angleDelta()) / 2)
        else:
            self.zoom_to(self.view.zoom * 2 ** (event.angleDelta().y() / 360), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_to(self.view.zoom * (1 + event.value()), event.position())
            return True
        if event.type() == QEvent.Type.Leave and self._drag is None:
            self._pointer = None
            self.update()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        right, down = (
            (0, 0) if event.modifiers() & Qt.KeyboardModifier.ControlModifier else _ARROWS.get(event.key(), (0, 0))
        )
        far = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        if self.document and self.tool.key(self.document, event.key(), (far * down, far * right)):
            self.update()
        elif event.key() in _ARROWS and self.document:
            self._arrow(QPointF(*_ARROWS[event.key()]), event.modifiers())
        elif not self._hold(event, True):
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not self._hold(event, False):
            super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space = self._original = False
        self._release()

    def _hold(self, event: QKeyEvent, down: bool) -> bool:
        """Keys that act while they are held. Return stands in for the mouse button."""
        if event.key() not in (Qt.Key.Key_Space, Qt.Key.Key_Backslash, Qt.Key.Key_Return):
            return False
        if event.isAutoRepeat():
            return True
        if event.key() == Qt.Key.Key_Space:
            self._space = down
        elif event.key() == Qt.Key.Key_Backslash:
            self._original = down
        elif down:
            self._begin(self._pointer or QRectF(self.rect()).center(), 1, event.modifiers())
        else:
            self._release()
        self._refresh()
        return True

    def _arrow(self, direction: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            self.pan(direction * -80)
        else:
            step = 1 if modifiers & Qt.KeyboardModifier.ShiftModifier else 10
            self._drag_to((self._pointer or QRectF(self.rect()).center()) + direction * step, 1, modifiers)

    def _press(self, event: QSinglePointEvent, pressure: float) -> None:
        self.setFocus()
        self._release()
        self._pointer = position = event.position()
        if event.button() == Qt.MouseButton.MiddleButton or self._space:
            self._drag = "pan"
        elif self.split is not None and abs(position.x() - self.split * self.width()) < 10:
            self._drag = "split"
        elif event.button() == Qt.MouseButton.LeftButton:
            self._begin(position, pressure, event.modifiers())
        self._refresh()

    def _begin(self, position: QPointF, pressure: float, modifiers: Qt.KeyboardModifier) -> None:
        if self.document:
            self._drag, self._pointer = "tool", position
            self.tool.press(self.document, Pointer(self.view.to_photo(position), pressure, modifiers, self._zoom))

    def _move(self, event: QSinglePointEvent, pressure: float) -> None:
        self._drag_to(event.position(), pressure, event.modifiers())

    def _drag_to(self, position: QPointF, pressure: float, modifiers: Qt.KeyboardModifier) -> None:
        previous = self._pointer or position
        self._pointer = position
        # A brush changes nothing beyond its outline's path, so only that is drawn again.
        self._local = isinstance(self.tool, Brush) and self._drag in (None, "tool")
        if self._drag == "pan":
            self.pan(position - previous)
        elif self._drag == "split":
            self.split = min(max(position.x() / self.width(), 0.01), 0.99)
        elif self._drag == "tool" and self.document and self.document.in_gesture:
            self.tool.move(self.document, Pointer(self.view.to_photo(position), pressure, modifiers, self._zoom))
        local, self._local = self._local, False
        if local:
            before, after = (
                self.tool.outline(self.view.to_photo(place), self._zoom).boundingRect()
                for place in (previous, position)
            )
            margin = 4 + 2 * self.view.zoom
            self.update(
                self.view.transform.mapRect(before | after).adjusted(-margin, -margin, margin, margin).toAlignedRect()
            )
        else:
            self._refresh()

    def _show_change(self) -> None:
        if not self._local:
            self.update()

    def _release(self) -> None:
        self._drag = None
        if self.document:
            self.document.settle()
        self._refresh()

    def _refresh(self) -> None:
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if self._space or self._drag == "pan" else Qt.CursorShape.CrossCursor
        )
        self.update()


def _checkerboard() -> QBrush:
    squares = QPixmap(16, 16)
    squares.fill(QColor("white"))
    with QPainter(squares) as painter:
        for corner in (0, 8):
            painter.fillRect(corner, corner, 8, 8, QColor(204, 204, 204))
    return QBrush(squares)
