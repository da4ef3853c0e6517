"""Damaged scans, with the lookalikes that must be left: grain, stars, lamps and print."""

import string
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.training.marks import defects
from daftgan_core.training.marks.backdrops import Sample, as_jpeg, log_uniform, noise

SIDE = 128
SHAPES = 1200
"""Of each kind. Drawing them is slow, so they are drawn once and laid in many ways."""
KINDS = defects.speck, defects.hair, defects.scratch, defects.crack
ON_FILM = 0.62, 0.24, 0.14, 0.0
ON_PRINTS = 0.36, 0.07, 0.13, 0.44
"""How often each kind comes."""
EDGE = 0.15
"""A defect ends where its opacity has fallen to this share."""
VISIBLE = 8
"""Levels. A defect that changes the picture by less than this, beside the grain, need not be found."""
WIDE = 10
"""Pixels."""
LEAST_CONTRAST = 14, 40
"""Levels, for the thinnest defect and for a wide one."""


class Shape(NamedTuple):
    opacity: np.ndarray
    width: float


class Scans:
    side = SIDE

    def __init__(self, random: np.random.Generator, shapes: int = SHAPES) -> None:
        self._random = random
        self._shapes = [[_trimmed(kind(random)) for _ in range(shapes)] for kind in KINDS]
        self._grains = [self._grain_sheet() for _ in range(24)]

    def sample(self, rgb: np.ndarray) -> Sample:
        random = self._random
        is_print = random.random() < 0.55
        rgb, white = self._aged(self._with_lookalikes(rgb), is_print)
        paper = self._paper(white) if is_print else None
        grain = log_uniform(random, 0.7, 7 if is_print else 14)
        sheet = self._grains[random.integers(len(self._grains))]
        top, left = random.integers(len(sheet) - SIDE, size=2)
        clean = cv2.scaleAdd(sheet[top : top + SIDE, left : left + SIDE], grain, rgb)
        damaged = clean.copy()
        importance = np.zeros((SIDE, SIDE), np.float32)
        count = 0 if random.random() < 0.15 else int(log_uniform(random, 1.5, 14))
        mostly_light = is_print or random.random() < 0.65
        for kind in random.choice(len(KINDS), count, p=ON_PRINTS if is_print else ON_FILM):
            is_break = is_print and KINDS[kind] in (defects.crack, defects.scratch)
            is_light = is_break or mostly_light == (random.random() < 0.92)
            shape = self._shapes[kind][random.integers(len(self._shapes[kind]))]
            colour = paper if is_light and paper is not None else self._colour(shape, is_light)
            self._lay(damaged, importance, shape, colour, is_break)
        change = cv2.cvtColor(cv2.absdiff(damaged, clean), cv2.COLOR_RGB2GRAY)
        marked = (importance > 0) & (change > VISIBLE + 0.8 * grain)
        # A defect's faint parts may go either way. Its plainest parts matter most.
        weight = np.where(marked, importance * (change / 50).clip(0.8 if is_print else 0.3, 1.6), importance == 0)
        return Sample(self._scanned(damaged, is_print), marked, weight.astype(np.float32))

    def _paper(self, white: np.ndarray) -> np.ndarray:
        """What shows through a print's cracks. It may be as dull as its own white, and yellowed."""
        lighter = white + self._random.random() ** 2 * (255 - white)
        return lighter - self._random.random() ** 3 * np.array([0, 20, 60])

    def _colour(self, shape: Shape, is_light: bool) -> np.ndarray:
        random = self._random
        is_dyed = shape.width < WIDE and random.random() < 0.05  # a scratch through some of the dye layers
        return (random.uniform(225, 260) if is_light else random.uniform(0, 25)) + random.normal(
            0, 40 if is_dyed else 2, 3
        )

    def _lay(self, rgb: np.ndarray, importance: np.ndarray, shape: Shape, colour: np.ndarray, is_break: bool) -> None:
        """Draw on both arrays. A small speck's pixels count for more, or it would hardly count at all."""
        random = self._random
        turned = np.rot90(shape.opacity, int(random.integers(4)))
        down, across = random.integers(SIDE, size=2).tolist()
        whole = Box.of(turned, down - len(turned) // 2, across - turned.shape[1] // 2)
        box = whole & Box.of(rgb)
        opacity = turned[box.within(whole)].astype(np.float32)
        part = rgb[box.slices]
        covered = opacity > EDGE
        # A wide, faint patch could as well be part of the picture.
        strength = random.uniform(np.interp(shape.width, (2, WIDE), (0.2, 0.5)), 1)
        contrast = strength * abs(colour.mean() - cv2.mean(part, covered.view(np.uint8))[1])
        if contrast < np.interp(0 if is_break else shape.width, (2, WIDE), LEAST_CONTRAST):
            return
        if is_break and random.random() < 0.6:  # its raised edge casts a shadow
            shadow = np.roll(opacity, random.integers(-3, 4, 2), (0, 1))
            part *= (1 - random.uniform(0.08, 0.45) * shadow)[..., None]
            covered |= shadow > 2 * EDGE
        part += (strength * opacity)[..., None] * (colour.astype(np.float32) - part)
        importance[box.slices][covered] = np.clip(40 / max(turned.shape), 1, 3) * min(1, (WIDE / shape.width) ** 0.5)

    def _with_lookalikes(self, rgb: np.ndarray) -> np.ndarray:
        random = self._random
        chance = random.random()
        if chance < 0.04:
            return blur(rgb, 8) * random.uniform(0, 0.2) + random.uniform(0, 30, 3).astype(np.float32) + self._stars()
        if chance < 0.08:
            return rgb * random.uniform(0.1, 0.5) + self._lamps()
        if chance < 0.11:
            return self._printed_on(rgb)
        return rgb

    def _stars(self) -> np.ndarray:
        """Many round points, of which most are faint."""
        random = self._random
        count = int(log_uniform(random, 6, 250))
        spread = random.uniform(0.5, 1.4)
        points = np.zeros((SIDE, SIDE, 3), np.float32)
        brightness = (18 * (1 + random.pareto(1.1, (count, 1)))).clip(0, 900) * 2 * np.pi * spread**2
        points[tuple(random.integers(SIDE, size=(2, count)))] = brightness * _light_colours(random, count, 0.15)
        return blur(points, spread)

    def _lamps(self) -> np.ndarray:
        """Round lights, each in a glow."""
        random = self._random
        lamps = np.zeros((SIDE, SIDE, 3), np.float32)
        for colour in _light_colours(random, int(log_uniform(random, 1, 25)), 0.4):
            centre = random.integers(SIDE, size=2).tolist()
            cv2.circle(lamps, centre, int(log_uniform(random, 1, 6)), (colour * random.uniform(150, 500)).tolist(), -1)
        return blur(lamps, random.uniform(0.6, 1.4)) + random.uniform(0.4, 1.2) * blur(lamps, random.uniform(2.5, 6))

    def _printed_on(self, rgb: np.ndarray) -> np.ndarray:
        random = self._random
        ink = np.zeros((SIDE, SIDE), np.uint8)
        size = log_uniform(random, 0.3, 1.2)
        for line in range(random.integers(1, 5)):
            text = "".join(random.choice(list(string.ascii_letters + string.digits + "iij.,:'     "), 20))
            origin = int(random.integers(-20, 40)), int(20 + 45 * size * (line + random.uniform(0, 0.2)))
            cv2.putText(ink, text, origin, int(random.integers(8)), size, 255, 1 + int(size), cv2.LINE_AA)
        return rgb + (ink / np.float32(255))[..., None] * (np.float32(random.choice([15, 240])) - rgb)

    def _aged(self, rgb: np.ndarray, is_print: bool) -> tuple[np.ndarray, np.ndarray]:
        """Soften it, and perhaps make it grey, toned, faded or a negative. Also return what white has become."""
        random = self._random
        rgb = np.minimum(rgb, 255)
        if random.random() < 0.75:
            rgb = blur(rgb, log_uniform(random, 0.4, 1.3))
        mixing = np.eye(3)
        is_grey = random.random() < (0.75 if is_print else 0.3)
        if is_grey:
            mixing = np.tile([0.3, 0.55, 0.15], (3, 1))
        black, white = np.full(3, random.uniform(0, 60)), np.full(3, 255 - 110 * random.random() ** 2)
        if is_print and random.random() < 0.7:  # sepia
            black *= 1 + random.uniform(0, 1) * np.array([0.7, 0, -0.6])
            white *= 1 - random.uniform(0, 1) ** 2 * np.array([0, 0.22, 0.6])
        elif not is_grey:
            white *= random.uniform(0.88, 1.04, 3)
        if not is_print and random.random() < 0.08:
            black, white = white * (1 if is_grey else np.array([1, 0.7, 0.5])), black
        return cv2.transform(rgb, np.column_stack([mixing * ((white - black) / 255)[:, None], black])), white

    def _grain_sheet(self) -> np.ndarray:
        random = self._random
        shape, size = (3 * SIDE, 3 * SIDE), log_uniform(random, 0.35, 1.5)
        shared, own = noise(random, shape, 1)[..., None], random.standard_normal((*shape, 3), np.float32)
        grain = blur(shared + np.float32(random.choice([0, 0, 0.3, 0.8])) * own, size)
        return grain / grain.std()

    def _scanned(self, rgb: np.ndarray, is_print: bool) -> np.ndarray:
        random = self._random
        if random.random() < (0.35 if is_print else 0.15):  # sharpened
            amount = random.uniform(0.3, 1.6)
            rgb = cv2.addWeighted(rgb, 1 + amount, blur(rgb, random.uniform(0.7, 1.5)), -amount, 0)
        levels = cv2.convertScaleAbs(np.maximum(rgb, 0))
        return as_jpeg(levels, int(random.integers(65, 98))) if random.random() < 0.3 else levels


def _trimmed(opacity: np.ndarray) -> Shape:
    box = Box.around(opacity > 0.01).grown(2) & Box.of(opacity)
    opacity = opacity[box.slices]
    return Shape(opacity.astype(np.float16), max(2 * float(depth(opacity > 0.3).max()) - 1, 1))


def _light_colours(random: np.random.Generator, count: int, spread: float) -> np.ndarray:
    """From bluish to orange."""
    return 1 + random.normal(0.3 * spread, spread, (count, 1)).clip(-0.6, 0.8) * np.array([0.6, 0, -1])
