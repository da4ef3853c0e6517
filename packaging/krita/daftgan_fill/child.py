"""The `daftgan pipe` process. It is started once and kept, so the model stays loaded."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path
from typing import Any

from .qt import QtCore

PROTOCOL = 1
_INSTALLED = (
    "/opt/daftgan/daftgan",
    "/Applications/DAFT-GAN Editor.app/Contents/MacOS/daftgan",
    r"%LOCALAPPDATA%\Programs\DAFT-GAN Editor\daftgan.exe",
    r"%PROGRAMFILES%\DAFT-GAN Editor\daftgan.exe",
)
_KRITAS_OWN = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "QT_PLUGIN_PATH")


def find_program(remembered: str) -> str | None:
    candidates = (remembered, shutil.which("daftgan"), *map(os.path.expandvars, _INSTALLED))
    return next((path for path in candidates if path and Path(path).is_file()), None)


class Child(QtCore.QObject):
    received = QtCore.pyqtSignal(dict, bytes)
    stopped = QtCore.pyqtSignal(str)

    def __init__(self, program: str, parent: QtCore.QObject) -> None:
        super().__init__(parent)
        self._buffer = bytearray()
        self._header = None
        self.process = QtCore.QProcess(self)
        environment = QtCore.QProcessEnvironment.systemEnvironment()
        for name in _KRITAS_OWN:
            environment.remove(name)
        self.process.setProcessEnvironment(environment)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.finished.connect(self._ended)
        self.process.errorOccurred.connect(self._failed)
        self.process.setProgram(program)
        self.process.setArguments(["pipe"])

    def send(self, message: dict[str, Any], data: bytes = b"") -> None:
        self.process.write(json.dumps({**message, "size": len(data)}).encode() + b"\n" + data)

    def close(self) -> None:
        self.process.blockSignals(True)
        self.process.kill()
        self.process.waitForFinished(1000)

    def _read(self) -> None:
        self._buffer += bytes(self.process.readAllStandardOutput())
        while self._header is not None or b"\n" in self._buffer:
            if self._header is None:
                line, _, self._buffer = self._buffer.partition(b"\n")
                try:
                    self._header = {"size": 0, **json.loads(line)}
                except (ValueError, TypeError):
                    self.stopped.emit(f"{self.process.program()} is not the daftgan program.")
                    return
            if len(self._buffer) < (size := self._header["size"]):
                return
            message = self._header
            data = bytes(self._buffer[:size])
            self._header = None
            del self._buffer[:size]
            self.received.emit(message, data)

    def _ended(self) -> None:
        last = bytes(self.process.readAllStandardError()).decode(errors="replace").strip().splitlines()[-1:]
        self.stopped.emit(" ".join(["The daftgan program stopped unexpectedly. Fill starts it again.", *last]))

    def _failed(self, error: QtCore.QProcess.ProcessError) -> None:
        if error == QtCore.QProcess.ProcessError.FailedToStart:
            self.stopped.emit(f"{self.process.program()} could not be started: {self.process.errorString()}")
