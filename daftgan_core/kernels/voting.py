"""From sources to pixels. levels.py describes the arrays."""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Bytes2, Bytes3, Floats1, Floats2, Floats3, Ints1, Ints3
from cython.cimports.libc.math import expf

if TYPE_CHECKING:
    from daftgan_core.kernels.levels import Field

PATCH = cython.declare(cython.const[cython.int], 8)
CELL = cython.declare(cython.const[cython.int], 4)
MOST_MISFIT = cython.declare(cython.const[cython.float], 1.5)
"""A patch with no good source must keep a say, or its neighbours eat into it from both sides and meet in an edge."""

# The loops are compiled once for the usual four channels, which lets them be unrolled, and once for any number.
Channels = cython.fused_type(cython.char, cython.int)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count(channels: Channels) -> cython.int:
    return 4 if cython.sizeof(channels) == 1 else channels


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _quantise(pixel: cython.p_float, matrix: cython.p_float, out: cython.p_uchar, channels: Channels) -> cython.void:
    mixed = cython.declare(cython.float[4])
    for k in range(4):
        mixed[k] = matrix[4 * _count(channels) + k]
    for c in range(_count(channels)):
        for k in range(4):
            mixed[k] += pixel[c] * matrix[4 * c + k]
    for k in range(4):
        out[k] = min(max(cython.cast(cython.int, mixed[k]), 0), 255)


