"""What a batch has written into its output folder, kept there as one JSON object a line.

An entry is added before its file gets its name. So after any crash, every file that the batch wrote is on record.
"""

import json
import os
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.batch.recipes import Recipes
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.stamps import digest, stamp
from daftgan_core.job import Settings

FORMAT_VERSION = 1
NAME = ".daftgan-batch.jsonl"


class Entry(NamedTuple):
    output: str
    written: str
    """The output's stamp."""
    photo: str
    """The photo's stamp."""
    recipe: str
    """A digest of everything else that the result depends on."""
    name: str
    digest: str = ""
    """Of the output's content. Records from before 0.5.0 have none."""
    extended: list[int] | None = None
    """The output's height and width, if it is the photo itself on a larger canvas."""
    engine: str = ""
    """The fingerprint of the model that filled it."""
    by_model: bool | None = None
    """Whether the model drew any of it. Records up to 0.6.0 do not say."""


class Ledger:
    def __init__(self, folder: str, settings: Settings, engine: str) -> None:
        """`engine` is its fingerprint."""
        self.folder = folder
        self.path = os.path.join(folder, NAME)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self.recipes = Recipes(settings, engine)
        self._extends = bool(settings.extend)
        self._engine = engine
        self._own_model = bool(settings.model)
        if os.path.exists(self.path):
            self._read()

    def entries(self, output: str) -> list[Entry]:
        return self._entries.get(self._key(output), [])

    def wrote(self, output: str, in_place: bool = False) -> Entry | None:
        """The entry of the file that is at `output` now, if the batch wrote it."""
        entries = self.entries(output)
        if not entries or not (now := stamp(output)):
            return None
        if same := [entry for entry in entries if entry.written == now]:
            return same[-1]
        # A copy or a sync changes a file's time. Without a digest, its size must tell.
        content = cache(partial(digest, output))
        size = now.partition(":")[0]
        alike = [entry for entry in entries if entry.written.partition(":")[0] == size]
        return next((e for e in reversed(alike) if e.digest == content() or (not e.digest and in_place)), None)

    def with_result(self, item: Item, entry: Entry) -> Item:
        """The item, with what is on record of its result."""
        by_model = bool(item.prompt or self._own_model) if entry.by_model is None else entry.by_model
        return replace(item, recorded=entry.digest, by_model=by_model)

    def add(self, item: Item, result: Result, photo: str, recipe: str) -> Entry:
        extended = result.shape if self._extends and item.in_place and result.status == Status.FILLED else None
        written = stamp(result.staged) or ""
        entry = Entry(
            self._key(item.output),
            written,
            photo,
            recipe,
            item.name,
            digest(result.staged),
            extended,
            self._engine,
            item.by_model,
        )
        try:
            with open(self.path, "a", encoding="ascii") as file:
                file.write("\n" + json.dumps({"version": FORMAT_VERSION, **entry._asdict()}))  # after a torn line too
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise DaftganError(f"{self.path}: cannot be written: {error.strerror}") from error
        self._entries[entry.output].append(entry)
        return entry

    def _key(self, output: str) -> str:
        return output[len(self.folder) :].replace(os.sep, "/").lstrip("/")

    def _read(self) -> None:
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    fields = json.loads(line)
                    version = int(fields["version"])
                    entry = None
                    if version <= FORMAT_VERSION:
                        entry = Entry(**{name: fields[name] for name in Entry._fields if name in fields})
                except (ValueError, KeyError, TypeError):  # cut short by a crash, before its file was named
                    continue
                if entry is None:
                    raise InputError(f"{self.path}: written by a newer version of this program")
                self._entries[entry.output].append(entry)
