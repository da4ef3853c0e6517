"""Edits of the layer stack. Each returns a new state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from daftgan_core.document.raster import Raster, tile_box
from daftgan_core.document.state import Fill, Layer, State, with_channels
from daftgan_core.imaging.colour import convert_depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo


def add(state: State, layer: Layer, above: Layer | None = None) -> State:
    at = state.layers.index(above) + 1 if above else len(state.layers)
    return state.only(*state.layers[:at], layer, *state.layers[at:])


def delete(state: State, layer: Layer) -> State:
    return state.only(*(other for other in state.layers if other is not layer))


def move(state: State, layer: Layer, index: int) -> State:
    others = list(delete(state, layer).layers)
    others.insert(max(index, 0), layer)
    return state.only(*others)


def merge_down(state: State, upper: Layer) -> State:
    """Join `upper` and the layer below it into one that looks the same. Both must be visible."""
    lower = state.layers[state.layers.index(upper) - 1]
    pair = state.only(lower, upper)
    solid = any(layer.coverage is None and layer.opacity == 1 for layer in pair.layers)
    channels = state.space.channels + pair.has_alpha if solid else max(layer.pixels.shape[2] for layer in pair.layers)
    reuse = lower.opacity == 1 and lower.pixels.shape[2] == channels and (lower.coverage is None) == solid
    pixels = lower.pixels if reuse else replace(lower.pixels.cleared(), shape=(*state.box.shape, channels))
    coverage = lower.coverage if reuse else None if solid else state.mask.cleared()
    for key in upper.keys if reuse else upper.keys | lower.keys:
        box = tile_box(key) & state.box
        merged = pair.read(box)
        if coverage is not None:
            covered = _covered(pair, box)
            coverage = coverage.written(box, convert_depth(covered, np.uint8))
            if channels > state.space.channels:
                alpha = convert_depth(merged[..., -1], np.float32) / np.maximum(covered, 1e-6)
                merged[..., -1] = convert_depth(alpha.clip(0, 1), state.dtype)
        pixels = pixels.written(box, with_channels(merged, channels))
    touched = None if coverage else _union([lower.merged, upper.merged, upper.coverage], state)
    return delete(state, upper).swapped(
        replace(lower, pixels=pixels, coverage=coverage, unerased=None, opacity=1, fill=None, merged=touched)
    )


def _union(masks: list[Raster | None], state: State) -> Raster:
    union = state.mask.cleared()
    for mask in filter(None, masks):
        for box in (tile_box(key) & state.box for key in mask.keys):
            union = union.written(box, np.maximum(union.read(box), mask.read(box)))
    return union


def _covered(state: State, box: Box) -> np.ndarray:
    clear = np.ones(box.shape, np.float32)
    for layer in state.layers:
        clear *= 1 - np.float32(layer.opacity) * (
            1 if layer.coverage is None else layer.coverage.read(box) / np.float32(255)
        )
    return np.asarray(1 - clear)


def picture_layer(state: State, name: str, picture: Photo, top: int, left: int) -> Layer:
    """Make a layer of another picture, in this document's space and depth, cropped to the canvas."""
    box = picture.box.moved(top, left) & state.box
    if not box.area:
        return state.layer_of(name, [])
    pixels = picture.pixels[box.moved(-top, -left).slices]
    if (picture.space, pixels.dtype) != (state.space, state.dtype):
        pixels = Photo(pixels, picture.space).converted(state.space, state.dtype).pixels
    coverage = convert_depth(pixels[..., -1], np.uint8) if picture.has_alpha else np.full(box.shape, 255, np.uint8)
    return state.layer_of(name, [Patch(box, pixels[..., : state.space.channels], coverage)])


def fill_layer(state: State, fill: Fill, patches: Sequence[Patch]) -> Layer:
    return state.layer_of(" ".join(fill.prompt.split())[:60] or "Removal", patches, fill)


def refilled(layer: Layer, variant: Layer) -> Layer:
    """`layer` with another variant's pixels. It keeps its place, look and erasing, and any name the user gave it."""
    named = layer.fill is None or layer.name not in (" ".join(layer.fill.prompt.split())[:60], "Removal")
    layer = replace(layer, name=layer.name if named else variant.name, pixels=variant.pixels, fill=variant.fill)
    if layer.coverage is None or variant.coverage is None or layer.unerased is None:
        return replace(layer, coverage=variant.coverage)
    # The variant may cover more or less, since a fringe is found afresh.
    coverage = variant.coverage
    for box in (tile_box(key) & coverage.box for key in layer.coverage.differing(layer.unerased)):
        before, after = layer.unerased.read(box), layer.coverage.read(box)
        kept = np.where(before > 0, after / np.maximum(before, 1), 1)
        coverage = coverage.written(box, np.rint(coverage.read(box) * kept).astype(np.uint8))
    return replace(layer, coverage=coverage, unerased=variant.coverage)
