"""A plan as a table: one row a photo."""

import os

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from daftgan_core.batch.jobs import Result, Status
from daftgan_core.batch.report import remarks

HEADINGS = ("Photo", "Mask", "Prompt", "Status", "Remarks")
OUTDATED = "its result was made with other settings or files, and will be replaced"
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class BatchTable(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.results: list[Result] = []

    def show(self, results: list[Result]) -> None:
        self.beginResetModel()
        self.results = results
        self.endResetModel()

    def refresh(self) -> None:
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.results) - 1, len(HEADINGS) - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.results)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(HEADINGS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        return (
            HEADINGS[section]
            if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | QColor | None:
        result = self.results[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            item = result.item
            prompt = item.prompt + (f" (from {item.prompt_from})" if item.prompt_from not in ("", "--prompt") else "")
            replaces = result.status == Status.WAITING and item.recorded
            remark = remarks(result) or (OUTDATED if replaces else "")
            return (item.name, os.path.basename(item.mask), prompt, str(result.status), remark)[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and result.status in (Status.FAILED, Status.NO_MASK):
            return QColor("#e0653a")
        return None
