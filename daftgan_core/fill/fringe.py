"""Finding an object's fringe: its soft edge, halo, ringing or colour bleed, where that lies just outside the mask.

The photo is read along the normals of the mask's outline, and each change on the way out is set against the furthest
one. There is an object if the changes at the outline stand out. Its fringe goes on for as long as they still do.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window

MOST_POINTS = 500
SHORTEST_OUTLINE = 16
THIN_FRINGE = 3
"""The most, in pixels, that a hairline is widened by. A thicker hole may have a quarter of its depth more."""
LONG_OUTLINE = 30
INSIDE, OUTSIDE = 4, 8
"""Steps along each normal, into the hole and out of it."""
SPAN = 2
"""A change is measured over this many steps."""
NOISE = 0.008
"""Changes below this, with white at 1, are hardly seen."""
STRETCH = 12
"""Steps along the outline that count as one independent look."""
OBJECT, START, TAIL = (0.15, 1.3), (0.06, 0.5), (0.08, 0.15)
"""How far changes must stand out to show an object, a fringe, and that it goes on: at least, and times chance."""
CERTAIN = 0.75
NEIGHBOURHOOD = 96
"""Thin holes about this many pixels apart share a fringe, as some letters of a line show too little alone."""


def with_fringes(hole: np.ndarray, windows: Sequence[Window]) -> np.ndarray:
    """Return `hole`, boolean or a coverage, widened in the windows that have a fringe. If none has, it is `hole`.

    The windows must still hold their painted pixels.
    """
    widths = np.array([fringe_width(window) for window in windows])
    if not widths.any():
        return hole
    wider = hole.copy()
    for window, width in zip(windows, _shared(widths, windows), strict=True):
        if width:
            box = window.target.grown(width) & Box.of(hole)
            own = np.zeros(box.shape, np.uint8)
            own[window.target.within(box)] = window.coverage
            disc = np.hypot(*np.ogrid[-width : width + 1, -width : width + 1]) <= width + 0.5
            wider[box.slices] = np.maximum(wider[box.slices], cv2.dilate(own, disc.view(np.uint8)))
    return hole if wider.all() else wider


def fringe_width(window: Window) -> int:
    """In pixels; 0 if there is none. Where the edge is too soft to show in short steps, longer ones are tried."""
    outlines = cv2.findContours(window.coverage, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    outlines = [outline[:, 0] for outline in outlines if len(outline) >= SHORTEST_OUTLINE]
    if not outlines:
        return 0
    points = np.concatenate(outlines)
    every = 1 + len(points) // MOST_POINTS
    ahead, behind = (np.concatenate([part for x in outlines for part in (x[n:], x[:n])])[::every] for n in (3, -3))
    normals = (ahead - behind)[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*(ahead - behind).T), 1)[:, None]
    points = np.add(points[::every], (window.inner.left, window.inner.top))
    width = 0
    for step in (1, 2, 4):
        # A long step is for a large outline, or for a fringe that outlasted the shorter step.
        if not width and step > 1 and (window.thin or len(points) * every < LONG_OUTLINE * step**3):
            break
        profiles = _profiles(window, points, normals, step)
        if profiles.shape[2] < SHORTEST_OUTLINE:
            break
        chance = np.sqrt(STRETCH * step / (profiles.shape[2] * every))
        edge, start, tail = (min(least + share * chance, CERTAIN) for least, share in (OBJECT, START, TAIL))
        if _standing_out(profiles, slice(INSIDE)).max() > edge:
            scores = _standing_out(profiles, slice(INSIDE, -1))
            # Flat paint, as on a part that was blacked out, must show its soft edge beyond doubt.
            is_flat = (profiles[1] == profiles[1, :, :1]).all(0).mean() > 0.9
            limits = [edge if is_flat else start, *[tail] * (len(scores) - 1)]
            steps = int(np.append(scores > limits, False).argmin())
            width = max(width, step * steps + (steps == 1))
            if not steps or window.thin or scores[-2] < scores[0] / 2:  # only a blur fades so slowly
                break
    return min(width, round(THIN_FRINGE + window.thickness / 4)) if width > THIN_FRINGE else width


def _shared(widths: np.ndarray, windows: Sequence[Window]) -> list[int]:
    """Thin windows all take their median width, if one of them in the same or the next cell of a grid has a fringe."""
    found = np.array([window.thin for window in windows]) & (widths > 0)
    usual = int(np.ceil(np.median(widths[found]))) if found.any() else 0
    cells = [np.array(window.target) // NEIGHBOURHOOD + (0, 0, 1, 1) for window in windows]
    grid = np.zeros(np.max(cells, 0)[2:], np.uint8)
    areas = [grid[top:bottom, left:right] for top, left, bottom, right in cells]
    for index in np.flatnonzero(found):
        areas[index][:] = usual
    grid[:] = cv2.dilate(grid, np.ones((3, 3), np.uint8))
    return [int(area.max() if x.thin else width) for x, area, width in zip(windows, areas, widths, strict=True)]


def _profiles(window: Window, points: np.ndarray, normals: np.ndarray, step: int) -> np.ndarray:
    """Steps x components x points. Normals that leave the window, or meet another hole, are left out.

    The components are the brightness and each channel's difference from it, since in a JPEG colour spreads further.
    """
    distances = 1.2 + step * np.arange(-INSIDE, OUTSIDE)[:, None]
    xs, ys = np.rint(points.T[:, None] + normals.T[:, None] * distances).astype(np.intp)
    inside = ((xs >= 0) & (ys >= 0) & (xs < window.box.width) & (ys < window.box.height)).all(0)
    places = (ys * window.box.width + xs)[:, inside]
    places = places[:, ~window.hole.take(places[INSIDE:]).any(0)]
    channels = window.pixels.shape[2]
    values = to_unit(window.pixels.reshape(-1, channels).take(places, 0))
    if window.pixels.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=1, neginf=0).clip(-1e6, 1e6)
    if window.has_alpha:
        values[..., :-1] *= values[..., -1:]
    return np.asarray((np.eye(channels + 1, channels, dtype=np.float32) - 1 / channels) @ values.swapaxes(1, 2))


def _standing_out(profiles: np.ndarray, steps: slice) -> np.ndarray:
    """For each of those steps, from 0 to 1: how far its changes exceed the furthest, or all go the same way."""
    changes = profiles[:-SPAN] - profiles[SPAN:]
    near, far = changes[steps], changes[-1]
    scale = 1 / ((np.abs(near) + np.abs(far) + NOISE) * profiles.shape[2])
    larger = ((np.abs(near) - np.abs(far)) * scale).sum(2)
    one_way = np.abs(((near - far) * scale).sum(2))
    return np.asarray(np.maximum(larger, one_way).max(1))
