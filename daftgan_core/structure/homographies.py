"""3 x 3 matrices from one picture's x and y to another's. Each function also takes a stack of them."""

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.structure.tuning import TUNING


def placing(x: float, y: float, scale: float = 1) -> np.ndarray:
    """From units of `scale` around a point to pixels."""
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])


def resizing(old: tuple[int, ...], new: tuple[int, ...]) -> np.ndarray:
    """From the pixels of a picture to those of its resized copy."""
    down, across = np.divide(new[:2], old[:2])
    return np.array([[across, 0, across / 2 - 0.5], [0, down, down / 2 - 0.5], [0, 0, 1]])


def moved(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`points` has x and y on its last axis."""
    projected = points @ matrix[..., :2].swapaxes(-1, -2) + matrix[..., None, :, 2]
    return np.asarray(projected[..., :2] / np.maximum(projected[..., 2:], 1e-6))


def covered(matrix: np.ndarray, shape: tuple[int, int]) -> Box:
    """The box around where `matrix` takes a picture of that `shape`."""
    corners = moved(matrix, np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * shape[::-1]).clip(-1e6, 1e6).astype(int)
    return Box(*corners.min(0)[::-1].tolist(), *corners.max(0)[::-1].tolist())


def warped(picture: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...], how: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Each pixel comes from where `matrix` takes it."""
    if picture.ndim == 3 and picture.shape[2] > 4:  # OpenCV's limit
        return np.dstack([warped(part, matrix, shape, how) for part in (picture[..., :4], picture[..., 4:])])
    return cv2.warpPerspective(picture, matrix, shape[1::-1], flags=how | cv2.WARP_INVERSE_MAP)


def distortion(matrices: np.ndarray, place: np.ndarray) -> np.ndarray:
    """What it costs that they are more than shifts, around the `place` given by `placing`."""
    local = np.linalg.inv(place) @ matrices @ place
    local = local / np.maximum(local[:, 2:, 2:], 1e-6)
    (a, b), (c, d) = (local[:, :2, :2] - local[:, :2, 2:] * local[:, 2:, :2]).transpose(1, 2, 0)
    mirrored = a * d < b * c
    a, c = np.where(mirrored, -a, a), np.where(mirrored, -c, c)
    turning, shearing = np.hypot(a + d, c - b) / 2, np.hypot(a - d, c + b) / 2
    longest, shortest = np.log(np.maximum([turning + shearing, turning - shearing], 1e-3))
    bent = longest**2 + shortest**2 + np.arctan2(c - b, a + d) ** 2 + 4 * np.square(local[:, 2, :2]).sum(1)
    blurred = np.maximum(-shortest - 0.1, 0) ** 2
    return np.asarray(TUNING.distortion * bent + TUNING.enlargement * blurred + TUNING.mirror * mirrored)
