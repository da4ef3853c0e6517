"""The window. It only puts the parts together; `commands/` does what its menus say."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFileOpenEvent
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow, QMenu, QStackedWidget, QToolBar

from daftgan_editor import actions
from daftgan_editor.canvas.widget import Canvas
from daftgan_editor.commands.assists import AssistCommands
from daftgan_editor.commands.files import FileCommands
from daftgan_editor.commands.fills import FillCommands
from daftgan_editor.commands.finding import FindCommands
from daftgan_editor.commands.image import ImageCommands
from daftgan_editor.commands.layers import LayerCommands
from daftgan_editor.commands.masks import MaskCommands
from daftgan_editor.commands.saving import SaveCommands
from daftgan_editor.commands.views import ViewCommands
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.damage_options import DamageOptions
from daftgan_editor.panels.history import HistoryPanel
from daftgan_editor.panels.layers import LayersPanel
from daftgan_editor.panels.prompt import PromptPanel
from daftgan_editor.panels.start import StartScreen
from daftgan_editor.panels.tool_options import ToolOptions
from daftgan_editor.places import remembered, settings
from daftgan_editor.tools.toolbox import Toolbox
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.workspace import Workspace

LAYOUT_VERSION = 1
"""A stored arrangement of other docks is ignored."""


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        self.toolbox = Toolbox()
        self.commands = actions.make_actions(self, tools=self.toolbox.tools)
        self.canvas = Canvas(self.toolbox.tools["brush"])
        self.start = StartScreen(self.commands["open"])
        self.tool_options = ToolOptions(self.toolbox.options, self.toolbox.crop)
        self.damage_options = DamageOptions(self.toolbox.review)
        self.prompt_panel = PromptPanel(workspace.filler, self.commands)
        self.layers_panel = LayersPanel(self.commands)
        self.history_panel = HistoryPanel()

        self.saving = SaveCommands(workspace, self)
        self.files = FileCommands(workspace, self, self.saving, self.prompt_panel)
        self.finds = FindCommands(workspace, self, self.toolbox.review, self.commands)
        self.fills = FillCommands(workspace, self, self.prompt_panel, self.finds, self.commands)
        self.image = ImageCommands(workspace, self, self.toolbox.crop, self.fills, self.commands)
        self.assists = AssistCommands(workspace, self, self.canvas)
        self.views = ViewCommands(workspace, self, self.canvas, self.tool_options, self.commands)
        self._groups = (
            *(self.saving, self.files, self.finds, self.fills, self.image, self.assists, self.views),
            LayerCommands(workspace, self, self.layers_panel),
            MaskCommands(workspace, self, self.toolbox.options),
        )

        self._pages = QStackedWidget()
        self._zoom = QLabel()
        self._facts = QLabel()
        self._may_close = False
        self._agreed: object = None
        self._lay_out()
        self._make_menus()
        self._connect()
        self.commands["brush"].trigger()
        workspace.set_document(None)
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(self.size().expandedTo(actions.WINDOW_SIZE)))
        if isinstance(stored := settings().value("geometry"), QByteArray):
            self.restoreGeometry(stored)
        if isinstance(stored := settings().value("layout"), QByteArray):
            self.restoreState(stored, LAYOUT_VERSION)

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
        as_layer = under is self.canvas or bool(under and self.layers_panel.isAncestorOf(under))
        self.files.receive(event.mimeData(), as_layer)

    def closeEvent(self, event: QCloseEvent) -> None:
        document, batch = self.workspace.document, self.files.batch_window
        if (document and document.state) is not self._agreed:  # edited since the question was answered
            self._may_close = False
        if not self._may_close and (batch is None or batch.close()):
            self.files.after_asking(self._agree_to_close)
        # A save or export still under way must be seen to succeed first.
        if not self._may_close or self.workspace.file_thread.pending:
            event.ignore()
            return
        settings().setValue("geometry", self.saveGeometry())
        settings().setValue("layout", self.saveState(LAYOUT_VERSION))
        self.hide()
        self.workspace.stop()
        if batch:
            batch.stop()

    def _agree_to_close(self) -> None:
        self._may_close, self._agreed = True, self.workspace.document and self.workspace.document.state

    def _fail(self, text: str) -> None:
        self._may_close = False
        messages.tell(self, text)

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
        self._damage_row = top.addWidget(self.damage_options)
        top.addWidget(self.tool_options)
        self._add(side, [c and c.name for c in actions.MENUS["&Tools"] if not c or c.icon][:-1])
        self.addToolBar(top)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, side)
        self.docks = {}
        for name, panel in {
            "Fill": self.prompt_panel,
            "Layers": self.layers_panel,
            "History": self.history_panel,
        }.items():
            self.docks[name] = dock = configured(QDockWidget(name), objectName=name, widget=panel)
            self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        self.tabifyDockWidget(self.docks["Layers"], self.docks["History"])
        self.docks["Layers"].raise_()
        self.resizeDocks([self.docks["Fill"], self.docks["Layers"]], [440, 300], Qt.Orientation.Vertical)
        self.resizeDocks([self.docks["Fill"]], [330], Qt.Orientation.Horizontal)
        self.statusBar().addPermanentWidget(self._facts)
        self.statusBar().addPermanentWidget(self._zoom)

    def _add(self, bar: QMenu | QToolBar, names: list[str | None]) -> None:
        for name in names:
            if name:
                bar.addAction(self.commands[name])
            else:
                bar.addSeparator()

    def _connect(self) -> None:
        workspace, toolbox = self.workspace, self.toolbox
        for name, action in self.commands.items():
            if name in toolbox.tools:
                run = partial(self._use_tool, name)
            else:
                run = next(getattr(group, name) for group in self._groups if hasattr(group, name))
            action.triggered.connect(lambda _=False, run=run: run())
        workspace.document_changed.connect(self._show_document)
        workspace.reframed.connect(self._reframe)
        workspace.changed.connect(self._refresh)
        workspace.hinted.connect(lambda text: self.statusBar().showMessage(text, 10_000))
        workspace.doing.connect(self.statusBar().showMessage)
        workspace.failed.connect(self._fail)
        workspace.file_work_ended.connect(lambda: self._may_close and self.close())
        self.start.chosen.connect(self.files.open_path)
        self.canvas.zoomed.connect(lambda zoom: self._zoom.setText(f"{zoom:.0%}"))
        self.tool_options.changed.connect(self.canvas.update)
        for tool in toolbox.tools.values():
            tool.hinted.connect(workspace.hinted)
            tool.asked.connect(workspace.change)
            tool.changed.connect(self.canvas.update)
            tool.changed.connect(self.tool_options.refresh)
        toolbox.spot_heal.stroked.connect(self.fills.heal_spot)
        toolbox.move_area.dropped.connect(self.fills.move_area)
        toolbox.select.marked.connect(self.assists.select)
        toolbox.wire.clicked.connect(self.finds.trace_wire)
        self.commands["select_object"].triggered.connect(self.assists.prepare_selection)
        toolbox.crop.confirmed.connect(self.image.reframe)

    def _use_tool(self, name: str) -> None:
        self.canvas.set_tool(tool := self.toolbox.tools[name])
        self.tool_options.show_for(tool)
        self._show_damage_options()
        self.workspace.hint(tool.tip)
        if self.workspace.document:
            self.canvas.setFocus()

    def _show_damage_options(self) -> None:
        document, review = self.workspace.document, self.toolbox.review
        shown = bool(document and self.canvas.tool is review and review.damage)
        self._damage_row.setVisible(shown)
        if document and shown:
            self.damage_options.refresh(document.state.mask)

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in remembered("files"):
            self.recent.addAction(name.replace("&", "&&"), partial(self.files.open_path, Path(name)))

    def _show_document(self) -> None:
        document = self.workspace.document
        for part in (self.canvas, self.layers_panel, self.history_panel, self.prompt_panel):
            part.set_document(document)
        self._pages.setCurrentWidget(self.canvas if document else self.start)
        self._zoom.clear()
        self.commands["wrap_edges"].setChecked(False)
        if document:
            self.tool_options.diameter.setValue(max(8, max(document.state.box.shape) // 30))
            self.canvas.setFocus()

    def _reframe(self) -> None:
        document = self.workspace.document
        for tool in self.toolbox.tools.values():
            tool.reset(document)
        self._facts.clear()
        if document:
            box, model = document.state.box, document.state.space.model
            self._facts.setText(f"{box.width} x {box.height}, {document.source.bits}-bit {model.upper()}")

    def _refresh(self) -> None:
        document = self.workspace.document
        available = {name: on for group in self._groups if document for name, on in group.available(document).items()}
        for name, action in self.commands.items():
            action.setEnabled(available.get(name, bool(document) or not actions.COMMANDS[name].needs_document))
        name = f"{document.name.replace('[*]', '[*][*]')}[*] - " if document else ""
        self.setWindowTitle(name + messages.TITLE)
        self.setWindowModified(bool(document and document.modified))
        self._show_damage_options()
