"""What a batch has written into its output folder, kept there as one JSON object a line.

An entry is added before its file gets its name. So after any crash, every file that the batch wrote is on record.
"""

import hashlib
import json
import os
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from daftgan_core import __version__
from daftgan_core.batch.jobs import Job, Settings
from daftgan_core.errors import DaftganError, InputError

FORMAT_VERSION = 1
NAME = ".daftgan-batch.jsonl"


def stamp(path: str) -> str | None:
    """A file's size and time of last change, or None if it is not there."""
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return f"{stat.st_size}:{stat.st_mtime_ns}"


class Entry(NamedTuple):
    output: str
    written: str
    """The output's stamp."""
    photo: str
    """The photo's stamp."""
    recipe: str
    """A digest of everything else that the result depends on."""
    name: str


class Ledger:
    def __init__(self, folder: str, settings: Settings, engine: str) -> None:
        """`engine` is its fingerprint."""
        self.folder, self.path = folder, os.path.join(folder, NAME)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._common = __version__, engine, replace(settings, model=None, device="")
        if os.path.exists(self.path):
            self._read()

    def entries(self, output: str) -> list[Entry]:
        return self._entries.get(self._key(output), [])

    def recipe(self, job: Job) -> str:
        return hashlib.sha256(
            ascii((self._common, job.name, stamp(job.mask), job.prompt, job.seed)).encode()
        ).hexdigest()[:24]

    def wrote(self, output: str) -> Entry | None:
        """The entry of the file that is at `output` now, if the batch wrote it."""
        entries = self.entries(output)
        now = stamp(output) if entries else None
        return next((entry for entry in reversed(entries) if entry.written == now), None)

    def add(self, job: Job, written: str, photo: str, recipe: str) -> None:
        entry = Entry(self._key(job.output), written, photo, recipe, job.name)
        try:
            with open(self.path, "a", encoding="ascii") as file:
                file.write("\n" + json.dumps({"version": FORMAT_VERSION, **entry._asdict()}))  # after a torn line too
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise DaftganError(f"{self.path}: cannot be written: {error.strerror}") from error
        self._entries[entry.output].append(entry)

    def _key(self, output: str) -> str:
        return output[len(self.folder) :].replace(os.sep, "/").lstrip("/")

    def _read(self) -> None:
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    fields = json.loads(line)
                    version, entry = int(fields["version"]), None
                    if version <= FORMAT_VERSION:
                        entry = Entry(*(fields[name] for name in Entry._fields))
                except (ValueError, KeyError, TypeError):  # cut short by a crash, before its file was named
                    continue
                if entry is None:
                    raise InputError(f"{self.path}: written by a newer version of this program")
                self._entries[entry.output].append(entry)
