"""A JPEG's quantised coefficients, read from its scans and written back without loss.

jpeglib would do this, but it never writes a CMYK file's black channel, and ends the process when a disk is full.
"""

import ctypes
import heapq
import re
import struct
from ctypes import c_int, c_int32, c_size_t, c_void_p
from importlib import import_module
from typing import NamedTuple

import numpy as np

from daftgan_core.formats.metadata.segments import SCAN, Segment

SEQUENTIAL, PROGRESSIVE, HUFFMAN, QUANTISERS, RESTART = (0xC0, 0xC1), 0xC2, 0xC4, 0xDB, 0xDD
_SPARE = bytes(1024)


class _Component(ctypes.Structure):
    _fields_ = (
        ("blocks", c_void_p),
        *((n, c_int32) for n in ("stride", "across", "down")),
        ("dc", c_void_p),
        ("ac", c_void_p),
    )


class _Scan(ctypes.Structure):
    _fields_ = (
        ("components", _Component * 4),
        *((n, c_int32) for n in ("count", "columns", "first", "last", "high", "low")),
    )


_library = ctypes.CDLL(import_module("daftgan_core.formats.codecs._huffman").__file__)
_library.decode.argtypes = [c_void_p, c_void_p, c_size_t, c_int, c_int]
_library.encode.argtypes, _library.encode.restype = [c_void_p, c_void_p, c_int], c_size_t


class Plane(NamedTuple):
    identifier: int
    sampling: tuple[int, int]
    """Blocks down and across in one unit."""
    quantiser: np.ndarray
    blocks: np.ndarray
    """Rows x columns x 64, in zigzag order like `quantiser`."""


