"""The crop tool's fields."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLabel, QPushButton, QSpinBox, QToolButton, QWidget

from daftgan_editor.tools.cropping import LONGEST_SIDE, Crop
from daftgan_editor.widgets import configured

RATIOS = ("1:1", "5:4", "4:3", "3:2", "16:9", "2:1", "4:5", "3:4", "2:3", "9:16")


class CropOptions(QWidget):
    def __init__(self, crop: Crop) -> None:
        super().__init__()
        self._crop = crop
        self.ratio = configured(QComboBox(), accessibleName="Aspect ratio")
        self.ratio.addItems(["Any shape", "As it is", *RATIOS])
        self.wide, self.tall = (
            configured(QSpinBox(), minimum=1, maximum=LONGEST_SIDE, keyboardTracking=False, accessibleName=name)
            for name in ("Width", "Height")
        )
        self.extends = configured(QCheckBox("Extend"), toolTip="Reach the shape by adding canvas, which is then filled")
        self.blocks = configured(QCheckBox("Lossless"), toolTip="Keep a JPEG's frame on its block grid")
        self.straighten = configured(QToolButton(), text="Straighten", checkable=True, toolTip="Then drag along a line")
        self.corners = configured(
            QCheckBox("Fill corners"), toolTip="After straightening; or else they are cropped off"
        )
        self.apply = configured(QPushButton("Apply"), toolTip="Enter")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in (self.ratio, self.wide, QLabel("x"), self.tall, self.extends, self.blocks, self.apply):
            row.addWidget(widget)
        row.addSpacing(16)
        row.addWidget(self.straighten)
        row.addWidget(self.corners)

        self.ratio.activated.connect(self._set_ratio)
        self.extends.clicked.connect(self._set_ratio)
        self.wide.valueChanged.connect(
            lambda n: crop.set_size(round(n / crop.ratio) if crop.ratio else crop.box.height, n)
        )
        self.tall.valueChanged.connect(
            lambda n: crop.set_size(n, round(n * crop.ratio) if crop.ratio else crop.box.width)
        )
        self.blocks.toggled.connect(self._set_blocks)
        self.corners.toggled.connect(lambda on: setattr(crop, "fills_corners", on))
        self.straighten.clicked.connect(crop.start_straightening)
        self.apply.clicked.connect(crop.confirm)
        crop.changed.connect(self._refresh)

    def _set_ratio(self) -> None:
        text = self.ratio.currentText()
        canvas = self._crop.canvas
        width, height = map(int, text.split(":")) if text in RATIOS else (canvas.width, canvas.height)
        self._crop.set_ratio(width / height if self.ratio.currentIndex() else None, self.extends.isChecked())

    def _set_blocks(self, on: bool) -> None:
        self._crop.keeps_blocks = on
        self._crop.set_size(*self._crop.box.shape)

    def _refresh(self) -> None:
        for field, value in ((self.wide, self._crop.box.width), (self.tall, self._crop.box.height)):
            field.blockSignals(True)
            field.setValue(value)
            field.blockSignals(False)
        self.extends.setChecked(self._crop.extends)
        self.straighten.setChecked(self._crop.straightening)
        self.blocks.setVisible(self._crop.is_jpeg)
        self.apply.setEnabled(self._crop.box != self._crop.canvas)
