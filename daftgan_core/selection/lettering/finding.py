"""From a picture to the letters of the text that is asked for."""

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.lettering import letters, lines, overlays
from daftgan_core.selection.marker import Marker
from daftgan_core.selection.marks import CAPTION, DATE_STAMP, TEXT
from daftgan_core.selection.things.found import Found, mask_of

DETECTING = 0.7
"""Its share of the progress bar."""
LEGIBLE = 0.65
"""The reader's confidence."""
SAME_LINE = 0.4
"""Two finds are one line if they share this much of the smaller."""


def find_lettering(rgb: np.ndarray, kinds: frozenset[str], control: Control) -> list[Found]:
    """One find for each line. `rgb` is an 8-bit sRGB picture."""
    photo = Box.of(rgb)
    marker = Marker(letters.WEIGHTS)

    def examine(line: lines.Line) -> Found | None:
        is_wanted = TEXT in kinds or (CAPTION in kinds and overlays.is_caption(line, photo))
        if not (is_wanted or (DATE_STAMP in kinds and overlays.in_corner(line, photo))):
            return None
        if is_wanted and line.confidence >= letters.SURE_LINE:  # the reader does not know every script
            return letters.letters_of(rgb, line, marker, control)
        readings = lines.read(rgb, line, control)
        if line.confidence < letters.SURE_LINE and not any(map(_is_legible, readings)):
            return None
        find = letters.letters_of(rgb, line, marker, control)
        if is_wanted or find is None:
            return find
        is_stamp = any(overlays.is_date(text) or overlays.is_glowing_number(text, rgb, find) for text, _ in readings)
        return find if is_stamp else None

    seen = lines.find_lines(rgb, control.part(0, DETECTING))
    found = list[Found]()
    for number, line in enumerate(seen):
        control.part(DETECTING, 1).reached(number / len(seen))
        if find := examine(line):
            for other in [other for other in found if _is_same(find, other)]:
                found = [each for each in found if each is not other]
                find = find.joined(other)
            found.append(find)
    return found


def _is_legible(reading: lines.Reading) -> bool:
    """Railings and rows of people pass for text until they are read."""
    return len(set(filter(str.isalnum, reading.text))) >= 2 and reading.confidence > LEGIBLE


def _is_same(find: Found, other: Found) -> bool:
    if not (shared := find.box & other.box).area:
        return False
    smaller = min(np.count_nonzero(find.mask), np.count_nonzero(other.mask))
    return bool(np.count_nonzero(mask_of([find], shared) & mask_of([other], shared)) > SAME_LINE * smaller)
