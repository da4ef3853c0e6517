"""The stack of layers, top first."""

import html
from dataclasses import replace

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSlider,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State
from daftgan_core.imaging.blending import MODES, NORMAL
from daftgan_editor.actions import LAYER_BUTTONS
from daftgan_editor.dialogs.recolour import RecolourDialog, colour_of
from daftgan_editor.pictures import to_pixmap, untinted_icon
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document

SIDE = 36
IDENTITY = Qt.ItemDataRole.UserRole


class LayersPanel(QWidget):
    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._document: Document | None = None
        self._icons: dict[tuple[Raster, Raster | None], QIcon] = {}
        self.list = configured(QListWidget(), accessibleName="Layers", iconSize=QSize(SIDE, SIDE))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.opacity = configured(QSlider(Qt.Orientation.Horizontal), maximum=100, accessibleName="Layer opacity")
        column = QVBoxLayout(self)
        form = QFormLayout()
        buttons = configured(QToolBar(), iconSize=QSize(18, 18))
        self.blend = configured(QComboBox(), accessibleName="Blend mode")
        self.blend.addItems([mode.title() for mode in MODES])
        form.addRow(self.blend, self.opacity)
        self.colour = configured(QPushButton("Change Colour…"), toolTip="Pick another colour for this layer")
        form.addRow(self.colour)
        self.opacity.setToolTip("Opacity")
        buttons.addActions([actions[name] for name in LAYER_BUTTONS])
        column.addLayout(form)
        column.addWidget(self.list)
        column.addWidget(buttons)
        # Items are rebuilt a moment later, never from inside one of their own signals.
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._refresh)
        self.list.currentItemChanged.connect(self._select)
        self.list.itemChanged.connect(self._change)
        self.list.model().rowsMoved.connect(self._reorder)
        self.blend.textActivated.connect(self._set_blend)
        self.opacity.valueChanged.connect(self._fade)
        self.colour.clicked.connect(self._pick_colour)

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            document.edited.connect(self._later.start)
        self._refresh()

    def rename(self) -> None:
        if item := self.list.currentItem():
            self.list.editItem(item)

    def _refresh(self) -> None:
        layers = self._document.state.layers[::-1] if self._document else ()
        active = self._document.active if self._document else None
        icons = {}
        for widget in (self.list, self.opacity):
            widget.blockSignals(True)
        if self._identities() != [layer.identity for layer in layers]:
            self.list.clear()
            self.list.addItems([layer.name for layer in layers])
        for row, layer in enumerate(layers):
            assert self._document
            item = self.list.item(row)
            key = (layer.pixels, layer.coverage)
            icons[key] = self._icons.get(key) or _thumbnail(self._document.state, layer)
            item.setData(IDENTITY, layer.identity)
            item.setText(layer.name)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setCheckState(Qt.CheckState.Checked if layer.visible else Qt.CheckState.Unchecked)
            item.setToolTip(
                f"<p>Prompt: {html.escape(layer.fill.prompt) or 'none'}<br>Seed: {layer.fill.seed}"
                if layer.fill
                else ""
            )
            if item.icon().cacheKey() != icons[key].cacheKey():
                item.setIcon(icons[key])
            if layer is active:
                self.list.setCurrentItem(item)
        self._icons = icons
        self.opacity.setValue(round(100 * active.opacity) if active else 100)
        self.blend.setCurrentText(active.blend.title() if active else "")
        self.opacity.setEnabled(active is not None)
        self.blend.setEnabled(active is not None)
        colour = colour_of(active) if active else None
        self.colour.setVisible(colour is not None)
        if colour:
            swatch = QPixmap(SIDE, SIDE)
            swatch.fill(QColor(*colour))
            self.colour.setIcon(untinted_icon(swatch))
        for widget in (self.list, self.opacity):
            widget.blockSignals(False)

    def _identities(self) -> list[int]:
        return [self.list.item(row).data(IDENTITY) for row in range(self.list.count())]

    def _select(self, item: QListWidgetItem | None) -> None:
        if item and self._document:
            self._document.activate(item.data(IDENTITY))

    def _change(self, item: QListWidgetItem) -> None:
        if self._document and (layer := self._document.state.find(item.data(IDENTITY))):
            name = item.text().strip() or layer.name
            visible = item.checkState() == Qt.CheckState.Checked
            label = "Rename layer" if name != layer.name else "Show layer" if visible else "Hide layer"
            same = (name, visible) == (layer.name, layer.visible)
            self._document.edit(label, lambda s: s if same else s.swapped(replace(layer, name=name, visible=visible)))

    def _reorder(self) -> None:
        order = {identity: -row for row, identity in enumerate(self._identities())}
        if self._document:
            self._document.edit(
                "Reorder layers", lambda s: s.only(*sorted(s.layers, key=lambda x: order.get(x.identity, 1)))
            )

    def _set_blend(self, name: str) -> None:
        if self._document and (layer := self._document.active) and layer.blend != name.lower():
            self._document.edit("Blend mode", lambda state: state.swapped(replace(layer, blend=name.lower())))

    def _pick_colour(self) -> None:
        if self._document and (layer := self._document.active):
            self._document.settle()
            dialog = RecolourDialog(self, self._document, layer)
            dialog.exec()
            dialog.deleteLater()

    def _fade(self, percent: int) -> None:
        if self._document and (layer := self._document.active):
            faded = replace(layer, opacity=percent / 100)
            self._document.edit(f"Opacity of {layer.name}", lambda state: state.swapped(faded), amend=True)


def _thumbnail(state: State, layer: Layer) -> QIcon:
    square = QPixmap(2 * SIDE, 2 * SIDE)
    box = state.box if layer.coverage is None else layer.coverage.bounds
    square.fill(Qt.GlobalColor.transparent)
    if box.area:
        # With what lies below, since a fill by itself is only a blot of background.
        shown = state.only(
            *state.layers[: state.layers.index(layer)][:1], replace(layer, visible=True, opacity=1, blend=NORMAL)
        )
        picture = to_pixmap(shown.preview(box.squared(1.6) & state.box, 2 * SIDE).preview(2 * SIDE))
        with QPainter(square) as painter:
            painter.drawPixmap(SIDE - picture.width() // 2, SIDE - picture.height() // 2, picture)
    return untinted_icon(square)
