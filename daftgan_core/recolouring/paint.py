"""Which colour the thing under a mask has, and where it has it. This looks at a small picture.

A vivid paint is known by its hue, pixel by pixel. A pale or dark one is known by the edges around it.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.recolouring.cars import car_paint
from daftgan_core.recolouring.reach import Edges
from daftgan_core.recolouring.tones import DARK, brightness, chroma, hue_parts, length, ramp, strongest, tint

SAMPLES = 400
VIVID = 0.23
"""The least strength of a vivid paint's tint."""
VIVID_IF_WARM = 0.48
"""Or if light. Wood and skin have the hue of a beige paint, and a pastel one loses its hue in the sun."""
SKY_TINT = 0.4
"""A black car that mirrors the sky can be this blue."""
LOOSENESS = 0.06
"""A mask is taken to be loose by about this share of its size."""
SMALL_BRUSH = 14
"""Or by up to this many pixels, however small it is."""
PLAIN_EDGE = 0.08
"""A change from one pixel to the next that is no more an edge for being greater."""
SMALL_PART = 0.03
"""Of the largest. A smaller island of the paint's colour may well be something else."""


@dataclass(frozen=True, eq=False)
class Paint:
    colour: np.ndarray
    """Where it is well lit, and mirrors nothing."""
    region: np.ndarray
    """Boolean: where it is or, for a vivid paint, where its hue is to be looked for."""
    joined: np.ndarray | None = None
    """Only for a vivid paint. From 0 to 1: no edge parts a pixel from it, so its hue may stray further."""
    leeway: float = 0
    """The tangent of the angle by which a vivid paint's own hue varies."""
    glossy: bool = False


