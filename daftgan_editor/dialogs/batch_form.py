"""The folders and options of a batch."""

from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from daftgan_core.batch.plan import BatchRequest
from daftgan_core.engines.sampling import Sampling
from daftgan_core.formats.capabilities import FORMATS
from daftgan_core.imaging.anchors import PLACES
from daftgan_core.job import Settings
from daftgan_core.limits import MOST_WIDENING
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_core.selection.marks import USUAL_STRENGTH
from daftgan_editor.dialogs import messages
from daftgan_editor.places import model_folder
from daftgan_editor.widgets import configured


class BatchForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.photos, self.masks, self.output, self.table = (QLineEdit() for _ in range(4))
        self.prompt = configured(QLineEdit(), placeholderText="Empty removes", accessibleName="Prompt")
        self.current_mask = configured(
            QPushButton("Use Current Mask"), toolTip="Use the mask painted in the editor for every photo"
        )
        self.anchor = configured(QComboBox(), accessibleName="Anchor")
        self.format = configured(QComboBox(), accessibleName="Format")
        self.grow = configured(QSpinBox(), maximum=MOST_WIDENING, prefix="Grow ", suffix=" px", accessibleName="Grow")
        configured(self.grow, minimum=-1, value=-1, specialValueText="Grow as needed")
        self.recursive = QCheckBox("Subfolders")
        self.overwrite = QCheckBox("Overwrite")
        self.strip = QCheckBox("Strip metadata")
        self.strip_private = configured(
            QCheckBox("Strip place"), toolTip="Leave out where the photo was taken, and the camera's serial numbers"
        )
        self.sidecars = configured(
            QCheckBox(".txt prompts"), toolTip="Take each photo's prompt from the text file beside it"
        )
        self.scale = configured(
            QCheckBox("Scale"), toolTip="Scale the mask with each photo's short side", enabled=False
        )
        self.anchor.currentIndexChanged.connect(lambda: self.scale.setEnabled(self.anchor.currentData() in PLACES))
        examples = "background people, wires, dust and scratches, text, date stamp"
        self.remove = configured(QLineEdit(), placeholderText=f"Optional: {examples}", accessibleName="Find")
        self.strength = configured(QSpinBox(), maximum=100, prefix="Dust strength ", accessibleName="Strength")
        configured(self.strength, value=USUAL_STRENGTH, toolTip="How faint a mark still counts as dust or a scratch")
        self.keep = configured(
            QLineEdit(),
            placeholderText="Optional: what must not be changed or copied, such as dogs",
            accessibleName="Keep",
        )
        self.sidecars.toggled.connect(self.prompt.setDisabled)
        for label, anchor in (
            ("Anchor: not chosen", None),
            ("Anchor: upright (watermark)", "upright"),
            ("Anchor: sensor (dust)", "sensor"),
            *((f"Anchor: {place}", place) for place in PLACES),
        ):
            self.anchor.addItem(label, anchor)
        self.format.addItem("Same format", None)
        for name, kind in FORMATS.items():
            self.format.addItem(name, kind.suffixes[0])
        self.table.setPlaceholderText("Optional: columns file, prompt, seed")

        grid = QGridLayout(self)
        row = QHBoxLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        for n, (label, line) in enumerate(
            {"Photos": self.photos, "Masks": self.masks, "Output": self.output, "Prompts CSV": self.table}.items()
        ):
            line.setAccessibleName(label)
            browse = configured(QPushButton("Browse…"), accessibleName=f"Browse for {label}")
            browse.clicked.connect(lambda _=False, line=line: self._browse(line))
            for column, widget in enumerate((QLabel(label), line, browse)):
                grid.addWidget(widget, n, column)
        grid.addWidget(self.current_mask, 1, 3)
        grid.addWidget(QLabel("Find"), 4, 0)
        grid.addWidget(self.remove, 4, 1)
        grid.addWidget(self.strength, 4, 2, 1, 2)
        grid.addWidget(QLabel("Keep"), 5, 0)
        grid.addWidget(self.keep, 5, 1)
        grid.addWidget(QLabel("Prompt"), 6, 0)
        grid.addWidget(self.prompt, 6, 1)
        grid.addWidget(self.sidecars, 6, 2, 1, 2)
        grid.addLayout(row, 7, 1, 1, 3)
        checks = self.recursive, self.strip_private, self.strip, self.overwrite
        for option in (self.anchor, self.scale, self.format, self.grow, *checks):
            row.addWidget(option)
        row.addStretch()
        lines = (self.photos, self.masks, self.output, self.table, self.prompt, self.remove, self.keep)
        for signal in (
            *(line.textChanged for line in lines),
            *(box.currentIndexChanged for box in (self.anchor, self.format)),
            *(check.toggled for check in (*checks, self.sidecars, self.scale)),
            self.grow.valueChanged,
            self.strength.valueChanged,
        ):
            signal.connect(self.changed)

    def request(self, model: Path | None, device: str, sampling: Sampling, seed: int) -> BatchRequest | None:
        """None until the photos, the output, and masks or something to find are given."""
        photos, masks, output, table = (
            Path(text).expanduser() if (text := line.text().strip()) else None
            for line in (self.photos, self.masks, self.output, self.table)
        )
        remove = self.remove.text().strip() or None
        folder = model_folder()
        finds_by_prompt = not self.sidecars.isChecked() and thing_to_recolour(self.prompt.text())
        if not (photos and output and (masks or remove or finds_by_prompt)):
            return None
        settings = Settings(
            grow="auto" if self.grow.value() < 0 else self.grow.value(),
            strip_metadata=self.strip.isChecked(),
            anchor=self.anchor.currentData(),
            model=str(model) if model else None,
            device=device,
            scale_mask="short" if self.scale.isChecked() and self.anchor.currentData() in PLACES else None,
            remove=remove,
            keep_words=self.keep.text().strip() or None,
            strength=self.strength.value(),
            strip_private=self.strip_private.isChecked(),
            model_dir=str(folder) if folder else None,
            **asdict(sampling),
        )
        choices = self.format.currentData(), self.recursive.isChecked(), self.overwrite.isChecked()
        prompt = None if self.sidecars.isChecked() else self.prompt.text().strip()
        return BatchRequest(photos, masks, output, prompt, seed, table, *choices, settings)

    def _browse(self, line: QLineEdit) -> None:
        if line is self.table:
            chosen = str(messages.pick_file(self, "Prompts", self.photos.text(), (".csv", ".tsv", ".txt")) or "")
        else:
            chosen = QFileDialog.getExistingDirectory(self, line.accessibleName(), line.text() or self.photos.text())
        if chosen:
            line.setText(chosen)
