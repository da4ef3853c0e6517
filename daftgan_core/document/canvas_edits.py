"""Changing a document's canvas: cropping, extending, straightening, turning, flipping and resizing."""

import math
from dataclasses import replace
from typing import NamedTuple

from daftgan_core.document import mask_edits, rims, transforms
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, Layer, Original, State, strips
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import check_size
from daftgan_core.imaging.placement import Placement


class Reframing(NamedTuple):
    change: Placement
    """From the old canvas to the new."""
    canvas: Box

    def apply(self, state: State) -> State:
        """The new picture is made only from what showed in the old one. What is cut off is gone from every layer."""
        check_size(self.canvas.width, self.canvas.height)
        return replace(
            state,
            layers=tuple(self._layer(state, layer) for layer in state.layers),
            mask=transforms.placed_hole(state.mask, self.change, self.canvas),
            source=self._mask(state.source),
            sketch=self._mask(state.sketch),
            keep=self._mask(state.keep),
            placement=state.placement.then(self.change),
        )

    def _layer(self, state: State, layer: Layer) -> Layer:
        if layer.coverage is None:
            pixels = transforms.placed_whole(layer.pixels, self.change, self.canvas, state.space)
            merged = layer.merged and transforms.placed_hole(layer.merged, self.change, self.canvas)
            merged = mask_edits.union(_uncovered(self.change, state.box, self.canvas), merged)
            return replace(layer, pixels=pixels, merged=None if merged.empty else merged, original=None)
        if self.change.is_exact:
            shape = layer.unerased or layer.coverage  # what was erased must still be there to restore
            pixels, moved = transforms.placed_part(layer.pixels, shape, self.change, self.canvas, state.space)
            coverage, unerased = (self._mask(layer.coverage), moved) if layer.unerased else (moved, None)
            rim = layer.rim and self._mask(layer.rim)
            new = replace(layer, pixels=pixels, coverage=coverage, unerased=unerased, rim=rim)
        else:
            new = rims.resampled(state, layer, self.change, self.canvas)
        return replace(new, fill=layer.fill and self._fill(layer.fill, layer), original=self._original(layer))

    def _original(self, layer: Layer) -> Original | None:
        """It would bring back what is cropped off now, so then it is let go of."""
        assert layer.coverage is not None
        reached = self.change.bounds(layer.coverage.bounds)
        if reached & self.canvas != reached or (self.change.is_exact and layer.original is None):
            return None
        first = transforms.original_of(layer)
        return replace(first, placement=first.placement.then(self.change))

    def _fill(self, fill: Fill, layer: Layer) -> Fill:
        """Its mask takes in the fringe that was found, which might not be found again on the new canvas."""
        filled = mask_edits.union(fill.mask, layer.unerased or layer.coverage)
        return replace(
            fill,
            mask=transforms.placed_hole(filled, self.change, self.canvas),
            source=self._mask(fill.source),
            sketch=self._mask(fill.sketch),
            keep=fill.keep and self._mask(fill.keep),
        )

    def _mask(self, mask: Raster) -> Raster:
        return transforms.placed_mask(mask, self.change, self.canvas)


def cropping(box: Box) -> Reframing:
    """`box` may reach past the canvas."""
    return Reframing(Placement.shift(-box.top, -box.left), Box(0, 0, *box.shape))


def turning(canvas: Box, degrees: int = 0, across: int = 1, down: int = 1) -> Reframing:
    """By quarter turns clockwise, or flipped by -1."""
    change = Placement.around(0, 0, degrees, across, down)
    crop = cropping(change.bounds(canvas))
    return Reframing(change.then(crop.change), crop.canvas)


def resizing(canvas: Box, height: int, width: int) -> Reframing:
    return Reframing(Placement(a=width / canvas.width, d=height / canvas.height), Box(0, 0, height, width))


def straightening(canvas: Box, start: tuple[float, float], end: tuple[float, float], crop: bool) -> Reframing:
    """Make the line level or upright, whichever is nearer. A `crop` leaves no empty corners, and keeps the shape."""
    degrees = -((math.degrees(math.atan2(end[1] - start[1], end[0] - start[0])) + 45) % 90 - 45)
    turn = Placement.around(canvas.width / 2, canvas.height / 2, degrees)
    angle = math.radians(abs(degrees))
    share = 1 / (math.cos(angle) + math.sin(angle) * max(canvas.shape) / min(canvas.shape)) if crop else 1
    top, left = (min(math.ceil(side * (1 - share) / 2), (side - 1) // 2) for side in canvas.shape)
    inner = cropping(Box(top, left, canvas.bottom - top, canvas.right - left))
    return Reframing(turn.then(inner.change), inner.canvas)


def empty_area(before: State, after: State) -> Raster:
    """A mask of what the old canvas does not cover on the new one."""
    return _uncovered(before.placement.inverse.then(after.placement), before.box, after.box)


def _uncovered(change: Placement, old: Box, new: Box) -> Raster:
    empty = Raster(new.shape)
    for strip in strips(new):
        needed = change.inverse.bounds(strip)
        if needed & old != needed:
            empty = empty.painted(strip, ~change.covers(old, strip))
    return empty
