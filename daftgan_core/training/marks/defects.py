"""The shapes of dust, hairs, scratches and cracks. Each function returns a square of opacity, from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.imaging.filters import blur, depth, resize
from daftgan_core.training.marks.backdrops import log_uniform, noise

FINER = 2
"""Shapes are drawn this much larger and reduced, so that a line can be thinner than a pixel."""
SIDE = 192
_CANVAS = FINER * SIDE


def speck(random: Generator) -> np.ndarray:
    """A grain of dust or a flake of dirt: from round to ragged, and often longer than it is wide."""
    radius = FINER * (log_uniform(random, 0.7, 4.5) if random.random() < 0.78 else log_uniform(random, 4, 14))
    side = FINER * 2 * (int(1.6 * radius) + 4)
    down, across = np.mgrid[:side, :side].astype(np.float32) - side / 2
    angle, stretch = random.uniform(0, np.pi), log_uniform(random, 1, 1.7)
    along = down * np.sin(angle) + across * np.cos(angle)
    aside = down * np.cos(angle) - across * np.sin(angle)
    distance = np.hypot(along / stretch, aside * stretch) / radius
    ragged = noise(random, (side, side), radius) + 0.4 * noise(random, (side, side), max(radius / 3, 1))
    return _finished(random, distance + random.uniform(0.05, 0.45) * ragged < 1, radius)


def hair(random: Generator) -> np.ndarray:
    """A fibre that curls smoothly."""
    width = FINER * log_uniform(random, 0.8, 8)
    steps = int(log_uniform(random, 4 + width / 2, 90))
    bending = noise(random, (1, steps), random.uniform(3, 14))[0] * log_uniform(random, 0.03, 0.4) / (width / 3) ** 0.3
    path = _path(random, np.cumsum(bending), 2.5 * FINER)
    return _finished(random, _stroke(random, path, width, random.uniform(0, 0.3)) > 0, width / 2)


def scratch(random: Generator) -> np.ndarray:
    """A straight line. Those that a camera or a lab makes run the length of the film."""
    width = FINER * log_uniform(random, 0.6, 4)
    if random.random() < 0.5:
        path = _path(random, np.zeros(80), 3 * FINER, random.normal(0, 0.015))
    else:
        steps = int(log_uniform(random, 6, 80))
        path = _path(random, np.arange(steps) * random.normal(0, 0.012), 3 * FINER)
    drawn = _stroke(random, path, width, random.uniform(0, 0.25)) > 0
    return _finished(random, drawn, width / 2, patchy=random.uniform(0.05, 0.45))


def crack(random: Generator) -> np.ndarray:
    """A break in a print's emulsion: it zigzags, swells and branches, and flakes come away along it."""
    width = FINER * log_uniform(random, 0.7, 5.5)
    drawn = np.zeros((_CANVAS, _CANVAS), np.uint8)
    paths = [_jagged_path(random, int(random.integers(20, 80)))]
    for _ in range(random.integers(7)):
        parent, branch = paths[random.integers(len(paths))], _jagged_path(random, int(log_uniform(random, 5, 50)))
        paths.append(branch - branch[0] + parent[random.integers(len(parent))])
    for number, path in enumerate(paths):
        own_width = width * (random.uniform(0.35, 0.9) if number else 1)
        drawn |= _stroke(random, path, own_width, random.uniform(0.2, 0.6))
    frayed = blur(drawn.astype(np.float32), 0.3 * width + 0.3)
    frayed *= 1 + random.uniform(0, 0.5) * noise(random, drawn.shape, max(0.8 * width, 2))
    return _finished(random, frayed > 0.33, width / 2, patchy=random.uniform(0.1, 0.45))


def _path(random: Generator, headings: np.ndarray, step: float, direction: float | None = None) -> np.ndarray:
    headings = headings + (random.uniform(0, 2 * np.pi) if direction is None else direction)
    points = np.cumsum(step * np.stack([np.cos(headings), np.sin(headings)], 1), 0)
    return points - points[len(points) // 2] + _CANVAS / 2


def _jagged_path(random: Generator, steps: int) -> np.ndarray:
    drift = np.cumsum(random.normal(0, random.uniform(0.02, 0.14), steps))
    kinks = noise(random, (1, steps), random.uniform(1, 4))[0] * random.uniform(0.1, 0.55)
    return _path(random, drift + kinks, 3 * FINER)


def _stroke(random: Generator, path: np.ndarray, width: float, swelling: float) -> np.ndarray:
    drawn = np.zeros((_CANVAS, _CANVAS), np.uint8)
    widths = width * np.exp(swelling * noise(random, (1, len(path)), random.uniform(2, 8))[0])
    points = np.rint(path * 16).astype(int).tolist()
    for start, end, here in zip(points, points[1:], widths, strict=False):
        cv2.line(drawn, start, end, 1, max(round(here - 0.5), 1), cv2.LINE_8, 4)
    return drawn


def _finished(random: Generator, shape: np.ndarray, half_width: float, patchy: float = 0.15) -> np.ndarray:
    """Give a shape uneven density and a soft edge, at its final size."""
    opacity = shape.astype(np.float32)
    if random.random() < 0.4:  # thinner toward its edge
        opacity = np.minimum(depth(shape) / (random.uniform(0.3, 1) * half_width + 1), 1)
    unevenness = noise(random, shape.shape, FINER * log_uniform(random, 1.5, 20))
    opacity *= (1 + random.uniform(0, 1.5) * patchy * unevenness).clip(0, 1)
    opacity = resize(opacity, (len(shape) // FINER,) * 2)
    opacity = blur(opacity, log_uniform(random, 0.3, min(0.7 + 0.2 * half_width, 1.7)))
    return opacity / max(float(opacity.max()), 0.4)
