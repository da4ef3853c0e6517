"""Walking poles, canes and leads, which are too thin for the detector and for Segment Anything."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Found, mask_of

HEIGHT = 200
"""The person's, in the picture that is searched. The lengths below are in its pixels."""
SHORTEST_PERSON = 70
"""In the photo's pixels. A smaller person's poles are thinner than one."""
HANDS = 0.15 * HEIGHT, 0.7 * HEIGHT
GROUND = 0.8 * HEIGHT, 1.2 * HEIGHT
"""How far below the top of the head a pole starts, and ends."""
SHORTEST_POLE = 0.22 * HEIGHT
BESIDE = 3.5
"""A pole differs from what is this far to each side of it,"""
CONTRAST = 7
"""by this many levels."""
GRIP = 9
"""How near to the person it starts."""
WIDTH = 7


def poles_of(rgb: np.ndarray, person: Found) -> Found | None:
    """A pole is a thin straight line that runs from a hand to the ground, or out aslant, and ends there."""
    body = Box.around(person.mask).moved(person.box.top, person.box.left)
    if body.height < max(SHORTEST_PERSON, body.width):
        return None
    box = body.grown(body.height * 2 // 3)._replace(top=body.top) & Box.of(rgb)
    shape = box.shape_at(HEIGHT / body.height)
    grey = blur(
        cv2.cvtColor(resize(rgb[box.slices], shape, cv2.INTER_CUBIC), cv2.COLOR_RGB2GRAY).astype(np.float32), 0.6
    )
    away = depth(resize(mask_of([person], box).view(np.uint8) * np.uint8(255), shape) < 128)
    drawn = np.zeros(shape, np.uint8)
    for hand, tip in _thin_lines(grey, away > 1):
        if pole := _followed(grey, away, hand, tip):
            cv2.line(drawn, pole[0], pole[1], 255, WIDTH)
    if not drawn.any():
        return None
    mask = resize(drawn, box.shape) > 127
    tight = Box.around(mask)
    return Found(person.kind, tight.moved(box.top, box.left), mask[tight.slices])


def _thin_lines(grey: np.ndarray, outside: np.ndarray) -> list[np.ndarray]:
    """Those that are steep enough to be a pole, each as its upper and its lower end."""
    lines = []
    for kind in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT):
        thin = (cv2.morphologyEx(grey, kind, np.ones((1, 7))) > 2 * CONTRAST) & outside
        found = cv2.HoughLinesP(
            thin.view(np.uint8), 1, np.pi / 180, 30, minLineLength=0.8 * SHORTEST_POLE, maxLineGap=4
        )
        for ends in [] if found is None else found.reshape(-1, 2, 2):
            across, down = np.abs(ends[1] - ends[0])
            if down > 0.45 * across:
                lines.append(ends[np.argsort(ends[:, 1])].astype(np.float32))
    return lines


def _followed(grey: np.ndarray, away: np.ndarray, upper: np.ndarray, lower: np.ndarray) -> list[list[int]] | None:
    """Follow the line both ways. Return its ends, if they are a pole's."""
    along = (lower - upper) / np.linalg.norm(lower - upper)
    places = (upper + lower) / 2 + along * np.arange(-HEIGHT, HEIGHT + 1, dtype=np.float32)[:, None]
    sideways = np.multiply.outer([0, -1, 1, -BESIDE, BESIDE], [[along[1], -along[0]]]).astype(np.float32)
    *middle, left, right = cv2.remap(grey, places + sideways, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    distance = cv2.remap(away, places[None], None, cv2.INTER_LINEAR, borderValue=HEIGHT)[0]
    darker = np.minimum(left, right) - np.min(middle, 0)
    lighter = np.max(middle, 0) - np.maximum(left, right)
    ridge = max(darker, lighter, key=lambda values: values[HEIGHT - 15 : HEIGHT + 15].mean()) > CONTRAST
    goes_on = np.convolve(ridge & (distance > 1), np.ones(11) / 11, "same") > 0.45
    stops = np.flatnonzero(~goes_on)
    first, last = stops[stops <= HEIGHT].max(initial=0), stops[stops >= HEIGHT].min(initial=2 * HEIGHT)
    if last - first < SHORTEST_POLE or ridge[first:last].mean() < 0.85:
        return None
    first = max(first - GRIP, 0)
    is_held = distance[first : first + GRIP + 1].min() < 2 and HANDS[0] < places[first + GRIP, 1] < HANDS[1]
    comes_out_above = goes_on[:first].sum() > SHORTEST_POLE / 3
    is_planted = GROUND[0] < places[last, 1] < GROUND[1]
    is_swung = abs(along[0]) > 0.5 and places[last, 1] < GROUND[0] and last - first > 1.8 * SHORTEST_POLE
    if not is_held or comes_out_above or not (is_planted or is_swung):
        return None
    return np.rint([places[first], places[last] + GRIP * along]).astype(int).tolist()
