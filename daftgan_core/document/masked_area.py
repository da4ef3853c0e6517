"""Making a layer of what is under the mask: copied, cut, moved elsewhere, or patched from elsewhere."""

from dataclasses import replace

import numpy as np

from daftgan_core.document import layer_edits
from daftgan_core.document.raster import Raster, tile_box
from daftgan_core.document.state import Layer, State, opaque_parts
from daftgan_core.imaging.colour import from_unit, to_unit
from daftgan_core.imaging.filters import blur, depth, resize, spread
from daftgan_core.imaging.patch import Patch

LIGHT_SIDE = 512
"""The difference in light is worked out at this size."""


def copied(state: State, name: str = "Copy") -> Layer:
    """From the visible picture."""
    patches = []
    for box in (tile_box(key) & state.box for key in state.mask.keys):
        patches.append(Patch(box, *opaque_parts(state.read(box), state.mask.read(box), state.space)))
    return replace(state.layer_of(name, patches), by_model=state.shows_model_work(state.mask.bounds))


def cut(state: State, layer: Layer) -> State:
    """Move the masked part of `layer` to a new layer above it."""
    piece = copied(state.only(replace(layer, visible=True, opacity=1)), f"Cut from {layer.name}")
    rest = layer.coverage or Raster.full(state.box)
    for box in (tile_box(key) & state.box for key in state.mask.keys):
        rest = rest.written(box, from_unit(to_unit(rest.read(box)) * (1 - to_unit(state.mask.read(box))), np.uint8))
    left = replace(layer, coverage=rest, unerased=None, original=None)
    piece = replace(piece, opacity=layer.opacity, blend=layer.blend)
    return replace(layer_edits.add(state.swapped(left), piece, left), mask=state.mask.cleared())


def patched(state: State, down: int, right: int) -> Layer:
    """The mask, filled with the texture from that far away, in the light of its own surroundings."""
    return _grafted(state, state, "Patch", (0, 0), (down, right), rim_only=False)


def moved(state: State, ground: State, down: int, right: int) -> Layer:
    """What is under the mask, that far away on `ground`. Its rim takes on the light there, and fades out."""
    return _grafted(state, ground, "Moved", (down, right), (0, 0), rim_only=True)


def _grafted(
    state: State, ground: State, name: str, to: tuple[int, int], source: tuple[int, int], rim_only: bool
) -> Layer:
    """The mask's shape, moved by `source` in `state`, is laid where it is when moved by `to`."""
    box = state.mask.bounds.grown(8)
    for down, right in ((0, 0), to, source):
        box &= state.box.moved(-down, -right)
    mask = state.mask.read(box)
    colours = state.space.channels
    if not mask.any():
        return state.layer_of(name, [])
    pixels = state.read(box.moved(*source))
    step = 1 + max(box.shape) // LIGHT_SIDE
    gap = np.nan_to_num(to_unit(ground.read(box.moved(*to))[::step, ::step]) - to_unit(pixels[::step, ::step]))
    inside = depth(np.pad(mask > 0, 1))[1:-1, 1:-1]
    outside = (mask[::step, ::step] == 0).astype(np.float32)
    gap = blur(gap[..., :colours] * outside[..., None], 2) / (blur(outside, 2)[..., None] + 1e-6)
    shift = resize(spread(gap, outside), box.shape)
    if rim_only:
        shift *= np.exp(-np.square(inside / (0.35 * inside.max() + 1)))[..., None]
    pixels[..., :colours] = from_unit(to_unit(pixels[..., :colours]) + shift, pixels.dtype)
    soft = np.minimum(mask, from_unit((inside / (1 + 0.06 * inside.max())).clip(0, 1), np.uint8))
    layer = state.layer_of(name, [Patch(box.moved(*to), *opaque_parts(pixels, soft, state.space))])
    return replace(layer, by_model=state.shows_model_work(box.moved(*source)))
