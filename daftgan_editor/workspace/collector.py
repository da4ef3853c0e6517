"""Keeps Python's cycle collector on the GUI thread.

Left alone it runs on whichever thread allocates, and a Qt object destroyed on another thread crashes the program.
"""

import gc
from functools import cache

from PySide6.QtCore import QCoreApplication, QTimer


@cache
def collect_on_this_thread() -> QTimer:
    gc.disable()
    timer = QTimer(QCoreApplication.instance(), interval=2_000)
    timer.timeout.connect(lambda: gc.collect(1))  # the young generations are quick; `collect_all` does the rest
    timer.start()
    return timer


def collect_all() -> None:
    """Free a closed document's pixels."""
    gc.unfreeze()
    QTimer.singleShot(0, gc.collect)


def set_aside() -> None:
    """Spare the next collection all that exists now. After torch is imported, walking it would stall the window."""
    gc.freeze()
