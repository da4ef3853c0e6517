"""A strip of the photo that is straightened along a line, and the evidence of a wire in it."""

import cv2
import numpy as np

_OPPONENTS = np.array([[0.3, 0.59, 0.11], [0.7, -0.7, 0], [0.35, 0.35, -0.7]])
"""Lightness, and two differences of colour."""
ALONG = 11
"""Texture is averaged over this many pixels along the line."""


def normals(line: np.ndarray) -> np.ndarray:
    """For N x 2 points, as x and y."""
    steps = np.gradient(line, axis=0)
    return steps[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*steps.T), 1e-9)[:, None]


def strip(rgb: np.ndarray, line: np.ndarray, reach: int) -> np.ndarray:
    """Return a row for each point of the line, and a column for each offset from -reach to reach."""
    places = line[:, None] + normals(line)[:, None] * np.arange(-reach, reach + 1)[:, None]
    sampled = cv2.remap(rgb, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.blur(cv2.transform(sampled.astype(np.float32), _OPPONENTS), (1, ALONG))


def flank(width: float) -> int:
    """How far from a wire's middle its background is read."""
    return round(0.75 * width + 2)


def ridges(colours: np.ndarray, width: float) -> np.ndarray:
    """For each channel, how far a band of that width lies above, or below, both of its sides."""
    middle = cv2.blur(colours, (2 * round(0.3 * width - 0.1) + 1, 1))
    sides = cv2.blur(colours, (2 * int(width / 6) + 1, 1))
    away = flank(width)
    sides = cv2.copyMakeBorder(sides, 0, 0, away, away, cv2.BORDER_REPLICATE)
    left, right = middle - sides[:, : -2 * away], middle - sides[:, 2 * away :]
    return np.maximum(np.minimum(left, right), 0) + np.minimum(np.maximum(left, right), 0)


def salience(ridge: np.ndarray) -> np.ndarray:
    """A ridge's strength, against the texture on its quieter side."""
    strength = np.sqrt((ridge**2).sum(2))
    texture = cv2.blur(np.median(strength, 1)[:, None] + np.percentile(strength, 70, 1)[:, None], (1, 31))
    return np.asarray(strength / (texture + 0.8))


def measured_width(colours: np.ndarray, width: float) -> tuple[float, float]:
    """Return the width at half height of the ridge in a strip's middle, and its offset. `width` is a first guess."""
    profile = np.median(colours - colours.mean(1, keepdims=True), 0)
    reach = colours.shape[1] // 2
    away = flank(width)
    away = min(away + 1 + away // 3, reach)
    profile = profile[reach - away : reach + away + 1]
    profile = profile - np.linspace(profile[0], profile[-1], len(profile))
    own = profile[away] / max(float(np.linalg.norm(profile[away])), 1e-6)
    places = np.arange(-away, away + 0.1, 0.25)
    height = np.interp(places, np.arange(-away, away + 1), profile @ own)
    low = height <= height[np.abs(places) <= width / 2].max() / 2
    first, last = places[low & (places < 0)].max(initial=-away), places[low & (places > 0)].min(initial=away)
    return float(max(last - first - 0.25, 1)), float(first + last) / 2
