"""Asks where to write a file, and says what that choice keeps and loses before anything is written."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from daftgan_core.errors import DaftganError
from daftgan_editor.dialogs import messages
from daftgan_editor.widgets import configured

Remarks = Callable[[Path], list[str]]
"""From a path to what the user should know. Raises if the path will not do."""


class DestinationDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        path: Path,
        formats: dict[str, tuple[str, ...]],
        remarks: Remarks,
    ) -> None:
        super().__init__(parent)
        configured(self, windowTitle=title, minimumWidth=560)
        self._formats = formats
        self._remarks = remarks
        self._folder = path.parent
        self.name = configured(QLineEdit(str(path)), accessibleName="File")
        self.format = configured(QComboBox(), accessibleName="Format")
        self.notes = messages.plain_label()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        browse = QPushButton("&Browse…", autoDefault=False)
        row = QHBoxLayout()
        form = QFormLayout(self)
        self.form = form
        self.format.addItems(list(formats))
        row.addWidget(self.name)
        row.addWidget(browse)
        form.addRow("File", row)
        form.addRow("F&ormat", self.format)
        for widget in (self.notes, self.buttons):
            form.addRow(widget)
        browse.clicked.connect(self._browse)
        self.format.textActivated.connect(self._change_format)
        self.name.textChanged.connect(self.review)
        self.buttons.accepted.connect(self._confirm)
        self.buttons.rejected.connect(self.reject)
        self.review()

    @property
    def path(self) -> Path:
        return self._folder / Path(self.name.text().strip()).expanduser()

    def _browse(self) -> None:
        option = QFileDialog.Option.DontConfirmOverwrite
        if name := QFileDialog.getSaveFileName(self, self.windowTitle(), str(self.path), options=option)[0]:
            self.name.setText(name if Path(name).suffix else name + self.path.suffix)

    def _change_format(self, name: str) -> None:
        self.name.setText(str(self.path.with_suffix(self._formats[name][0])))

    def review(self) -> None:
        try:
            notes = self._remarks(self.path)
            usable = True
        except DaftganError as error:
            notes = [str(error)]
            usable = False
        self.format.setCurrentText(next((k for k, v in self._formats.items() if self.path.suffix.lower() in v), ""))
        self.notes.setText("\n".join(f"• {note}" for note in notes))
        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(usable)

    def _confirm(self) -> None:
        if not self.path.exists() or messages.ask(self, f"{self.path.name} already exists. Replace it?", "Replace"):
            self.accept()
