"""A layer's exposure, contrast and colour, shown on the canvas as they change."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QHBoxLayout, QSlider, QWidget

from daftgan_core.document import layer_edits
from daftgan_core.document.state import State
from daftgan_core.imaging.adjustments import LIMITS, Adjustment
from daftgan_editor.widgets import configured, ok_and_cancel
from daftgan_editor.workspace.document import Document


class AdjustDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, identity: int) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Adjust Layer", minimumWidth=420)
        self._document = document
        self._identity = identity
        self.fields = dict[str, QDoubleSpinBox]()
        form = QFormLayout(self)
        for name, limit in LIMITS.items():
            self.fields[name] = field = configured(QDoubleSpinBox(), minimum=-limit, maximum=limit, singleStep=0.05)
            if name == "hue":
                configured(field, decimals=0, singleStep=5, suffix="°")
            slider = QSlider(Qt.Orientation.Horizontal)
            slider.setRange(round(-100 * limit), round(100 * limit))
            slider.setSingleStep(round(20 * field.singleStep()))
            slider.valueChanged.connect(lambda value, field=field: field.setValue(value / 100))
            field.valueChanged.connect(lambda value, slider=slider: slider.setValue(round(100 * value)))
            field.valueChanged.connect(lambda: document.preview(self.adjusted(document.state)))
            row = QHBoxLayout()
            for widget in (slider, field):
                widget.setAccessibleName(name.title())
                row.addWidget(widget)
            form.addRow(name.title(), row)
        form.addRow(buttons := ok_and_cancel(self))
        self.match = buttons.addButton("&Match the Surroundings", QDialogButtonBox.ButtonRole.ResetRole)
        self.match.clicked.connect(self._match)
        buttons.addButton(QDialogButtonBox.StandardButton.Reset).clicked.connect(lambda: self._show(Adjustment()))
        if layer := document.state.find(identity):
            self.match.setEnabled(layer.coverage is not None and layer is not document.state.layers[0])
            self._show(layer.adjustment)

    @property
    def adjustment(self) -> Adjustment:
        return Adjustment(**{name: field.value() for name, field in self.fields.items()})

    def adjusted(self, state: State) -> State:
        layer = state.find(self._identity)
        return state.swapped(replace(layer, adjustment=self.adjustment)) if layer else state

    def _match(self) -> None:
        state = self.adjusted(self._document.state)
        if layer := state.find(self._identity):
            self._show(layer_edits.matched(state, layer).adjustment)

    def _show(self, adjustment: Adjustment) -> None:
        for name, value in adjustment._asdict().items():
            self.fields[name].setValue(value)