def quantise(image: Floats3, matrix: Floats2, out: Bytes3, first: cython.int, last: cython.int) -> None:
    """Derive the bytes that patches are compared on."""
    channels: cython.int = image.shape[2]
    own = cython.declare(cython.float[36])  # a copy, which writing the bytes cannot change
    for n in range(matrix.shape[0] * 4):
        own[n] = matrix[n // 4, n % 4]
    pixels = cython.address(image[first, 0, 0])
    to = cython.address(out[first, 0, 0])
    with cython.nogil:
        count = (last - first) * image.shape[1]
        if channels == 4:
            for n in range(count):
                _quantise(cython.address(pixels[4 * n]), own, cython.address(to[4 * n]), cython.cast(cython.char, 4))
        else:
            for n in range(count):
                _quantise(cython.address(pixels[channels * n]), own, cython.address(to[4 * n]), channels)


@cython.final
@cython.cclass
class Voter:
    """Writes the hole's pixels in a field's level. Pixels have up to eight channels."""

    _image: Floats3
    _bytes: Bytes3
    _matrix: Floats2
    _hole: Bytes2
    _ys: Ints1
    _xs: Ints1
    _trust: Floats2
    _offsets: Ints3
    _cost: Floats2
    _bias: Floats3
    _channels: cython.int
    _left: cython.int
    _right: cython.int

    def __init__(self, field: "Field") -> None:
        level = field.level
        self._image = level.image
        self._bytes = level.bytes
        self._matrix = level.matrix
        self._hole = level.hole.view(np.uint8)
        self._channels = level.image.shape[2]
        self._ys = field.ys
        self._xs = field.xs
        self._left = field.box.left
        self._right = field.box.right
        self._trust = field.trust
        self._offsets = field.offsets
        self._cost = field.cost
        self._bias = np.zeros((*field.trust.shape, self._channels), np.float32)

    def measure_bias(self, limits: Floats2, first: cython.int, last: cython.int) -> None:
        """For a band of the grid, measure the step from each source's mean colour to its target's, within `limits`."""
        with cython.nogil:
            if self._channels == 4:
                _measure_bias(self, limits, first, last, cython.cast(cython.char, 4))
            else:
                _measure_bias(self, limits, first, last, self._channels)

    def vote(self, taper: Floats1, typical: cython.float, miss: Floats3, first: cython.int, last: cython.int) -> None:
        """Make each hole pixel the weighted mean of the patches that cover it. A `typical` cost counts 1/e.

        `miss`, unless it is empty, covers the field's box in cells, and bands must not share a cell. For each known
        pixel on the hole's border it adds up the pixel minus its vote, and counts them in its last channel.
        """
        sums: Floats3 = np.zeros((last - first, self._right - self._left, self._channels), np.float32)
        totals: Floats2 = np.zeros((last - first, self._right - self._left), np.float32)
        with cython.nogil:
            if self._channels == 4:
                _add_votes(self, taper, typical, sums, totals, first, cython.cast(cython.char, 4))
                _take_votes(self, sums, totals, miss, first, cython.cast(cython.char, 4))
            else:
                _add_votes(self, taper, typical, sums, totals, first, self._channels)
                _take_votes(self, sums, totals, miss, first, self._channels)

    def enlarge(self, small: Floats3, shift: cython.int, add: cython.bint, first: cython.int, last: cython.int) -> None:
        """Set the hole's pixels to `small`, which is 2^`shift` times smaller than the level, or `add` it to them."""
        with cython.nogil:
            if self._channels == 4:
                _enlarge(self, small, shift, add, first, last, cython.cast(cython.char, 4))
            else:
                _enlarge(self, small, shift, add, first, last, self._channels)

    def measure_gap(self, small: Floats3, shift: cython.int, wanted: Floats2, gap: Floats3) -> None:
        """Where `wanted` is not 0, set `gap` to the step from the mean of the hole under a pixel of `small` to it."""
        with cython.nogil:
            if self._channels == 4:
                _measure_gap(self, small, shift, wanted, gap, cython.cast(cython.char, 4))
            else:
                _measure_gap(self, small, shift, wanted, gap, self._channels)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _measure_bias(
    voter: Voter, limits: Floats2, first: cython.int, last: cython.int, channels: Channels
) -> cython.void:
    count = _count(channels)
    sums = cython.declare(cython.float[64])
    for row in range(first, last):
        for column in range(voter._xs.shape[0]):
            if voter._trust[row, column] == 0:
                continue
            y, x = voter._ys[row], voter._xs[column]
            source_y, source_x = y + voter._offsets[row, column, 0], x + voter._offsets[row, column, 1]
            for k in range(PATCH * count):
                sums[k] = 0
            for line in range(PATCH):
                target = cython.address(voter._image[y + line, x, 0])
                source = cython.address(voter._image[source_y + line, source_x, 0])
                for k in range(PATCH * count):
                    sums[k] += target[k] - source[k]
            for k in range(1, PATCH):
                for c in range(count):
                    sums[c] += sums[k * count + c]
            limit = limits[row, column]
            for c in range(count - 1):  # the texture is copied as it is
                voter._bias[row, column, c] = min(max(sums[c] / (PATCH * PATCH), -limit), limit)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_votes(
    voter: Voter,
    taper: Floats1,
    typical: cython.float,
    sums: Floats3,
    totals: Floats2,
    first: cython.int,
    channels: Channels,
) -> cython.void:
    count = _count(channels)
    last = first + sums.shape[0]
    along = cython.declare(cython.float[8])
    across = cython.declare(cython.float[64])
    bias = cython.declare(cython.float[64])
    votes = cython.declare(cython.float[64])
    for k in range(PATCH * count):
        along[k // count] = across[k] = taper[k // count]
    for row in range(voter._ys.shape[0]):
        y = voter._ys[row]
        if y + PATCH <= first or y >= last:
            continue
        for column in range(voter._xs.shape[0]):
            if voter._trust[row, column] == 0:
                continue
            x = voter._xs[column]
            source_y, source_x = y + voter._offsets[row, column, 0], x + voter._offsets[row, column, 1]
            weight = voter._trust[row, column] * expf(-min(voter._cost[row, column] / typical, MOST_MISFIT))
            for k in range(PATCH):
                for c in range(count):
                    bias[k * count + c] = voter._bias[row, column, c]
            for line in range(max(0, first - y), min(PATCH, last - y)):
                source = cython.address(voter._image[source_y + line, source_x, 0])
                to = cython.address(sums[y + line - first, x - voter._left, 0])
                total = cython.address(totals[y + line - first, x - voter._left])
                share = weight * along[line]
                for k in range(PATCH * count):
                    votes[k] = share * across[k] * (source[k] + bias[k])
                for k in range(PATCH * count):
                    to[k] += votes[k]
                for k in range(PATCH):
                    total[k] += share * along[k]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _take_votes(
    voter: Voter, sums: Floats3, totals: Floats2, miss: Floats3, first: cython.int, channels: Channels
) -> cython.void:
    count = _count(channels)
    matrix = cython.address(voter._matrix[0, 0])
    made = cython.declare(cython.float[8])
    for y in range(first, first + sums.shape[0]):
        line = cython.address(sums[y - first, 0, 0])
        total = cython.address(totals[y - first, 0])
        hole = cython.address(voter._hole[y, voter._left])
        pixels = cython.address(voter._image[y, voter._left, 0])
        out = cython.address(voter._bytes[y, voter._left, 0])
        for x in range(sums.shape[1]):
            if total[x] == 0:
                continue
            for c in range(count):
                made[c] = line[x * count + c] / total[x]
            if hole[x]:
                for c in range(count):
                    pixels[x * count + c] = made[c]
                _quantise(made, matrix, cython.address(out[4 * x]), channels)
            elif miss.shape[0] and _touches(voter._hole, y, voter._left + x):
                cell = cython.address(miss[(y - voter._ys[0]) // CELL, x // CELL, 0])
                for c in range(count - 1):
                    cell[c] += pixels[x * count + c] - made[c]
                cell[count - 1] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _touches(hole: Bytes2, y: cython.int, x: cython.int) -> cython.bint:
    above, below = hole[max(y - 1, 0), x], hole[min(y + 1, hole.shape[0] - 1), x]
    return above | below | hole[y, max(x - 1, 0)] | hole[y, min(x + 1, hole.shape[1] - 1)]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _enlarge(
    voter: Voter,
    small: Floats3,
    shift: cython.int,
    add: cython.bint,
    first: cython.int,
    last: cython.int,
    channels: Channels,
) -> cython.void:
    count = _count(channels)
    matrix = cython.address(voter._matrix[0, 0])
    made = cython.declare(cython.float[8])
    # Places in `small` are counted in halves of the level's pixels.
    cell: cython.int = 2 << shift
    half: cython.float = 1.0 / cell
    for y in range(first, last):
        place = max(2 * y + 1 - cell // 2, 0)
        top = place >> (shift + 1)
        down: cython.float = (place - top * cell) * half
        upper = cython.address(small[top, 0, 0])
        lower = cython.address(small[min(top + 1, small.shape[0] - 1), 0, 0])
        hole = cython.address(voter._hole[y, 0])
        pixels = cython.address(voter._image[y, 0, 0])
        out = cython.address(voter._bytes[y, 0, 0])
        for x in range(voter._left, voter._right):
            if not hole[x]:
                continue
            place = max(2 * x + 1 - cell // 2, 0)
            left = place >> (shift + 1)
            right = min(left + 1, small.shape[1] - 1)
            across: cython.float = (place - left * cell) * half
            for c in range(count):
                a = upper[left * count + c] + across * (upper[right * count + c] - upper[left * count + c])
                b = lower[left * count + c] + across * (lower[right * count + c] - lower[left * count + c])
                made[c] = a + down * (b - a)
            if add:
                for c in range(count):
                    made[c] += pixels[x * count + c]
            for c in range(count):
                pixels[x * count + c] = made[c]
            _quantise(made, matrix, cython.address(out[4 * x]), channels)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _measure_gap(
    voter: Voter, small: Floats3, shift: cython.int, wanted: Floats2, gap: Floats3, channels: Channels
) -> cython.void:
    count = _count(channels)
    sums = cython.declare(cython.float[8])
    for row in range(small.shape[0]):
        for column in range(small.shape[1]):
            if wanted[row, column] == 0:
                continue
            pixels: cython.int = 0
            for c in range(count):
                sums[c] = 0
            for y in range(row << shift, min((row + 1) << shift, voter._hole.shape[0])):
                for x in range(column << shift, min((column + 1) << shift, voter._hole.shape[1])):
                    if voter._hole[y, x]:
                        pixel = cython.address(voter._image[y, x, 0])
                        for c in range(count):
                            sums[c] += pixel[c]
                        pixels += 1
            for c in range(count):
                gap[row, column, c] = small[row, column, c] - sums[c] / pixels if pixels else 0


def weigh_gap(gap: Floats3, tolerance: Floats2, texture: cython.float, label: cython.float) -> None:
    """Keep of the `gap` to a layout what takes the fill back where it has strayed by much more than `tolerance`.

    The share `texture` of any contrast that the fill lacks is made up, and at least `label` of the channel before it.
    """
    height, width, channels = gap.shape[0], gap.shape[1], gap.shape[2]
    strayed: Floats2 = np.zeros((height + 2, width + 2), np.float32)
    with cython.nogil:
        for y in range(height):
            for x in range(width):
                if tolerance[y, x] > 0:
                    for c in range(3):
                        strayed[y + 1, x + 1] += gap[y, x, c] * gap[y, x, c]
        for y in range(height):
            for x in range(width):
                if tolerance[y, x] == 0:
                    continue
                around: cython.float = 0
                for k in range(9):
                    around += strayed[y + k // 3, x + k % 3]
                excess = around / (27 * tolerance[y, x] * tolerance[y, x])
                share: cython.float = 1 - 1 / (1 + excess * excess)
                for c in range(channels - 2):
                    gap[y, x, c] *= share
                gap[y, x, channels - 2] *= max(share, label)
                gap[y, x, channels - 1] *= texture if gap[y, x, channels - 1] > 0 else share
