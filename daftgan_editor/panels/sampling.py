"""The settings of a diffusion model."""

from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QLineEdit, QSpinBox, QWidget

from daftgan_core.engines.sampling import Sampling
from daftgan_core.limits import MOST_GUIDANCE, MOST_STEPS
from daftgan_editor.places import settings
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.filler import Filler


class SamplingFields(QWidget):
    def __init__(self, filler: Filler) -> None:
        super().__init__()
        self._filler = filler
        self.steps = configured(QSpinBox(), minimum=1, maximum=MOST_STEPS, suffix=" steps", accessibleName="Steps")
        self.guidance = configured(
            QDoubleSpinBox(),
            maximum=MOST_GUIDANCE,
            decimals=1,
            prefix="Guidance ",
            specialValueText="Usual guidance",
            accessibleName="Guidance",
        )
        self.negative = configured(QLineEdit(), placeholderText="What not to draw", accessibleName="Negative prompt")
        self.steps.setValue(int(str(settings().value("steps", Sampling.steps))))
        self.guidance.setValue(float(str(settings().value("guidance", 0))))
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.steps, 0, 0)
        grid.addWidget(self.guidance, 0, 1)
        grid.addWidget(self.negative, 1, 0, 1, 2)
        for signal in (self.steps.valueChanged, self.guidance.valueChanged, self.negative.textChanged):
            signal.connect(self._store)
        self._store()

    def _store(self) -> None:
        guidance = self.guidance.value() or None
        self._filler.sampling = Sampling(self.steps.value(), guidance, self.negative.text().strip())
        settings().setValue("steps", self.steps.value())
        settings().setValue("guidance", self.guidance.value())
