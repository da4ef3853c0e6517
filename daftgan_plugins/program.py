"""The `daftgan pipe` process, and the messages to and from it. docs/plug-ins.md describes them."""

from __future__ import annotations

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

RECORDED_COMMAND = "program.json"
"""Beside this file: how to start the program that installed the plug-in."""
_INSTALLED = (
    "/opt/daftgan/daftgan",
    "/Applications/DAFT-GAN Editor.app/Contents/MacOS/daftgan",
    r"%LOCALAPPDATA%\Programs\DAFT-GAN Editor\daftgan.exe",
    r"%PROGRAMFILES%\DAFT-GAN Editor\daftgan.exe",
)
_HOSTS_OWN = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "QT_PLUGIN_PATH")
"""GIMP and Krita set these for themselves. They would give the program the wrong libraries."""
_LONGEST_LINE = 1 << 26
_LAST_WORDS_SECONDS = 1


class PlugInError(Exception):
    """Its text is for the user."""


class StoppedError(PlugInError):
    """The program is not running, and has to be started again."""


def find_command(chosen: str = "") -> list[str] | None:
    """Return how to start the program. `chosen` is a path that the user once gave."""
    record = Path(__file__).with_name(RECORDED_COMMAND)
    commands = [json.loads(record.read_text(encoding="utf-8"))] if record.exists() else []
    commands += [[path] for path in (chosen, shutil.which("daftgan"), *map(os.path.expandvars, _INSTALLED)) if path]
    return next((command for command in commands if os.path.isfile(command[0])), None)


class Program:
    """Threads do the reading and writing, so a slow or stuck program never holds up the caller."""

    def __init__(self, command: list[str]) -> None:
        self.greeted = False
        """Whether it has shown itself to be the daftgan program."""
        self._name = command[0]
        self._last_words = ""
        self._inbox: queue.SimpleQueue[tuple[dict[str, Any], bytes] | None] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        try:
            self.process = subprocess.Popen(
                [*command, "pipe"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={name: value for name, value in os.environ.items() if name not in _HOSTS_OWN},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise StoppedError(f"{self._name} could not be started: {error.strerror}") from error
        self._errors = threading.Thread(target=self._read_errors, args=[self.process.stderr], daemon=True)
        self._errors.start()
        threading.Thread(target=self._read, args=[self.process.stdout], daemon=True).start()
        threading.Thread(target=self._write, args=[self.process.stdin], daemon=True).start()

    def send(self, message: dict[str, Any], data: bytes = b"") -> None:
        self._outbox.put(json.dumps({**message, "size": len(data)}).encode() + b"\n")
        self._outbox.put(data)

    def receive(self, seconds: float) -> tuple[dict[str, Any], bytes] | None:
        """Return the next message and its bytes, or None if there is none within `seconds`."""
        try:
            received = self._inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if received is None:
            self.close()
            self._errors.join(_LAST_WORDS_SECONDS)
            what = "The daftgan program stopped unexpectedly." if self.greeted else f"{self._name} did not answer."
            raise StoppedError(f"{what} {self._last_words}".strip())
        return received

    def close(self) -> None:
        self._outbox.put(None)
        self.process.kill()
        self.process.wait()

    def _read(self, stream: IO[bytes]) -> None:
        with stream, suppress(ValueError, KeyError, TypeError):  # after a garbled line nothing can be trusted
            self.greeted = json.loads(stream.readline(_LONGEST_LINE))["type"] == "hello"
            while self.greeted:
                message = json.loads(stream.readline(_LONGEST_LINE))
                data = stream.read(message["size"])
                if len(data) < message["size"]:
                    break
                self._inbox.put((message, data))
        self._inbox.put(None)

    def _read_errors(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self._last_words = line.decode(errors="replace").strip() or self._last_words

    def _write(self, stream: IO[bytes]) -> None:
        if sys.platform != "win32":  # or writing to a program that has died could end Krita too
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        with suppress(OSError), stream:
            while (data := self._outbox.get()) is not None:
                stream.write(data)
                stream.flush()
