"""From the network's odds to marks. How much doubt a mark is allowed depends on the rest of the scan."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.filters import dilate
from daftgan_core.selection.damage.candidates import Candidates, highest
from daftgan_core.selection.marker import STEPS

STRENGTHS = 100, 50, 0
SURENESS = -1.0, 3.0, 7.0
"""The log odds that those strengths ask of a mark."""
RIM = 1
"""Pixels that a mark is widened by."""
SURE_IN_WIDE = 1.5
NEAR = 2
"""A wide patch counts only within this many pixels of those log odds."""
PLAIN = 3.0
"""A mark that is this sure is evidence that the scan is damaged."""
PLAIN_SHARES = 0.03, 0.15
MOST_BENEFIT = 3.0
"""Between those shares of plain marks, the doubtful ones gain up to these log odds."""
FEW = 10
"""That share is taken as if there were this many more doubtful marks, so that one or two prove little."""
CRACK_PEAK = 4.2
CROOKED = 1.6
"""A plain crack reaches those log odds, and strays this many times as far as a straight line of its width."""
LEAST_CRACKS = 0.45
"""If several plain cracks add up to this share of the photo's length, it is a cracked print. One may be a rope."""
CRACKED_BENEFITS = 3.4, 2.2
"""The log odds that its light lines, and its light specks, then gain."""


class Extent(NamedTuple):
    edge: float
    """The log odds at which a mark ends."""
    wide: int
    """The pixels from which a patch is wide."""


USUAL = Extent(-1.0, 7)
CRACKED = Extent(-1.75, 13)


class Measured(NamedTuple):
    """The arrays have a value for each mark."""

    marks: Candidates
    sureness: np.ndarray
    peaks: np.ndarray
    is_light: np.ndarray


def judged(odds: np.ndarray, levels: np.ndarray) -> Candidates:
    """`odds` are as from `damage_odds`, and `levels` is the picture."""
    measured = _measured(odds, levels, USUAL)
    # On dusty film the crooked lines are hairs.
    is_dusty = _plain_share(measured.sureness[measured.is_light & ~measured.marks.is_line]) > PLAIN_SHARES[1]
    is_cracked = not is_dusty and _is_cracked(measured)
    marks, sureness, _, is_light = _measured(odds, levels, CRACKED) if is_cracked else measured
    benefit = np.where(marks.is_line, *CRACKED_BENEFITS) * (is_light & is_cracked)
    # Dust is light on a negative and dark on a slide, and where there is some there is more.
    for alike in (is_light, ~is_light):
        plain_share = _plain_share(sureness[alike])
        benefit[alike] = np.maximum(benefit[alike], np.interp(plain_share, PLAIN_SHARES, (0, MOST_BENEFIT)))
    return replace(marks, faintness=np.interp(sureness + benefit, SURENESS, STRENGTHS))


def cracks(odds: np.ndarray, levels: np.ndarray) -> Candidates | None:
    """Only the light lines, and only if it is a cracked print."""
    if not _is_cracked(_measured(odds, levels, USUAL)):
        return None
    marks, sureness, _, is_light = _measured(odds, levels, CRACKED)
    faintness = np.interp(sureness + CRACKED_BENEFITS[0], SURENESS, STRENGTHS)
    return replace(marks, faintness=np.where(is_light & marks.is_line, faintness, np.inf))


def _plain_share(sureness: np.ndarray) -> float:
    return float(np.count_nonzero(sureness > PLAIN) / (len(sureness) + FEW))


def _measured(odds: np.ndarray, levels: np.ndarray, extent: Extent) -> Measured:
    marks = Candidates.in_mask(dilate(_likely(odds, extent), RIM), RIM)
    values = odds.ravel()[marks.pixels] / np.float32(STEPS)
    inside = np.maximum(values - extent.edge, 0)
    sureness = _mean(marks, values, inside)  # its sure parts count most, so that a crack may fade along its length
    shades = levels.reshape(-1, levels.shape[2])[marks.pixels].mean(1)
    is_light = _mean(marks, shades, inside) > _mean(marks, shades, inside == 0)
    return Measured(marks, sureness, highest(values, marks.owners, len(marks)), is_light)


def _likely(odds: np.ndarray, extent: Extent) -> np.ndarray:
    """Wide, doubtful patches are left out, or a scratch would take along each patch of snow that it meets."""
    likely = odds > extent.edge * STEPS
    wide = dilate(~dilate(~likely, extent.wide // 2), extent.wide // 2 + 1)
    wide &= ~dilate(odds > SURE_IN_WIDE * STEPS, NEAR)
    likely &= ~wide
    return likely


def _is_cracked(measured: Measured) -> bool:
    """The lines of a scene that pass for damage are mostly straight, and a print's cracks are not."""
    marks = measured.marks
    every = np.ones(len(marks.pixels))
    down, across = (x - _mean(marks, x, every)[marks.owners] for x in np.divmod(marks.pixels, marks.shape[1]))
    tall, wide, skew = (_mean(marks, product, every) for product in (down * down, across * across, down * across))
    middle, gap = (tall + wide) / 2, np.hypot((tall - wide) / 2, skew)
    # The sides of the rectangle that has each mark's spread.
    lengths, breadths = np.sqrt(12 * (middle + gap)), np.sqrt(12 * np.maximum(middle - gap, 0))
    is_crack = marks.is_line & measured.is_light & (measured.peaks > CRACK_PEAK)
    is_crack &= breadths > CROOKED * (marks.widths + 2 * RIM)
    return bool(is_crack.sum() > 1 and lengths[is_crack].sum() > LEAST_CRACKS * max(marks.shape))


def _mean(marks: Candidates, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each mark's pixels."""
    totals = np.bincount(marks.owners, weights, len(marks))
    return np.bincount(marks.owners, values * weights, len(marks)) / np.maximum(totals, 1e-6)
