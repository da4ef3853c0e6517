"""Asks for a picture's new size."""

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QSpinBox, QWidget

from daftgan_core.imaging.geometry import Box
from daftgan_editor.widgets import configured, ok_and_cancel


class ResizeDialog(QDialog):
    def __init__(self, parent: QWidget, canvas: Box) -> None:
        super().__init__(parent)
        self.setWindowTitle("Resize")
        self.tall, self.wide = (
            configured(QSpinBox(), minimum=1, maximum=1_000_000, value=n, suffix=" px") for n in canvas.shape
        )
        self.linked = configured(QCheckBox("&Keep the shape"), checked=True)
        form = QFormLayout(self)
        form.addRow("&Width", self.wide)
        form.addRow("&Height", self.tall)
        form.addRow(self.linked)
        form.addRow(ok_and_cancel(self))
        self.wide.valueChanged.connect(lambda width: self._follow(self.tall, width * canvas.height / canvas.width))
        self.tall.valueChanged.connect(lambda height: self._follow(self.wide, height * canvas.width / canvas.height))

    def _follow(self, field: QSpinBox, value: float) -> None:
        if self.linked.isChecked():
            field.blockSignals(True)
            field.setValue(min(round(value), field.maximum()))
            field.blockSignals(False)
