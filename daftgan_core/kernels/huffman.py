# cython: boundscheck=True
"""JPEG's Huffman layer (ITU-T T.81, annexes F and G): a scan to quantised coefficients, and back.

`blocks` has a row of 64 coefficients, in zigzag order, for every block of every plane. `unit` has a row for each block
of a scan's first unit: see the column names. The bytes are not trusted, so every index here is checked.
Each function names a value that means an exception; otherwise every call would take the GIL to ask.
"""

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Bytes1, FixedBytes1, Ints1, Ints2, Shorts2

# The columns of `unit`: the block's row in `blocks`, how far on it is in the next unit and in the next row of units,
# its component's number in the scan, and the rows of its two tables.
BLOCK = cython.declare(cython.const[cython.int], 0)
NEXT_UNIT = cython.declare(cython.const[cython.int], 1)
NEXT_ROW = cython.declare(cython.const[cython.int], 2)
COMPONENT = cython.declare(cython.const[cython.int], 3)
DC = cython.declare(cython.const[cython.int], 4)
AC = cython.declare(cython.const[cython.int], 5)


@cython.cclass
class Scan:
    """The coefficients from `first` to `last` of each block, in rows of `columns` units."""

    _blocks: Shorts2
    _unit: Ints2
    _tables: Ints2
    _previous: Ints1
    _columns: cython.int
    _first: cython.int
    _last: cython.int

    def __init__(self, blocks: Shorts2, unit: Ints2, tables: Ints2, columns: int, first: int, last: int) -> None:
        self._blocks = blocks
        self._unit = unit
        self._tables = tables
        self._previous = np.zeros(4, np.int32)
        self._columns = columns
        self._first = first
        self._last = last

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _block(self, unit: cython.int, n: cython.int) -> cython.int:
        row, column = unit // self._columns, unit % self._columns
        return self._unit[n, BLOCK] + row * self._unit[n, NEXT_ROW] + column * self._unit[n, NEXT_UNIT]


@cython.final
@cython.cclass
class Reader(Scan):
    """Its tables are indexed by the next 16 bits, and hold length << 8 | symbol, or 0 for no code."""

    _data: FixedBytes1
    _position: cython.Py_ssize_t  # of the next byte
    _bits: cython.ulonglong  # those read ahead, from the top
    _held: cython.int
    _low: cython.int
    _ended: cython.int  # further blocks that an end-of-band run covers
    _broken: cython.bint

    def read(self, data: FixedBytes1, begin: cython.int, end: cython.int, high: cython.int, low: cython.int) -> bool:
        """Read the units of one restart interval from unstuffed `data`. Return False if it is damaged or short.

        In a progressive scan, bit `high` of the coefficients is known, and bit `low` is being added.
        """
        self._data = data
        self._position = self._bits = self._held = self._ended = 0
        self._low = low
        self._broken = False
        self._previous[:] = 0
        with cython.nogil:
            for unit in range(begin, end):
                for n in range(self._unit.shape[0]):
                    block = self._block(unit, n)
                    if self._first == 0:
                        self._read_dc(block, n, high)
                    if self._first and high:
                        self._refine_band(block, self._unit[n, AC])
                    elif self._last:
                        self._read_band(block, self._unit[n, AC])
                self._broken |= 8 * self._position - self._held > 8 * data.shape[0]
                if self._broken:
                    break
        return not self._broken

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _peek(self) -> cython.int:
        """The next 16 bits. Past the end they are zeros."""
        if self._held < 16:
            while self._held <= 56:
                byte: cython.ulonglong = self._data[self._position] if self._position < self._data.shape[0] else 0
                self._bits |= byte << (56 - self._held)
                self._held += 8
                self._position += 1
        return self._bits >> 48

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _take(self, count: cython.int) -> cython.int:
        value = self._peek() >> (16 - count)
        self._bits <<= count
        self._held -= count
        return value

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _take_symbol(self, table: cython.int) -> cython.int:
        entry = self._tables[table, self._peek()]
        self._broken |= entry == 0
        self._bits <<= entry >> 8
        self._held -= entry >> 8
        return entry & 255

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-65536)
    def _take_signed(self, count: cython.int) -> cython.int:
        value = self._take(count)
        return value if 2 * value >= 1 << count else value - (1 << count) + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _read_dc(self, block: cython.int, n: cython.int, high: cython.int) -> cython.int:
        if high:
            self._blocks[block, 0] |= self._take(1) << self._low
            return 0
        component = self._unit[n, COMPONENT]
        step = self._take_signed(self._take_symbol(self._unit[n, DC]) & 15)
        self._previous[component] = cython.cast(cython.short, self._previous[component] + step)
        self._blocks[block, 0] = self._previous[component] * (1 << self._low)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _read_band(self, block: cython.int, table: cython.int) -> cython.int:
        if self._ended:
            self._ended -= 1
            return 0
        k: cython.int = max(self._first, 1)
        while k <= self._last:
            symbol = self._take_symbol(table)
            run, size = symbol >> 4, symbol & 15
            if size == 0 and run < 15:
                if self._first:
                    self._ended = (1 << run) - 1 + self._take(run)
                break
            k += run
            if size and k > self._last:
                self._broken = True
            elif size:
                self._blocks[block, k] = self._take_signed(size) * (1 << self._low)
            k += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _refine_band(self, block: cython.int, table: cython.int) -> cython.int:
        bit: cython.int = 1 << self._low
        k: cython.int = self._first
        while k <= self._last:
            zeros: cython.int = 64
            value: cython.int = 0
            if not self._ended:
                symbol = self._take_symbol(table)
                run = symbol >> 4
                if symbol & 15:
                    value = bit if self._take(1) else -bit
                if value or run == 15:
                    zeros = run
                else:
                    self._ended = (1 << run) + self._take(run)
            while k <= self._last and (self._blocks[block, k] or zeros):
                if self._blocks[block, k] == 0:
                    zeros -= 1
                elif self._take(1) and not self._blocks[block, k] & bit:
                    self._blocks[block, k] += bit if self._blocks[block, k] > 0 else -bit
                k += 1
            if k <= self._last:
                self._blocks[block, k] = value
            k += 1
        if self._ended:
            self._ended -= 1
        return 0


