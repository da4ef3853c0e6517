"""What every tool shares."""

from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath

from daftgan_core.document.mask_edits import Dab
from daftgan_core.imaging.geometry import Box
from daftgan_editor.workspace.document import Document


class Pointer(NamedTuple):
    position: QPointF
    """In the photo's pixels."""
    pressure: float
    modifiers: Qt.KeyboardModifier
    zoom: float

    @property
    def point(self) -> tuple[float, float]:
        return self.position.x(), self.position.y()

    @property
    def shift(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ShiftModifier)

    @property
    def alt(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.AltModifier)

    @property
    def control(self) -> bool:
        return bool(self.modifiers & Qt.KeyboardModifier.ControlModifier)


@dataclass
class ToolSettings:
    size: int = 60
    hardness: float = 0.5
    opacity: float = 1.0
    subtract: bool = False
    on_source: bool = False
    """Mask tools paint the source area in place of the mask."""
    on_keep: bool = False
    """Or they paint what to keep."""
    with_shadow: bool = True
    """Click to select takes the object's shadow and reflection too."""
    colour: tuple[int, int, int] = (128, 128, 128)
    """In sRGB."""
    picking: bool = False
    """The next click picks a source or a colour, as an Alt-click does."""

    @property
    def target(self) -> str:
        """The field of `State` that mask tools paint."""
        return "keep" if self.on_keep else "source" if self.on_source else "mask"


class Tool(QObject):
    hinted = Signal(str)
    asked = Signal(object)
    """For a `Change` to be made."""
    changed = Signal()
    """What it draws, or one of its options."""
    uses: tuple[str, ...] = ()
    """The options to show for it."""
    tip = ""
    extent = Box(0, 0, 0, 0)
    """What a fitted view should hold beside the canvas."""

    def __init__(self, label: str, options: ToolSettings) -> None:
        super().__init__()
        self.label = label
        self.options = options

    def press(self, document: Document, pointer: Pointer) -> None:
        """Begin a gesture on `document`, if there is something to do."""
        raise NotImplementedError

    def move(self, document: Document, pointer: Pointer) -> None:
        raise NotImplementedError

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        """The lines to draw over the photo while the pointer is at `position`."""
        raise NotImplementedError

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        """Draw anything else, in the photo's coordinates."""

    def key(self, document: Document, key: int, step: tuple[int, int]) -> bool:
        """Return whether it takes the key. `step` is how far down and right an arrow asks to go."""
        return False

    def picks(self, pointer: Pointer) -> bool:
        picking, self.options.picking = self.options.picking, False
        self.changed.emit()
        return picking or pointer.alt

    def reset(self, document: Document | None) -> None:
        """Forget places on the last canvas."""


class Brush(Tool):
    """Turns the pointer's path into pieces of stroke. Shift-click draws a line from the end of the last one."""

    _last: Dab | None = None

    def press(self, document: Document, pointer: Pointer) -> None:
        document.settle()
        if self.begin(document, pointer):
            document.begin_gesture(lambda: self.end(document))
            self._last = self._last if pointer.shift else None
            self.move(document, pointer)

    def move(self, document: Document, pointer: Pointer) -> None:
        dab = Dab(*pointer.point, self.options.size / 2 * max(pointer.pressure, 0.05))
        self.paint(document, self._last or dab, dab)
        self._last = dab

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        if position is not None:
            path.addEllipse(position, self.options.size / 2, self.options.size / 2)
        return path

    def reset(self, document: Document | None) -> None:
        self._last = None

    def begin(self, document: Document, pointer: Pointer) -> bool:
        raise NotImplementedError

    def paint(self, document: Document, start: Dab, end: Dab) -> None:
        raise NotImplementedError

    def end(self, document: Document) -> None:
        raise NotImplementedError
