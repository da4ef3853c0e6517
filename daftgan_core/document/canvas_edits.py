"""Changing a document's canvas: cropping, extending, straightening, turning, flipping and resizing."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State, strips
from daftgan_core.document.transforms import placed, placed_mask
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import check_size
from daftgan_core.imaging.placement import Placement


class Reframing(NamedTuple):
    change: Placement
    """From the old canvas to the new."""
    canvas: Box

    def apply(self, state: State) -> State:
        """Layers keep what is cut off, so that it comes back if the canvas is enlarged again."""
        check_size(self.canvas.width, self.canvas.height)
        moved = partial(placed_mask, placement=self.change, canvas=self.canvas)

        def layer_moved(layer: Layer) -> Layer:
            fill = layer.fill and replace(
                layer.fill,
                mask=moved(layer.fill.mask),
                source=moved(layer.fill.source),
                sketch=moved(layer.fill.sketch),
            )
            return replace(placed(layer, self.change, self.canvas, state.space), fill=fill)

        return replace(
            state,
            layers=tuple(map(layer_moved, state.layers)),
            mask=moved(state.mask),
            source=moved(state.source),
            sketch=moved(state.sketch),
            placement=state.placement.then(self.change),
        )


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
    """A mask of what no picture covers on the new canvas."""
    change = before.placement.inverse.then(after.placement)
    empty = Raster(after.box.shape)
    pictures = [(x.original.placement, x.original.pixels.box) for x in after.layers if x.original and not x.coverage]
    for strip in strips(after.box):
        covered = change.covers(before.box, strip)
        for placement, box in pictures[:1] if not covered.all() else ():
            covered |= placement.covers(box, strip)
        empty = empty.painted(strip, ~covered)
    return empty
