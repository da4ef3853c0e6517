"""Asks where and how to export, with presets and an estimate of the file's size."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QInputDialog, QLabel, QPushButton, QSpinBox, QWidget

from daftgan_core.formats.capabilities import FORMATS, check_holds, format_for, left_out, losses
from daftgan_core.formats.estimate import estimate_bytes
from daftgan_core.formats.export import Export
from daftgan_core.formats.source import Edit
from daftgan_editor.dialogs.destination import DestinationDialog
from daftgan_editor.places import settings
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.worker import Worker

Preset = tuple[str, Export]
"""A format's name, or none for the photo's own, and the options."""
BUILT_IN: dict[str, Preset] = {
    "As it came": ("", Export()),
    "For the web": ("JPEG", Export(quality=85, long_side=2048, srgb=True, strip_private=True)),
    "For print": ("TIFF", Export(ppi=300)),
}


class ExportDialog(DestinationDialog):
    def __init__(self, parent: QWidget, path: Path, document: Document, worker: Worker) -> None:
        self._source = document.source
        self._state = document.state
        self._worker = worker
        self._own_suffix = path.suffix
        self._sample = document.state.preview(document.state.box, 256)
        self.preset = QComboBox()
        self.bits = QComboBox()
        self.quality = configured(QSpinBox(), maximum=100, specialValueText="As it came")
        self.long_side = configured(
            QSpinBox(), maximum=100_000, suffix=" px", specialValueText="Full size", singleStep=256
        )
        self.ppi = configured(QSpinBox(), maximum=30_000, suffix=" ppi", specialValueText="As it came")
        self.srgb = QCheckBox("&Convert to sRGB")
        self.private = QCheckBox("Leave out the place and serial &numbers (keeps the copyright)")
        self.strip = QCheckBox("&Strip metadata (keeps the colour profile)")
        self.estimate = QLabel()
        for label, bits in {"As it came": None, "8 bits": 8, "16 bits": 16}.items():
            self.bits.addItem(label, bits)
        super().__init__(parent, "Export", path, {name: kind.suffixes for name, kind in FORMATS.items()}, self._remark)

        presets = QHBoxLayout()
        self.keep = QPushButton("Save &As…", autoDefault=False)
        self.forget = QPushButton("&Delete", autoDefault=False)
        presets.addWidget(self.preset, 1)
        presets.addWidget(self.keep)
        presets.addWidget(self.forget)
        self.form.insertRow(0, "Preset", presets)
        rows = {"&Quality": self.quality, "&Long side": self.long_side, "De&pth": self.bits, "&Resolution": self.ppi}
        ticks = self.srgb, self.private, self.strip
        for label, widget in (*rows.items(), *(("", tick) for tick in ticks), ("Size", self.estimate)):
            self.form.insertRow(self.form.rowCount() - 2, label, widget)
        for signal in (self.quality.valueChanged, self.long_side.valueChanged, self.ppi.valueChanged):
            signal.connect(self.review)
        for signal in (self.bits.currentIndexChanged, *(tick.toggled for tick in ticks)):
            signal.connect(self.review)
        self.preset.textActivated.connect(self.use_preset)
        self.keep.clicked.connect(lambda: self.save_preset(QInputDialog.getText(self, "Save Preset", "Name:")[0]))
        self.forget.clicked.connect(self._delete_preset)
        self.accepted.connect(lambda: settings().setValue("export_preset", self.preset.currentText()))
        self._list_presets(str(settings().value("export_preset", "")))

    @property
    def export(self) -> Export:
        return Export(
            strip_metadata=self.strip.isChecked(),
            strip_private=self.private.isChecked(),
            quality=self.quality.value() or None,
            long_side=self.long_side.value() or None,
            srgb=self.srgb.isChecked(),
            depth=self.bits.currentData(),
            ppi=self.ppi.value() or None,
        )

    def use_preset(self, name: str) -> None:
        kind, export = (BUILT_IN | _own_presets())[name]
        self.preset.setCurrentText(name)
        self.forget.setEnabled(name in _own_presets())
        for field, value in (
            (self.quality, export.quality),
            (self.long_side, export.long_side),
            (self.ppi, export.ppi),
        ):
            field.setValue(value or 0)
        self.bits.setCurrentIndex(max(self.bits.findData(export.depth), 0))
        self.srgb.setChecked(export.srgb)
        self.private.setChecked(export.strip_private)
        self.strip.setChecked(export.strip_metadata)
        self.name.setText(
            str(self.path.with_suffix(FORMATS[kind].suffixes[0] if kind in FORMATS else self._own_suffix))
        )

    def save_preset(self, name: str) -> None:
        if name := name.strip():
            _store(_own_presets() | {name: (self.format.currentText(), self.export)})
            self._list_presets(name)

    def _delete_preset(self) -> None:
        _store({name: preset for name, preset in _own_presets().items() if name != self.preset.currentText()})
        self._list_presets("")

    def _list_presets(self, chosen: str) -> None:
        names = list(BUILT_IN | _own_presets())
        self.preset.clear()
        self.preset.addItems(names)
        self.use_preset(chosen if chosen in names else names[0])

    def _remark(self, path: Path) -> list[str]:
        source, canvas = self._source, self._state.box
        name = format_for(path, source)
        edit = Edit(placement=self._state.placement, **self.export.choices)
        check_holds(size := edit.size(canvas), name)
        self.estimate.setText(f"{size.width} x {size.height}")
        self._wanted = name, edit
        self._estimate()
        left = [f"Left out, since it could show what was removed: {x}" for x in left_out(source, name, edit, canvas)]
        return [
            "The visible layers are flattened into one picture.",
            *losses(self._sample, source, name, edit, canvas),
            *left,
        ]

    def _estimate(self) -> None:
        """One at a time, and again if the options have changed meanwhile."""
        wanted, label = self._wanted, self.estimate
        if getattr(self, "_estimating", False):
            return

        def show(size: int) -> None:
            with suppress(RuntimeError):  # the dialog may be gone
                if wanted is self._wanted:
                    label.setText(f"{label.text()}, about {QLocale().formattedDataSize(size, 1, _DECIMAL)}")

        def settled() -> None:
            self._estimating = False
            if wanted is not self._wanted:
                self._estimate()

        self._estimating = True
        job = partial(estimate_bytes, self._state, self._state.box, self._source, *wanted)
        self._worker.submit(job, show, lambda _: None, settled)


_DECIMAL = QLocale.DataSizeFormat.DataSizeSIFormat


def _own_presets() -> dict[str, Preset]:
    with suppress(ValueError, TypeError, AttributeError):
        stored = json.loads(str(settings().value("export_presets", "{}")))
        return {name: (kind, Export(**choices)) for name, (kind, choices) in stored.items()}
    return {}


def _store(presets: dict[str, Preset]) -> None:
    settings().setValue("export_presets", json.dumps({name: (kind, x.choices) for name, (kind, x) in presets.items()}))
