"""The `daftgan-editor` command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from logging.handlers import RotatingFileHandler

from daftgan_core import __version__, resources
from daftgan_core.cli.common import path
from daftgan_core.system import window_problem


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="daftgan-editor", description="Paint over part of a photo and have it filled."
    )
    parser.add_argument("files", nargs="*", type=path, metavar="FILE", help="photos, or .ora or .psd projects")
    parser.add_argument("--sample", action="store_true", help="open a sample photo")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    options = parser.parse_args(arguments)

    if problem := window_problem():
        print(f"daftgan-editor: {problem}", file=sys.stderr)
        return 1

    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from daftgan_editor.dialogs import messages
    from daftgan_editor.main_window import MainWindow
    from daftgan_editor.pictures import draw_in_srgb
    from daftgan_editor.places import log_file
    from daftgan_editor.workspace.worker import explain

    if sys.platform == "darwin":
        draw_in_srgb()
    application = QApplication(sys.argv[:1])
    application.setDesktopFileName("daftgan-editor")
    application.setWindowIcon(QIcon(str(resources.ICON)))
    handler = RotatingFileHandler(log_file(), maxBytes=1 << 20, backupCount=1, encoding="utf-8", errors="replace")
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s")
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: messages.tell(window, explain(error))
    window.show()
    if sys.platform == "darwin":  # Finder and photo managers send files as events there, not as arguments
        application.installEventFilter(window)

    QTimer.singleShot(0, lambda: window.files.begin(options.files or resources.samples()[: options.sample]))
    return application.exec()


if __name__ == "__main__":
    sys.exit(main())
