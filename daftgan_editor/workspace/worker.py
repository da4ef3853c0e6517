"""A thread that runs jobs in order and reports back on the GUI thread."""

import logging
import queue
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal

from daftgan_core.errors import Cancelled, DaftganError

log = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """Log an error, and return it in plain words."""
    log.error("%s", error, exc_info=error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for that."
    if isinstance(error, DaftganError):
        return str(error)
    return f"Something went wrong: {error}. Help > Show Log has the details."


class Worker(QThread):
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.stopping, self.pending = False, 0

    def submit(
        self,
        job: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
        settled: Callable[[], object] | None = None,
    ) -> None:
        """Run `job` on this thread. Then call `done` or, unless it was cancelled, `failed`; and last `settled`."""

        def finish(report: Callable[[], object]) -> None:
            self.pending -= 1
            report()
            if settled:
                settled()

        def run() -> None:
            try:
                self.post(finish, partial(done, job()))
            except Cancelled:
                self.post(finish, lambda: None)
            except Exception as error:
                self.post(finish, partial(failed, explain(error)))

        if not self.stopping:
            self.pending += 1
            self._jobs.put(run)
            self.start()

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """From a job: call `function` on the GUI thread."""
        self._posted.emit(partial(function, *arguments))

    def stop(self) -> None:
        """Wait for the jobs already submitted. Their reports are dropped."""
        self.stopping = True
        self._jobs.put(None)
        self.wait()

    def run(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # it holds pixels

    def _deliver(self, call: Callable[[], object]) -> None:
        if not self.stopping:
            call()
