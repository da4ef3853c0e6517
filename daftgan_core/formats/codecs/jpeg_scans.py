"""A JPEG's quantised coefficients, read from its scans and written back without loss.

jpeglib would do this, but it never writes a CMYK file's black channel, and ends the process when a disk is full.
"""

import heapq
import re
import struct
from typing import NamedTuple

import numpy as np

from daftgan_core.formats.metadata.segments import SCAN, Segment
from daftgan_core.imaging.geometry import Box
from daftgan_core.kernels import huffman

SEQUENTIAL = (0xC0, 0xC1)
PROGRESSIVE = 0xC2
HUFFMAN = 0xC4
QUANTISERS = 0xDB
RESTART = 0xDD
TABLES = 16
"""A file can name this many tables for DC, and as many for AC."""


class Plane(NamedTuple):
    identifier: int
    sampling: tuple[int, int]
    """Blocks down and across in one unit."""
    quantiser: np.ndarray
    blocks: np.ndarray
    """Rows x columns x 64, in zigzag order like `quantiser`."""
    start: int
    """The number of its first block, among those of all planes."""


class Coefficients:
    def __init__(self, parts: list[Segment]) -> None:
        self._frame = frame = next(part for part in parts if part.is_frame)
        self._quantisers = [part for part in parts if part.marker == QUANTISERS]
        self._size = np.array(struct.unpack_from(">HH", frame.payload, 1))
        self.unit = 8 * np.max(samplings(frame), 0)
        """Pixels down and across in one unit."""
        self._make_planes()
        lookups = np.zeros((2 * TABLES, 1 << 16), np.int32)
        interval = 0
        for part in parts:
            if part.marker == HUFFMAN:
                _read_lookups(part.payload, lookups)
            elif part.marker == RESTART:
                interval = int.from_bytes(part.payload)
            elif part.marker == SCAN:
                self._decode(part, lookups, interval)

    def crop(self, part: Box) -> None:
        """`part` starts at a whole unit."""
        old = self.planes
        self._size = np.array(part.shape)
        payload = self._frame.payload
        self._frame = self._frame._replace(payload=payload[:1] + struct.pack(">HH", *part.shape) + payload[5:])
        self._make_planes()
        for plane, whole in zip(self.planes, old, strict=True):
            top, left = part[:2] // self.unit * plane.sampling
            plane.blocks[:] = whole.blocks[top : top + plane.blocks.shape[0], left : left + plane.blocks.shape[1]]

    def segments(self) -> list[Segment]:
        """Return the file's own quantisers and frame, then new scans with the shortest codes for them."""
        together = (
            [self.planes]
            if sum(p.sampling[0] * p.sampling[1] for p in self.planes) <= 10
            else [[p] for p in self.planes]
        )
        if self._frame.marker == PROGRESSIVE:
            scans = [*((planes, 0, 0) for planes in together), *(([plane], 1, 63) for plane in self.planes)]
        else:
            scans = [(planes, 0, 63) for planes in together]
        return [*self._quantisers, self._frame, *(part for scan in scans for part in self._encode(*scan))]

    def _make_planes(self) -> None:
        tables = _quantisers(self._quantisers)
        units = -(-self._size // self.unit)
        factors = samplings(self._frame)
        starts = np.cumsum([0, *(np.prod(units * sampling) for sampling in factors)]).tolist()
        self._blocks, self.planes = np.zeros((starts[-1], 64), np.int16), list[Plane]()
        for number, sampling in enumerate(factors):
            identifier, _, table = self._frame.payload[6 + 3 * number : 9 + 3 * number]
            blocks = self._blocks[starts[number] : starts[number + 1]].reshape(*(units * sampling), 64)
            self.planes.append(Plane(identifier, sampling, tables[table], blocks, starts[number]))

    def _unit(self, planes: list[Plane], tables: list[tuple[int, int]]) -> tuple[np.ndarray, int, int]:
        """Describe a scan's unit for the kernel, and count its rows and columns of units.

        A scan of a single plane goes block by block, and skips the padding.
        """
        alone = len(planes) == 1
        blocks = []
        rows, columns = (-(-self._size * (planes[0].sampling if alone else 1) // self.unit)).tolist()
        for number, (plane, (dc, ac)) in enumerate(zip(planes, tables, strict=True)):
            (down, across) = (1, 1) if alone else plane.sampling
            stride = plane.blocks.shape[1]
            for y, x in np.ndindex(down, across):
                blocks.append((plane.start + y * stride + x, across, down * stride, number, dc, ac))
        return np.array(blocks, np.int32), rows, columns

    def _decode(self, part: Segment, lookups: np.ndarray, interval: int) -> None:
        count = part.payload[0]
        unused = list(self.planes)
        planes, tables = [], []
        for identifier, chosen in np.frombuffer(part.payload, np.uint8, 2 * count, 1).reshape(-1, 2).tolist():
            planes.append(unused.pop([plane.identifier for plane in unused].index(identifier)))
            tables.append((chosen >> 4, TABLES + (chosen & 15)))
        first, last, bits = part.payload[1 + 2 * count :][:3] if self._frame.marker == PROGRESSIVE else (0, 63, 0)
        if not (planes and first <= last <= 63 and bits & 15 < 14):
            raise ValueError("a JPEG scan has an impossible header")
        unit, rows, columns = self._unit(planes, tables)
        reader = huffman.Reader(self._blocks, unit, lookups, columns, first, last)
        units = rows * columns
        pieces = re.split(rb"\xff[\xd0-\xd7]", part.coded)
        starts = range(0, units, interval or units)
        for start, piece in zip(starts, pieces + [b""] * (len(starts) - len(pieces)), strict=False):
            data = piece.replace(b"\xff\0", b"\xff")
            end = min(start + starts.step, units)
            if not reader.read(data, start, end, bits >> 4, bits & 15):
                raise ValueError("the JPEG data is damaged or cut short")

    def _encode(self, planes: list[Plane], first: int, last: int) -> list[Segment]:
        tables = np.zeros((2, 2, 256), np.int32)  # DC and AC; for the first plane, and for the rest
        numbers = [min(n, 1) for n in range(len(planes))]
        unit, rows, columns = self._unit(planes, [(n, 2 + n) for n in numbers])
        writer = huffman.Writer(self._blocks, unit, tables.reshape(4, -1), columns, first, last)
        writer.write(np.empty(0, np.uint8), rows * columns)
        out, definitions = np.empty(4 * int(tables.sum()) + 8, np.uint8), b""  # a symbol takes under 32 bits
        for kind, number in np.argwhere(tables.any(2)).tolist():
            definitions += bytes([kind << 4 | number]) + _assign_codes(tables[kind, number])
        coded = out[: writer.write(out, rows * columns)].tobytes().replace(b"\xff", b"\xff\0")
        chosen = [
            byte
            for plane, n in zip(planes, numbers, strict=True)
            for byte in (plane.identifier, n << 4 | n * (last > 0))
        ]
        return [Segment(HUFFMAN, definitions), Segment(SCAN, bytes([len(planes), *chosen, first, last, 0]), coded)]


def samplings(frame: Segment) -> list[tuple[int, int]]:
    """Each plane's blocks down and across in one unit."""
    count = frame.payload[5]
    return [(factors & 15, factors >> 4) if count > 1 else (1, 1) for factors in frame.payload[7 : 7 + 3 * count : 3]]


def _quantisers(parts: list[Segment]) -> dict[int, np.ndarray]:
    tables = {}
    data = b"".join(part.payload for part in parts)
    while data:
        width = 1 + (data[0] >> 4)
        tables[data[0] & 15], data = np.frombuffer(data, f">u{width}", 64, 1), data[1 + 64 * width :]
    return tables


def _read_lookups(data: bytes, lookups: np.ndarray) -> None:
    while data:
        if data[0] >= len(lookups):
            raise ValueError("a JPEG's Huffman table has an impossible number")
        lengths = np.repeat(np.arange(1, 17), list(data[1:17]))
        entries = np.repeat(lengths << 8 | np.frombuffer(data, np.uint8, len(lengths), 17), 1 << (16 - lengths))
        lookups[data[0]] = np.pad(entries, (0, (1 << 16) - len(entries)))
        data = data[17 + len(lengths) :]


def _assign_codes(table: np.ndarray) -> bytes:
    """Replace the symbol counts in `table` with codes, and return their definition."""
    counts = {int(symbol): int(table[symbol]) for symbol in np.flatnonzero(table)} | {
        256: 0
    }  # 256 takes the code of all ones
    while True:
        heap = sorted((count, [symbol]) for symbol, count in counts.items())
        lengths = dict.fromkeys(counts, 0)
        while len(heap) > 1:
            (a, these), (b, those) = heapq.heappop(heap), heapq.heappop(heap)
            lengths |= {symbol: lengths[symbol] + 1 for symbol in these + those}
            heapq.heappush(heap, (a + b, these + those))
        if max(lengths.values()) <= 16:
            break
        counts = {symbol: (count + 1) // 2 for symbol, count in counts.items()}  # flatter counts give a shallower tree
    ordered = sorted((length, symbol) for symbol, length in lengths.items() if symbol < 256)
    position = 0
    for length, symbol in ordered:
        table[symbol] = length << 16 | position >> (16 - length)
        position += 1 << (16 - length)
    return bytes(sum(length == n for length, _ in ordered) for n in range(1, 17)) + bytes(
        symbol for _, symbol in ordered
    )
