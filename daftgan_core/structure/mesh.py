"""Bending a piece a little, so that its lines meet those around it: optical flow on a stiff mesh."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur
from daftgan_core.structure.tuning import TUNING

BLURS = (2, 2, 1.2, 1.2, 0.7, 0.7)
MOST_KNOTS = 12
"""Along a side."""


def flow(photo: np.ndarray, weight: np.ndarray, piece: np.ndarray, spacing: float) -> np.ndarray:
    """Return H x W x 2 shifts, in x and y, that make `piece` match the grey `photo` where `weight` says.

    `piece` has grey, and 1 where that is known.
    """
    spacing = max(spacing, max(photo.shape) / MOST_KNOTS)
    down, across = (_tents(side, spacing) for side in photo.shape)
    rows, columns = down.shape[1], across.shape[1]
    bending = np.kron(_bending(rows), np.eye(columns)) + np.kron(np.eye(rows), _bending(columns))
    stiffness = np.kron(np.eye(2), bending + 0.05 * np.eye(rows * columns)) * TUNING.stiffness * spacing**2
    pairs_down, pairs_across = ((x[:, :, None] * x[:, None]).reshape(len(x), -1) for x in (down, across))

    def between_knots(values: np.ndarray) -> np.ndarray:
        sums = (pairs_down.T @ values @ pairs_across).reshape(rows, rows, columns, columns)
        return np.asarray(sums.transpose(0, 2, 1, 3).reshape(rows * columns, -1))

    places = np.indices(photo.shape, np.float32)[::-1]
    knots = np.zeros(2 * rows * columns)
    shifts = np.zeros_like(places)
    for sigma in BLURS:
        xs, ys = places + shifts
        grey, known = cv2.split(cv2.remap(piece, xs, ys, cv2.INTER_LINEAR))
        counted = weight * (known > 0.99)
        both = (counted > 0).astype(np.float32)
        gap = _blurred(photo - grey - _blurred(photo - grey, both, 8), both, sigma)
        slope_y, slope_x = np.gradient(_blurred((grey + photo) / 2, both, sigma))
        # Faint and strong edges count alike, and those that differ count little.
        counted = counted / (slope_x**2 + slope_y**2 + 0.5 * gap**2 + 9)
        xx, xy, yy = (between_knots(counted * x) for x in (slope_x**2, slope_x * slope_y, slope_y**2))
        pull = np.concatenate([(down.T @ (counted * slope * gap) @ across).ravel() for slope in (slope_x, slope_y)])
        knots += np.linalg.solve(np.block([[xx, xy], [xy, yy]]) + stiffness, pull - stiffness @ knots)
        shifts = (down @ knots.reshape(2, rows, columns) @ across.T).astype(np.float32)
    return np.ascontiguousarray(shifts.transpose(1, 2, 0))


def _tents(side: int, spacing: float) -> np.ndarray:
    """Pixels x knots: the weights of linear interpolation."""
    distances = np.abs(np.arange(side)[:, None] / spacing - np.arange(int(side / spacing) + 2))
    return np.asarray(np.maximum(1 - distances, 0), np.float32)


def _bending(knots: int) -> np.ndarray:
    steps = np.diff(np.eye(knots), axis=0)
    return np.asarray(steps.T @ steps)


def _blurred(values: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    return np.asarray(blur(values * weight, sigma) / (blur(weight, sigma) + 1e-4))
