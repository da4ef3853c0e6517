"""Lettering on photos: captions, stamps, credits and signs, with their outlines and shadows."""

import string
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import blur, resize
from daftgan_core.training.marks.backdrops import Sample, as_jpeg, log_uniform, noise

SIDE = 96
SHEET = 176
SHEETS = 2500
"""Drawing text is slow, so sheets of it are drawn once and laid in many ways."""
SIZES = 15, 52
"""Of the type, in pixels. The finder scales each line to about the middle of this range."""
EDGE = 0.2
"""A letter ends where its opacity has fallen to this share."""
_DIGITS = string.digits + "   ':/-."
_ALPHABETS = (
    string.ascii_lowercase * 2 + string.ascii_uppercase + "        .,'!?&@()©-",
    string.ascii_uppercase + string.digits + "      /#",
    _DIGITS,
    *("".join(map(chr, range(*ends))) for ends in ((0x410, 0x450), (0x627, 0x63B), (0x905, 0x93A), (0x4E00, 0x5E00))),
)
_HOW_OFTEN = 5, 3, 2, 1, 1, 1, 5
_COLOURS = (255, 255, 255), (255, 255, 255), (240, 240, 240), (0, 0, 0), (25, 25, 25), (255, 130, 30), (255, 230, 40)


class Lettering:
    side = SIDE

    def __init__(self, random: np.random.Generator, fonts: Path, sheets: int = SHEETS) -> None:
        """Each folder in `fonts` is drawn from equally often."""
        self._random = random
        families = dict[Path, list[Path]]()
        for path in sorted(fonts.rglob("*.[ot]t[fc]")):
            families.setdefault(path.parent, []).append(path)
        if not families:
            raise InputError(f"{fonts}: has no TrueType or OpenType fonts")
        self._families = list(families.values())
        self._sheets = [self._sheet() for _ in range(sheets)]

    def sample(self, rgb: np.ndarray) -> Sample:
        random = self._random
        if random.random() < 0.2:  # paper, or a sign
            plain = self._colour() * (1 + 0.05 * noise(random, (SIDE, SIDE), 40))[..., None]
            rgb = plain + random.uniform(0, 0.25) * (rgb - plain)
        ground = rgb
        covered = np.zeros((SIDE, SIDE), np.float32)
        if random.random() < 0.9:
            for opacity, colour, strength in self._coats():
                rgb = rgb + (strength * opacity)[..., None] * (colour - rgb)
                covered = np.maximum(covered, opacity)
        marked = covered > EDGE
        seen = cv2.cvtColor(cv2.absdiff(rgb, ground), cv2.COLOR_RGB2GRAY) > 4
        weight = np.where(marked, np.where(seen, 1.5, 0.5), 1).astype(np.float32)
        return Sample(self._photographed(rgb), marked, weight)

    def _coats(self) -> list[tuple[np.ndarray, np.ndarray, float]]:
        """From the lowest up, each with its opacity, colour and strength."""
        random = self._random
        top, left = random.integers(20, SHEET - SIDE - 20, size=2)
        sheet = self._sheets[random.integers(len(self._sheets))][top : top + SIDE, left : left + SIDE]
        letters, outlined = cv2.split(blur(sheet / np.float32(255), log_uniform(random, 0.2, 0.9)))
        colour = self._colour()
        strength = 1.0 if random.random() < 0.55 else random.uniform(0.15, 0.8)
        contrasting = np.full(3, 0 if colour.mean() > 110 else 255, np.float32)
        has_outline = random.random() < 0.3
        coats = []
        if random.random() < 0.2:  # a drop shadow
            shadow = np.roll(outlined if has_outline else letters, random.integers(-1, 5, 2), (0, 1))
            coats.append((blur(shadow, log_uniform(random, 0.3, 2.2)), contrasting, strength * random.uniform(0.4, 1)))
        elif random.random() < 0.08:  # the glow of a date that was exposed on film
            coats.append(
                (blur(letters, random.uniform(1, 2.5)), colour * np.array([1, 0.5, 0.4], np.float32), strength)
            )
        if has_outline:
            ring = outlined if strength == 1 else outlined - letters
            coats.append((ring, contrasting if random.random() < 0.8 else self._colour(), strength))
        return [*coats, (letters, colour, strength)]

    def _colour(self) -> np.ndarray:
        if self._random.random() < 0.3:
            return self._random.uniform(0, 255, 3).astype(np.float32)
        return np.array(_COLOURS[self._random.integers(len(_COLOURS))], np.float32)

    def _sheet(self) -> np.ndarray:
        """Two channels of opacity: the letters, and the letters with an outline."""
        random = self._random
        family = self._families[random.integers(len(self._families))]
        size = log_uniform(random, *SIZES)
        font = ImageFont.truetype(family[random.integers(len(family))], size)
        lines = [self._line(font) for _ in range(random.choice([1, 1, 1, 2, 4]))]
        outline = max(1, round(size * random.uniform(0.03, 0.11)))
        spacing = size * random.uniform(0.1, 0.7)
        channels = []
        for stroke in (0, outline):
            channel = Image.new("L", (SHEET, SHEET))
            for number, line in enumerate(lines):
                place = SHEET / 2, SHEET / 2 + (number - (len(lines) - 1) / 2) * (size + spacing)
                ImageDraw.Draw(channel).text(place, line, 255, font, "mm", stroke_width=stroke)
            channels.append(np.array(channel))
        angle = random.choice([0, random.normal(0, 6), 90.0 * int(random.integers(4))], p=[0.45, 0.3, 0.25])
        turn = cv2.getRotationMatrix2D((SHEET / 2, SHEET / 2), angle, 1)
        return cv2.warpAffine(np.dstack(channels), turn, (SHEET, SHEET))

    def _line(self, font: ImageFont.FreeTypeFont) -> str:
        random = self._random
        lacking = bytes(font.getmask("\uffff"))
        while True:
            alphabet = _ALPHABETS[random.choice(len(_ALPHABETS), p=np.divide(_HOW_OFTEN, sum(_HOW_OFTEN)))]
            characters = [alphabet[index] for index in random.integers(len(alphabet), size=random.integers(3, 14))]
            line = "".join(each for each in characters if each == " " or bytes(font.getmask(each)) != lacking)
            if line.strip():
                return line

    def _photographed(self, rgb: np.ndarray) -> np.ndarray:
        random = self._random
        if random.random() < 0.15:
            rgb = rgb.mean(2, keepdims=True).repeat(3, 2)
        side = SIDE if random.random() < 0.6 else int(SIDE / random.uniform(1, 1.8))  # small text is enlarged
        rgb = resize(rgb, (side, side))
        rgb += log_uniform(random, 0.3, 7) * random.standard_normal((side, side, 1), np.float32)
        levels = cv2.convertScaleAbs(np.maximum(rgb, 0))
        if random.random() < 0.6:
            levels = as_jpeg(levels, int(random.integers(55, 98)))
        return resize(levels, (SIDE, SIDE))
