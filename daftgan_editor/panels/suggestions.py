"""Prompts that will work on the open photo, as links."""

from collections import Counter

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QLineEdit

from daftgan_core.document.state import State
from daftgan_core.imaging.hues import colour_names
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.document import Document

COLOURS = ("blue", "red", "white", "black")
GLANCE = 32
"""The side of the picture in which the masked thing's colour is judged."""
PAUSE = 300
"""Milliseconds without an edit, so that painting is never held up."""


def suggested(state: State) -> list[str]:
    """With a mask, colours that the thing under it lacks. With none, prompts that make their own."""
    if state.mask.empty:
        return ["remove the people", "remove the wires"]
    box = state.mask.bounds
    middle = state.preview(box.grown(-min(box.shape) // 4), GLANCE).preview(GLANCE)
    ((own, _),) = Counter(colour_names(middle / np.float32(255)).flat).most_common(1)
    possible = COLOURS[2:] if state.space.model == "gray" else COLOURS
    return [f"make it {colour}" for colour in possible if colour != own][:2]


class Suggestions(QLabel):
    """It shows only while the prompt is empty."""

    def __init__(self, line: QLineEdit) -> None:
        super().__init__()
        configured(self, textFormat=Qt.TextFormat.RichText, wordWrap=True, accessibleName="Suggested prompts")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.LinksAccessibleByMouse)
        self._line = line
        self._document: Document | None = None
        self._later = QTimer(self, singleShot=True, interval=PAUSE)
        self._later.timeout.connect(self._refresh)
        self.linkActivated.connect(line.setText)
        line.textChanged.connect(self._refresh)
        self.hide()

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            document.edited.connect(self._later.start)
        self._refresh()

    def _refresh(self) -> None:
        prompts = suggested(self._document.state) if self._document and not self._line.text() else []
        self.setText("Try " + " or ".join(f'<a href="{prompt}">{prompt}</a>' for prompt in prompts))
        self.setVisible(bool(prompts))
