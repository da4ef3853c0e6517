"""A small copy of part of the picture, which stands in for it while it is dragged."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPolygonF, QTransform

from daftgan_core.document.raster import TILE, Raster
from daftgan_core.document.state import State, opaque_parts
from daftgan_core.imaging.colour import convert_depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import UNMOVED, Placement
from daftgan_editor.pictures import to_display


class Floating(NamedTuple):
    image: QImage
    box: Box

    def draw(self, painter: QPainter, placement: Placement = UNMOVED) -> None:
        painter.save()
        painter.setTransform(to_transform(placement), combine=True)
        painter.drawImage(to_rectangle(self.box), self.image)
        painter.restore()


def lifted(
    state: State, box: Box, side: int, mask: Raster | None = None, offset: tuple[int, int] = (0, 0)
) -> Floating | None:
    """The `box` of the composite, about `side` long, cut out by `mask`. Its colours come from `offset` away."""
    step = min(TILE, 1 << (max(box.shape) // side).bit_length())
    down, right = (round(length / step) * step for length in offset)
    box &= state.box & state.box.moved(-down, -right)
    box = box._replace(top=box.top // step * step, left=box.left // step * step)
    if not box.area:
        return None
    pixels = state.read(box.moved(down, right), step)
    if mask:
        colours, coverage = opaque_parts(pixels, mask.read(box, step), state.space)
        pixels = np.dstack([colours, convert_depth(coverage, pixels.dtype)])
    return Floating(to_display(Photo(pixels, state.space)), box)


def to_transform(placement: Placement) -> QTransform:
    return QTransform(placement.a, placement.c, placement.b, placement.d, placement.left, placement.top)


def to_rectangle(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


def polyline(points: np.ndarray, closed: bool = False) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
    if closed:
        path.closeSubpath()
    return path
