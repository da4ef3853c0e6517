"""The variants of the last fill: one large, and a row to choose from."""

from PySide6.QtCore import QEvent, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from daftgan_editor.pictures import to_pixmap, untinted_icon
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.filler import Filler

SIDE = 48


class LargeVariant(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The variant in view")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(80)
        self.picture = QPixmap()

    def set_picture(self, picture: QPixmap) -> None:
        self.picture = picture
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture.isNull():
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Variants appear here")
                return
            place = QRectF()
            place.setSize(QSizeF(self.picture.size()).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(QRectF(self.rect()).center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, self.picture, QRectF(self.picture.rect()))


class VariantList(QListWidget):
    """Pointing at a variant previews it, large and on the canvas; selecting it keeps it."""

    def __init__(self, filler: Filler) -> None:
        super().__init__()
        configured(self, viewMode=QListWidget.ViewMode.IconMode, movement=QListWidget.Movement.Static, wrapping=False)
        configured(self, mouseTracking=True, iconSize=QSize(SIDE, SIDE), accessibleName="Variants", spacing=3)
        self.setFixedHeight(SIDE + 14)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._filler = filler
        self._pictures = list[QPixmap]()
        self.large = LargeVariant()
        filler.variants_changed.connect(self.refresh)
        self.entered.connect(lambda index: self._preview(index.row()))
        self.viewportEntered.connect(lambda: self._preview(None))
        self.itemSelectionChanged.connect(self._choose)

    def refresh(self) -> None:
        results = self._filler.variants.results if self._filler.variants else []
        self._pictures = [to_pixmap(picture) for _, picture in results]
        self.blockSignals(True)
        self.clear()
        for (layer, _), picture in zip(results, self._pictures, strict=True):
            self.addItem(item := QListWidgetItem(untinted_icon(picture), ""))
            item.setToolTip(f"Seed {layer.fill.seed if layer.fill else ''}. Comma and full stop step through them.")
        self.blockSignals(False)
        self.mark_shown()

    def mark_shown(self) -> None:
        if variants := self._filler.variants:
            shown = variants.document.state.find(variants.layer)
            self.blockSignals(True)
            for row, (layer, _) in enumerate(variants.results[: self.count()]):
                self.item(row).setSelected(shown is not None and shown.pixels is layer.pixels)
            self.blockSignals(False)
        self._enlarge(None)

    def step(self, steps: int) -> None:
        if self.count():
            row = (next(map(self.row, self.selectedItems()), 0) + steps) % self.count()
            self._filler.choose(row)
            self.scrollToItem(self.item(row))

    def leaveEvent(self, event: QEvent) -> None:
        self._preview(None)

    def _preview(self, row: int | None) -> None:
        self._filler.preview(row)
        self._enlarge(row)

    def _enlarge(self, row: int | None) -> None:
        row = next(map(self.row, self.selectedItems()), None) if row is None else row
        self.large.set_picture(QPixmap() if row is None else self._pictures[row])

    def _choose(self) -> None:
        for item in self.selectedItems():
            self._filler.choose(self.row(item))
