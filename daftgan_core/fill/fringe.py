"""Finding an object's fringe: its soft edge, halo or ringing, where that lies just outside the mask.

The photo is read along the normals of the mask's outline. There is an object if an edge follows the outline. It has a
fringe as far out as the photo still leans toward its colour, or away from it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window

MOST_POINTS = 800
SHORTEST_OUTLINE = 16
THIN_FRINGE = 4
"""The most, in pixels, that a thin hole is widened by. A thicker one may have a sixth of its depth more."""
LONG_OUTLINE = 30
INSIDE = 4
"""Steps along each normal, into the hole."""
OUTSIDE = 16
"""Steps out of it. The fringe can take the first half; the rest show what chance gives."""
NOISE = 0.02
"""Differences below this, with white at 1, are not seen."""
LEAST_FOLLOWING = 0.16
"""An edge must lie on this much more of the outline than it does further out, beside what chance gives."""
CHANCE = 1.6
CERTAIN = 0.85
STRETCH = 12
"""Steps along the outline that count as one independent look."""
LEAST_TINGE = 0.065
"""There is a fringe if the first step outside has this much of the object's colour."""
FADED = 0.008, 0.045
"""The fringe ends where this share of the object's colour is left: on a plain ground, and on a rough one."""


def with_fringes(hole: np.ndarray, windows: Sequence[Window]) -> np.ndarray:
    """Return `hole`, boolean or a coverage, widened in the windows that have a fringe. If none has, it is `hole`.

    The windows must still hold their painted pixels.
    """
    wider = hole
    for window in windows:
        if not (width := fringe_width(window)):
            continue
        wider = hole.copy() if wider is hole else wider
        box = window.target.grown(width) & Box.of(hole)
        own = np.zeros(box.shape, np.uint8)
        own[window.target.within(box)] = window.coverage
        disc = np.hypot(*np.ogrid[-width : width + 1, -width : width + 1]) <= width + 0.5
        np.maximum(wider[box.slices], cv2.dilate(own, disc.view(np.uint8)).astype(hole.dtype), out=wider[box.slices])
    return hole if wider is not hole and wider.all() else wider


def fringe_width(window: Window) -> int:
    """In pixels; 0 if there is none. Where the edge is too soft to show in short steps, longer ones are tried."""
    outlines = cv2.findContours(window.coverage, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    outlines = [outline[:, 0] for outline in outlines if len(outline) >= SHORTEST_OUTLINE]
    if not outlines:
        return 0
    points = np.concatenate(outlines)
    length = len(points)
    every = 1 + len(points) // MOST_POINTS
    ahead, behind = (np.concatenate([part for x in outlines for part in (x[n:], x[:n])])[::every] for n in (3, -3))
    normals = (ahead - behind)[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*(ahead - behind).T), 1)[:, None]
    points = np.add(points[::every], (window.inner.left, window.inner.top))
    width = 0
    for step in (1, 2, 4):
        # A long step is for a large outline, or for a fringe that outlasted the shorter step.
        if not width and step > 1 and length < LONG_OUTLINE * step**3:
            break
        profiles = _profiles(window, points, normals, step)
        looks = len(profiles) * every / (STRETCH * step)
        if len(profiles) >= SHORTEST_OUTLINE and _follows_edge(profiles, looks):
            steps, plain = _steps_in_fringe(profiles)
            width = max(width, step * steps)
            if steps < (4 if plain else 7):  # on a plain ground, a long faint tail would show
                break
    return width and min(width, THIN_FRINGE if window.thin else round(THIN_FRINGE + window.thickness / 6))


def _profiles(window: Window, points: np.ndarray, normals: np.ndarray, step: int) -> np.ndarray:
    """Points x steps x channels. Normals that leave the window, or meet another hole, are left out."""
    distances = 1.2 + step * np.arange(-INSIDE, OUTSIDE)
    xs, ys = np.rint(points.T[..., None] + normals.T[..., None] * distances).astype(np.intp)
    ends_x, ends_y = xs[:, :: len(distances) - 1], ys[:, :: len(distances) - 1]
    inside = ((ends_x >= 0) & (ends_y >= 0) & (ends_x < window.box.width) & (ends_y < window.box.height)).all(1)
    places = (ys * window.box.width + xs)[inside]
    places = places[~window.hole.take(places[:, INSIDE:]).any(1)]
    values = to_unit(window.pixels.reshape(-1, window.pixels.shape[2]).take(places, 0))
    if window.pixels.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=1, neginf=0).clip(-1e6, 1e6)
    if window.has_alpha:
        values[..., :-1] *= values[..., -1:]
    return values


def _follows_edge(profiles: np.ndarray, looks: float) -> bool:
    changes = np.abs(profiles[:, 3:] - profiles[:, :-3]) @ np.ones(profiles.shape[2], np.float32) / profiles.shape[2]
    near, far = changes[:, :4].max(1), changes[:, 7:11].max(1)
    following = np.count_nonzero(near > 1.5 * far + NOISE / 2) - np.count_nonzero(far > 1.5 * near + NOISE / 2)
    return bool(following / len(profiles) > min(LEAST_FOLLOWING + CHANCE / np.sqrt(looks), CERTAIN))


def _steps_in_fringe(profiles: np.ndarray) -> tuple[int, bool]:
    """Also return whether the ground is plain."""
    middle = INSIDE + OUTSIDE // 2
    ground = profiles[:, middle - 1 : middle + 1].mean(1, keepdims=True)
    towards = profiles[:, :2].mean(1, keepdims=True) - ground
    contrast = np.square(towards).sum(2)
    leaning = ((profiles[:, INSIDE:] - ground) * towards).sum(2) / (contrast + NOISE**2)
    # Only where the object stands out from the ground's own texture can its colour be told.
    texture = np.square(profiles[:, middle - 2 :] - ground).sum(2).mean(1)
    weight = contrast[:, 0] / (contrast[:, 0] + 9 * texture + 8 * NOISE**2) + 1e-6
    # Each near step is set against its mirror image beyond the ground.
    tinged = np.average(np.abs(leaning).clip(0, 1), 0, weight)
    tinged = tinged[: OUTSIDE // 2] - tinged[: OUTSIDE // 2 - 1 : -1]
    if tinged[0] < LEAST_TINGE or tinged[0] < 1.4 * tinged[3]:  # a fringe fades, and a likeness by chance does not
        return 0, False
    # Flat paint, as on a part that was blacked out, has no ringing: only a soft edge counts.
    is_flat = (profiles[:, :2] == profiles[0, 0]).all(2).mean() > 0.9
    if is_flat and np.median(leaning[:, 0] - leaning[:, 2]) < LEAST_TINGE:
        return 0, False
    faded = np.clip(0.5 * np.sqrt(np.median(texture / (contrast[:, 0] + NOISE**2))), *FADED)
    return 2 + int(np.append(tinged[1:] < faded, True).argmax()), bool(faded < FADED[1] / 2)
