"""The docker."""

from __future__ import annotations

from typing import Any

from krita import DockWidget, Krita

from .child import PROTOCOL, Child, find_program
from .job import Job, RefusedError
from .qt import QtCore, QtWidgets


class FillDocker(DockWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("DAFT-GAN Fill")
        self.child: Child | None = None
        self.job: Job | None = None
        self._dropped = self._greeted = False
        self.prompt = QtWidgets.QLineEdit(placeholderText="Empty removes. Or try: red flower")
        self.seed = QtWidgets.QSpinBox(maximum=2**31 - 1)
        self.variants = QtWidgets.QSpinBox(minimum=1, maximum=16)
        self.fill = QtWidgets.QPushButton("Fill Selection")
        self.cancel = QtWidgets.QPushButton("Cancel")
        self.progress = QtWidgets.QProgressBar(textVisible=False)
        self.message = QtWidgets.QLabel(wordWrap=True, textFormat=QtCore.Qt.TextFormat.PlainText)
        self.setWidget(QtWidgets.QWidget())
        form = QtWidgets.QFormLayout(self.widget())
        for label, field in (("Prompt", self.prompt), ("Seed", self.seed), ("Variants", self.variants)):
            form.addRow(label, field)
        for part in (self.fill, self.cancel, self.progress, self.message):
            form.addRow(part)
        self.fill.clicked.connect(self._start)
        self.prompt.returnPressed.connect(self.fill.click)
        self.cancel.clicked.connect(lambda: self._drop("Cancelled."))
        QtWidgets.QApplication.instance().aboutToQuit.connect(self._close)
        self._set_job(None)

    def canvasChanged(self, canvas: object) -> None:
        """Krita requires it. The active document is looked up at each fill."""

    def _start(self) -> None:
        try:
            seeds = [self.seed.value() + n for n in range(self.variants.value())]
            job = Job(Krita.instance().activeDocument(), self.prompt.text().strip(), seeds)
            request = job.request()
            starting = self.child is None
            self.child = child = self.child or self._new_child()
        except RefusedError as refusal:
            self.message.setText(str(refusal))
            return
        self.message.clear()
        self._set_job(job)
        if starting:
            child.process.start()
        if self.child:
            child.send(*request)

    def _new_child(self) -> Child:
        program = find_program(Krita.instance().readSetting("daftgan_fill", "program", ""))
        if program is None:
            program = QtWidgets.QFileDialog.getOpenFileName(self, "Where is the daftgan program?")[0]
            if not program:
                raise RefusedError("Install DAFT-GAN Editor, then press Fill Selection and choose its daftgan program.")
            Krita.instance().writeSetting("daftgan_fill", "program", program)
        child = Child(program, self)
        self._greeted = False
        child.received.connect(self._receive)
        child.stopped.connect(self._stopped)
        return child

    def _receive(self, message: dict[str, Any], data: bytes) -> None:
        kind = message.get("type")
        job = self.job
        child = self.child
        if kind == "hello" and message["protocol"] != PROTOCOL:
            self._stopped(
                f"This plug-in does not match daftgan {message['version']}. Install the one that came with it."
            )
        elif kind == "hello":
            self._greeted = True
        elif kind in ("done", "cancelled", "error"):
            if kind == "error":
                self.message.setText(message["text"])
            self._set_job(None)
        elif job and child and not self._dropped:
            try:
                if kind == "read":
                    child.send({"type": "pixels"}, job.read(message["box"]))
                elif kind == "variant":
                    job.add_layer(message["seed"], message["boxes"], data)
                elif kind == "progress":
                    self.progress.setValue(round(100 * message["share"]))
                elif kind == "notice":
                    self.message.setText(message["text"])
            except RefusedError as refusal:
                self._drop(str(refusal))

    def _drop(self, reason: str) -> None:
        self._dropped = True
        self.message.setText(reason)
        if self.child:
            self.child.send({"type": "cancel"})

    def _stopped(self, reason: str) -> None:
        if not self._greeted:  # the wrong file was chosen, so ask again next time
            Krita.instance().writeSetting("daftgan_fill", "program", "")
        self._close()
        self.message.setText(reason)
        self._set_job(None)

    def _close(self) -> None:
        child, self.child = self.child, None
        if child:
            child.close()

    def _set_job(self, job: Job | None) -> None:
        self.job, self._dropped = job, False
        self.fill.setEnabled(job is None)
        self.cancel.setEnabled(job is not None)
        self.progress.setValue(0)
