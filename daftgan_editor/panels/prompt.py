"""The prompt, how to fill, and the variants that come back."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from daftgan_core.engines import catalogue
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.errors import InputError
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.prompt_field import PromptField
from daftgan_editor.panels.sampling import SamplingFields
from daftgan_editor.panels.variants import VariantList
from daftgan_editor.places import settings
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.filler import Filler

MAIN_BUTTON = """
    QPushButton { background: palette(highlight); color: palette(highlighted-text); font-weight: bold; padding: 8px;
        border: none; border-radius: 4px }
    QPushButton:focus, QPushButton:hover { border: 1px solid palette(highlighted-text) }
    QPushButton:disabled { background: palette(mid) }
"""


class Offer(QWidget):
    """A suggestion with a button, which holds nothing up and can be ignored."""

    accepted = Signal()

    def __init__(self, text: str, action: str) -> None:
        super().__init__()
        self.button = QPushButton(action)
        self.button.clicked.connect(self.accepted)
        label = messages.plain_label()
        label.setText(text)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(label, 1)
        row.addWidget(self.button)
        self.hide()


class PromptPanel(QWidget):
    models_wanted = Signal()

    def __init__(self, filler: Filler, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._filler = filler
        self.prompt = PromptField()
        self.variants = VariantList(filler)
        self.seed = configured(
            QSpinBox(), maximum=2**31 - 1, accessibleName="Seed", toolTip="The same seed gives the same fill"
        )
        self.count = configured(
            QSpinBox(),
            minimum=1,
            maximum=16,
            value=int(str(settings().value("variants", 3))),
            accessibleName="Number of variants",
        )
        self.device = configured(QComboBox(), accessibleName="Device")
        self.model = configured(QComboBox(), accessibleName="Model")
        self.progress = configured(
            QProgressBar(), textVisible=False, maximumHeight=6, maximum=1000, accessibleName="Fill progress"
        )
        self.buttons = {
            name: _button(text, actions[name])
            for name, text in (("fill", "Fill"), ("more_variants", "More"), ("cancel_fill", "Cancel"))
        }
        self.notice = messages.plain_label()
        self.notice.hide()
        self.keep_offer = Offer("The mask touches a person or an animal.", "Keep and Fill Again")
        self.unfold = configured(QToolButton(), text="Options", checkable=True, autoRaise=True)
        self._folded = QWidget()
        self.sampling = SamplingFields(filler)
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._lay_out()

        self.device.addItems(["auto", "cpu", "cuda", "mps"])
        self.device.currentTextChanged.connect(self._set_device)
        self.device.setCurrentText(str(settings().value("device", "auto")))
        self.model.activated.connect(self._pick_model)
        self.count.valueChanged.connect(lambda count: settings().setValue("variants", count))
        filler.progressed.connect(lambda share: self.progress.setValue(round(1000 * share)))
        filler.busy_changed.connect(self._set_busy)
        self.prompt.line.textEdited.connect(filler.warm_up)
        filler.noticed.connect(self._notify_once)
        self.prompt.line.textChanged.connect(lambda: self.notify(""))
        filler.loaded.connect(lambda device: self.device.setToolTip(f"The network runs on: {device}"))
        remembered = str(settings().value("model", ""))
        if not (remembered and self.use_model(Path(remembered))):
            self.use_model(None)

    def notify(self, text: str) -> None:
        self.notice.setText(text[:1].upper() + text[1:])
        self.notice.setVisible(bool(text))

    def use_model(self, weights: Path | None) -> bool:
        try:
            self.prompt.set_engine(engine := catalogue.open_engine(weights))
        except InputError as error:
            self.notify(str(error))
            return False
        self._filler.weights = weights
        self.sampling.setVisible(isinstance(engine, DiffusionEngine))
        settings().setValue("model", str(weights or ""))
        self._list_models()
        return True

    def set_document(self, document: Document | None) -> None:
        """A prompt was meant for its own photo. It is still under Recent."""
        self.prompt.line.clear()
        self.prompt.suggestions.set_document(document)
        self.notify("")
        if document:
            document.edited.connect(self.variants.mark_shown)

    def hand_focus_back(self) -> None:
        if canvas := self.window().findChild(QWidget, "canvas"):
            canvas.setFocus()

    def _lay_out(self) -> None:
        column = QVBoxLayout(self)
        buttons = QHBoxLayout()
        grid = QHBoxLayout()
        folded = QVBoxLayout(self._folded)
        folded.setContentsMargins(0, 0, 0, 0)
        folded.addLayout(grid)
        folded.addWidget(self.sampling)
        for fields in ({"Seed": self.seed, "Device": self.device}, {"Variants": self.count, "Model": self.model}):
            grid.addLayout(form := QFormLayout(), 1)
            for label, widget in fields.items():
                form.addRow(label, widget)
        self.buttons["fill"].setStyleSheet(MAIN_BUTTON)
        for name, button in self.buttons.items():
            buttons.addWidget(button, 3 if name == "fill" else 0)
        self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.unfold.toggled.connect(self._fold)
        self._fold(False)
        column.addWidget(self.prompt)
        column.addLayout(buttons)
        messages_shown = self.progress, self.notice, self.keep_offer
        for part in (*messages_shown, self.variants.large, self.variants, self.unfold, self._folded):
            column.addWidget(part)

    def _fold(self, shown: bool) -> None:
        self._folded.setVisible(shown)
        self.unfold.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)

    def _notify_once(self, text: str) -> None:
        """The prompt field says which words are unknown already."""
        if not text.startswith("unknown to the model"):
            self.notify(text)

    def _list_models(self) -> None:
        own = [catalogue.title_of(self._filler.weights)] if self._filler.weights else []
        self.model.clear()
        self.model.addItems(["Built in", *own, "Models…"])
        self.model.setCurrentIndex(len(own))

    def _pick_model(self, index: int) -> None:
        if index == 0:
            self.use_model(None)
        elif index == self.model.count() - 1:
            self.models_wanted.emit()
        self._list_models()

    def _set_device(self, device: str) -> None:
        self._filler.device = device
        settings().setValue("device", device)

    def _set_busy(self, busy: bool) -> None:
        self.progress.setValue(0)
        if busy:
            self.notify("")


def _button(text: str, action: QAction) -> QPushButton:
    button = configured(QPushButton(text), toolTip=action.toolTip(), enabled=action.isEnabled())
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button
