"""The sliders that choose among the dust and scratches that were found."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QWidget

from daftgan_core.document.raster import Raster
from daftgan_core.selection.marks import DamageLimits
from daftgan_editor.tools.finding import Review
from daftgan_editor.widgets import configured

SLIDER_WIDTH = 150


class DamageOptions(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review
        self.strength = self._slider("Strength", "Further right takes fainter marks")
        self.largest = self._slider("Largest size", "Marks that are wider than this are left")
        self.strength.setRange(0, 100)
        self._strength_shown, self._largest_shown, self.count = QLabel(), QLabel(), QLabel()
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 0, 0)
        for slider, shown in ((self.strength, self._strength_shown), (self.largest, self._largest_shown)):
            shown.setMinimumWidth(shown.fontMetrics().horizontalAdvance("000 px"))
            for widget in (QLabel(slider.accessibleName()), slider, shown):
                row.addWidget(widget)
        row.addWidget(self.count)

    def refresh(self, mask: Raster) -> None:
        if not (damage := self._review.damage):
            return
        choice = damage.choice(mask)
        strength, largest = choice.limits.strength, choice.limits.largest
        any_size = math.ceil(max(damage.candidates.widths.max(), largest or 1)) + 1
        with QSignalBlocker(self.strength), QSignalBlocker(self.largest):
            self.strength.setValue(round(strength))
            self.largest.setRange(1, any_size)
            self.largest.setValue(round(largest or any_size))
        self._strength_shown.setText(f"{strength:g}")
        self._largest_shown.setText(f"{largest:g} px" if largest else "any")
        self.count.setText(f"{choice.masked.sum():,} masked")

    def _slider(self, name: str, tip: str) -> QSlider:
        slider = configured(QSlider(Qt.Orientation.Horizontal), accessibleName=name, toolTip=tip)
        slider.setFixedWidth(SLIDER_WIDTH)
        slider.valueChanged.connect(self._apply)
        return slider

    def _apply(self) -> None:
        largest = self.largest.value() if self.largest.value() < self.largest.maximum() else None
        self._review.limit_damage(DamageLimits(self.strength.value(), largest))
