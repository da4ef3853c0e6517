"""Zoom and pan. It works in device pixels, so that 100% is one photo pixel to one screen pixel at any scaling."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

from daftgan_core.imaging.geometry import Box
from daftgan_editor.canvas.tiles import LEVELS

LEAST_ZOOM = 1 / 128
MOST_ZOOM = 64.0


@dataclass
class View:
    ratio: float = 1.0
    """Device pixels to one of the widget's."""
    zoom: float = 1.0
    """Device pixels to one of the photo's."""
    x: float = 0.0
    y: float = 0.0
    """The photo's corner, in device pixels."""
    fitted: bool = True

    @property
    def transform(self) -> QTransform:
        """From the photo's coordinates to the widget's."""
        scale = self.zoom / self.ratio
        return QTransform(scale, 0, 0, scale, round(self.x) / self.ratio, round(self.y) / self.ratio)

    @property
    def level(self) -> int:
        return min(max(math.floor(0.3 - math.log2(self.zoom)), 0), LEVELS - 1)

    def to_photo(self, point: QPointF) -> QPointF:
        return (point * self.ratio - QPointF(round(self.x), round(self.y))) / self.zoom

    def visible(self, area: QRectF) -> Box:
        first, last = self.to_photo(area.topLeft()), self.to_photo(area.bottomRight())
        return Box(math.floor(first.y()), math.floor(first.x()), math.ceil(last.y()), math.ceil(last.x()))

    def fit(self, photo: Box, size: QSizeF) -> None:
        width, height = size.width() * self.ratio, size.height() * self.ratio
        self.zoom = min(max(0.95 * min(width / photo.width, height / photo.height), LEAST_ZOOM), MOST_ZOOM)
        self.x, self.y = (
            (width - (photo.left + photo.right) * self.zoom) / 2,
            (height - (photo.top + photo.bottom) * self.zoom) / 2,
        )
        self.fitted = True

    def zoom_at(self, point: QPointF, zoom: float) -> None:
        zoom = min(max(zoom, LEAST_ZOOM), MOST_ZOOM)
        anchor = point * self.ratio
        self.x = anchor.x() + (round(self.x) - anchor.x()) * zoom / self.zoom
        self.y = anchor.y() + (round(self.y) - anchor.y()) * zoom / self.zoom
        self.zoom, self.fitted = zoom, False

    def pan(self, by: QPointF, photo: Box, size: QSizeF) -> None:
        """Some of the photo always stays in sight."""
        self.x = min(max(self.x + by.x() * self.ratio, 32 - photo.width * self.zoom), size.width() * self.ratio - 32)
        self.y = min(max(self.y + by.y() * self.ratio, 32 - photo.height * self.zoom), size.height() * self.ratio - 32)
        self.fitted = False
