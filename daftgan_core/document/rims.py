"""Resampling a layer so that what it hides stays hidden.

A resampled pixel is a mixture of its neighbours. If each layer were resampled by itself, something that a layer hides
would spread out from under its edge. So along that edge the layer is made opaque, and is given the pixels of the
picture as it looked, resampled. `Layer.rim` says how much of them came from beneath.
"""

from dataclasses import replace

import cv2
import numpy as np

from daftgan_core.document import layer_edits, transforms
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State, with_channels
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.blending import NORMAL
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import Placement

STEEP = 32
"""A change of coverage between neighbours that counts as an edge. Behind a gentler slope, things showed already."""


def resampled(state: State, layer: Layer, change: Placement, canvas: Box) -> Layer:
    """`layer`, which has a coverage, on the new `canvas`."""
    old = layer.coverage
    assert old is not None
    own = transforms.original_of(replace(layer, original=None)).coverage or old
    if layer.blend != NORMAL:  # it hides nothing
        pixels, coverage = transforms.placed_part(layer.pixels, own, change, canvas, state.space)
        return replace(layer, pixels=pixels, coverage=coverage, unerased=None, rim=None)
    pixels, coverage = transforms.placed_part(layer.pixels, old, change, canvas, state.space)
    own = coverage if own is old else transforms.placed_mask(own, change, canvas)
    # It is laid on in full, as it may be hidden, faint or adjusted only for now.
    plain = replace(layer, visible=True, opacity=1, adjustment=Adjustment())
    seen = layer_edits.add(layer_edits.background(state, layer), plain)
    rim = Raster(canvas.shape)
    for block in transforms.blocks(old, change, canvas):
        edge = change.touched(lambda box: _edge(old.read(box)), old.box, block) & change.covers(old.box, block)
        if edge.any():
            colours = transforms.sampled(seen.read, old.box, change, block, seen.has_alpha, state.dtype)
            if colours.shape[2] > pixels.shape[2]:  # it has no alpha of its own to show transparency with
                edge &= to_unit(colours[..., -1]) > 0.998
            pixels = pixels.written(block, with_channels(colours, pixels.shape[2]), edge)
            coverage = coverage.painted(block, edge)
        covered = coverage.read(block)
        rim = rim.written(block, cv2.divide(cv2.subtract(covered, own.read(block)), covered, scale=255))
    return replace(layer, pixels=pixels, coverage=coverage, unerased=None, rim=rim)


def _edge(coverage: np.ndarray) -> np.ndarray:
    lowest = cv2.erode(coverage, np.ones((3, 3), np.uint8))
    return np.asarray((coverage - lowest >= STEEP) | ((coverage == 255) & (lowest < 255)))
