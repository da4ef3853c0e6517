"""The Models page: what is installed, and getting, choosing or removing one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QHeaderView,
    QInputDialog,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from daftgan_core import resources
from daftgan_core.downloads import store
from daftgan_core.downloads.published import FOR_FILLING, FOR_FINDING, PIPELINE_INDEX, Published
from daftgan_core.engines.catalogue import published_as
from daftgan_core.system import bytes_in
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.downloading import offer_download
from daftgan_editor.places import model_folder
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.workspace import Workspace

BUILT_IN = Published(
    "daftgan", "DAFT-GAN", "", licence="see the model card", use="removes; draws flowers, birds and scenery"
)
NOTE = (
    "Whichever model fills, the detail comes from your photo at full size. Downloads come from each publisher's page "
    f"at huggingface.co. For a pipeline on this computer, open its {PIPELINE_INDEX}."
)


class ModelsDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, use: Callable[[Path | None], bool]) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Models")
        self._workspace = workspace
        self._use = use
        self._models = list[Published]()
        self.table = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="Models")
        self.table.setHeaderLabels(["Model", "What it does", "Size", "Licence", "State"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        slots = {
            "Use": self._choose,
            "Download": lambda: self._download(self._current()),
            "Remove": self._remove,
            "From the Hub…": self._add_by_name,
            "From a File…": self._add_file,
            "Close": self.accept,
        }
        self.buttons = {name: configured(QPushButton(name), autoDefault=False) for name in slots}
        column = QVBoxLayout(self)
        row = QHBoxLayout()
        for name, button in self.buttons.items():
            row.addStretch(name in ("From the Hub…", "Close"))
            row.addWidget(button)
            button.clicked.connect(lambda _=False, slot=slots[name]: slot())
        column.addWidget(self.table)
        column.addWidget(messages.plain_label(NOTE))
        column.addLayout(row)
        self.table.currentItemChanged.connect(self._enable)
        self.resize(900, 320)
        self.refresh()

    def refresh(self) -> None:
        row = max(self.table.currentIndex().row(), 0)
        self.table.clear()
        self._models = [BUILT_IN, *FOR_FILLING, *store.other_pipelines(), *FOR_FINDING]
        for model in self._models:
            path = resources.WEIGHTS if model is BUILT_IN else _path(model)
            size = (bytes_in(path) if path.is_dir() else path.stat().st_size) if path else model.size
            cells = model.title, model.use, f"{size / 1e6:,.0f} MB", model.licence, self._state(model, path)
            self.table.addTopLevelItem(QTreeWidgetItem(cells))
        self.table.setCurrentIndex(self.table.model().index(min(row, len(self._models) - 1), 0))

    def _state(self, model: Published, path: Path | None) -> str:
        if path is None:
            return "partly downloaded" if store.unfinished(model).exists() else "not installed"
        if path == (self._workspace.filler.weights or resources.WEIGHTS):
            return "in use"
        return "installed" if model is BUILT_IN or path.is_relative_to(store.home(model)) else "in another folder"

    def _current(self) -> Published:
        return self._models[self.table.currentIndex().row()]

    def _enable(self) -> None:
        model = self._current()
        there = model is BUILT_IN or bool(_path(model))
        ours = (store.home(model), store.unfinished(model))
        self.buttons["Use"].setEnabled(there and model not in FOR_FINDING)
        self.buttons["Download"].setEnabled(not there and not self._workspace.download_thread.pending)
        self.buttons["Remove"].setEnabled(any(map(Path.exists, ours)) and not self._workspace.download_thread.pending)

    def _choose(self) -> None:
        self._use(None if self._current() is BUILT_IN else _path(self._current()))
        self.refresh()

    def _download(self, model: Published) -> None:
        offer_download(self, self._workspace, [model], model.title, self.refresh, self.refresh)
        self._enable()

    def _remove(self) -> None:
        model = self._current()
        weights = self._workspace.filler.weights
        if messages.ask(self, f"Delete {model.title} from this computer? It can be downloaded again.", "Delete"):
            if weights and weights.is_relative_to(store.home(model)):
                self._use(None)
            self._workspace.run("Deleting", lambda: store.remove(model), lambda _: self.refresh(), self.refresh)

    def _add_by_name(self) -> None:
        name, accepted = QInputDialog.getText(self, "From the Hub", "An inpainting pipeline, as OWNER/NAME:")
        if accepted and (model := published_as(name.strip().removeprefix("https://huggingface.co/").strip("/"))):
            if not self._use_if_there(model):
                self._download(model)
        elif accepted:
            messages.tell(self, f"{name} is not a name such as owner/model.")

    def _use_if_there(self, model: Published) -> bool:
        if path := _path(model):
            self._use(path)
            self.refresh()
        return bool(path)

    def _add_file(self) -> None:
        if (path := messages.pick_file(self, "Model", "", (".onnx", ".safetensors", ".json"))) and self._use(path):
            self.accept()


def _path(model: Published) -> Path | None:
    path = store.locate(model, model_folder())
    return path.parent if path and path.name == PIPELINE_INDEX else path
