"""From a scan to the marks on it that may be damage."""

from functools import partial

import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage import dust
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.damage.infrared import UselessInfrared, find_in_infrared
from daftgan_core.selection.damage.judging import STRENGTHS, cracks, judged
from daftgan_core.selection.damage.levels import levels_of
from daftgan_core.selection.damage.looking import WEIGHTS, damage_odds, mean_of_views
from daftgan_core.selection.marker import Marker
from daftgan_core.selection.marks import DUST
from daftgan_core.system import reusing_memory

FINE_SCAN = 1200
PRINT_LENGTHS = 750, 450
"""Pixels. In a scan that is longer than the first, cracks are looked for in copies of about these lengths too."""
CLARITIES = dust.FAINT, dust.SURE, 3 * dust.SURE
"""What the `STRENGTHS` ask of a shadow on the sensor."""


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
    found = judged(odds, levels).joined(_as_candidates(spots, odds.shape))
    wide_cracks = _wide_cracks(levels, control.alone())
    return found.joined(wide_cracks) if wide_cracks else found


def _wide_cracks(levels: np.ndarray, control: Control) -> Candidates | None:
    """In a fine scan of a print, cracks are too wide and soft to be judged at full size."""
    if max(levels.shape) < FINE_SCAN:
        return None
    for length in PRINT_LENGTHS:
        factor = round(max(levels.shape) / length)
        height, width = len(levels) // factor, levels.shape[1] // factor
        if height and width:
            small = resize(levels[: factor * height, : factor * width], (height, width))
            if found := cracks(mean_of_views(small, Marker(WEIGHTS), control), small):
                return found.enlarged(factor, levels.shape[:2])
    return None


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
