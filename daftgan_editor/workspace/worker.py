"""A thread that runs jobs in order and reports back on the GUI thread."""

import itertools
import logging
import queue
from collections import deque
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
    _posted = Signal()
    _ended = Signal(int)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: queue.SimpleQueue[int] = queue.SimpleQueue()
        # Jobs refer to Qt objects, so they are owned, and let go of, by the GUI thread.
        self._held: dict[int, Callable[[], None]] = {}
        self._calls: deque[Callable[[], object]] = deque()
        self._keys = itertools.count(1)
        self._ended.connect(self._release, Qt.ConnectionType.QueuedConnection)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.stopping = False
        self.pending = 0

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
            self._held[key := next(self._keys)] = run
            self._jobs.put(key)
            self.start()

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """From a job: call `function` on the GUI thread."""
        self._calls.append(partial(function, *arguments))
        self._posted.emit()

    def stop(self) -> None:
        """Wait for the jobs already submitted. Their reports are dropped."""
        self.stopping = True
        self._jobs.put(0)
        self.wait()

    def run(self) -> None:
        while key := self._jobs.get():
            self._held[key]()
            self._ended.emit(key)

    def _release(self, key: int) -> None:
        del self._held[key]

    def _deliver(self) -> None:
        call = self._calls.popleft()
        if not self.stopping:
            call()
