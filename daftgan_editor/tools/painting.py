"""Tools that paint on a layer."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPainterPath

from daftgan_core.document import brushes, layer_edits
from daftgan_core.document.mask_edits import Dab
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.blending import NORMAL
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import Placement
from daftgan_editor.tools.base import Brush, Pointer, ToolSettings
from daftgan_editor.tools.floating import lifted
from daftgan_editor.workspace.document import Document

_PLAIN = 1, NORMAL, Adjustment()


class LayerBrush(Brush):
    uses: tuple[str, ...] = ("size", "hardness", "opacity")
    _stroke: brushes.Stroke

    def paint(self, document: Document, start: Dab, end: Dab) -> None:
        document.preview(self._stroke.extend(start, end))

    def end(self, document: Document) -> None:
        finished = self._stroke.finish()
        document.edit(self.label, lambda state: state if finished is self._stroke.before else finished)
        del self._stroke


class EraseBrush(LayerBrush):
    """Hides part of the active layer, or restores it. Alt swaps the two."""

    def __init__(self, label: str, options: ToolSettings, restores: bool) -> None:
        super().__init__(label, options)
        self._restores = restores

    def begin(self, document: Document, pointer: Pointer) -> bool:
        layer, options = document.active, self.options
        if layer is None or not layer.visible or layer.coverage is None:
            self.hinted.emit("Select a visible fill, retouch or pasted layer first.")
            return False
        self._stroke = brushes.Erase(
            document.state, layer, options.hardness, options.opacity, self._restores != pointer.alt
        )
        return True


class CloneBrush(LayerBrush):
    """Alt-click picks the source. It then keeps its distance from the brush, stroke after stroke."""

    uses = (*LayerBrush.uses, "pick")

    def __init__(self, label: str, options: ToolSettings, heals: bool) -> None:
        super().__init__(label, options)
        self._heals = heals
        self.reset(None)

    def reset(self, document: Document | None) -> None:
        super().reset(document)
        self._document = document
        self._source: QPointF | None = None
        self._offset: QPointF | None = None

    def begin(self, document: Document, pointer: Pointer) -> bool:
        if self.picks(pointer):
            self._source, self._offset = pointer.position, None
            return False
        if self._source is None:
            self.hinted.emit("First press Set Source and click where to copy from, or Alt-click there.")
            return False
        if self._offset is None:
            self._offset = self._source - pointer.position
        state, layer, options = document.state, document.active, self.options
        # The photo and the fills stay as they are, and paint under other layers might not show.
        if not (
            layer
            and layer is state.layers[-1]
            and layer.visible
            and layer.coverage
            and layer.name.startswith("Retouch")
            and layer.look == _PLAIN
        ):
            state = layer_edits.add(state, layer := state.layer_of(state.unique_name("Retouch"), []))
        offset = round(self._offset.y()), round(self._offset.x())
        self._stroke = brushes.Clone(state, layer, options.hardness, options.opacity, offset, self._heals)
        return True

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        """Between strokes, show under the brush what it would paint."""
        document = self._document
        if position is None or self._source is None or not document or document.in_gesture or self.options.picking:
            return
        offset = self._source - position if self._offset is None else self._offset
        y = int(position.y() + offset.y())
        x = int(position.x() + offset.x())
        radius = self.options.size // 2 + 2
        if shown := lifted(document.state, Box(y, x, y, x).grown(radius), 192):
            painter.setClipPath(super().outline(position, 1))
            painter.setOpacity(self.options.opacity)
            shown.draw(painter, Placement.shift(-round(offset.y()), -round(offset.x())))

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = super().outline(position, zoom)
        source = self._source if self._offset is None or position is None else position + self._offset
        if source is not None:
            for arm in (QPointF(self.options.size / 4, 0), QPointF(0, self.options.size / 4)):
                path.moveTo(source - arm)
                path.lineTo(source + arm)
        return path
