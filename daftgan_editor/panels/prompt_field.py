"""A prompt box that completes the model's words and says, as they are typed, what it lacks."""

import html
import re
from functools import partial

from PySide6.QtCore import QRect, QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QHBoxLayout, QLabel, QLineEdit, QMenu, QToolButton, QVBoxLayout, QWidget

from daftgan_core.colour_names import DYES, SHADES
from daftgan_core.engines.daftgan.things import THINGS
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import InputError
from daftgan_core.fill.request import MOST_CHARACTERS, read_request
from daftgan_core.phrases import FILLER, forms
from daftgan_editor.panels.suggestions import Suggestions
from daftgan_editor.places import remembered
from daftgan_editor.widgets import configured

_LAST_WORD = re.compile(r"[^\W_]*$")


class PromptField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._engine: Engine | None = None
        self._words = QStringListModel(self)
        self.line = configured(QLineEdit(), accessibleName="Prompt", maxLength=MOST_CHARACTERS, clearButtonEnabled=True)
        self.line.setPlaceholderText("Empty removes. A colour recolours")
        self.message = configured(
            QLabel(),
            wordWrap=True,
            textFormat=Qt.TextFormat.RichText,
            accessibleName="What the model makes of the prompt",
        )
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.suggestions = Suggestions(self.line)
        self.recent = QMenu(self)
        self.completer = QCompleter(self._words, self)
        button = configured(
            QToolButton(),
            text="Recent",
            accessibleName="Recent prompts",
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup,
        )
        button.setMenu(self.recent)
        column = QVBoxLayout(self)
        row = QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.line)
        row.addWidget(button)
        column.addLayout(row)
        column.addWidget(self.message)
        column.addWidget(self.suggestions)

        self.completer.setWidget(self.line)
        self.completer.activated.connect(self._complete)
        self.line.textEdited.connect(self._offer)
        self.line.textChanged.connect(self._check)
        self.message.linkActivated.connect(self._correct)
        self.recent.aboutToShow.connect(self._list_recent)
        self._check()

    def set_engine(self, engine: Engine) -> None:
        self._engine = engine
        self._words.setStringList(list(dict.fromkeys([*DYES, *engine.words, *SHADES])) if engine.words else [])
        self._check()

    def _typed(self) -> str:
        found = _LAST_WORD.search(self.line.text()[: self.line.cursorPosition()])
        return found[0] if found else ""

    def _offer(self) -> None:
        word = self._typed().casefold()
        self.completer.setCompletionPrefix(word)
        # An open list would swallow Ctrl+Enter, so it closes once the word is whole.
        if len(word) >= 2 and set(forms(word)).isdisjoint([*FILLER, *THINGS, *self._words.stringList()]):
            self._check()
            below_message = self.line.height() + (self.message.minimumHeight() + 12 if self.message.text() else 0)
            self.completer.complete(QRect(0, 0, self.line.width(), below_message))
        elif popup := self.completer.popup():
            popup.hide()

    def _complete(self, word: str) -> None:
        self.line.setSelection(self.line.cursorPosition(), -len(self._typed()))
        self.line.insert(word)

    def _check(self) -> None:
        self.message.setText(message := self._message(self._engine) if self._engine else "")
        self.message.setVisible(bool(message))
        self.message.setMinimumHeight(0)  # a dock makes no room for wrapped lines unless it must
        self.message.setMinimumHeight(max(self.message.heightForWidth(self.width()), 0))

    def _message(self, engine: Engine) -> str:
        try:
            request = read_request(self.line.text(), engine)
        except InputError as error:
            return f'<span style="color:#e0653a">{html.escape(str(error)[:1].upper() + str(error)[1:])}.</span>'
        notes = []
        for word, nearest in list(request.unknown.items())[:8]:
            links = ", ".join(f'<a href="{word} {near}">{near}</a>' for near in map(html.escape, nearest))
            notes.append(f'<b style="color:#e0653a">{html.escape(word)}</b>' + (f" (try {links})" if links else ""))
        return "Unknown to the model: " + ", ".join(notes) if notes else ""

    def _correct(self, link: str) -> None:
        wrong, right = link.split(" ", 1)
        self.line.setText(re.sub(rf"\b{re.escape(wrong)}\b", lambda _: right, self.line.text(), flags=re.IGNORECASE))

    def _list_recent(self) -> None:
        self.recent.clear()
        for prompt in remembered("prompts"):
            self.recent.addAction(prompt[:80].replace("&", "&&"), partial(self.line.setText, prompt))
        if self.recent.isEmpty():
            self.recent.addAction("No prompts yet").setEnabled(False)
