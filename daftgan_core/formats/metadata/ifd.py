"""TIFF tag directories, the container of both EXIF blocks and TIFF files. Values stay raw bytes."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

SHORT = 3
LONG = 4
RATIONAL = 5
UNDEFINED = 7
ORIENTATION = 274
EXIF = 34665
GPS = 34853
INTEROPERABILITY = 40965
MAKER_NOTE = 37500
STRIP_OFFSETS = 273
STRIP_LENGTHS = 279
THUMBNAIL_OFFSET = 513
THUMBNAIL_LENGTH = 514
TILE_WIDTH = 322
TILE_OFFSETS = 324
TILE_LENGTHS = 325
EMBEDDED = (700, 33723, 34377, 50740)
"""Tags that hold other metadata whole: XMP, IPTC, Photoshop's resources, and a DNG's maker note."""

_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8, 129: 1}
_INTEGERS = {1: "B", 3: "H", 4: "I", 5: "I", 13: "I", 16: "Q", 18: "Q"}
_MOST_PINNED_GAP = 1 << 16
_NOTE_HEADERS = (0, 6, 8, 10, 12, 14, 18)
"""The lengths of what makers put before a note's directory."""
_MOST_OVERRUN = 512


@dataclass(frozen=True)
class Tag:
    kind: int
    value: bytes
    position: int = 0
    """Where `value` lay in the bytes that it was parsed from."""


