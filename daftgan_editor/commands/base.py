"""What a group of commands can reach."""

from typing import TYPE_CHECKING

from daftgan_editor.workspace.document import Document

if TYPE_CHECKING:
    from daftgan_editor.main_window import MainWindow


class Commands:
    def __init__(self, window: "MainWindow") -> None:
        self.window = window

    @property
    def document(self) -> Document:
        """The open document, with any stroke in progress recorded. Commands that need one are disabled without it."""
        assert self.window.document
        self.window.document.settle()
        return self.window.document
