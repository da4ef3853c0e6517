"""Matching a scatter of samples against a grey picture, under shifts and under homographies.

`samples` has a row of x, y and grey for each. `picture` is H x W x 2: grey, and 1 where that may be used or else 0.
"""

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Floats1, Floats2, Floats3, Ints2


def scan(
    grey: Floats2, usable: Floats2, places: Ints2, values: Floats1, needed: Ints2, unseen: cython.float, costs: Floats2
) -> None:
    """Set `costs` to how unlike `values` the `grey` at their `places` is, for every shift: 0 if alike, 1 if unrelated.

    It rises by `unseen` if none of those places is `usable`, and by more for the places `needed`.
    No place may be negative, nor reach
    outside under the largest shift.
    """
    width, count = costs.shape[1], places.shape[0]
    variance: cython.float = np.var(values) + 16
    totals: Floats2 = np.empty((6, width), np.float32)
    seen, covered = cython.address(totals[0, 0]), cython.address(totals[1, 0])
    gaps, squared_gaps = cython.address(totals[2, 0]), cython.address(totals[3, 0])
    greys, squared_greys = cython.address(totals[4, 0]), cython.address(totals[5, 0])
    with cython.nogil:
        for y in range(costs.shape[0]):
            for x in range(6 * width):
                seen[x] = 0
            for n in range(count):
                line = cython.address(grey[y + places[n, 1], places[n, 0]])
                valid = cython.address(usable[y + places[n, 1], places[n, 0]])
                value = values[n]
                for x in range(width):
                    gap = (line[x] - value) * valid[x]
                    gaps[x] += gap
                    squared_gaps[x] += gap * gap
                for x in range(width):
                    known = line[x] * valid[x]
                    seen[x] += valid[x]
                    greys[x] += known
                    squared_greys[x] += known * known
            for n in range(needed.shape[0]):
                valid = cython.address(usable[y + needed[n, 1], needed[n, 0]])
                for x in range(width):
                    covered[x] += valid[x]
            for x in range(width):
                total = max(seen[x], 1)
                misfit = squared_gaps[x] - 0.9 * gaps[x] * gaps[x] / total
                contrast = squared_greys[x] - greys[x] * greys[x] / total + variance * total
                lost = unseen * (1 - seen[x] / count) + 0.8 * (needed.shape[0] - covered[x]) / max(needed.shape[0], 1)
                if seen[x] < 0.3 * count:
                    lost += 1
                costs[y, x] = misfit / contrast + lost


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
