"""The list of edits. Selecting one goes back, or forward, to it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget

from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document


class HistoryPanel(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        configured(self, uniformItemSizes=True)
        self.setAccessibleName("History")
        self._document: Document | None = None
        self.currentRowChanged.connect(self._go_to)

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            document.edited.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        steps, position = (
            (self._document.history.steps, self._document.history.position) if self._document else ([], -1)
        )
        self.blockSignals(True)
        while self.count() > len(steps):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(steps) - self.count()))
        for row, step in enumerate(steps):
            self.item(row).setText(step.label)
            self.item(row).setData(Qt.ItemDataRole.ForegroundRole, QColor("#808080") if row > position else None)
        self.setCurrentRow(position)
        self.blockSignals(False)

    def _go_to(self, row: int) -> None:
        if self._document and row >= 0:
            self._document.go_to(row)
