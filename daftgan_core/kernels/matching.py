"""PatchMatch: where each patch is copied from. levels.py describes the arrays."""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Bytes2, Bytes3, Floats2, Ints1, Ints2, Ints3
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy

if TYPE_CHECKING:
    from daftgan_core.kernels.levels import Field, Penalties

PATCH = cython.declare(cython.const[cython.int], 8)
CELL = cython.declare(cython.const[cython.int], 4)
ROW = cython.declare(cython.const[cython.int], 32)
"""Bytes in a row of a patch."""

DRAWS = cython.declare(cython.const[cython.int], 16)

# A target at `y`, `x`, and its best source so far. `price` is that source's `cost` with the penalties.
Match = cython.struct(
    pixels=cython.short[256],
    y=cython.int,
    x=cython.int,
    source_y=cython.int,
    source_x=cython.int,
    price=cython.float,
    cost=cython.float,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _random(seed: cython.ulonglong, patch: cython.ulonglong, draw: cython.ulonglong) -> cython.ulonglong:
    """SplitMix64, with a stream for each patch."""
    z: cython.ulonglong = seed + patch * cython.cast(cython.ulonglong, 0x51342543DE82EF95) + (draw << 48)
    z = (z ^ (z >> 30)) * cython.cast(cython.ulonglong, 0x3F58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * cython.cast(cython.ulonglong, 0x14D049BB133111EB)
    return z ^ (z >> 31)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _jump(random: cython.ulonglong, centre: cython.int, reach: cython.int, last: cython.int) -> cython.int:
    """From 32 `random` bits, a position within `reach` of `centre`, from 0 to `last`."""
    low: cython.int = max(centre - reach, 0)
    count: cython.ulonglong = min(centre + reach, last) - low + 1
    return low + cython.cast(cython.int, (random * count) >> 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _half_distance(target: cython.p_short, source: cython.p_uchar, stride: cython.Py_ssize_t) -> cython.int:
    """The sum of squared differences over half a patch. Loops over int16 with a fixed length become vector code."""
    gaps = cython.declare(cython.short[128])
    squares: cython.int = 0
    for row in range(PATCH // 2):
        for k in range(ROW):
            gaps[row * ROW + k] = target[row * ROW + k] - source[row * stride + k]
    for k in range(PATCH // 2 * ROW):
        squares += gaps[k] * gaps[k]
    return squares


@cython.final
@cython.cclass
class Matcher:
    """Improves a field's offsets, and keeps its costs.

    Distance is counted in units of the hole's `width`. Random sources lie within `radius` of the best so far.
    """

    _bytes: Bytes3
    _unusable: Bytes2
    _ys: Ints1
    _xs: Ints1
    _trust: Floats2
    _offsets: Ints3
    _before: Ints3
    _cost: Floats2
    _reuse: Bytes2
    _sheet: cython.int
    _pitch: cython.int
    _radius: cython.int
    _near_y: cython.float
    _near_x: cython.float
    _reuse_penalty: cython.float
    _copy_penalty: cython.float
    _coherence: cython.float
    _floor: cython.float

    def __init__(self, field: "Field", tuning: "Penalties", width: float, radius: int) -> None:
        level = field.level
        self._bytes = level.bytes
        self._unusable = level.unusable.view(np.uint8)
        self._sheet = level.box.height
        self._ys = field.ys
        self._xs = field.xs
        self._pitch = field.pitch
        self._trust = field.trust
        self._offsets = field.offsets
        self._before = np.empty_like(field.offsets)
        self._cost = field.cost
        self._reuse = np.zeros([(side + CELL - 1) // CELL for side in level.hole.shape], np.uint8)
        self._radius = radius
        self._near_y = tuning.near_y / width
        self._near_x = tuning.near_x / width
        self._reuse_penalty = tuning.reuse_penalty / 8
        self._copy_penalty = tuning.copy_penalty
        self._coherence = tuning.coherence
        self._floor = PATCH * PATCH

    def inherit(self, coarser: "Field | None", sources: Ints2, seed: cython.ulonglong) -> None:
        """Give each patch the source of the coarser one above it, or else a random one and little say in the vote.

        If none is found nearby, it is one of `sources`.
        """
        inherits: cython.bint = coarser is not None
        above_ys: Ints1 = self._ys if coarser is None else coarser.ys
        above_xs: Ints1 = self._xs if coarser is None else coarser.xs
        above: Ints3 = self._offsets if coarser is None else coarser.offsets
        pitch: cython.int = self._pitch if coarser is None else coarser.pitch
        sheet: cython.int = self._sheet if coarser is None else coarser.level.box.height
        reach: cython.int = max(self._radius, 4 * PATCH)
        with cython.nogil:
            for row in range(self._ys.shape[0]):
                for column in range(self._xs.shape[0]):
                    if self._trust[row, column] == 0:
                        continue
                    y, x = self._ys[row], self._xs[column]
                    source_y: cython.int = -1
                    source_x: cython.int = -1
                    if inherits:
                        i = min(max((y - PATCH // 2 - 2 * above_ys[0] + pitch) // (2 * pitch), 0), len(above_ys) - 1)
                        j = min(max((x - PATCH // 2 - 2 * above_xs[0] + pitch) // (2 * pitch), 0), len(above_xs) - 1)
                        # Halving rounds a sheet's height up, so each copy starts a little later there.
                        copy = (above_ys[i] + above[i, j, 0]) // sheet
                        source_y = y + 2 * above[i, j, 0] + copy * (self._sheet - 2 * sheet)
                        source_x = x + 2 * above[i, j, 1]
                    if not self._usable(source_y, source_x):
                        self._cost[row, column] = INFINITY
                    for draw in range(DRAWS + 1):
                        if self._usable(source_y, source_x):
                            break
                        random = _random(seed, row * self._xs.shape[0] + column, draw)
                        source_y = _jump(random << 32 >> 32, y, reach, self._bytes.shape[0] - PATCH)
                        source_x = _jump(random >> 32, x, reach, self._bytes.shape[1] - PATCH)
                        if draw == DRAWS:
                            chosen = (random >> 33) % sources.shape[0]
                            source_y, source_x = sources[chosen, 0], sources[chosen, 1]
                    self._offsets[row, column, 0] = source_y - y
                    self._offsets[row, column, 1] = source_x - x

    def share_edges(self, edges: Ints1) -> None:
        """Copy the offsets on both sides of each edge between bands, for the next search to read."""
        for band in range(1, edges.shape[0] - 1):
            for row in range(edges[band] - 1, edges[band] + 1):
                for column in range(self._xs.shape[0]):
                    self._before[row, column, 0] = self._offsets[row, column, 0]
                    self._before[row, column, 1] = self._offsets[row, column, 1]

    def search(self, seed: cython.ulonglong, first: cython.int, last: cython.int) -> None:
        """One pass down the band, and one up."""
        columns: cython.int = self._xs.shape[0]
        with cython.nogil:
            for row in range(first, last):
                for column in range(columns):
                    if self._trust[row, column] != 0:
                        self._improve(row, column, 1, seed, first, last)
            for row in range(last - 1, first - 1, -1):
                for column in range(columns - 1, -1, -1):
                    if self._trust[row, column] != 0:
                        self._improve(row, column, -1, ~seed, first, last)

    def settle(self, share: cython.float) -> float:
        """Make every match pay `share` of the median cost, and return the upper quartile. Both are within 1/32."""
        counts = cython.declare(cython.int[576])  # 32 to an octave, from 2^6 to 2^24
        lowest: cython.int = (127 + 6) << 5
        total: cython.int = 0
        seen: cython.int = 0
        bits: cython.int = 0
        for n in range(576):
            counts[n] = 0
        for row in range(self._ys.shape[0]):
            for column in range(self._xs.shape[0]):
                if self._trust[row, column] != 0:  # a float's leading bits are its logarithm
                    memcpy(cython.address(bits), cython.address(self._cost[row, column]), 4)
                    counts[min(max((bits >> 18) - lowest, 0), 575)] += 1
                    total += 1
        cost: cython.float = PATCH * PATCH
        for n in range(576):
            if seen >= total - total // 4:
                break
            bits = (lowest + n) << 18
            memcpy(cython.address(cost), cython.address(bits), 4)
            if seen <= total // 2:
                self._floor = PATCH * PATCH + share * cost
            seen += counts[n]
        return cost

    def count_uses(self, uses: Floats2) -> None:
        """Add up, in eighths, how many times over the pixels of each cell are used."""
        each: cython.float = 8.0 * self._pitch * self._pitch / (CELL * CELL)
        for row in range(self._ys.shape[0]):
            for column in range(self._xs.shape[0]):
                if self._trust[row, column] != 0:
                    source_y = self._ys[row] + self._offsets[row, column, 0]
                    source_x = self._xs[column] + self._offsets[row, column, 1]
                    uses[source_y // CELL, source_x // CELL] += each

    @property
    def reuse(self) -> np.ndarray:
        """The level in cells: how much the sources there are already used, in eighths."""
        return np.asarray(self._reuse)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _usable(self, y: cython.int, x: cython.int) -> cython.bint:
        inside: cython.bint = 0 <= y < self._unusable.shape[0] and 0 <= x < self._unusable.shape[1]
        return inside and not self._unusable[y, x]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _consider(self, match: cython.pointer[Match], y: cython.int, x: cython.int, share: cython.float) -> cython.void:
        if (y == match.source_y and x == match.source_x) or not self._usable(y, x):
            return
        rate: cython.float = 1
        rate += self._reuse_penalty * self._reuse[y // CELL, x // CELL] + self._near_x * abs(x - match.x)
        if y < self._sheet:
            rate += self._near_y * abs(y - match.y)
        else:
            rate += self._near_y * abs(y % self._sheet - match.y) + self._copy_penalty
        rate *= share
        cost: cython.float = self._floor
        for half in range(2):
            source = cython.address(self._bytes[y + half * PATCH // 2, x, 0])
            target = cython.address(match.pixels[half * PATCH // 2 * ROW])
            cost += _half_distance(target, source, self._bytes.strides[0])
            if cost * rate >= match.price:
                return
        match.price = cost * rate
        match.cost = cost - self._floor + PATCH * PATCH
        match.source_y, match.source_x = y, x

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _improve(
        self,
        row: cython.int,
        column: cython.int,
        step: cython.int,
        seed: cython.ulonglong,
        first: cython.int,
        last: cython.int,
    ) -> cython.void:
        """Try the sources of the two neighbours just passed, its own, the same place in each copy, and random ones."""
        match = cython.declare(Match)
        best = cython.address(match)
        y, x = self._ys[row], self._xs[column]
        match.y, match.x = y, x
        match.source_y = match.source_x = -1
        match.price = INFINITY
        for line in range(PATCH):
            pixels = cython.address(self._bytes[y + line, x, 0])
            for k in range(ROW):
                match.pixels[line * ROW + k] = pixels[k]
        for side in range(2):
            i = row - step * side
            j = column - step * (1 - side)
            if 0 <= i < self._ys.shape[0] and 0 <= j < self._xs.shape[0] and self._trust[i, j] != 0:
                to = cython.address(self._offsets[i, j, 0])
                if not first <= i < last:
                    to = cython.address(self._before[i, j, 0])
                self._consider(best, y + to[0], x + to[1], self._coherence)
        self._consider(best, y + self._offsets[row, column, 0], x + self._offsets[row, column, 1], 1)
        for copy in range(1, self._bytes.shape[0] // self._sheet):
            self._consider(best, y + copy * self._sheet, x, 1)
        # Only the densest levels, which settle the layout, try every reach in both passes.
        shrink: cython.int = 2 if self._pitch == 1 else 4
        reach: cython.int = self._radius if step > 0 or shrink == 2 else self._radius // 2
        while reach >= 1:
            random = _random(seed, row * self._xs.shape[0] + column, reach)
            source_y = _jump(random << 32 >> 32, match.source_y, reach, self._bytes.shape[0] - PATCH)
            self._consider(best, source_y, _jump(random >> 32, match.source_x, reach, self._bytes.shape[1] - PATCH), 1)
            reach //= shrink
        self._offsets[row, column, 0] = match.source_y - y
        self._offsets[row, column, 1] = match.source_x - x
        self._cost[row, column] = match.cost
