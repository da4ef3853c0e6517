"""The View and Help menus, and the brush size."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QMessageBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from daftgan_core import __version__, resources
from daftgan_editor import actions, theme
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.places import log_file, settings
from daftgan_editor.widgets import configured


class ViewCommands(Commands):
    def zoom_in(self) -> None:
        self.window.canvas.zoom_to(self.window.canvas.view.zoom * 2**0.5)

    def zoom_out(self) -> None:
        self.window.canvas.zoom_to(self.window.canvas.view.zoom / 2**0.5)

    def fit(self) -> None:
        self.window.canvas.fit()

    def actual_size(self) -> None:
        self.window.canvas.zoom_to(1)

    def split(self) -> None:
        self.window.canvas.set_split(self.window.commands["split"].isChecked())

    def smaller_brush(self) -> None:
        self.window.tool_options.scale_brush(-1)

    def larger_brush(self) -> None:
        self.window.tool_options.scale_brush(1)

    def dark_theme(self) -> None:
        dark = self.window.commands["dark_theme"].isChecked()
        settings().setValue("theme", "dark" if dark else "light")
        theme.apply(dark)
        for name, action in self.window.commands.items():
            if icon := actions.COMMANDS[name].icon:
                action.setIcon(theme.icon(icon))

    def show_shortcuts(self) -> None:
        dialog, table = (
            configured(QDialog(self.window), windowTitle="Shortcuts"),
            configured(QTreeWidget(), rootIsDecorated=False),
        )
        table.setHeaderLabels(["Keys", "Command"])
        table.addTopLevelItems([QTreeWidgetItem(row) for row in actions.shortcuts()])
        table.resizeColumnToContents(0)
        QVBoxLayout(dialog).addWidget(table)
        dialog.resize(760, 600)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def show_log(self) -> None:
        self.window.hint(f"The log is {log_file()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file()))

    def about(self) -> None:
        credit = (resources.FOLDER / "samples" / "CREDITS.txt").read_text(encoding="utf-8")
        messages.tell(self.window, f"{messages.TITLE} {__version__}\n\n{credit}", QMessageBox.Icon.Information)
