"""From a scan to the marks on it that may be damage."""

from dataclasses import replace
from functools import partial

import numpy as np

from daftgan_core.imaging.filters import dilate
from daftgan_core.imaging.photo import Photo
from daftgan_core.selection import dust
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.damage.infrared import UselessInfrared, find_in_infrared
from daftgan_core.selection.damage.levels import levels_of
from daftgan_core.selection.damage.looking import damage_odds
from daftgan_core.selection.marker import STEPS
from daftgan_core.selection.marks import DUST
from daftgan_core.system import reusing_memory
from daftgan_core.tasks import Control

STRENGTHS = 100, 50, 0
EDGE = -1.0
"""The log odds at which a mark ends."""
RIM = 1
"""Pixels that a mark is widened by."""
WIDE = 7
NEAR = 2
"""Pixels."""
SURE_IN_WIDE = 1.5
SURENESS = -1.0, 3.0, 7.0
"""The log odds that those strengths ask of a mark."""
CLARITIES = dust.FAINT, dust.SURE, 3 * dust.SURE
"""What they ask of a shadow on the sensor."""
PLAIN = 3.0
"""A mark that is this sure is evidence that the scan is damaged."""
PLAIN_SHARES = 0.03, 0.15
MOST_BENEFIT = 3.0
"""Between those shares of plain marks, the doubtful ones gain up to these log odds."""
FEW = 10
"""That share is taken as if there were this many more doubtful marks, so that one or two prove little."""


def survey(photo: Photo, infrared: np.ndarray | None, kinds: frozenset[str], control: Control) -> Candidates:
    """`infrared` tells damage from the picture for certain, so where it can be used nothing else is."""
    levels = levels_of(photo, control)
    if infrared is not None:
        try:
            return find_in_infrared(infrared, levels, control)
        except UselessInfrared as reason:
            control.notify(f"the infrared channel was not used, since {reason}")
    on_sensor = partial(_sensor_spots, levels, control.alone()) if DUST in kinds else list[dust.Spot]
    with reusing_memory(), control.meanwhile(on_sensor) as sensor_spots:
        odds, spots = damage_odds(levels, control), sensor_spots()
    return _judged(odds, levels).joined(_as_candidates(spots, odds.shape))


def _extent(odds: np.ndarray) -> np.ndarray:
    """A wide patch counts only near its sure pixels, or a scratch would take along each patch of snow that it meets."""
    likely = odds > EDGE * STEPS
    wide = dilate(~dilate(~likely, WIDE // 2), WIDE // 2 + 1)
    wide &= ~dilate(odds > SURE_IN_WIDE * STEPS, NEAR)
    likely &= ~wide
    return likely


def _judged(odds: np.ndarray, levels: np.ndarray) -> Candidates:
    found = Candidates.in_mask(dilate(_extent(odds), RIM), RIM)

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = np.bincount(found.owners, weights, len(found))
        return np.bincount(found.owners, values * weights, len(found)) / np.maximum(totals, 1e-6)

    values = odds.ravel()[found.pixels] / np.float32(STEPS)
    inside = np.maximum(values - EDGE, 0)
    sureness = mean(values, inside)  # its sure parts count most, so that a crack may fade along its length
    shades = levels.reshape(-1, levels.shape[2])[found.pixels].mean(1)
    is_light = mean(shades, inside) > mean(shades, inside == 0)
    # Dust is light on a negative and dark on a slide, and where there is some there is more.
    for alike in (is_light, ~is_light):
        plain_share = np.count_nonzero(sureness[alike] > PLAIN) / (np.count_nonzero(alike) + FEW)
        sureness[alike] += np.interp(plain_share, PLAIN_SHARES, (0, MOST_BENEFIT))
    return replace(found, faintness=np.interp(sureness, SURENESS, STRENGTHS))


def _sensor_spots(levels: np.ndarray, control: Control) -> list[dust.Spot]:
    rgb = np.broadcast_to(levels, (*levels.shape[:2], 3))
    return dust.find_spots(Photo(rgb), control, dust.FAINT)


def _as_candidates(spots: list[dust.Spot], shape: tuple[int, int]) -> Candidates:
    discs = [spot.pixels(shape) for spot in spots]
    return Candidates(
        shape,
        pixels=np.concatenate([np.zeros(0, int), *discs]),
        owners=np.repeat(np.arange(len(spots), dtype=np.int32), [len(disc) for disc in discs]),
        faintness=np.interp([spot.clarity for spot in spots], CLARITIES, STRENGTHS),
        widths=np.array([2 * spot.radius for spot in spots]),
        is_dust=np.ones(len(spots), bool),
        is_line=np.zeros(len(spots), bool),
    )
