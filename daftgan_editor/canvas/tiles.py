"""Display caches of the composite and of the masks. A tile of level n shows the photo at 1 / 2**n."""

import time
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from daftgan_core.document import raster
from daftgan_core.document.state import State
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_editor.pictures import to_display

SIDE = 256
LEVELS = 7
KEPT = 160
Key = tuple[int, int, int]
"""Level, row, column."""


class Tiles:
    def __init__(self, state: State) -> None:
        self.state = state
        self._images: OrderedDict[Key, QImage | None] = OrderedDict()
        self._stale: set[Key] = set()
        self._room = KEPT

    def show(self, state: State) -> None:
        old, self.state = self.state, state
        changed = {(row * raster.TILE // SIDE, column * raster.TILE // SIDE) for row, column in self._changed(old)}
        for level in range(LEVELS):
            self._stale |= {(level, *place) for place in changed} & self._images.keys()
            changed = {(row // 2, column // 2) for row, column in changed}

    def draw(self, painter: QPainter, visible: Box, level: int, deadline: float) -> bool:
        """Draw `visible`, rendering tiles until `deadline` and then using stand-ins. Return whether all were fresh."""
        if not visible.area:
            return True
        span = SIDE << level
        complete = True
        rendered = False
        rows = range(visible.top // span, -(-visible.bottom // span))
        keys = [
            (level, row, column) for row in rows for column in range(visible.left // span, -(-visible.right // span))
        ]
        for key in sorted(keys, key=lambda key: key not in self._stale):  # what the user just changed comes first
            if key in self._stale or key not in self._images:
                if rendered and time.perf_counter() > deadline:
                    complete = False
                    continue
                self._images[key] = self._render(self._box(key), level)
                rendered |= self._images[key] is not None
                self._stale.discard(key)
            self._images.move_to_end(key)
        for key in keys:
            for stand_in in self._stand_ins(key):
                self._draw(painter, stand_in, key)
        self._room = max(self._room, KEPT + 2 * len(keys))
        while len(self._images) > self._room:
            self._stale.discard(self._images.popitem(last=False)[0])
        return complete

    def _stand_ins(self, key: Key) -> list[Key]:
        level, row, column = key
        for up in range(LEVELS - level):
            if (coarser := (level + up, row >> up, column >> up)) in self._images:
                return [coarser]
        return [k for y in (0, 1) for x in (0, 1) if (k := (level - 1, 2 * row + y, 2 * column + x)) in self._images]

    def _draw(self, painter: QPainter, key: Key, place: Key) -> None:
        if (image := self._images[key]) is not None:
            box = self._box(key)
            step = 1 << key[0]
            part = box if place == key else box & self._box(place)
            inside = (part.left - box.left, part.top - box.top, part.width, part.height)
            painter.drawImage(
                QRectF(part.left, part.top, part.width, part.height), image, QRectF(*(n / step for n in inside))
            )

    def _box(self, key: Key) -> Box:
        level, row, column = key
        return Box(row, column, row + 1, column + 1).scaled(SIDE << level) & self.state.box

    def _changed(self, old: State) -> Iterable[raster.Key]:
        raise NotImplementedError

    def _render(self, box: Box, level: int) -> QImage | None:
        raise NotImplementedError


class PictureTiles(Tiles):
    def _changed(self, old: State) -> Iterable[raster.Key]:
        return () if old.layers is self.state.layers else self.state.repainted(old)

    def _render(self, box: Box, level: int) -> QImage | None:
        # Four samples to a pixel: a tile costs the same at every zoom, and fine patterns barely alias.
        pixels = self.state.read(box, 1 << max(level - 1, 0))
        return to_display(Photo(resize(pixels, tuple(-(-n >> level) for n in box.shape)), self.state.space))


class MaskTiles(Tiles):
    """The mask in the `overlay` colour, the source area in green, what is kept in blue, and the sketch."""

    def __init__(self, state: State, overlay: QColor) -> None:
        super().__init__(state)
        self._tints = _tints(overlay.red(), overlay.green(), overlay.blue(), overlay.alphaF())

    def _changed(self, old: State) -> Iterable[raster.Key]:
        new = self.state
        pairs = (new.mask, old.mask), (new.source, old.source), (new.sketch, old.sketch), (new.keep, old.keep)
        return set().union(*(now.differing(before) for now, before in pairs))

    def _render(self, box: Box, level: int) -> QImage | None:
        pixels = None
        for mask, colours in ((self.state.source, _GREEN), (self.state.mask, self._tints)):
            if mask.keys_within(box):
                values = mask.read(box, 1 << level)
                pixels = colours[values] if pixels is None else np.where(values > 0, colours[values], pixels)
        if self.state.keep.keys_within(box):  # over the mask, as it wins over that
            kept = self.state.keep.read(box, 1 << level) > 127
            pixels = np.where(kept, _STRIPES[: kept.shape[0], : kept.shape[1]], 0 if pixels is None else pixels)
        if self.state.sketch.keys_within(box):
            strokes = self.state.sketch.read(box, 1 << level)
            opaque = np.ascontiguousarray(strokes[..., [2, 1, 0, 3]]).view("<u4")[..., 0] | 0xFF000000
            pixels = np.where(strokes[..., 3] > 127, opaque, 0 if pixels is None else pixels)
        if pixels is None:
            return None
        return QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32_Premultiplied).copy()


def _tints(red: int, green: int, blue: int, alpha: float) -> np.ndarray:
    channels = np.outer(np.linspace(0, alpha, 256), (255, red, green, blue)).astype(np.uint32)
    return np.asarray((channels << np.array([24, 16, 8, 0], np.uint32)).sum(1), np.uint32)


_GREEN = _tints(40, 220, 120, 0.35)
_ON_STRIPE = np.add(*np.indices((SIDE, SIDE))) % 16 < 3
_STRIPES = np.where(_ON_STRIPE, _tints(150, 225, 255, 0.7)[-1], _tints(0, 130, 255, 0.3)[-1])
"""They tell it from the mask whatever colour that is given, and show on a blue sky."""
