"""Edits of the layer stack. Each returns a new state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from daftgan_core.document import mask_edits, transforms
from daftgan_core.document.raster import TILE, Raster, tile_box
from daftgan_core.document.state import Fill, Layer, State, opaque_parts, with_channels
from daftgan_core.imaging.blending import NORMAL
from daftgan_core.imaging.colour import convert_depth
from daftgan_core.imaging.filters import depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement

SPOTS = "Spots"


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
    pair = state.only(replace(lower, blend=NORMAL), upper)
    solid = any(layer.coverage is None and layer.opacity == 1 for layer in pair.layers)
    channels = state.space.channels + pair.has_alpha if solid else max(layer.pixels.shape[2] for layer in pair.layers)
    reuse = (
        lower.opacity == 1
        and not any(lower.adjustment)
        and lower.pixels.shape[2] == channels
        and (lower.coverage is None) == solid
    )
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
    touched = None if coverage else mask_edits.union(state.mask.cleared(), lower.merged, upper.merged, upper.coverage)
    merged_layer = Layer(lower.name, pixels, coverage, merged=touched, blend=lower.blend, identity=lower.identity)
    return delete(state, upper).swapped(replace(merged_layer, by_model=lower.by_model or upper.by_model))


def _covered(state: State, box: Box) -> np.ndarray:
    clear = np.ones(box.shape, np.float32)
    for layer in state.layers:
        clear *= 1 - np.float32(layer.opacity) * (layer.laid_coverage(box) / np.float32(255))
    return np.asarray(1 - clear)


def picture_layer(state: State, name: str, picture: Photo, top: int, left: int) -> Layer:
    """Make a layer of another picture, in this document's space and depth. It keeps what lies outside the canvas."""
    if (picture.space, picture.pixels.dtype) != (state.space, state.dtype):
        picture = picture.converted(state.space, state.dtype)
    pixels, coverage = opaque_parts(picture.pixels, np.full(picture.box.shape, 255, np.uint8), state.space)
    if (box := picture.box.moved(top, left)) & state.box == box:
        return state.layer_of(name, [Patch(box, pixels, coverage)])
    whole = Layer(name, Raster.over(np.ascontiguousarray(pixels)), Raster.sparse(coverage))
    return transforms.placed(whole, Placement.shift(top, left), state.box, state.space)


def fill_layer(state: State, fill: Fill, patches: Sequence[Patch], by_model: bool = False) -> Layer:
    name = " ".join(fill.prompt.split())[:60] or "Removal"
    return replace(state.layer_of(name, patches, fill), by_model=by_model)


def background(state: State, layer: Layer) -> State:
    """What `layer` may take pixels from: those below it, without what fills and spots above it have removed.

    Other layers above it count too, as they may hide something, unless they lie over it.
    """
    index = state.layers.index(layer)
    above = [other for other in state.layers[index + 1 :] if other.fill or _is_spots(other) or _apart(other, layer)]
    return state.only(*state.layers[:index], *above)


def _is_spots(layer: Layer) -> bool:
    return layer.name.rstrip("0123456789 ") == SPOTS


def _apart(one: Layer, other: Layer) -> bool:
    if one.coverage is None or other.coverage is None:
        return False
    shared = one.coverage.tiles.keys() & other.coverage.tiles.keys()
    return not any(np.logical_and(one.coverage.tiles[key], other.coverage.tiles[key]).any() for key in shared)


def with_spot(state: State, spot: Layer) -> State:
    """Healed spots gather on one layer, for as long as that is on top."""
    top = state.layers[-1]
    added = add(state, replace(spot, name=state.unique_name(SPOTS), fill=None))
    plain = top.visible and top.look == spot.look and top.coverage is not None
    return merge_down(added, added.layers[-1]) if plain and _is_spots(top) else added


def matched(state: State, layer: Layer) -> Layer:
    """`layer`, adjusted so that its rim has the light and colour of what lies around it below."""
    box = (layer.coverage or state.mask.cleared()).bounds
    step = min(TILE, 1 << (max(box.shape) // 256).bit_length())
    box = box.grown(max(box.shape) // 8 + step) & state.box
    box = box._replace(top=box.top // step * step, left=box.left // step * step)
    if layer.coverage is None or not (coverage := layer.coverage.read(box, step)).any():
        return layer
    covered = coverage > coverage.max() // 2
    width = 1 + 0.2 * min(depth(covered).max(), max(covered.shape))
    own = layer.pixels.read(box, step)[covered & (depth(np.pad(covered, 1))[1:-1, 1:-1] <= width)]
    below = state.only(*state.layers[: state.layers.index(layer)])
    around = below.read(box, step)[covered.all() | (~covered & (depth(~covered) <= width))]
    return replace(layer, adjustment=layer.adjustment.matching(own, around, state.space))


def refilled(layer: Layer, variant: Layer) -> Layer:
    """`layer` with another variant's pixels. It keeps its name, place, look and erasing."""
    layer = replace(layer, pixels=variant.pixels, fill=variant.fill, by_model=variant.by_model, original=None, rim=None)
    if layer.coverage is None or variant.coverage is None or layer.unerased is None:
        return replace(layer, coverage=variant.coverage)
    # The variant may cover more or less, since a fringe is found afresh.
    coverage = variant.coverage
    for box in (tile_box(key) & coverage.box for key in layer.coverage.differing(layer.unerased)):
        before, after = layer.unerased.read(box), layer.coverage.read(box)
        kept = np.where(before > 0, after / np.maximum(before, 1), 1)
        coverage = coverage.written(box, np.rint(coverage.read(box) * kept).astype(np.uint8))
    return replace(layer, coverage=coverage, unerased=variant.coverage)
