"""Keeps a copy of unsaved work, and finds the copies that a crash left behind."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from daftgan_core.document.state import State
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.formats.projects import recovery
from daftgan_core.formats.source import Source
from daftgan_editor.places import data_folder
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.worker import Worker

DELAY_MS = 2_000


class Copy:
    """One document's folder. Its lock is held for as long as a program has the document open."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = QLockFile(str(folder.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)  # stale only when its process is gone

    def origin(self) -> Path | None:
        name = json.loads((self.folder / "origin.json").read_bytes())
        return Path(name) if name else None

    def write(self, source: Source, state: State, origin: Path | None) -> None:
        write_bytes(self.folder / "origin.json", json.dumps(origin and str(origin)).encode())
        recovery.save(self.folder, source, state)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.lock.unlock()


def abandoned() -> Iterator[Copy]:
    """Yield, locked and newest first, the copies that no running editor owns."""
    for folder in sorted(data_folder("recovery").glob("*/"), key=lambda path: -path.stat().st_mtime):
        if (copy := Copy(folder)).lock.tryLock(0):
            if (folder / recovery.WORK).exists():
                yield copy
            else:
                copy.discard()


def any_abandoned() -> bool:
    for copy in abandoned():
        copy.lock.unlock()
        return True
    return False


class Autosave(QObject):
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = Worker(self)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self._save)
        self._document: Document | None = None
        self._copy: Copy | None = None
        self._written: State | None = None

    def watch(self, document: Document | None, copy: Copy | None = None) -> None:
        """Let go of the last document, which was saved or given up. `copy` is what this one was recovered from."""
        self._discard()
        self._document, self._copy = document, copy
        if document:
            document.edited.connect(self._schedule)

    def stop(self) -> None:
        self.watch(None)
        self._worker.stop()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _save(self) -> None:
        document = self._document
        if document is None or not document.modified:
            self._discard()
        elif self._worker.pending:
            self._timer.start()
        elif document.state is not self._written:
            if self._copy is None:
                self._copy = Copy(Path(tempfile.mkdtemp(dir=data_folder("recovery"))))
                self._copy.lock.tryLock(0)
            self._written = document.state
            job = partial(self._copy.write, document.source, document.state, document.project or document.path)
            self._worker.submit(job, lambda _: None, lambda text: self.failed.emit(f"Autosave failed. {text}"))

    def _discard(self) -> None:
        if self._copy:
            self._worker.submit(self._copy.discard, lambda _: None, lambda _: None)
        self._copy = self._written = None
