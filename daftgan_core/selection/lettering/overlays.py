"""Telling a date stamp or a caption from the text of the scene."""

import re

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.lettering.lines import Line
from daftgan_core.selection.things.found import Found

MOST_TILT = 3
"""Degrees. A print lies a little askew on a scanner."""
TALLEST_STAMP = 0.12
"""Of the photo's shorter side."""
STAMP_FROM_EDGE = 0.2
STAMP_FROM_END = 0.35
"""A stamp lies within the first share of the edge that it runs along, and comes within the second of a corner."""
CAPTION_FROM_EDGE = 0.25
SHORTEST_CAPTION = 2
"""In its own heights."""
GLOWING_HUES = 3, 32
GLOWING_SATURATION = 110
GLOWING_VALUE = 150
"""As OpenCV counts them: the red, orange or yellow that a camera exposes its date in."""

_DAY = r"(?:[0-2]?\d|3[01])"
_YEAR = r"(?:(?:19|20)\d\d|'?\d\d)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_GAP = r"[\s./,'-]+"
_DATE = re.compile(
    "|".join(
        [
            rf"(?<![\d-])(?:{_YEAR}{_GAP}{_DAY}{_GAP}{_DAY}|{_DAY}{_GAP}{_DAY}{_GAP}{_YEAR})(?![./-]\d|\d(?!\d?:))",
            rf"\b{_MONTH}\W*{_DAY}?\W*{_YEAR}|{_YEAR}\W*{_MONTH}\W*{_DAY}",
            r"\d{4}\s*[年년]\s*\d\d?\s*[月월]",
            r"^\W*[0-2]?\d:[0-5]\d(?::[0-5]\d)?\s*(?:[ap]m)?\W*$",
        ]
    ),
    re.IGNORECASE,
)


def in_corner(line: Line, photo: Box) -> bool:
    """A stamp runs up the side of a photo that was taken upright."""
    corners = line.corners / photo.shape[::-1]
    if 90 - abs(line.angle) <= MOST_TILT:
        corners = corners[:, ::-1]
    elif abs(line.angle) > MOST_TILT:
        return False
    from_edges = np.minimum(corners, 1 - corners)
    is_near = from_edges[:, 0].min() < STAMP_FROM_END and from_edges[:, 1].mean() < STAMP_FROM_EDGE
    return bool(is_near and line.height < TALLEST_STAMP * min(photo.shape))


def is_date(reading: str) -> bool:
    """Whether it is a date or a time, and little else."""
    return bool(_DATE.search(reading)) and sum(map(str.isalpha, reading)) <= sum(map(str.isdigit, reading)) + 5


def is_glowing_number(reading: str, rgb: np.ndarray, letters: Found) -> bool:
    """The seven-segment figures on film are often misread, and lose their gaps. Their colour gives them away."""
    if sum(map(str.isdigit, reading)) < max(len(reading.replace(" ", "")) / 2, 2):
        return False
    hue, saturation, value = cv2.cvtColor(rgb[letters.box.slices], cv2.COLOR_RGB2HSV).transpose(2, 0, 1)
    glows = (hue >= GLOWING_HUES[0]) & (hue <= GLOWING_HUES[1])
    glows &= (saturation > GLOWING_SATURATION) & (value > GLOWING_VALUE)
    return bool(glows[letters.mask].mean() > 0.1 + glows[~letters.mask].sum() / max((~letters.mask).sum(), 1))


def is_caption(line: Line, photo: Box) -> bool:
    """Whether it is a level line near the top or the bottom."""
    from_edge = min(line.centre[1], photo.height - line.centre[1]) / photo.height
    is_level = abs(line.angle) <= MOST_TILT
    return is_level and from_edge < CAPTION_FROM_EDGE and line.length > SHORTEST_CAPTION * line.height
