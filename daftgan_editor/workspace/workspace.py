"""The open document, and the threads that work on it. It knows nothing of the window."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from daftgan_core.document.state import State
from daftgan_editor.workspace import collector, replaced
from daftgan_editor.workspace.autosave import Autosave, Copy
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.filler import Filler
from daftgan_editor.workspace.selector import Selector
from daftgan_editor.workspace.worker import Worker


class Change(NamedTuple):
    """An edit that is too slow for the GUI thread."""

    label: str
    make: Callable[[State], State]
    amend: bool = False
    ended: Callable[[State | None], object] = lambda before: None
    """Gets the state before it, or None if it was not made."""


class Workspace(QObject):
    document_changed = Signal()
    reframed = Signal()
    """There is another document, or its canvas has changed. Places in the old one mean nothing now."""
    changed = Signal()
    """What can be done may have changed."""
    hinted = Signal(str)
    doing = Signal(str)
    """What is under way; empty when it ends."""
    failed = Signal(str)
    file_work_ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        collector.collect_on_this_thread()
        self.document: Document | None = None
        self.filler = Filler(self)
        self.selector = Selector(self)
        self.autosave = Autosave(self)
        self.file_thread = Worker(self)
        self.slow_thread = Worker(self)
        self.download_thread = Worker(self)
        self._frame: object = None
        self._waiting: list[Callable[[], object]] = []
        self._changes = deque[tuple[Document, Change]]()
        self.filler.failed.connect(self._fail)
        self.filler.busy_changed.connect(self._go_on)
        self.filler.busy_changed.connect(self.changed)
        self.filler.variants_changed.connect(self.changed)
        self.selector.hinted.connect(self.hinted)
        self.autosave.failed.connect(self.hinted)
        self.slow_thread.submit(replaced.clear_old, lambda _: None, self.hint)

    def set_document(self, document: Document | None, recovered: Copy | None = None) -> None:
        if self.document:
            self.document.settle()
            collector.collect_all()
        self.give_up_saving()
        self.document, self._frame = document, None
        self.autosave.watch(document, recovered)
        if document:
            document.edited.connect(self._edited)
        self.document_changed.emit()
        self._edited()

    def hint(self, text: str) -> None:
        self.hinted.emit(text)

    def run(
        self, doing: str, job: Callable[[], Any], done: Callable[[Any], object], failed: Callable[[], object] = tuple
    ) -> None:
        """Do file work in the background, in the order it was asked for."""

        def finish(value: object) -> None:
            self.doing.emit("")
            done(value)

        def fail(text: str) -> None:
            self.doing.emit("")
            self._fail(text)
            failed()

        def ended() -> None:
            self._go_on()
            self.file_work_ended.emit()

        self.doing.emit(f"{doing}…")
        self.file_thread.submit(job, finish, fail, ended)

    def change(self, change: Change) -> None:
        """Make it in the background, after those asked for before, and from the document as it is by then."""
        if self.document:
            self._changes.append((self.document, change))
            if len(self._changes) == 1:
                self._start_change()

    def after_work(self, call: Callable[[], object]) -> None:
        """Call `call` once the fills and file work in hand are in the document. If one fails, it is not called."""
        self._waiting.append(call)
        self._go_on()

    def give_up_saving(self) -> None:
        if self._waiting:
            self._waiting.clear()
            self.hint("Nothing was saved or changed, since the work in hand was not finished.")

    def stop(self) -> None:
        for part in (
            self.filler,
            self.selector,
            self.slow_thread,
            self.download_thread,
            self.file_thread,
            self.autosave,
        ):
            part.stop()

    def _start_change(self) -> None:
        document, change = self._changes[0]
        before = document.state

        def end(made: State | None) -> None:
            if made and document is self.document and document.state is not before:  # edited meanwhile
                self._start_change()
                return
            made = made if document is self.document else None
            if made:
                document.edit(change.label, lambda _: made, change.amend)
            self._changes.popleft()
            if self._changes:
                self._start_change()
            change.ended(made and before)

        self.run(
            change.label,
            partial(change.make, before),
            lambda made: document.when_settled(partial(end, made)),
            partial(end, None),
        )

    def _edited(self) -> None:
        frame = self.document.state.frame if self.document else ()
        if frame != self._frame:
            self._frame = frame
            self.filler.forget()
            self.selector.cancel()
            self.reframed.emit()
        self.changed.emit()

    def _go_on(self) -> None:
        if self._waiting and self.document:
            self.document.settle()
        while self._waiting and not (self.filler.busy or self.file_thread.pending):
            self._waiting.pop(0)()
        if self._waiting:
            self.doing.emit("Waiting for the work in hand…")

    def _fail(self, text: str) -> None:
        self.give_up_saving()
        self.failed.emit(text)
