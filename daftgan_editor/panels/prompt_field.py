"""A prompt box that completes the model's words and points out the ones it lacks."""

import html
import re
from functools import partial

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QHBoxLayout, QLabel, QLineEdit, QMenu, QToolButton, QVBoxLayout, QWidget

from daftgan_core.inference.prompts import MOST_CHARACTERS
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_editor.places import remembered
from daftgan_editor.widgets import configured

_LAST_WORD = re.compile(r"[^\W_]*$")


class PromptField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._vocabulary, self._words = Vocabulary([]), QStringListModel(self)
        self.line = configured(QLineEdit(), accessibleName="Prompt", maxLength=MOST_CHARACTERS, clearButtonEnabled=True)
        self.line.setPlaceholderText("Empty removes. Or try: red flower")
        self.unknown = configured(
            QLabel(), wordWrap=True, textFormat=Qt.TextFormat.RichText, accessibleName="Unknown words"
        )
        self.unknown.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.recent, self.completer = QMenu(self), QCompleter(self._words, self)
        button = configured(
            QToolButton(),
            text="Recent",
            accessibleName="Recent prompts",
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup,
        )
        button.setMenu(self.recent)
        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.line)
        row.addWidget(button)
        column.addLayout(row)
        column.addWidget(self.unknown)

        self.completer.setWidget(self.line)
        self.completer.activated.connect(self._complete)
        self.line.textEdited.connect(self._offer)
        self.line.textChanged.connect(self._check)
        self.unknown.linkActivated.connect(self._correct)
        self.recent.aboutToShow.connect(self._list_recent)
        self._check()

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._words.setStringList(list(vocabulary.words))
        self._check()

    def _typed(self) -> str:
        found = _LAST_WORD.search(self.line.text()[: self.line.cursorPosition()])
        return found[0] if found else ""

    def _offer(self) -> None:
        word = self._typed().casefold()
        self.completer.setCompletionPrefix(word)
        # An open list would swallow Ctrl+Enter, so it closes once the word is whole.
        if len(word) >= 2 and self._vocabulary.unknown(word):
            self.completer.complete()
        elif popup := self.completer.popup():
            popup.hide()

    def _complete(self, word: str) -> None:
        self.line.setSelection(self.line.cursorPosition(), -len(self._typed()))
        self.line.insert(word)

    def _check(self) -> None:
        notes = []
        for word in self._vocabulary.unknown(self.line.text())[:8]:
            links = ", ".join(
                f'<a href="{word} {near}">{near}</a>' for near in map(html.escape, self._vocabulary.nearest(word))
            )
            notes.append(f'<b style="color:#e0653a">{html.escape(word)}</b>' + (f" (try {links})" if links else ""))
        self.unknown.setText("Unknown to the model: " + ", ".join(notes))
        self.unknown.setVisible(bool(notes))

    def _correct(self, link: str) -> None:
        wrong, right = link.split(" ", 1)
        self.line.setText(re.sub(rf"\b{re.escape(wrong)}\b", lambda _: right, self.line.text(), flags=re.IGNORECASE))

    def _list_recent(self) -> None:
        self.recent.clear()
        for prompt in remembered("prompts"):
            self.recent.addAction(prompt[:80].replace("&", "&&"), partial(self.line.setText, prompt))
        if self.recent.isEmpty():
            self.recent.addAction("No prompts yet").setEnabled(False)
