"""Drives the real window with mouse and keys."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from daftgan_core.fill.pipeline import Filling
from daftgan_editor.main_window import MainWindow
from tests.helpers import save, scene

NONE, LEFT = Qt.KeyboardModifier.NoModifier, Qt.MouseButton.LeftButton


def naming(name, notes):
    """An answer to the dialog that asks where to save."""

    def reply(dialog):
        dialog.name.setText(name)
        notes.append(dialog.notes.text())
        dialog.buttons.accepted.emit()

    return reply


class Driver:
    def __init__(self, qtbot, folder):
        self.qtbot, self.folder, self.window = qtbot, folder, MainWindow()
        self.canvas, self.panel = self.window.canvas, self.window.prompt_panel
        self.panel.count.setValue(1)
        self.panel.device.setCurrentText("cpu")
        self.window.show()
        self.activate()

    @property
    def state(self):
        return self.window.workspace.document.state

    @property
    def pixels(self):
        return self.state.flattened().pixels

    @property
    def mask(self):
        return self.state.mask.read() > 0

    def activate(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def open(self, pixels=None, name="photo.png", **options):
        self.photo = scene(300, 400) if pixels is None else pixels
        self.window.files.open_path(save(self.folder / name, self.photo, **options))
        self.settle()
        self.canvas.zoom_to(1, QPointF(self.canvas.rect().center()))
        self.window.tool_options.diameter.setValue(40)

    def settle(self):
        workers = (
            self.window.workspace.file_thread,
            self.window.workspace.slow_thread,
            self.window.workspace.download_thread,
            self.window.workspace.selector.worker,
        )
        self.qtbot.waitUntil(
            lambda: not (any(worker.pending for worker in workers) or self.window.workspace.filler.busy), timeout=60_000
        )
        self.qtbot.wait(1)
        self.canvas.repaint()

    def at(self, x, y):
        return self.canvas.view.transform.map(QPointF(x, y)).toPoint()

    def drag(self, *points, modifier=NONE, button=LEFT, release=True):
        places = [self.at(*point) for point in points]
        QTest.mousePress(self.canvas, button, modifier, places[0])
        for place in places[1:]:
            QTest.mouseMove(self.canvas, place)
        if release:
            QTest.mouseRelease(self.canvas, button, modifier, places[-1])

    def keys(self, *sequences):
        for sequence in sequences:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(sequence))

    def fill(self, *points):
        self.drag(*points or ((150, 150), (200, 160)))
        self.keys("Ctrl+Return")
        self.settle()

    def shown(self, x, y):
        """The colour on screen at a pixel of the photo."""
        while self.canvas.repaint() or not self.canvas.complete:
            pass
        return np.array(self.canvas.grab().toImage().pixelColor(self.at(x, y)).getRgb()[:3])

    def answering(self, *answers):
        """Deal with the next dialogs in turn: click the button so labelled, or call a function with the dialog."""
        queue, self.asked = list(answers), []
        timer = QTimer(self.window, interval=5)

        def answer():
            if queue and (dialog := QApplication.activeModalWidget()) and dialog not in self.asked:
                self.asked.append(dialog)
                reply = queue.pop(0)
                if callable(reply):
                    QTimer.singleShot(0, lambda: reply(dialog))
                else:
                    next(button for button in dialog.buttons() if button.text() == reply).click()
            elif not queue and not QApplication.activeModalWidget():
                timer.stop()
                self.window.activateWindow()

        timer.timeout.connect(answer)
        timer.start()

    def notice(self):
        self.settle()
        (box,) = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        text = box.text()
        assert box.textFormat() == Qt.TextFormat.PlainText
        box.accept()
        self.activate()
        return text

    def shut(self):
        self.settle()
        self.window.workspace.set_document(None)
        self.window.close()
        self.window.deleteLater()


@pytest.fixture
def inpainter(faked):
    return faked


@pytest.fixture
def gate(monkeypatch):
    """Holds every fill until it is set."""
    gate, fill = threading.Event(), Filling.variant

    def held(*arguments):
        while not gate.wait(0.005):
            arguments[-1].check()
        return fill(*arguments)

    monkeypatch.setattr(Filling, "variant", held)
    yield gate
    gate.set()


@pytest.fixture
def launch(qtbot, tmp_path, no_models, faked):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    drivers = []
    yield lambda: drivers.append(Driver(qtbot, tmp_path)) or drivers[-1]
    for driver in drivers:
        driver.shut()


@pytest.fixture
def editor(launch):
    driver = launch()
    driver.open()
    return driver
