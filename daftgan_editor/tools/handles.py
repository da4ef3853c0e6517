"""The eight handles on a box. Each is named by its x and y, from -1 at the left or top to 1 at the right or bottom."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainterPath

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import UNMOVED, Placement
from daftgan_editor.tools.floating import polyline

HANDLES = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (0, -1), (1, 0), (0, 1), (-1, 0)])
REACH = 10
"""In pixels of the screen."""


def places(box: Box, handles: np.ndarray = HANDLES) -> np.ndarray:
    return np.asarray((box.left, box.top) + (handles + 1) / 2 * (box.width, box.height))


def under(point: tuple[float, float], box: Box, zoom: float, placement: Placement = UNMOVED) -> np.ndarray | None:
    """On a small box they shrink, so that its middle can still be dragged."""
    distances = np.hypot(*(placement.points(places(box)) - point).T)
    reach = min(REACH / zoom, placement.scale * min(box.shape) / 4)
    return HANDLES[distances.argmin()] if distances.min() <= reach else None


def frame(box: Box, zoom: float, placement: Placement = UNMOVED) -> QPainterPath:
    path = polyline(placement.corners(box), closed=True)
    half = 0.4 * REACH / zoom
    for x, y in placement.points(places(box)).tolist():
        path.addRect(QRectF(x - half, y - half, 2 * half, 2 * half))
    return path
