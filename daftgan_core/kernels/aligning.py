"""Matching a scatter of samples against a grey picture, under shifts and under homographies.

`samples` has a row of x, y and grey for each. `picture` is H x W x 2: grey, and 1 where that may be used or else 0.
"""

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Floats1, Floats2, Floats3, Ints2

LANES = cython.declare(cython.const[cython.int], 256)
"""Shifts along a row that are tried at once. The arrays of sums in `scan` must be this long."""


def scan(
    grey: Floats2, usable: Floats2, places: Ints2, values: Floats1, needed: Ints2, unseen: cython.float, costs: Floats2
) -> None:
    """Set `costs` to how unlike `values` the `grey` at their `places` is, for every shift: 0 if alike, 1 if unrelated.

    It rises by `unseen` if none of those places is `usable`, and by more for the places `needed`.
    No place may be negative, nor reach outside under the largest shift.
    Places are read in fours, which spares stores; any left over are ignored.
    """
    width = costs.shape[1]
    count = places.shape[0] // 4 * 4
    variance: cython.float = np.var(values) + 16
    forgiven: cython.float = 0.9  # the share of a mere change of brightness
    fewest: cython.float = 0.3 * count
    wanted: cython.float = needed.shape[0]
    per_unseen: cython.float = unseen / count
    per_uncovered: cython.float = 0.8 / max(wanted, 1)
    lines = cython.declare(cython.p_float[4])
    valids = cython.declare(cython.p_float[4])
    four = cython.declare(cython.float[4])
    seen = cython.declare(cython.float[256])
    covered = cython.declare(cython.float[256])
    gaps = cython.declare(cython.float[256])
    squared_gaps = cython.declare(cython.float[256])
    greys = cython.declare(cython.float[256])
    squared_greys = cython.declare(cython.float[256])
    with cython.nogil:
        for y in range(costs.shape[0]):
            for block in range((width + LANES - 1) // LANES):
                left = block * LANES
                lanes = min(width - left, LANES)
                for x in range(lanes):
                    seen[x] = covered[x] = gaps[x] = squared_gaps[x] = greys[x] = squared_greys[x] = 0
                for first in range(0, count, 4):
                    for k in range(4):
                        lines[k] = cython.address(grey[y + places[first + k, 1], left + places[first + k, 0]])
                        valids[k] = cython.address(usable[y + places[first + k, 1], left + places[first + k, 0]])
                        four[k] = values[first + k]
                    for x in range(lanes):
                        for k in range(4):
                            gap = (lines[k][x] - four[k]) * valids[k][x]
                            known = lines[k][x] * valids[k][x]
                            gaps[x] += gap
                            squared_gaps[x] += gap * gap
                            seen[x] += valids[k][x]
                            greys[x] += known
                            squared_greys[x] += known * known
                for n in range(needed.shape[0]):
                    valid = cython.address(usable[y + needed[n, 1], left + needed[n, 0]])
                    for x in range(lanes):
                        covered[x] += valid[x]
                for x in range(lanes):
                    total: cython.float = max(seen[x], 1)
                    misfit = squared_gaps[x] - forgiven * gaps[x] * gaps[x] / total
                    contrast = squared_greys[x] - greys[x] * greys[x] / total + variance * total
                    lost = per_unseen * (count - seen[x]) + per_uncovered * (wanted - covered[x])
                    costs[y, left + x] = misfit / contrast + (lost + 1 if seen[x] < fewest else lost)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sample(
    picture: Floats3, matrix: cython.p_float, x: cython.float, y: cython.float, grey: cython.p_float
) -> cython.bint:
    """Interpolate the grey at the place that `matrix` takes `x`, `y` to. Return False if it may not be used."""
    scale = 1 / (matrix[6] * x + matrix[7] * y + matrix[8])
    across = (matrix[0] * x + matrix[1] * y + matrix[2]) * scale
    down = (matrix[3] * x + matrix[4] * y + matrix[5]) * scale
    if not (scale > 0 and 0 <= across < picture.shape[1] - 1 and 0 <= down < picture.shape[0] - 1):
        return False
    left, top = cython.cast(cython.int, across), cython.cast(cython.int, down)
    upper, lower = cython.address(picture[top, left, 0]), cython.address(picture[top + 1, left, 0])
    a = upper[0] + (across - left) * (upper[2] - upper[0])
    b = lower[0] + (across - left) * (lower[2] - lower[0])
    grey[0] = a + (down - top) * (b - a)
    return upper[1] * lower[3] > 0


def refine(
    picture: Floats3,
    samples: Floats2,
    descent: Floats2,
    needed: Floats2,
    matrices: Floats3,
    rounds: cython.int,
    outlier: cython.float,
    results: Floats2,
) -> None:
    """Improve each of the `matrices` by inverse compositional Gauss-Newton (Baker and Matthews, 2004).

    `descent` has a row for each sample: the step in the homography's eight numbers for a difference of 1 there.
    Differences past `outlier` count as that. A row of `results` gets the mean absolute difference, the share of the
    samples that were seen, the share of the places `needed`, and the mean absolute deviation of the greys found.
    """
    count = samples.shape[0]
    buffers: Floats2 = np.empty((2, count), np.float32)
    gaps, seen = cython.address(buffers[0, 0]), cython.address(buffers[1, 0])
    step = cython.declare(cython.float[9])
    old = cython.declare(cython.float[9])
    grey: cython.float = 0
    with cython.nogil:
        for m in range(matrices.shape[0]):
            matrix = cython.address(matrices[m, 0, 0])
            for turn in range(rounds + 1):
                total: cython.float = 0
                mean: cython.float = 0
                error: cython.float = 0
                for n in range(count):
                    seen[n] = _sample(picture, matrix, samples[n, 0], samples[n, 1], cython.address(grey))
                    gaps[n] = (samples[n, 2] - grey) * seen[n]
                    mean += gaps[n]
                    total += seen[n]
                mean /= total + 0.05 * count
                for k in range(9):
                    step[k] = 0
                    old[k] = matrix[k]
                for n in range(count):
                    gap = (gaps[n] - mean) * seen[n]
                    error += abs(gap)
                    gap = min(max(gap, -outlier), outlier)
                    row = cython.address(descent[n, 0])
                    for k in range(8):
                        step[k] += gap * row[k]
                results[m, 0] = error / max(total, 1)
                results[m, 1] = total / count
                if turn == rounds or total < 0.2 * count:
                    break
                for k in range(9):
                    for j in range(3):
                        matrix[k] += old[k // 3 * 3 + j] * step[3 * j + k % 3] * (count / total)
            total = mean = error = 0
            for n in range(count):
                gaps[n] = (samples[n, 2] - gaps[n]) * seen[n]
                mean += gaps[n]
                total += seen[n]
            for n in range(count):
                error += abs(gaps[n] - mean / max(total, 1)) * seen[n]
            results[m, 3] = error / max(total, 1)
            total = 0
            for n in range(needed.shape[0]):
                total += _sample(picture, matrix, needed[n, 0], needed[n, 1], cython.address(grey))
            results[m, 2] = total / needed.shape[0]
