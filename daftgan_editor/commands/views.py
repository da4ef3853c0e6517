"""The View and Help menus, the brush size, and how the mask is shown."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QColor, QDesktopServices
from PySide6.QtWidgets import QColorDialog, QDialog, QMessageBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from daftgan_core import __version__, resources
from daftgan_editor import actions, theme
from daftgan_editor.canvas.widget import Canvas
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.tool_options import ToolOptions
from daftgan_editor.places import log_file, settings
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.workspace import Workspace


class ViewCommands(Commands):
    def __init__(
        self,
        workspace: Workspace,
        parent: QWidget,
        canvas: Canvas,
        tool_options: ToolOptions,
        actions: dict[str, QAction],
    ) -> None:
        super().__init__(workspace, parent)
        self._canvas = canvas
        self._tool_options = tool_options
        self._actions = actions
        if (overlay := QColor(str(settings().value("overlay", "")))).isValid():
            canvas.set_overlay(overlay, True)
        actions["dark_theme"].setChecked(settings().value("theme", "dark") == "dark")
        self.dark_theme()

    def hide_mask(self) -> None:
        self._canvas.set_overlay(self._canvas.overlay, not self._actions["hide_mask"].isChecked())

    def mask_overlay(self) -> None:
        option = QColorDialog.ColorDialogOption.ShowAlphaChannel
        if (colour := QColorDialog.getColor(self._canvas.overlay, self.parent, "Mask Overlay", option)).isValid():
            settings().setValue("overlay", colour.name(QColor.NameFormat.HexArgb))
            self._canvas.set_overlay(colour, self._canvas.shows_mask)

    def zoom_in(self) -> None:
        self._canvas.zoom_to(self._canvas.view.zoom * 2**0.5)

    def zoom_out(self) -> None:
        self._canvas.zoom_to(self._canvas.view.zoom / 2**0.5)

    def fit(self) -> None:
        self._canvas.fit()

    def actual_size(self) -> None:
        self._canvas.zoom_to(1)

    def split(self) -> None:
        self._canvas.set_split(self._actions["split"].isChecked())

    def smaller_brush(self) -> None:
        self._tool_options.scale_brush(-1)

    def larger_brush(self) -> None:
        self._tool_options.scale_brush(1)

    def dark_theme(self) -> None:
        dark = self._actions["dark_theme"].isChecked()
        settings().setValue("theme", "dark" if dark else "light")
        theme.apply(dark)
        for name, action in self._actions.items():
            if icon := actions.COMMANDS[name].icon:
                action.setIcon(theme.icon(icon))

    def show_shortcuts(self) -> None:
        dialog, table = (
            configured(QDialog(self.parent), windowTitle="Shortcuts"),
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
        self.workspace.hint(f"The log is {log_file()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file()))

    def about(self) -> None:
        credit = (resources.FOLDER / "samples" / "CREDITS.txt").read_text(encoding="utf-8")
        messages.tell(self.parent, f"{messages.TITLE} {__version__}\n\n{credit}", QMessageBox.Icon.Information)
