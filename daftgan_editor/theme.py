"""Light and dark colours, and icons that follow them."""

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    (Role.Window, Role.Button): ("#f0f0f0", "#2e2f31"),
    (Role.Base, Role.ToolTipBase): ("#ffffff", "#222325"),
    (Role.AlternateBase,): ("#f6f6f6", "#2a2b2d"),
    (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText): ("#1c1c1c", "#e4e4e4"),
    (Role.PlaceholderText,): ("#6e6e6e", "#9a9a9a"),
    (Role.Dark,): ("#b4b4b4", "#191919"),  # around the photo: neutral, so that it does not tint the eye
    (Role.Highlight, Role.Accent): ("#2567c4", "#3573c9"),
    (Role.HighlightedText,): ("#ffffff", "#ffffff"),
    (Role.Link,): ("#1a5bb8", "#86b7ff"),
}


def apply(dark: bool) -> None:
    QApplication.setStyle("Fusion")
    palette = QPalette(QColor(_COLOURS[Role.Window, Role.Button][dark]))
    for roles, pair in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(pair[dark]))
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#808080"))
    QApplication.setPalette(palette)
    palette.setColor(Role.Base, QColor("#55575b" if dark else "#ffffff"))  # or an empty box vanishes into the window
    QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]


def icon(name: str) -> QIcon:
    """A Material Design icon in the current text colour."""
    found: QIcon = qtawesome.icon(f"mdi6.{name}", color=QApplication.palette().text().color(), color_disabled="#808080")
    return found
