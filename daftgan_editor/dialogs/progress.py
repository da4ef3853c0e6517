"""A job that runs beside the editor's work, with a window that can cancel it."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QProgressDialog, QWidget

from daftgan_core.inference.control import Control
from daftgan_editor.dialogs import messages
from daftgan_editor.workspace.worker import Worker


def run_with_progress(
    parent: QWidget,
    worker: Worker,
    doing: str,
    job: Callable[[Control], Any],
    done: Callable[[Any], object],
    notify: Callable[[str], object],
    ended: Callable[[], object] = tuple,
) -> None:
    dialog = QProgressDialog("", "Cancel", 0, 101, parent)
    stop = threading.Event()
    dialog.setLabel(messages.plain_label(f"{doing}…"))
    dialog.setWindowTitle(messages.TITLE)
    dialog.setMinimumDuration(300)
    dialog.canceled.connect(stop.set)
    control = Control(
        lambda share: worker.post(lambda: None if stop.is_set() else dialog.setValue(round(100 * share))),
        lambda: stop.is_set() or worker.stopping,
        partial(worker.post, notify),
    )

    def settled() -> None:
        dialog.deleteLater()
        ended()

    worker.submit(partial(job, control), done, partial(messages.tell, parent), settled)
