"""Small help with building widgets."""

from typing import TypeVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

Widget = TypeVar("Widget", bound=QObject)


def configured(widget: Widget, /, **properties: object) -> Widget:
    """Call a setter for each property. Qt's constructors would take them too, but their type stubs do not."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def ok_and_cancel(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def reveal(panel: QWidget) -> None:
    """Bring the dock that holds it into sight."""
    if dock := panel.parentWidget():
        dock.show()
        dock.raise_()
