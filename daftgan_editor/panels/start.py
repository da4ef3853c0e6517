"""What the window shows when no photo is open."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QImageReader, QPixmap, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from daftgan_core import resources
from daftgan_editor.widgets import configured

PICTURE = QSize(210, 140)


class StartScreen(QWidget):
    chosen = Signal(Path)

    def __init__(self, open_action: QAction) -> None:
        super().__init__()
        column = QVBoxLayout(self)
        row = QHBoxLayout()
        button = configured(QPushButton("Open a Photo…"), toolTip=open_action.toolTip())
        button.clicked.connect(open_action.trigger)
        self.samples = {
            path: configured(QToolButton(), text=path.stem.title(), iconSize=PICTURE, autoRaise=True)
            for path in resources.samples()
        }
        row.addStretch()
        for path, sample in self.samples.items():
            sample.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            sample.clicked.connect(lambda _=False, path=path: self.chosen.emit(path))
            row.addWidget(sample)
        row.addStretch()
        column.addStretch()
        heading = QLabel("<h2>Paint over something, then press Ctrl+Enter</h2>")
        for widget in (heading, button, QLabel("<br>Or drop a photo here, or try a sample:")):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addLayout(row)
        column.addStretch()

    def showEvent(self, event: QShowEvent) -> None:
        for path, sample in self.samples.items():
            if sample.icon().isNull():
                reader = QImageReader(str(path))
                reader.setScaledSize(reader.size().scaled(PICTURE * 2, Qt.AspectRatioMode.KeepAspectRatio))
                sample.setIcon(QPixmap.fromImageReader(reader))
