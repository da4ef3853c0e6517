"""The docker. It starts the program once and keeps it, so the models stay loaded."""

from __future__ import annotations

from krita import DockWidget, DockWidgetFactory, DockWidgetFactoryBase, Krita

from ..fill import FINDABLE, MOST_SEED, MOST_VARIANTS, Choices, Fill
from ..program import PlugInError, Program, StoppedError, find_command
from .picture import DocumentPicture
from .qt import QtCore, QtWidgets

NAME = "daftgan_fill"
POLL_MILLISECONDS = 5


def register() -> None:
    factory = DockWidgetFactory(NAME, DockWidgetFactoryBase.DockPosition.DockRight, FillDocker)
    Krita.instance().addDockWidgetFactory(factory)


class FillDocker(DockWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("DAFT-GAN Fill")
        self.program: Program | None = None
        self.running: tuple[Fill, DocumentPicture] | None = None
        self._timer = QtCore.QTimer(self, interval=POLL_MILLISECONDS)
        self._lay_out()
        self._timer.timeout.connect(self._poll)
        self.fill.clicked.connect(lambda: self._start(self.prompt.text(), None))
        self.remove.clicked.connect(lambda: self._start("", self.words.currentText()))
        self.prompt.returnPressed.connect(self.fill.click)
        self.words.lineEdit().returnPressed.connect(self.remove.click)
        self.cancel.clicked.connect(lambda: self._drop("Cancelled."))
        QtWidgets.QApplication.instance().aboutToQuit.connect(self._close)
        self._set_running(None)

    def canvasChanged(self, canvas: object) -> None:
        """Krita requires it. The active document is looked up at each fill."""

    def _lay_out(self) -> None:
        self.prompt = QtWidgets.QLineEdit(placeholderText="Empty removes. Or try: red flower")
        self.fill = QtWidgets.QPushButton("Fill Selection")
        self.words = QtWidgets.QComboBox(editable=True)
        self.words.addItems(FINDABLE)
        self.remove = QtWidgets.QPushButton("Find and Remove", toolTip="Only inside the selection, if there is one")
        self.seed = QtWidgets.QSpinBox(maximum=MOST_SEED)
        self.variants = QtWidgets.QSpinBox(minimum=1, maximum=MOST_VARIANTS)
        self.model = QtWidgets.QLineEdit(placeholderText="Built in. Or: lama, migan, a file")
        self.fringe = QtWidgets.QCheckBox("Take in the fringe", checked=True)
        self.download = QtWidgets.QCheckBox("Download missing models")
        self.cancel = QtWidgets.QPushButton("Cancel")
        self.progress = QtWidgets.QProgressBar(textVisible=False)
        self.message = QtWidgets.QLabel(wordWrap=True, textFormat=QtCore.Qt.TextFormat.PlainText)
        self.setWidget(QtWidgets.QWidget())
        form = QtWidgets.QFormLayout(self.widget())
        form.addRow("Prompt", self.prompt)
        form.addRow(self.fill)
        form.addRow("Find", self.words)
        form.addRow(self.remove)
        for label, field in (("Seed", self.seed), ("Variants", self.variants), ("Model", self.model)):
            form.addRow(label, field)
        for part in (self.fringe, self.download, self.cancel, self.progress, self.message):
            form.addRow(part)

    def _start(self, prompt: str, remove: str | None) -> None:
        choices = Choices(
            prompt,
            remove,
            self.seed.value(),
            self.variants.value(),
            self.fringe.isChecked(),
            self.model.text(),
            self.download.isChecked(),
        )
        self.message.clear()
        try:
            picture = DocumentPicture(Krita.instance().activeDocument())
            self.program = self.program or Program(self._command())
            self._set_running((Fill(self.program, picture, choices), picture))
        except StoppedError as error:
            self._stopped(str(error))
        except PlugInError as error:
            self.message.setText(str(error))

    def _command(self) -> list[str]:
        if command := find_command(Krita.instance().readSetting(NAME, "program", "")):
            return command
        chosen = QtWidgets.QFileDialog.getOpenFileName(self, "Where is the daftgan program?")[0]
        if not chosen:
            raise PlugInError("Install DAFT-GAN Editor, then try again and choose its daftgan program.")
        Krita.instance().writeSetting(NAME, "program", chosen)
        return [chosen]

    def _poll(self) -> None:
        if self.running is None:
            return
        fill, picture = self.running
        try:
            while not fill.finished and fill.advance(0):
                self.progress.setValue(round(100 * fill.share))
                if fill.variants:
                    picture.add_layer(fill.variants.pop())
        except StoppedError as error:
            self._stopped(str(error))
        except PlugInError as error:
            self._drop(str(error))
        if fill.notices:
            self.message.setText(" ".join([self.message.text(), *fill.notices]).strip())
            fill.notices.clear()
        if fill.finished:
            self._set_running(None)

    def _drop(self, reason: str) -> None:
        self.message.setText(reason)
        if self.running and not self.running[0].finished:
            self.running[0].cancel()

    def _stopped(self, reason: str) -> None:
        if not (self.program and self.program.greeted):  # the wrong file was chosen, so ask again next time
            Krita.instance().writeSetting(NAME, "program", "")
        self._close()
        self.message.setText(reason)

    def _close(self) -> None:
        self._set_running(None)
        program, self.program = self.program, None
        if program:
            program.close()

    def _set_running(self, running: tuple[Fill, DocumentPicture] | None) -> None:
        self.running = running
        self.fill.setEnabled(running is None)
        self.remove.setEnabled(running is None)
        self.cancel.setEnabled(running is not None)
        self.progress.setValue(0)
        if running:
            self._timer.start()
        else:
            self._timer.stop()
