"""Damage from a scanner's infrared channel. Dyes let infrared through, so what is dark in it lies on the film."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur, dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage.candidates import Candidates, highest

SMALL = 400
"""The length of the copy in which the clean film's brightness is measured."""
WIDEST = 21
"""In that copy's pixels: the median that passes over a defect."""
CLEAR_FILM = 0.35
"""Of the channel's bright level. A wide area that is darker is the film's holder, or a slide's mount."""
PLAINEST_SILVER = 8
"""Levels. Silver is as dark as a mount, but the picture varies by more than this in it."""
MOST_GHOST = 0.25
"""The highest power of the visible red that dyes alone can put in the channel."""
APART = 16
"""In the small copy: the distance between the pixels that are compared to measure that power."""
MOST_PICTURE = 0.15
"""If the picture moves the channel's logarithm by more than this, as a deviation, the film has silver in it."""
BAND = 256
EDGE = 3.0
"""A defect ends where its dip is this many times the channel's noise."""
LEAST_NOISE = 0.006
DIPS = 3.5, 7.0, 40.0
"""In units of the noise: the dips that strengths of 100, 50 and 0 take."""
MOST_SHIFT = 8
"""Pixels. Infrared is often scanned in a second pass, which does not quite meet the first."""
ALIGNING_PIXELS = 4000


class UselessInfrared(Exception):
    """It says why."""


