"""What every group of commands has. Each is given the few other parts that it uses."""

from PySide6.QtWidgets import QWidget

from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.workspace import Workspace


class Commands:
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        """`parent` is what its dialogs belong to."""
        self.workspace = workspace
        self.parent = parent

    @property
    def document(self) -> Document:
        """The open document, with any stroke in progress recorded. Commands that need one are disabled without it."""
        assert self.workspace.document
        self.workspace.document.settle()
        return self.workspace.document

    def available(self, document: Document) -> dict[str, bool]:
        """Whether each command that cannot always run, can now."""
        return {}