class Survey:
    """A small picture and its mask."""

    def __init__(self, planes: np.ndarray, mask: np.ndarray) -> None:
        self.planes = np.stack([blur(plane, 0.7) for plane in planes])
        self.mask = mask
        self.size = np.count_nonzero(mask) ** 0.5
        self.depth = np.minimum(depth(mask), self.size)
        self.features = _features(self.planes)

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.planes)

    def paint(self) -> Paint:
        colour = self._main_colour()
        mirrors_sky = length(tint(colour)) < SKY_TINT and colour[0] < colour[1] < colour[2]
        if (mirrors_sky or not _is_vivid(colour)) and (car := self._car):
            return self._vivid(car.colour) if _is_vivid(car.colour) and not mirrors_sky else car
        return self._vivid(colour) if _is_vivid(colour) else self._pale(colour)

    def _main_colour(self) -> np.ndarray:
        """The commonest, but for the background, and with a leaning against skin, glass and shadow."""
        colours = _samples(self.planes, np.minimum(self.depth / (2 * LOOSENESS * self.size), 1) ** 2)
        features = _features(colours)
        alike = _likeness(features, features)
        score = common = alike.mean(1)
        if not self.mask.all():
            around = _features(_samples(self.planes, dilate(self.mask, 4) & ~self.mask))
            score = common * (0.25 + common / (common + 2 * _likeness(features, around).mean(1)))
        vividness = 1 + 1.2 * ramp(length(features[:2]), 0.2, 0.6)
        leaning = np.where(_is_skin(features[:2]), 0.4, vividness) * (1 + ramp(strongest(colours), 0.15, 0.4))
        return np.average(colours, 1, alike[np.argmax(score * leaning)] ** 2).astype(np.float32)

    @cached_property
    def _car(self) -> Paint | None:
        box = Box.around(self.mask)
        if (chance := car_paint(brightness(self.planes)[box.slices])) is None:
            return None
        region = self.mask.copy()
        region[box.slices] &= chance > 0.5
        if np.count_nonzero(region) < 0.15 * self.size**2:
            return None
        # It misses patches of plain paint, which no edge parts from the rest.
        possible = self.mask.copy()
        possible[box.slices] &= chance > 0.04
        sure = ~dilate(~region, 2)
        to_paint, to_other = (self.edges.cost_from(starts) for starts in (sure, ~possible))
        region |= possible & (to_paint < 0.02) & (to_paint < to_other)
        # The network sees no colour, so it may take in a lamp.
        usual = np.median(self.features[:2, region], 1)[:, None, None]
        region &= (length(self.features[:2] - usual) < 0.45) | (length(chroma(self.planes)) < 0.15)
        return Paint(self._lit(region), region, glossy=True)

    def _vivid(self, colour: np.ndarray) -> Paint:
        """All of the mask, but for what an edge parts from the paint and is plainly background or skin."""
        strength = float(length(tint(colour)))
        distance = length(self.features - _features(colour)[:, None, None])
        own = self.mask & (distance <= max(0.08 + 0.15 * strength, distance[self.mask].min()))
        seeds, from_paint, other = self._without_background(own, colour)
        along, across = hue_parts(self.features[:2], colour)
        purity = along / strength
        # A background of another hue is safe as it is, and the mixed pixels along it must lose their paint.
        for part, stray in ((along, across), hue_parts(self.outside[:2], colour)):
            other &= (part > 0.1 * strength) & (np.abs(stray) < 0.7 * part)
        other = _without_threads(other, 1)
        paler = self.mask & (purity > 0) & (purity < 0.85) & (from_paint > 0.06) & ~seeds
        thickness = 1 + int(0.01 * self.size)
        skin = _without_threads(paler & _is_skin(self.features[:2]), thickness)
        skin = dilate(_without_threads(paler, 1) & dilate(skin, 6 * thickness), 1) & ~seeds  # with lips and cheeks
        # Where a car mirrors the sky, its paint can look like skin, or like what is behind it.
        if (skin | other & self.mask).any():
            other = other & ~self._car.region if self._car else other | skin
        region = self.mask & ~other
        family = region & (purity > 0.45) & (np.abs(across) < 0.25 * along)
        gaps = np.abs(across[seeds]) / np.maximum(along[seeds], 1e-3)
        leeway = np.clip(1.5 * np.percentile(gaps, 90), 0.14, 0.3)
        in_fold = ~dilate(~dilate(seeds, 2 * thickness), 2 * thickness)
        joined = np.maximum(ramp(from_paint, 0.35, 0.1), in_fold, dtype=np.float32)
        return Paint(self._lit(family | seeds), region, joined, float(leeway))

    def _pale(self, colour: np.ndarray) -> Paint:
        """What is joined to the plainest of the paint, with no edge between or with no great change of colour."""
        difference = self.features - _features(colour)[:, None, None]
        off_tint, lighter = length(difference[:2]), difference[2]
        plain = self.mask & (off_tint < 0.04) & (np.abs(lighter) < 0.04)
        seeds, from_paint, background = self._without_background(plain, colour)
        # Shade is lit by other light, so the darker a pixel is, the further its tint may stray.
        usual = np.percentile(off_tint[self.mask & (from_paint < 0.02)], 80) + 0.01 / (colour.max() + DARK)
        stray = off_tint / (0.015 + 1.3 * usual + np.maximum(-lighter, 0))
        unlike = np.maximum(stray, np.maximum(-lighter / np.where(from_paint > 0.15, 0.115, 0.2), lighter / 0.1))
        burnt_out = (self.planes.min(0) > 0.94) & (brightness(colour) < 0.7)
        skin = _is_skin(self.features[:2]) & (off_tint > 0.15) & (from_paint > 0.03)
        others = background | burnt_out | skin | (lighter > 0.24) | ((unlike > 1) & (from_paint * unlike > 0.12))
        seeds |= (unlike < 0.5) & (from_paint < 0.2) & ~background
        nearer = self.edges.cost_from(seeds) < self.edges.cost_from(others & ~seeds) + 0.01
        region = self.mask & (seeds | cv2.medianBlur((nearer & ~others).view(np.uint8), 3).view(bool))
        return Paint(self._lit(region), region)

    def _without_background(self, plain: np.ndarray, colour: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of pixels that `plain`ly have the paint's colour, return those that are surely the thing's.

        Also return the cost of reaching each pixel from those, and the background, in the mask and out of it.
        """
        off_outside = length(self.features - self.outside)
        off_paint = length(self.features - _features(colour)[:, None, None])
        slack = self.slack
        rim = self.depth < min(max(LOOSENESS * self.size, 1.5 * slack + 2), 0.7 * self.depth.max())
        overshot = (self.depth <= slack) & (off_outside < np.maximum(2 * off_paint, 0.25))
        seeds = _large_parts(plain & ~overshot & (~rim | (off_outside > 0.2)), self.mask & ~rim)
        from_paint, from_outside = self.edges.cost_from(seeds), self.edges.cost_from(~self.mask)
        cut_off = (from_outside + 0.02 < from_paint) & (off_outside < np.maximum(0.6 * off_paint, 0.06))
        return seeds, from_paint, ~self.mask | (rim & ~seeds & (cut_off | overshot))

    @cached_property
    def outside(self) -> np.ndarray:
        """For each pixel, the features of the nearest one outside the mask."""
        if self.mask.all():
            return np.ones_like(self.features)
        _, nearest = cv2.distanceTransformWithLabels(
            self.mask.view(np.uint8), cv2.DIST_L2, 3, None, None, cv2.DIST_LABEL_PIXEL
        )
        outside = self.features[:, ~self.mask].take(np.asarray(nearest, np.intp) - 1, 1)
        return np.stack([blur(plane, 1.5) for plane in outside])

    @cached_property
    def slack(self) -> int:
        """How far the mask overshoots the thing. It is taken to do the same where no edge shows that.

        The thing's outline is at the depth where the colour changes most on the way in.
        """
        most = int(min(0.6 * self.depth.max(), max(LOOSENESS * self.size, SMALL_BRUSH)))
        rim = self.mask & (self.depth < most + 0.5)
        if most < 3 or not rim.any():
            return 0
        inward = _gradient(self.depth)[:, rim]
        changes = np.stack([(_gradient(plane)[:, rim] * inward).sum(0) for plane in self.features])
        change = np.minimum(length(changes * [[1], [1], [2]]), PLAIN_EDGE)
        rings = np.rint(self.depth[rim]).astype(int) - 1
        profile = np.bincount(rings, change) / np.maximum(np.bincount(rings), 1)
        peak = int(profile.argmax())
        return peak if profile[peak] > 1.3 * profile[: peak + 1].min() else 0

    def _lit(self, where: np.ndarray) -> np.ndarray:
        colours = _samples(self.planes, where)
        order = np.argsort(brightness(colours))
        return np.asarray(colours[:, order[SAMPLES * 35 // 100 : SAMPLES * 75 // 100]].mean(1))


def _features(planes: np.ndarray) -> np.ndarray:
    """Distances between these say how unlike two paints are. Light and shade count for little."""
    return np.concatenate([tint(planes), 0.16 * np.log(np.maximum(strongest(planes), 0) + DARK)[None]])


def _gradient(plane: np.ndarray) -> np.ndarray:
    return np.stack([cv2.Sobel(plane, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1)])


def _samples(planes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    total = np.cumsum(weight, dtype=np.float64)
    return planes.reshape(3, -1)[:, np.searchsorted(total, (np.arange(SAMPLES) + 0.5) * total[-1] / SAMPLES)]


def _likeness(features: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 to 1, for every pair. A vivid paint varies more than a pale one."""
    tolerance = 0.08 + 0.14 * length(features[:2])
    return np.asarray(np.exp(-0.5 * np.square(length(features[:, :, None] - others[:, None]) / tolerance[:, None])))


def _is_vivid(colour: np.ndarray) -> bool:
    x, y = tint(colour)
    is_warm = 0 < y < 2.5 * x
    return bool(
        np.hypot(x, y) > (VIVID_IF_WARM if is_warm or colour.max() > 0.7 else VIVID) and length(chroma(colour)) > 0.1
    )


def _is_skin(tints: np.ndarray) -> np.ndarray:
    """Any skin lies between red and orange, and is neither grey nor fully saturated."""
    x, y = tints
    return np.asarray((x > 0.12) & (x < 0.55) & (y > 0.1 * x) & (y < 0.75 * x))


def _without_threads(where: np.ndarray, radius: int) -> np.ndarray:
    return dilate(~dilate(~where, radius), radius)


def _large_parts(where: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    if not where.any():
        return otherwise
    _, parts, stats, _ = cv2.connectedComponentsWithStats(where.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    return np.asarray(where & (areas >= SMALL_PART * areas[1:].max())[parts])