def find_in_infrared(infrared: np.ndarray, levels: np.ndarray, control: Control) -> Candidates:
    """`levels` is the visible picture, as from `levels_of`."""
    dips, noise = _dips(infrared, levels, control)
    dips = _aligned(dips, levels, DIPS[1] * noise)
    # The blur of a deep defect reaches far past it, so its edge is taken at a share of its depth.
    deepest_near = cv2.dilate(dips, np.ones((7, 7), np.uint8))
    found = Candidates.in_mask(dilate((dips > EDGE * noise) & (dips > deepest_near // 8), 1), rim=1)
    depths = highest(dips.ravel()[found.pixels], found.owners, len(found)) / noise
    return replace(found, faintness=np.interp(np.log(depths), np.log(DIPS), [100, 50, 0], left=np.inf))


def _dips(infrared: np.ndarray, levels: np.ndarray, control: Control) -> tuple[np.ndarray, float]:
    """The share of the light that is lost at each pixel, and the channel's noise. Both are of 255."""
    whole = Box.of(infrared)
    small = whole.shape_at(min(1, SMALL / max(whole.shape)))
    small_infrared, small_red = np.nan_to_num(to_unit(resize(infrared, small))), resize(levels, small)[..., 0]
    on_film = _film_area(small_infrared, small_red)
    _check_usable(small_infrared[on_film], small_red[on_film])
    ghost = _ghost(small_infrared, small_red, on_film)
    logs = _log(small_infrared) - ghost[small_red]
    usual = np.median(logs[on_film])
    ground = usual + _wide_median(np.where(on_film, logs - usual, 0))
    dips = np.empty(whole.shape, np.uint8)
    steps = []
    for top in range(0, whole.height, BAND):
        control.reached(top / whole.height)
        band = Box(top, 0, top + BAND, whole.width) & whole
        seen = band.grown(MOST_SHIFT) & whole
        # The two passes need not meet, so the ghost of the darkest red nearby is allowed for.
        red = cv2.erode(levels[seen.slices][..., 0], np.ones((2 * MOST_SHIFT + 1,) * 2, np.uint8))[band.within(seen)]
        clean = np.exp(_part_enlarged(ground, whole, band) + ghost[np.asarray(red, np.uint8)])
        lost = blur(1 - np.nan_to_num(to_unit(infrared[band.slices])) / clean, 0.6)
        inside = _part_enlarged(on_film.astype(np.float32), whole, band) > 0.99
        dips[band.slices] = (255 * lost * inside).clip(0, 255)
        steps.append(np.abs(np.diff(lost[::4, ::4]))[inside[::4, 4::4]])
    step = np.concatenate(steps)  # the median step between two samples of noise is about its deviation
    return dips, 255 * max(float(np.median(step)) if step.size else 0, LEAST_NOISE)


def _film_area(infrared: np.ndarray, red: np.ndarray) -> np.ndarray:
    """Everything but the film's holder, or a slide's mount."""
    is_dark = infrared < CLEAR_FILM * np.percentile(infrared, 90)
    mount = cv2.morphologyEx(is_dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((WIDEST // 2,) * 2, np.uint8)).view(bool)
    is_mount = mount.any() and red[mount].std() < PLAINEST_SILVER
    return ~dilate(mount, 2) if is_mount else np.ones(red.shape, bool)


def _check_usable(infrared: np.ndarray, red: np.ndarray) -> None:
    if not infrared.size or not np.ptp(infrared):
        raise UselessInfrared("it is blank")
    by_brightness = np.array_split(_log(infrared)[np.argsort(red)], min(12, len(red)))
    if np.std([np.median(part) for part in by_brightness]) > MOST_PICTURE:
        raise UselessInfrared("it shows the picture, as it does on silver film and often on Kodachrome")


def _ghost(infrared: np.ndarray, red: np.ndarray, on_film: np.ndarray) -> np.ndarray:
    """Cyan dye stops a little infrared. Return what each level of red adds to its logarithm."""
    darkest = 0.75 * np.percentile(cv2.medianBlur(red, 3)[on_film], 0.5)  # what is darker still is dust
    densities = np.log(np.maximum(np.arange(256), darkest) + 4).astype(np.float32)
    # Neighbours are compared, since the lamp is not even.
    red_steps, infrared_steps = (each[:, APART:] - each[:, :-APART] for each in (densities[red], _log(infrared)))
    edges = (np.abs(red_steps) > 0.1) & on_film[:, APART:] & on_film[:, :-APART]
    slope = np.median(infrared_steps[edges] / red_steps[edges]) if edges.any() else 0
    return np.float32(np.clip(1.2 * slope, 0, MOST_GHOST)) * densities  # a shift between the passes hides some


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, np.float32(1e-3)))


def _wide_median(logs: np.ndarray) -> np.ndarray:
    """OpenCV takes wide medians of bytes only. The `logs` lie near 0."""
    steps = 400
    median = cv2.medianBlur(np.rint(128 + steps * logs).clip(0, 255).astype(np.uint8), WIDEST)
    return (median.astype(np.float32) - 128) / steps


def _part_enlarged(small: np.ndarray, whole: Box, band: Box) -> np.ndarray:
    down, across = np.divide(small.shape, whole.shape)
    back = np.array([[across, 0, (across - 1) / 2], [0, down, (band.top + 0.5) * down - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, back, band.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _aligned(dips: np.ndarray, levels: np.ndarray, least: float) -> np.ndarray:
    """Move the dips to where the visible picture under them is clearly the darkest, or the lightest."""
    inner = dips[MOST_SHIFT:-MOST_SHIFT, MOST_SHIFT:-MOST_SHIFT]
    rows, columns = np.nonzero(inner > least)
    if not len(rows):
        return dips
    every = 1 + len(rows) // ALIGNING_PIXELS
    rows, columns = rows[::every] + MOST_SHIFT, columns[::every] + MOST_SHIFT
    shifts = list(product(range(-MOST_SHIFT, MOST_SHIFT + 1), repeat=2))
    weights = dips[rows, columns].astype(np.float32)
    under = np.array([weights @ levels[rows + down, columns + across, 0] for down, across in shifts]) / weights.sum()
    contrast = np.abs(under - np.median(under))
    if contrast.max() < 1.1 * contrast[shifts.index((0, 0))] + 4:  # levels
        return dips
    down, across = shifts[int(contrast.argmax())]
    return cv2.warpAffine(dips, np.array([[1.0, 0, across], [0, 1, down]]), dips.shape[::-1], flags=cv2.INTER_NEAREST)
