"""The diverse mask generator. Every function returns a uint8 square that is 1 in the hole."""

import cv2
import numpy as np
from numpy.random import Generator


def centre(side: int) -> np.ndarray:
    hole = np.zeros((side, side), np.uint8)
    hole[side // 4 : -side // 4, side // 4 : -side // 4] = 1
    return hole


def rectangles(side: int, random: Generator) -> np.ndarray:
    hole = np.zeros((side, side), np.uint8)
    for _ in range(random.integers(1, 4)):
        height, width = random.integers(side // 8, side // 2, 2)
        top, left = random.integers(0, side - height + 1), random.integers(0, side - width + 1)
        hole[top : top + height, left : left + width] = 1
    return hole


def irregular(side: int, random: Generator, least: float = 0.2, most: float = 0.5) -> np.ndarray:
    """Lines, circles and ellipses, 4 to 20 pixels wide at 256, that cover from `least` to `most` of it."""
    hole = np.zeros((side, side), np.uint8)
    wanted = random.uniform(least, most - 0.03)
    while cv2.mean(hole)[0] < wanted:
        drawn = hole.copy()
        shape = random.integers(3)
        start, end = random.integers(0, side, (2, 2)).tolist()
        width = max(1, round(random.uniform(4, 20) * side / 256))
        if shape == 0:
            cv2.line(drawn, start, end, 1, width)
        elif shape == 1:
            cv2.circle(drawn, start, width, 1, -1)
        else:
            angle, begin, stop = random.uniform(0, 180, 3)
            cv2.ellipse(drawn, start, [n // 2 for n in end], angle, begin, stop, 1, width)
        if cv2.mean(drawn)[0] <= most:
            hole = drawn
    return hole


def diverse(side: int, random: Generator) -> np.ndarray:
    """The paper's training masks: centre, rectangles or irregular."""
    choice = random.random()
    return centre(side) if choice < 0.1 else rectangles(side, random) if choice < 0.4 else irregular(side, random)


def blot(side: int, random: Generator) -> np.ndarray:
    """A hole as someone removing an object paints it: one lump, sometimes off the edge."""
    hole = np.zeros((side, side), np.uint8)
    middle = random.uniform(0.2, 0.8, 2) * side
    reach = random.uniform(0.14, 0.36) * side
    for _ in range(random.integers(1, 5)):
        place = (middle + random.normal(0, 0.3 * reach, 2)).astype(int).tolist()
        axes = (random.uniform(0.4, 1, 2) * reach + 1).astype(int).tolist()
        cv2.ellipse(hole, place, axes, random.uniform(0, 180), 0, 360, 1, -1)
    return hole


def block(side: int, random: Generator) -> np.ndarray:
    """A hole over part or most of a central subject: a rectangle, an ellipse, half of one, or a polygon."""
    hole = np.zeros((side, side), np.uint8)
    shape = random.random()
    middle = random.normal(0.5, 0.12, 2).clip(0.15, 0.85) * side
    reach = random.uniform(0.14, 0.33) * side * np.exp(random.normal(0, 0.22, 2))
    if shape < 0.4:
        first, last = np.rint([middle - reach, middle + reach]).astype(int).tolist()
        return cv2.rectangle(hole, first, last, 1, -1)
    if shape < 0.75:
        arc = random.choice([180, 360])
        axes = (reach * (1.6 if arc == 180 else 1.15) + 1).astype(int).tolist()
        return cv2.ellipse(hole, middle.astype(int).tolist(), axes, random.uniform(0, 360), 0, int(arc), 1, -1)
    angles = (np.arange(7) + random.random(7)) * 2 * np.pi / 7
    corners = middle + reach * random.uniform(0.9, 1.5, (7, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    return cv2.fillPoly(hole, [corners.astype(np.int32)], 1)


def stroke(side: int, random: Generator) -> np.ndarray:
    """A hole as someone brushing in grass or sky paints it, across the middle of a prompted window."""
    points = np.stack([np.linspace(0.15, 0.85, 4), 0.5 + random.normal(0, random.uniform(0.02, 0.2), 4)], 1) * side
    width = max(2, round(side * random.uniform(0.04, 0.3)))
    hole = cv2.polylines(np.zeros((side, side), np.uint8), [points.astype(np.int32)], False, 1, width)
    return hole if random.random() < 0.7 else np.ascontiguousarray(hole.T)