@cython.final
@cython.cclass
class Writer(Scan):
    """Its tables are indexed by symbol, and hold length << 16 | code."""

    _out: Bytes1
    _position: cython.Py_ssize_t
    _bits: cython.ulonglong
    _held: cython.int

    def write(self, out: Bytes1, units: cython.int) -> int:
        """Code every bit of the band, unstuffed, and return the bytes written.

        If `out` is empty, count each symbol in the tables instead.
        """
        self._out = out
        self._position = self._held = 0
        self._previous[:] = 0
        with cython.nogil:
            for unit in range(units):
                for n in range(self._unit.shape[0]):
                    self._write_block(self._block(unit, n), n)
            if out.shape[0]:
                self._put(0x7F, 7)  # the last byte is padded with ones
        return self._position

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _put(self, value: cython.uint, count: cython.int) -> cython.int:
        self._bits = self._bits << count | value
        self._held += count
        while self._held >= 8:
            self._held -= 8
            self._out[self._position] = self._bits >> self._held
            self._position += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _emit(self, table: cython.int, run: cython.int, value: cython.int) -> cython.int:
        size: cython.int = 0
        while abs(value) >> size and size < 15:
            size += 1
        if self._out.shape[0] == 0:
            self._tables[table, run << 4 | size] += 1
            return 0
        entry = self._tables[table, run << 4 | size]
        return self._put((entry & 0xFFFF) << size | (value - (value < 0)) & ((1 << size) - 1), (entry >> 16) + size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _write_block(self, block: cython.int, n: cython.int) -> cython.int:
        table, component = self._unit[n, AC], self._unit[n, COMPONENT]
        if self._first == 0:
            self._emit(self._unit[n, DC], 0, self._blocks[block, 0] - self._previous[component])
            self._previous[component] = self._blocks[block, 0]
        following: cython.int = max(self._first, 1)
        top: cython.int = self._last
        while top >= following and self._blocks[block, top] == 0:
            top -= 1
        for k in range(following, top + 1):
            if self._blocks[block, k] == 0:
                continue
            while k - following > 15:
                self._emit(table, 15, 0)
                following += 16
            self._emit(table, k - following, self._blocks[block, k])
            following = k + 1
        if top < self._last:
            self._emit(table, 0, 0)
        return 0