class Coefficients:
    def __init__(self, parts: list[Segment]) -> None:
        self._frame = frame = next(part for part in parts if part.is_frame)
        self._quantisers = [part for part in parts if part.marker == QUANTISERS]
        self._size, count = np.array(struct.unpack_from(">HH", frame.payload, 1)), frame.payload[5]
        described = list(struct.iter_unpack("3B", frame.payload[6 : 6 + 3 * count]))
        samplings = [(factors & 15, factors >> 4) if count > 1 else (1, 1) for _, factors, _ in described]
        self.unit = 8 * np.max(samplings, 0)
        """Pixels down and across in one unit."""
        tables, units = _quantisers(self._quantisers), -(-self._size // self.unit)
        self.planes = [
            Plane(identifier, sampling, tables[table], np.zeros((*(units * sampling), 64), np.int16))
            for (identifier, _, table), sampling in zip(described, samplings, strict=True)
        ]
        lookups, interval = dict[int, np.ndarray](), 0
        for part in parts:
            if part.marker == HUFFMAN:
                lookups |= _lookups(part.payload)
            elif part.marker == RESTART:
                interval = int.from_bytes(part.payload)
            elif part.marker == SCAN:
                self._decode(part, lookups, interval)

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

    def _scan(self, planes: list[Plane], tables: list[tuple[np.ndarray, np.ndarray]], *band: int) -> tuple[_Scan, int]:
        """Describe a scan, and count its units. One of a single plane goes block by block, and skips the padding."""
        alone = len(planes) == 1
        rows, columns = (-(-self._size * (planes[0].sampling if alone else 1) // self.unit)).tolist()
        components = [
            _Component(
                p.blocks.ctypes.data,
                p.blocks.shape[1],
                *((1, 1) if alone else p.sampling[::-1]),
                dc.ctypes.data,
                ac.ctypes.data,
            )
            for p, (dc, ac) in zip(planes, tables, strict=True)
        ]
        return _Scan((_Component * 4)(*components), len(planes), columns, *band), rows * columns

    def _decode(self, part: Segment, lookups: dict[int, np.ndarray], interval: int) -> None:
        count, unused, absent = part.payload[0], list(self.planes), np.zeros(1 << 16, np.uint16)
        planes, tables = [], []
        for identifier, chosen in struct.iter_unpack("2B", part.payload[1 : 1 + 2 * count]):
            planes.append(unused.pop([plane.identifier for plane in unused].index(identifier)))
            tables.append((lookups.get(chosen >> 4, absent), lookups.get(16 | chosen & 15, absent)))
        first, last, bits = part.payload[1 + 2 * count :][:3] if self._frame.marker == PROGRESSIVE else (0, 63, 0)
        if not (planes and first <= last <= 63 and bits & 15 < 14):
            raise ValueError("a JPEG scan has an impossible header")
        scan, units = self._scan(planes, tables, first, last, bits >> 4, bits & 15)
        pieces, starts = re.split(rb"\xff[\xd0-\xd7]", part.coded), range(0, units, interval or units)
        for start, piece in zip(starts, pieces + [b""] * (len(starts) - len(pieces)), strict=False):
            data = piece.replace(b"\xff\0", b"\xff")
            if _library.decode(ctypes.byref(scan), data + _SPARE, len(data), start, min(start + starts.step, units)):
                raise ValueError("the JPEG data is damaged or cut short")

    def _encode(self, planes: list[Plane], first: int, last: int) -> list[Segment]:
        tables = np.zeros((2, 2, 256), np.uint32)  # DC and AC; for the first plane, and for the rest
        numbers = [min(n, 1) for n in range(len(planes))]
        scan, units = self._scan(planes, [(tables[0, n], tables[1, n]) for n in numbers], first, last, 0, 0)
        _library.encode(ctypes.byref(scan), None, units)
        out, definitions = np.empty(4 * int(tables.sum()) + 8, np.uint8), b""  # a symbol takes under 32 bits
        for kind, number in np.argwhere(tables.any(2)).tolist():
            definitions += bytes([kind << 4 | number]) + _assign_codes(tables[kind, number])
        coded = out[: _library.encode(ctypes.byref(scan), out.ctypes.data, units)].tobytes().replace(b"\xff", b"\xff\0")
        chosen = [
            byte
            for plane, n in zip(planes, numbers, strict=True)
            for byte in (plane.identifier, n << 4 | n * (last > 0))
        ]
        return [Segment(HUFFMAN, definitions), Segment(SCAN, bytes([len(planes), *chosen, first, last, 0]), coded)]


def _quantisers(parts: list[Segment]) -> dict[int, np.ndarray]:
    tables, data = {}, b"".join(part.payload for part in parts)
    while data:
        width = 1 + (data[0] >> 4)
        tables[data[0] & 15], data = np.frombuffer(data, f">u{width}", 64, 1), data[1 + 64 * width :]
    return tables


def _lookups(data: bytes) -> dict[int, np.ndarray]:
    tables = {}
    while data:
        lengths = np.repeat(np.arange(1, 17), list(data[1:17]))
        entries = np.repeat(lengths << 8 | np.frombuffer(data, np.uint8, len(lengths), 17), 1 << (16 - lengths))
        tables[data[0]], data = (
            np.pad(entries, (0, (1 << 16) - len(entries))).astype(np.uint16),
            data[17 + len(lengths) :],
        )
    return tables


def _assign_codes(table: np.ndarray) -> bytes:
    """Replace the symbol counts in `table` with codes, and return their definition."""
    counts = {int(symbol): int(table[symbol]) for symbol in np.flatnonzero(table)} | {
        256: 0
    }  # 256 takes the code of all ones
    while True:
        heap, lengths = sorted((count, [symbol]) for symbol, count in counts.items()), dict.fromkeys(counts, 0)
        while len(heap) > 1:
            (a, these), (b, those) = heapq.heappop(heap), heapq.heappop(heap)
            lengths |= {symbol: lengths[symbol] + 1 for symbol in these + those}
            heapq.heappush(heap, (a + b, these + those))
        if max(lengths.values()) <= 16:
            break
        counts = {symbol: (count + 1) // 2 for symbol, count in counts.items()}  # flatter counts give a shallower tree
    ordered, position = sorted((length, symbol) for symbol, length in lengths.items() if symbol < 256), 0
    for length, symbol in ordered:
        table[symbol] = length << 16 | position >> (16 - length)
        position += 1 << (16 - length)
    return bytes(sum(length == n for length, _ in ordered) for n in range(1, 17)) + bytes(
        symbol for _, symbol in ordered
    )