@dataclass
class Directory:
    order: str
    """Byte order, as `struct` writes it."""
    tags: dict[int, Tag] = field(default_factory=dict)
    children: dict[int, "Directory"] = field(default_factory=dict)
    following: int = 0
    """Offset of the next directory, or 0."""
    link: int = 0
    """Where `following` itself was stored."""
    broken: bool = False
    """It points to a child that is not there."""
    start: int = 0
    """Where it lay in the bytes that it was parsed from."""

    def number(self, code: int, default: int = 0) -> int:
        """The tag's first integer."""
        return (*self.numbers(code), default)[0]

    def numbers(self, code: int) -> tuple[int, ...]:
        """The tag's integers (a rational gives two), or none if it is absent or of another type."""
        tag = self.tags.get(code)
        if tag is None or tag.kind not in _INTEGERS:
            return ()
        letter = _INTEGERS[tag.kind]
        return struct.unpack(f"{self.order}{len(tag.value) // struct.calcsize(letter)}{letter}", tag.value)

    def set(self, code: int, kind: int, *numbers: int) -> None:
        self.tags[code] = Tag(kind, struct.pack(f"{self.order}{len(numbers)}{_INTEGERS[kind]}", *numbers))

    def tag_in(self, code: int, order: str) -> Tag:
        """The tag, for a directory of byte order `order`."""
        if (tag := self.tags[code]).kind in _INTEGERS:
            (other := Directory(order)).set(code, tag.kind, *self.numbers(code))
            return other.tags[code]
        return tag

    def walk(self) -> Iterator["Directory"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def pack(self, start: int, placed: dict[int, int] | None = None) -> bytes:
        """Lay out this directory, its values and its children from offset `start`.

        `placed` gives the offsets of tags whose values are stored elsewhere.
        """
        placed = placed or {}
        codes = sorted(self.tags.keys() | self.children.keys())
        table = struct.pack(self.order + "H", len(codes))
        values = bytearray()
        for code in codes:
            here = start + 6 + 12 * len(codes) + len(values)
            if code in self.children:
                table += struct.pack(self.order + "HHII", code, LONG, 1, here)
                values += self.children[code].pack(here, placed)
                continue
            tag = self.tags[code]
            table += struct.pack(self.order + "HHI", code, tag.kind, count(tag))
            if len(tag.value) <= 4:
                table += tag.value.ljust(4, b"\0")
            else:
                table += struct.pack(self.order + "I", placed.get(code, here))
                values += b"" if code in placed else tag.value + bytes(len(tag.value) % 2)
        return table + bytes(4) + values


class Page(NamedTuple):
    directory: Directory
    strips: Sequence[bytes | memoryview]
    """Or tiles."""


def count(tag: Tag) -> int:
    """How many values it has."""
    return len(tag.value) // _SIZES[tag.kind]


def resolution(directory: Directory) -> tuple[float, float] | None:
    """In dots an inch, if it states one."""
    across, down = directory.numbers(282), directory.numbers(283)
    unit = directory.number(296, 2)
    if not (len(across) == len(down) == 2 and all(across + down) and unit in (2, 3)):
        return None
    return across[0] / across[1] * 2.54 ** (unit - 2), down[0] / down[1] * 2.54 ** (unit - 2)


def set_resolution(directory: Directory, dpi: tuple[float, float]) -> None:
    for code, dots in zip((282, 283), dpi, strict=True):
        directory.set(code, RATIONAL, *Fraction(dots).limit_denominator(1000).as_integer_ratio())
    directory.set(296, SHORT, 2)


def parse(data: bytes, offset: int | None = None, nested: int = 0) -> Directory:
    """Read the first directory, or the one at `offset`, with its EXIF and GPS children. Broken tags are left out."""
    if data[:2] not in (b"II", b"MM"):
        raise ValueError("no TIFF header")
    order = "<" if data[:2] == b"II" else ">"
    big = struct.unpack_from(order + "H", data, 2)[0] == 43
    counter, pointer, room = (order + "Q", order + "Q", 8) if big else (order + "H", order + "I", 4)
    start: int = struct.unpack_from(pointer, data, room)[0] if offset is None else offset
    first = start + struct.calcsize(counter)
    length = 4 + 2 * room
    directory = Directory(order, link=first + struct.unpack_from(counter, data, start)[0] * length, start=start)
    budget = len(data)  # values cannot honestly add up to more
    for entry in range(first, directory.link, length):
        code, kind, count = struct.unpack_from(order + "HH" + pointer[1], data, entry)
        size = count * _SIZES.get(kind, 0)
        position = entry + 4 + room
        if size > room:
            position = struct.unpack_from(pointer, data, position)[0]
        if kind in _SIZES and position + size <= len(data) and size <= budget:
            directory.tags[code] = Tag(kind, data[position : position + size], position)
            budget = budget - size
    if directory.link + room <= len(data):
        directory.following = struct.unpack_from(pointer, data, directory.link)[0]
    for code in (EXIF, GPS, INTEROPERABILITY):
        where = directory.numbers(code)
        directory.tags.pop(code, None)
        if any(where) and nested < 2:
            with suppress(struct.error):
                directory.children |= {code: parse(data, where[0], nested + 1)} if where[0] >= 8 else {}
            directory.broken |= code not in directory.children
    if (note := directory.tags.get(MAKER_NOTE)) and note.kind == UNDEFINED:
        directory.tags[MAKER_NOTE] = replace(note, value=data[note.position : _end_of_note(data, note)])
    return directory


def _end_of_note(data: bytes, note: Tag) -> int:
    """Editors lengthen a maker note's values and not its stated size. Return where the last value really ends."""
    stated = note.position + len(note.value)
    end = 0
    for start, base, order in product(_NOTE_HEADERS, (0, note.position, note.position + 10), "<>"):
        with suppress(struct.error):
            (count,) = struct.unpack_from(order + "H", note.value, start)
            entries = [
                struct.unpack_from(order + "2xHII", note.value, start + 2 + 12 * n) for n in range(min(count, 999))
            ]
            spans = [
                (base + at, base + at + n * _SIZES.get(kind, 1 << 32))
                for kind, n, at in entries
                if kind not in _SIZES or n * _SIZES[kind] > 4
            ]
            table = note.position + start + 2 + 12 * count
            if spans and table <= min(spans)[0] <= table + 16:  # so this is how it is laid out
                end = max(end, *(last for _, last in spans if last <= min(stated + _MOST_OVERRUN, len(data))), 0)
    return max(stated, end)


def serialise(directory: Directory, strips: Sequence[bytes | memoryview] = (), further: Sequence[Page] = ()) -> bytes:
    """Return a TIFF stream that holds `directory`, `strips` or tiles of pixels, `further` pages, and nothing else.

    Many maker notes point into the file by absolute offset, so one goes back where it was if that wastes little.
    """
    note = next((d.tags[MAKER_NOTE] for d in directory.walk() if MAKER_NOTE in d.tags), None)
    if note and not (len(note.value) > 4 and 8 <= note.position <= 1.5 * sum(map(len, strips)) + _MOST_PINNED_GAP):
        note = None
    placed = {MAKER_NOTE: note.position} if note else {}
    pinned = note.position if note else 0
    parts: list[bytes | memoryview] = []  # joined only once, since the pixels may be hundreds of megabytes
    length = 8

    def add(part: bytes | memoryview) -> None:
        nonlocal length
        parts.append(part)
        length += len(part)

    def make_room(size: int) -> None:
        nonlocal note
        if note and length + size + 1 > pinned:
            add(bytes(pinned - length) + note.value)
            note = None

    pages = Page(directory, strips), *further
    for tags, pieces in pages:  # all the pixels come first, since ImageJ expects a stack's to follow one another
        offsets = []
        for piece in pieces:
            make_room(len(piece))
            offsets.append(length)
            add(piece)
        if pieces:
            tiled = TILE_WIDTH in tags.tags
            tags.set(TILE_OFFSETS if tiled else STRIP_OFFSETS, LONG, *offsets)
            tags.set(TILE_LENGTHS if tiled else STRIP_LENGTHS, LONG, *map(len, pieces))
    header = bytearray((b"II" if directory.order == "<" else b"MM") + struct.pack(directory.order + "HI", 42, 0))
    link = memoryview(header)[4:]  # which will lead to the next directory
    for tags, _ in pages:
        make_room(len(tags.pack(0, placed)))
        add(bytes(length % 2))
        struct.pack_into(directory.order + "I", link, 0, length)
        add(table := memoryview(bytearray(tags.pack(length, placed))))
        link = table[2 + 12 * len(tags.tags.keys() | tags.children.keys()) :]
        placed = {}
    if note:
        add(bytes(pinned - length) + note.value)
    return b"".join([header, *parts])
