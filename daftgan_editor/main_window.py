"""The window: puts the parts together and hands each the open document."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QFileOpenEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow, QMenu, QStackedWidget, QToolBar

from daftgan_core.imaging.geometry import Box
from daftgan_editor import actions
from daftgan_editor.canvas.widget import Canvas
from daftgan_editor.commands.assists import AssistCommands
from daftgan_editor.commands.files import FileCommands
from daftgan_editor.commands.layers import LayerCommands
from daftgan_editor.commands.masks import MaskCommands
from daftgan_editor.commands.saving import SaveCommands
from daftgan_editor.commands.views import ViewCommands
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.history import HistoryPanel
from daftgan_editor.panels.layers import LayersPanel
from daftgan_editor.panels.prompt import PromptPanel
from daftgan_editor.panels.start import StartScreen
from daftgan_editor.panels.tool_options import ToolOptions
from daftgan_editor.places import remembered, settings
from daftgan_editor.tools.toolbox import Toolbox
from daftgan_editor.widgets import configured
from daftgan_editor.workspace import collector, replaced
from daftgan_editor.workspace.autosave import Autosave, Copy
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.filler import Filler
from daftgan_editor.workspace.selector import Selector
from daftgan_editor.workspace.worker import Worker

if TYPE_CHECKING:
    from daftgan_editor.dialogs.batch import BatchWindow


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        collector.collect_on_this_thread()
        self.document: Document | None = None
        self.batch: BatchWindow | None = None
        self.filler, self.autosave, self.file_thread = Filler(self), Autosave(self), Worker(self)
        self.selector, self.slow_thread, self.assists = Selector(self), Worker(self), AssistCommands(self)
        self._frame: Box | None = None
        self.toolbox, self.files, self.layers = Toolbox(), FileCommands(self), LayerCommands(self)
        self.saving = SaveCommands(self)
        self._waiting: list[Callable[[], object]] = []
        self.commands = self._make_actions()
        self.canvas, self.start = Canvas(self.toolbox.tools["brush"]), StartScreen(self.commands["open"])
        self.tool_options, self.prompt_panel = (
            ToolOptions(self.toolbox.options),
            PromptPanel(self.filler, self.commands),
        )
        self.layers_panel, self.history_panel = LayersPanel(self.commands), HistoryPanel()
        self._pages, self._zoom, self._facts = QStackedWidget(), QLabel(), QLabel()
        self._may_close = False
        self._agreed: object = None
        self._lay_out()
        self._make_menus()
        self._connect()
        self.commands["dark_theme"].setChecked(settings().value("theme", "dark") == "dark")
        ViewCommands(self).dark_theme()
        self.commands["take_fringe"].setChecked(bool(settings().value("take_fringe", True, bool)))
        self.commands["brush"].setChecked(True)
        self._use_tool("brush")
        self.set_document(None)
        self.slow_thread.submit(replaced.clear_old, lambda _: None, self.hint)
        self.setAcceptDrops(True)
        self.resize(1280, 820)
        for restore, key in ((self.restoreGeometry, "geometry"), (self.restoreState, "layout")):
            if isinstance(stored := settings().value(key), QByteArray):
                restore(stored)

    def set_document(self, document: Document | None, recovered: Copy | None = None) -> None:
        if self.document:
            self.document.settle()
            collector.collect_all()
        self._give_up_saving()
        self.commands["wrap_edges"].setChecked(False)
        self.document, self._frame = document, None
        self._reframe()
        self.autosave.watch(document, recovered)
        for part in (self.canvas, self.layers_panel, self.history_panel):
            part.set_document(document)
        self._pages.setCurrentWidget(self.canvas if document else self.start)
        self._zoom.clear()
        if document:
            self.tool_options.diameter.setValue(max(8, max(document.state.box.shape) // 30))
            document.edited.connect(self._reframe)
            document.edited.connect(self._refresh)
            document.edited.connect(self.prompt_panel.variants.mark_shown)
            self.canvas.setFocus()
        self._refresh()

    def run(self, doing: str, job: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Do file work in the background, in the order it was asked for."""

        def finish(report: Callable[[Any], object], value: object) -> None:
            self.statusBar().clearMessage()
            report(value)

        self.statusBar().showMessage(f"{doing}…")
        self.file_thread.submit(job, partial(finish, done), partial(finish, self._fail), self._after_file_work)

    def after_work(self, call: Callable[[], object]) -> None:
        """Call `call` once the fills and file work in hand are in the document. If one fails, it is not called."""
        self._waiting.append(call)
        self._go_on()

    def _go_on(self) -> None:
        if self._waiting and self.document:
            self.document.settle()
        while self._waiting and not (self.filler.busy or self.file_thread.pending):
            self._waiting.pop(0)()
        if self._waiting:
            self.statusBar().showMessage("Saving once the work in hand is done…")

    def _give_up_saving(self) -> None:
        if self._waiting:
            self._waiting.clear()
            self.hint("Nothing was saved, since the work in hand was not finished.")

    def hint(self, text: str) -> None:
        self.statusBar().showMessage(text, 10_000)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.files.open_path(Path(event.file()))
        return False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasImage() or any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """On the canvas or the layers, a picture becomes a layer. Anywhere else it is opened."""
        under = self.childAt(event.position())
        self.files.receive(
            event.mimeData(), under is self.canvas or bool(under and self.layers_panel.isAncestorOf(under))
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        state = self.document and self.document.state
        if state is not self._agreed:  # edited since the question was answered
            self._may_close = False
        if not self._may_close and (self.batch is None or self.batch.close()):
            self.files.after_asking(self._agree_to_close)
        # A save or export still under way must be seen to succeed first.
        if not self._may_close or self.file_thread.pending:
            event.ignore()
            return
        settings().setValue("geometry", self.saveGeometry())
        settings().setValue("layout", self.saveState())
        self.hide()
        self.filler.stop()
        self.selector.stop()
        self.slow_thread.stop()
        self.file_thread.stop()
        self.autosave.stop()
        if self.batch:
            self.batch.stop()

    def _reframe(self) -> None:
        """With another document or canvas, work under way and remembered places no longer fit."""
        document = self.document
        if document and document.state.frame == self._frame:
            return
        self._frame = document.state.frame if document else None
        self.filler.forget()
        self.selector.cancel()
        for tool in self.toolbox.tools.values():
            tool.reset()
        self._facts.clear()
        if document:
            box, model = document.state.box, document.state.space.model
            self._facts.setText(f"{box.width} x {box.height}, {document.source.bits}-bit {model.upper()}")

    def _agree_to_close(self) -> None:
        self._may_close, self._agreed = True, self.document and self.document.state

    def _after_file_work(self) -> None:
        self._go_on()
        if self._may_close:
            self.close()

    def _fail(self, text: str) -> None:
        self._may_close = False
        self._give_up_saving()
        messages.tell(self, text)

    def _make_actions(self) -> dict[str, QAction]:
        groups, tools, made = (
            (self.files, self.saving, self.layers, self.assists, MaskCommands(self), ViewCommands(self)),
            QActionGroup(self),
            {},
        )
        for name, command in actions.COMMANDS.items():
            made[name] = action = QAction(command.label, self, checkable=command.checkable)
            action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
            action.setToolTip(actions.plain(command.label) + f" ({keys})" * bool(keys))
            if name in self.toolbox.tools:
                tools.addAction(action)
                run = partial(self._use_tool, name)
            else:
                run = next(getattr(group, name) for group in groups if hasattr(group, name))
            action.triggered.connect(lambda _=False, run=run: run())
        return made

    def _make_menus(self) -> None:
        menus = {}
        for title, commands in actions.MENUS.items():
            menus[title] = self.menuBar().addMenu(title)
            self._add(menus[title], [command and command.name for command in commands])
        menus["&View"].addActions([dock.toggleViewAction() for dock in self.docks.values()])
        self.recent = QMenu("Open &Recent", self)
        self.recent.aboutToShow.connect(self._list_recent)
        menus["&File"].insertMenu(self.commands["previous_photo"], self.recent)

    def _lay_out(self) -> None:
        self._pages.addWidget(self.start)
        self._pages.addWidget(self.canvas)
        self.setCentralWidget(self._pages)
        top, side = (configured(QToolBar(name), objectName=name, movable=False) for name in ("Main", "Tools"))
        self._add(top, list(actions.TOOLBAR))
        top.addWidget(self.tool_options)
        self._add(
            side, [command and command.name for command in actions.MENUS["&Tools"] if not command or command.icon][:-1]
        )
        self.addToolBar(top)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, side)
        self.docks = {}
        for name, panel in (
            ("Prompt", self.prompt_panel),
            ("Layers", self.layers_panel),
            ("History", self.history_panel),
        ):
            self.docks[name] = dock = configured(QDockWidget(name), objectName=name)
            dock.setWidget(panel)
            self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        self.resizeDocks(list(self.docks.values()), [290, 300, 140], Qt.Orientation.Vertical)
        self.statusBar().addPermanentWidget(self._facts)
        self.statusBar().addPermanentWidget(self._zoom)

    def _add(self, bar: QMenu | QToolBar, names: list[str | None]) -> None:
        for name in names:
            if name:
                bar.addAction(self.commands[name])
            else:
                bar.addSeparator()

    def _connect(self) -> None:
        self.start.chosen.connect(self.files.open_path)
        self.canvas.zoomed.connect(lambda zoom: self._zoom.setText(f"{zoom:.0%}"))
        self.tool_options.changed.connect(self.canvas.update)
        self.toolbox.spot_heal.stroked.connect(self.layers.heal_spot)
        for tool in self.toolbox.tools.values():
            tool.hinted.connect(self.hint)
        self.filler.failed.connect(self._fail)
        self.filler.cancelled.connect(self._give_up_saving)
        self.filler.busy_changed.connect(self._go_on)
        self.filler.busy_changed.connect(self._refresh)
        self.filler.variants_changed.connect(self._refresh)
        self.toolbox.select.boxed.connect(self.assists.select)
        self.toolbox.select.clicked.connect(self.assists.select)
        self.toolbox.extend.extended.connect(self.assists.extend)
        self.selector.hinted.connect(self.hint)
        self.autosave.failed.connect(self.hint)

    def _use_tool(self, name: str) -> None:
        self.canvas.set_tool(self.toolbox.tools[name])
        self.tool_options.show_for(self.canvas.tool)

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in remembered("files"):
            self.recent.addAction(name.replace("&", "&&"), partial(self.files.open_path, Path(name)))

    def _refresh(self) -> None:
        document, available = self.document, self.layers.available()
        available["save_and_return"] = self.saving.can_return()
        for name, action in self.commands.items():
            action.setEnabled(available.get(name, bool(document) or not actions.COMMANDS[name].needs_document))
        self.setWindowTitle(
            f"{document.name.replace('[*]', '[*][*]')}[*] - {messages.TITLE}" if document else messages.TITLE
        )
        self.setWindowModified(bool(document and document.modified))
