"""Small help with building widgets."""

from typing import TypeVar

from PySide6.QtCore import QObject

Widget = TypeVar("Widget", bound=QObject)


def configured(widget: Widget, **properties: object) -> Widget:
    """Call a setter for each property. Qt's constructors would take them too, but their type stubs do not."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget
