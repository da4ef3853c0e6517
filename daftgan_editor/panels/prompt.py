"""The prompt, how to fill, and the variants that come back."""

from pathlib import Path

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from daftgan_core.engines import catalogue
from daftgan_core.errors import InputError
from daftgan_editor.canvas.pictures import to_pixmap
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.prompt_field import PromptField
from daftgan_editor.places import settings
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.filler import Filler


class VariantList(QListWidget):
    """Pointing at a variant previews it on the canvas; selecting it keeps it."""

    def __init__(self, filler: Filler) -> None:
        super().__init__()
        configured(
            self, viewMode=QListWidget.ViewMode.IconMode, movement=QListWidget.Movement.Static, mouseTracking=True
        )
        self.setIconSize(QSize(80, 80))
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setAccessibleName("Variants")
        self.setMinimumHeight(112)
        self._filler = filler
        filler.variants_changed.connect(self.refresh)
        self.entered.connect(lambda index: filler.preview(index.row()))
        self.viewportEntered.connect(lambda: filler.preview(None))
        self.itemSelectionChanged.connect(self._choose)

    def sizeHint(self) -> QSize:
        return QSize(280, 112)

    def refresh(self) -> None:
        variants = self._filler.variants
        results = variants.results if variants else []
        self.blockSignals(True)
        self.clear()
        for layer, thumbnail in results:
            icon = QIcon(picture := to_pixmap(thumbnail))
            icon.addPixmap(picture, QIcon.Mode.Selected)  # not tinted: its colours are being judged
            self.addItem(QListWidgetItem(icon, f"Seed {layer.fill.seed if layer.fill else ''}"))
        self.blockSignals(False)
        self.mark_shown()

    def mark_shown(self) -> None:
        if variants := self._filler.variants:
            shown = variants.document.state.find(variants.layer)
            self.blockSignals(True)
            for row, (layer, _) in enumerate(variants.results[: self.count()]):
                self.item(row).setSelected(shown is not None and shown.pixels is layer.pixels)
            self.blockSignals(False)

    def leaveEvent(self, event: QEvent) -> None:
        self._filler.preview(None)

    def _choose(self) -> None:
        for item in self.selectedItems():
            self._filler.choose(self.row(item))


class PromptPanel(QWidget):
    def __init__(self, filler: Filler, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._filler, self.prompt, self.variants = filler, PromptField(), VariantList(filler)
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
        self.device, self.model = (
            configured(QComboBox(), accessibleName="Device"),
            configured(QComboBox(), accessibleName="Model"),
        )
        self.progress = configured(
            QProgressBar(), textVisible=False, maximumHeight=6, maximum=1000, accessibleName="Fill progress"
        )
        self.buttons = {
            name: _button(text, actions[name])
            for name, text in (("fill", "Fill"), ("more_variants", "More"), ("cancel_fill", "Cancel"))
        }
        self.notice = messages.plain_label()
        self.notice.hide()
        self._lay_out()

        self.device.addItems(["auto", "cpu", "cuda", "mps"])
        self.device.currentTextChanged.connect(self._set_device)
        self.device.setCurrentText(str(settings().value("device", "auto")))
        self.model.activated.connect(self._pick_model)
        self.count.valueChanged.connect(lambda count: settings().setValue("variants", count))
        filler.progressed.connect(lambda share: self.progress.setValue(round(1000 * share)))
        filler.busy_changed.connect(self._set_busy)
        self.prompt.line.textEdited.connect(filler.warm_up)
        filler.noticed.connect(self.notify)
        filler.loaded.connect(lambda device: self.device.setToolTip(f"The network runs on: {device}"))
        remembered = str(settings().value("model", ""))
        if not (remembered and self.use_model(Path(remembered))):
            self.use_model(None)

    def notify(self, text: str) -> None:
        self.notice.setText(text[:1].upper() + text[1:])
        self.notice.setVisible(bool(text))

    def use_model(self, weights: Path | None) -> bool:
        try:
            self.prompt.set_engine(catalogue.open_engine(weights))
        except InputError as error:
            self.notify(str(error))
            return False
        self._filler.weights = weights
        settings().setValue("model", str(weights or ""))
        self._list_models()
        return True

    def _lay_out(self) -> None:
        column, buttons, grid = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout()
        for fields in ({"Seed": self.seed, "Device": self.device}, {"Variants": self.count, "Model": self.model}):
            grid.addLayout(form := QFormLayout(), 1)
            for label, widget in fields.items():
                form.addRow(label, widget)
        for button in self.buttons.values():
            buttons.addWidget(button)
        column.addWidget(self.prompt)
        column.addLayout(grid)
        column.addLayout(buttons)
        for part in (self.progress, self.notice, self.variants):
            column.addWidget(part)

    def _list_models(self) -> None:
        own = [self._filler.weights.name] if self._filler.weights else []
        self.model.clear()
        self.model.addItems(["Built in", *own, "Choose…"])
        self.model.setCurrentIndex(len(own))

    def _pick_model(self, index: int) -> None:
        if index == 0:
            self.use_model(None)
        elif index == self.model.count() - 1 and (path := messages.pick_file(self, "Model", "", (".safetensors",))):
            self.use_model(path)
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
