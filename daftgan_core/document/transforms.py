"""Moving, scaling, turning and flipping a layer. It is drawn anew from its first pixels each time, so nothing wears."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from daftgan_core.document.raster import TILE, Raster, keys_in, tile_box
from daftgan_core.document.state import Layer, Original, State
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.extend import white
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import UNMOVED, Placement


def original_of(layer: Layer) -> Original:
    return layer.original or Original(layer.pixels, layer.coverage, UNMOVED)


def outline(layer: Layer) -> tuple[Box, Placement]:
    """The box around its first pixels, and where that lies now."""
    original = original_of(layer)
    return original.pixels.box if original.coverage is None else original.coverage.bounds, original.placement


def transformed(state: State, layer: Layer, change: Placement) -> State:
    """Where it no longer lies, the layers below show. It is no fill of its place any more."""
    original = original_of(layer)
    original = replace(original, coverage=original.coverage or Raster.full(original.pixels.box))
    return state.swapped(replace(placed(replace(layer, original=original), change, state.box, state.space), fill=None))


def placed(layer: Layer, change: Placement, canvas: Box, space: ColourSpace) -> Layer:
    """`layer` on a new `canvas`. If it covered all of the old one, it is white where it does not reach."""
    original = original_of(layer)
    original = replace(original, placement=original.placement.then(change))
    if original.coverage is None:
        pixels = _solid(original.pixels, original.placement, canvas, space)
        coverage = None
    else:
        pixels, coverage = _sparse(original.pixels, original.coverage, original.placement, canvas)
    merged = None if layer.merged is None or coverage else placed_mask(layer.merged, change, canvas)
    unerased = layer.unerased and placed_mask(layer.unerased, change, canvas) if change.is_exact else None
    if unerased and layer.unerased and not layer.original:  # what was erased must still be there to restore
        pixels = _sparse(layer.pixels, layer.unerased, change, canvas)[0]
    else:
        unerased = None
    return replace(layer, pixels=pixels, coverage=coverage, unerased=unerased, merged=merged, original=original)


def placed_mask(mask: Raster, placement: Placement, canvas: Box) -> Raster:
    """Also for a sketch, whose colours may bleed."""
    out = Raster((*canvas.shape, *mask.shape[2:]), mask.dtype)
    for block in _blocks(mask, placement, canvas):
        out = out.written(block, placement.sample(mask.read, mask.box, block), placement.covers(mask.box, block))
    return out


def _solid(pixels: Raster, placement: Placement, canvas: Box, space: ColourSpace) -> Raster:
    needed = placement.inverse.bounds(canvas)
    if placement.is_exact and needed & pixels.box == needed and pixels.base is not None and not pixels.tiles:
        unchanged = placement == UNMOVED and canvas == pixels.box
        return pixels if unchanged else Raster.over(placement.turned(pixels.base[needed.slices]))
    out = np.empty((*canvas.shape, pixels.shape[2]), pixels.dtype)
    out[:] = np.tile(white(space, pixels.shape[2], pixels.dtype), (canvas.width, 1))
    for block in _blocks(Raster.full(pixels.box), placement, canvas):
        inside = placement.covers(pixels.box, block)
        np.copyto(
            out[block.slices], placement.sample(pixels.read, pixels.box, block), where=inside.all() or inside[..., None]
        )
    return Raster.over(out)


def _sparse(pixels: Raster, coverage: Raster, placement: Placement, canvas: Box) -> tuple[Raster, Raster]:
    def weighted(box: Box) -> np.ndarray:
        """What is not covered must not bleed in."""
        share = to_unit(coverage.read(box))[..., None]
        return np.dstack([np.nan_to_num(to_unit(pixels.read(box))) * share, share])

    new_pixels = Raster((*canvas.shape, pixels.shape[2]), pixels.dtype)
    new_coverage = Raster(canvas.shape)
    if placement.is_exact and pixels.base is not None and not pixels.tiles:  # whole tiles need no copy
        sources = {key: placement.inverse.bounds(tile_box(key) & canvas) for key in keys_in(canvas)}
        views = {
            key: placement.turned(pixels.base[box.slices]) for key, box in sources.items() if box & pixels.box == box
        }
        new_pixels = replace(new_pixels, tiles=views)
    for block in _blocks(coverage, placement, canvas):
        if placement.is_exact:
            colours, covered = (placement.sample(x.read, x.box, block) for x in (pixels, coverage))
        else:
            sums = placement.sample(weighted, pixels.box, block)
            colours = from_unit(sums[..., :-1] / np.maximum(sums[..., -1:], 1e-3), pixels.dtype)
            covered = from_unit(sums[..., -1], np.uint8)
        where = placement.covers(pixels.box, block) & (covered > 0)
        new_pixels, new_coverage = (
            new_pixels.written(block, colours, where),
            new_coverage.written(block, covered, where),
        )
    return new_pixels, new_coverage


def _blocks(content: Raster, placement: Placement, canvas: Box) -> Iterator[Box]:
    """Squares of the canvas that the content's tiles may reach."""
    side = TILE * (4 if placement.scale > 0.3 else 1)
    reach = 0 if placement.is_exact else 3
    tiles = [content.box] if content.base is not None else [tile_box(key) & content.box for key in content.keys]
    limit = placement.bounds(content.box) & canvas
    keys = {
        (row * TILE // side, column * TILE // side)
        for tile in tiles
        for row, column in keys_in(placement.bounds(tile.grown(reach)) & limit)
    }
    for row, column in sorted(keys):
        block = Box(row, column, row + 1, column + 1).scaled(side) & limit
        if (placement.inverse.bounds(block) & content.box).area:
            yield block
