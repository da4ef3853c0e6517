"""The batch window: see the pairs, try a few, run the rest, and review."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QTableView, QVBoxLayout, QWidget

from daftgan_core.batch import review_masks
from daftgan_core.batch.checks import check_files
from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.batch.plan import BatchRequest, Plan, make_plan
from daftgan_core.batch.previews import Previews, previews
from daftgan_core.batch.report import HAS_OUTPUT, summary
from daftgan_core.batch.review import as_document
from daftgan_core.batch.run import run_plan
from daftgan_core.document.raster import Raster
from daftgan_core.errors import DaftganError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.formats.photos import encode_mask
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.orientation import as_stored
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.batch_form import BatchForm
from daftgan_editor.dialogs.batch_table import BatchTable
from daftgan_editor.pictures import to_pixmap
from daftgan_editor.places import data_folder
from daftgan_editor.widgets import configured
from daftgan_editor.workspace.worker import Worker
from daftgan_editor.workspace.workspace import Workspace

SIDE = 300
FEW = 3

MOST_CHECKED = 200


class BatchWindow(QWidget):
    result_chosen = Signal(object, Path)
    """A function that reads a finished photo as a document, and that photo's path."""

    def __init__(self, parent: QWidget, workspace: Workspace, seed: Callable[[], int]) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        configured(self, windowTitle="Batch")
        self._workspace = workspace
        self._seed = seed
        self._runner = Worker(self)
        self._viewer = Worker(self)
        self._cancel = threading.Event()
        self._pause = threading.Event()
        self._borrowed: tuple[Raster, Path | None, str] | None = None
        """The editor's mask, the photo it was painted on, and the file it was written to."""
        self.plan: Plan | None = None
        self.running = False
        self.form = BatchForm()
        self.model = BatchTable()
        self.table = configured(QTableView(), accessibleName="Pairs")
        self.pictures = [
            configured(QLabel(), alignment=Qt.AlignmentFlag.AlignCenter, accessibleName=name)
            for name in ("Mask", "Before", "After")
        ]
        self.status = messages.plain_label("Choose the photos, their masks or what to find, and the output.")
        self.progress = configured(QProgressBar(), accessibleName="Batch progress")
        self.buttons = {name: QPushButton(name) for name in ("Try a Few", "Run", "Pause", "Cancel", "Open Result")}
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._lay_out()

        self._soon.timeout.connect(self._replan)
        self.form.changed.connect(self._outdate)
        self.form.current_mask.clicked.connect(self._borrow_mask)
        self.form.anchor.activated.connect(self._write_borrowed)
        self.table.selectionModel().currentRowChanged.connect(self._review)
        self.table.doubleClicked.connect(self._open)
        for button, slot in zip(
            self.buttons.values(), (self._try, self._run_all, self._hold, self._cancel.set, self._open), strict=True
        ):
            button.clicked.connect(lambda _=False, slot=slot: slot())
        self._enable()

    def take_over(self, folder: Path) -> None:
        """Get ready to apply the editor's mask, as dust on the sensor, to every photo in `folder`."""
        if not self.running:
            self.form.photos.setText(str(folder))
            self.form.output.setText(str(folder / "retouched"))
            self.form.anchor.setCurrentIndex(self.form.anchor.findData("sensor"))
            self._borrow_mask()

    def stop(self) -> None:
        self._soon.stop()
        self._cancel.set()
        self._runner.stop()
        self._viewer.stop()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.running and not messages.ask(self, "The batch is still running. It can be resumed later.", "Stop It"):
            event.ignore()
        else:
            self._cancel.set()

    def _lay_out(self) -> None:
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setDefaultSectionSize(150)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.buttons["Pause"].setCheckable(True)
        self.buttons["Try a Few"].setToolTip(f"Fill the selected photos, or the first {FEW}")
        column = QVBoxLayout(self)
        pictures = QHBoxLayout()
        bottom = QHBoxLayout()
        for picture in self.pictures:
            picture.setMinimumSize(SIDE, SIDE)
            pictures.addLayout(titled := QVBoxLayout())
            titled.addWidget(QLabel(picture.accessibleName(), alignment=Qt.AlignmentFlag.AlignCenter))
            titled.addWidget(picture)
        for widget in (self.progress, *self.buttons.values()):
            bottom.addWidget(widget)
        column.addWidget(self.form)
        column.addWidget(self.table, 1)
        column.addLayout(pictures)
        column.addWidget(self.status)
        column.addLayout(bottom)
        self.resize(self.screen().availableSize().boundedTo(QSize(1060, 820)))

    def _outdate(self) -> None:
        self._show(None)
        self._soon.start()

    def _replan(self) -> None:
        filler = self._workspace.filler
        seed = self._seed()
        if request := self.form.request(filler.weights, filler.device, filler.sampling, seed):
            self._runner.submit(partial(_checked_plan, request), self._planned, self.status.setText)

    def _planned(self, plan: Plan) -> None:
        if not (self._soon.isActive() or self._runner.pending):  # or the form has changed again
            self._show(plan)
            self.table.selectRow(0)

    def _show(self, plan: Plan | None) -> None:
        self.plan = plan
        self.model.show(plan.results if plan else [])
        self._review()
        self._describe()

    def _describe(self) -> None:
        notes = self.plan.notes if self.plan else []
        more = [f"and {len(notes) - 3} more"] if len(notes) > 3 else []
        self.status.setText("; ".join([summary(self.plan), *notes[:3], *more]) if self.plan else "")

    def _try(self) -> None:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        chosen = [self.model.results[row].item for row in rows if self.model.results[row].status == Status.WAITING]
        if self.plan:
            self._run(self.plan, chosen if len(rows) > 1 and chosen else self.plan.waiting[:FEW])

    def _run_all(self) -> None:
        if self.plan:
            self._run(self.plan, self.plan.waiting)

    def _run(self, plan: Plan, items: list[Item]) -> None:
        self._cancel.clear()
        self.running = True
        self.progress.setRange(0, len(items))
        self.progress.setValue(0)
        report = partial(self._runner.post, self._advance)
        work = partial(run_plan, plan, report, items=items, paused=self._pause.is_set, cancelled=self._cancel.is_set)
        self._runner.submit(work, lambda _: None, lambda text: messages.tell(self, text), self._ended)
        self._enable()

    def _hold(self) -> None:
        (self._pause.set if self.buttons["Pause"].isChecked() else self._pause.clear)()

    def _advance(self, result: Result) -> None:
        self.progress.setValue(self.progress.value() + 1)
        self.model.refresh()
        self._describe()
        if self._current() is result:
            self._review()

    def _ended(self) -> None:
        self.running = False
        self.buttons["Pause"].setChecked(False)
        self._pause.clear()
        self._enable()

    def _current(self) -> Result | None:
        index = self.table.currentIndex()
        return self.model.results[index.row()] if index.isValid() else None

    def _review(self) -> None:
        for picture in self.pictures:
            picture.clear()
        self._enable()
        if self.plan and (result := self._current()) and not self._viewer.pending:

            def show(pictures: Previews) -> None:
                for label, pixels in zip(self.pictures, pictures, strict=True):
                    if pixels is not None and self._current() is result:
                        label.setPixmap(to_pixmap(pixels))

            work = partial(previews, result.item, self.plan.request.settings, SIDE, result.status in HAS_OUTPUT)
            self._viewer.submit(
                work, show, self.status.setText, lambda: None if self._current() is result else self._review()
            )

    def _open(self) -> None:
        if self.plan and (result := self._current()) and result.status in HAS_OUTPUT:
            opening = partial(as_document, result.item, self.plan.request.settings)
            self.result_chosen.emit(opening, Path(result.item.photo))

    def _borrow_mask(self) -> None:
        document = self._workspace.document
        if document is None or document.state.mask.empty:
            self.status.setText("Paint a mask in the editor first.")
            return
        self._borrowed = document.state.mask, document.path, self.form.masks.text()
        self._write_borrowed()

    def _write_borrowed(self) -> None:
        """The file is named by its content, so that the same mask resumes the same batch."""
        if not self._borrowed or self._borrowed[2] != self.form.masks.text():
            return
        (mask, photo, _) = self._borrowed
        on_sensor = self.form.anchor.currentData() == "sensor"

        def write() -> str:
            orientation = (sensor_orientation(str(photo)) or 1) if on_sensor else 1
            data = encode_mask(as_stored(mask.read() == 255, orientation))
            if not (path := data_folder("masks") / f"{hashlib.sha256(data).hexdigest()[:16]}.png").exists():
                write_bytes(path, data)
            return str(path)

        def use(path: str) -> None:
            self._borrowed = mask, photo, path
            self.form.masks.setText(path)
            self._outdate()

        self._runner.submit(write, use, self.status.setText)

    def _enable(self) -> None:
        ready = bool(self.plan and not self.running and self.plan.waiting)
        result = self._current()
        states = ready, ready, self.running, self.running, bool(result and result.status in HAS_OUTPUT)
        for button, enabled in zip(self.buttons.values(), states, strict=True):
            button.setEnabled(enabled)
        self.form.setEnabled(not self.running)


def _checked_plan(request: BatchRequest) -> Plan:
    """The plan is made again at each change of the form, so only a short one has its files read."""
    plan = make_plan(request)
    with suppress(DaftganError):  # a run tries again, and says why it cannot
        review_masks.move_out_of(plan.ledger)
    if len(plan.waiting) <= MOST_CHECKED and not any(item.in_place for item in plan.waiting):
        check_files(plan)
    return plan
