"""The current tool's options."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QHBoxLayout, QLabel, QSpinBox, QToolButton, QWidget

from daftgan_editor.panels.crop_options import CropOptions
from daftgan_editor.tools.base import Tool, ToolSettings
from daftgan_editor.tools.cropping import Crop
from daftgan_editor.widgets import configured


class ToolOptions(QWidget):
    changed = Signal()

    def __init__(self, options: ToolSettings, crop: Crop) -> None:
        super().__init__()
        self._options = options
        self.diameter = configured(
            QSpinBox(), minimum=1, maximum=2000, value=options.size, suffix=" px", toolTip="Brush size ([ and ])"
        )
        self.hardness = QSpinBox(maximum=100, value=round(100 * options.hardness), suffix="%", singleStep=10)
        self.opacity = QSpinBox(minimum=1, maximum=100, value=round(100 * options.opacity), suffix="%", singleStep=10)
        self.subtract = configured(QCheckBox("Subtract"), toolTip="Take away from the mask (or hold Alt)")
        self.on_source = configured(
            QCheckBox("Source area"), toolTip="Paint, in green, where fills may take texture from"
        )
        self.on_keep = configured(
            QCheckBox("Keep"), toolTip="Paint, in blue, a subject that fills must leave alone and never copy"
        )
        self.with_shadow = configured(
            QCheckBox("With shadow"), checked=options.with_shadow, toolTip="Select its shadow and reflection too"
        )
        self.colour = configured(QToolButton(), toolTip="Choose the colour", accessibleName="Colour")
        self.pick = configured(QToolButton(), checkable=True, toolTip="Then click in the photo (or Alt-click)")
        self.crop = CropOptions(crop)
        self._rows: dict[str, list[QWidget]] = {"colour": [self.colour], "pick": [self.pick], "crop": [self.crop]}
        self._rows |= {"subtract": [self.subtract], "on_keep": [self.on_keep], "on_source": [self.on_source]}
        self._rows["with_shadow"] = [self.with_shadow]
        for name, box in (("opacity", self.opacity), ("hardness", self.hardness), ("size", self.diameter)):
            box.setAccessibleName(f"Brush {name}")
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            box.valueChanged.connect(self._store)
            self._rows = {name: [QLabel(name.title()), box], **self._rows}
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 0, 0)
        for widget in (widget for widgets in self._rows.values() for widget in widgets):
            row.addWidget(widget)
        row.addStretch()
        self.on_keep.toggled.connect(lambda ticked: self.on_source.setChecked(False) if ticked else None)
        self.on_source.toggled.connect(lambda ticked: self.on_keep.setChecked(False) if ticked else None)
        for check in (self.subtract, self.on_keep, self.on_source, self.with_shadow, self.pick):
            check.toggled.connect(self._store)
        self.colour.clicked.connect(self._choose_colour)
        self.refresh()

    def refresh(self) -> None:
        """Show what a tool has changed."""
        self.pick.setChecked(self._options.picking)
        swatch = QPixmap(16, 16)
        swatch.fill(QColor(*self._options.colour))
        self.colour.setIcon(swatch)

    def show_for(self, tool: Tool) -> None:
        self.pick.setChecked(False)
        self.pick.setText("Pick from Photo" if "colour" in tool.uses else "Set Source")
        for name, widgets in self._rows.items():
            for widget in widgets:
                widget.setVisible(name in tool.uses)

    def scale_brush(self, direction: int) -> None:
        size = self.diameter.value()
        self.diameter.setValue(size + direction * max(1, size // 6))

    def _choose_colour(self) -> None:
        if (chosen := QColorDialog.getColor(QColor(*self._options.colour), self)).isValid():
            self._options.colour = chosen.red(), chosen.green(), chosen.blue()
            self.refresh()

    def _store(self) -> None:
        options = self._options
        options.size, options.hardness, options.opacity = (
            self.diameter.value(),
            self.hardness.value() / 100,
            self.opacity.value() / 100,
        )
        options.subtract, options.on_source = self.subtract.isChecked(), self.on_source.isChecked()
        options.on_keep = self.on_keep.isChecked()
        options.with_shadow = self.with_shadow.isChecked()
        options.picking = self.pick.isChecked()
        self.changed.emit()
