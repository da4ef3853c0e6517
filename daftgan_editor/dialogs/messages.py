"""Questions and notices. Their text is never read as markup, since it holds file names and prompts."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

TITLE = "DAFT-GAN Editor"


def sentence(text: str) -> str:
    """The core's messages start small, and have no full stop."""
    return text and f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def plain_label(text: str = "") -> QLabel:
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)


def tell(parent: QWidget | None, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning) -> None:
    """Show a notice without waiting for it to be dismissed."""
    box = _box(parent, text, icon)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask(parent: QWidget, text: str, *answers: str, refusal: str = "Cancel") -> str | None:
    """Return the answer chosen, or None for `refusal`. The first is the default."""
    box = _box(parent, text, QMessageBox.Icon.Question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(refusal, QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next(
        (answer for answer, button in zip(answers, buttons, strict=True) if button is box.clickedButton()), None
    )


def pick_file(parent: QWidget, title: str, start: Path | str, suffixes: tuple[str, ...]) -> Path | None:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    name, _ = QFileDialog.getOpenFileName(
        parent,
        title,
        str(start),
        f"Supported files ({patterns});;All files (*)",
        "",
        QFileDialog.Option.HideNameFilterDetails,
    )
    return Path(name) if name else None


def _box(parent: QWidget | None, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, TITLE, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box
