"""Moving, scaling, turning and flipping a layer. It is drawn anew from its first pixels each time, so nothing wears."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from daftgan_core.document.raster import TILE, Raster, keys_in, tile_box
from daftgan_core.document.state import Layer, Original, State
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.extend import white
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import UNMOVED, Placement, Reader

LEAST_WEIGHT = 1e-3


def original_of(layer: Layer) -> Original:
    return layer.original or Original(layer.pixels, _without_rim(layer), UNMOVED)


def outline(layer: Layer) -> tuple[Box, Placement]:
    """The box around its first pixels, and where that lies now."""
    original = layer.original or Original(layer.pixels, layer.coverage, UNMOVED)
    return original.pixels.box if original.coverage is None else original.coverage.bounds, original.placement


def transformed(state: State, layer: Layer, change: Placement) -> State:
    """Where it no longer lies, the layers below show. It is no fill of its place any more."""
    return state.swapped(replace(placed(layer, change, state.box, state.space), fill=None))


def placed(layer: Layer, change: Placement, canvas: Box, space: ColourSpace) -> Layer:
    """`layer` by itself at another place, drawn from its first pixels."""
    first = original_of(layer)
    first = Original(first.pixels, first.coverage or Raster.full(first.pixels.box), first.placement.then(change))
    assert first.coverage is not None
    pixels, coverage = placed_part(first.pixels, first.coverage, first.placement, canvas, space)
    unerased = None
    if layer.unerased and change.is_exact and not layer.original:  # what was erased must still be there to restore
        pixels, unerased = placed_part(layer.pixels, layer.unerased, change, canvas, space)
    return replace(layer, pixels=pixels, coverage=coverage, unerased=unerased, merged=None, rim=None, original=first)


def placed_mask(mask: Raster, placement: Placement, canvas: Box) -> Raster:
    """Also for a sketch, whose colours may bleed."""
    out = Raster((*canvas.shape, *mask.shape[2:]), mask.dtype)
    for block in blocks(mask, placement, canvas):
        out = out.written(block, placement.sample(mask.read, mask.box, block), placement.covers(mask.box, block))
    return out


def placed_hole(mask: Raster, placement: Placement, canvas: Box) -> Raster:
    """A mask that still holds all that it did, though resampling spreads that a little."""
    out = placed_mask(mask, placement, canvas)
    for block in () if placement.is_exact else blocks(mask, placement, canvas):
        reached = placement.touched(lambda box: mask.read(box) == 255, mask.box, block)
        out = out.painted(block, reached & placement.covers(mask.box, block))
    return out


def placed_whole(pixels: Raster, placement: Placement, canvas: Box, space: ColourSpace) -> Raster:
    """A picture that covers all of its canvas, on a new one. It is white where it does not reach."""
    needed = placement.inverse.bounds(canvas)
    if placement.is_exact and needed & pixels.box == needed and pixels.base is not None and not pixels.tiles:
        unchanged = placement == UNMOVED and canvas == pixels.box
        return pixels if unchanged else Raster.over(placement.turned(pixels.base[needed.slices]))
    out = np.empty((*canvas.shape, pixels.shape[2]), pixels.dtype)
    out[:] = np.tile(white(space, pixels.shape[2], pixels.dtype), (canvas.width, 1))
    for block in blocks(Raster.full(pixels.box), placement, canvas):
        inside = placement.covers(pixels.box, block)
        colours = sampled(pixels.read, pixels.box, placement, block, pixels.shape[2] > space.channels, pixels.dtype)
        np.copyto(out[block.slices], colours, where=inside.all() or inside[..., None])
    return Raster.over(out)


def placed_part(
    pixels: Raster, coverage: Raster, placement: Placement, canvas: Box, space: ColourSpace
) -> tuple[Raster, Raster]:
    """The pixels and the coverage of a picture that covers only part of its canvas, on a new one."""
    has_alpha = pixels.shape[2] > space.channels

    def weighted(box: Box) -> np.ndarray:
        """What is not covered must not bleed in."""
        share = to_unit(coverage.read(box))[..., None]
        values = _premultiplied(pixels.read(box)) if has_alpha else np.nan_to_num(to_unit(pixels.read(box)))
        return np.dstack([values * share, share])

    new_pixels = Raster((*canvas.shape, pixels.shape[2]), pixels.dtype)
    new_coverage = Raster(canvas.shape)
    if placement.is_exact and pixels.base is not None and not pixels.tiles:  # whole tiles need no copy
        sources = {key: placement.inverse.bounds(tile_box(key) & canvas) for key in keys_in(canvas)}
        views = {
            key: placement.turned(pixels.base[box.slices]) for key, box in sources.items() if box & pixels.box == box
        }
        new_pixels = replace(new_pixels, tiles=views)
    for block in blocks(coverage, placement, canvas):
        if placement.is_exact:
            colours, covered = (placement.sample(x.read, x.box, block) for x in (pixels, coverage))
        else:
            sums = placement.sample(weighted, pixels.box, block)
            means = _divided(sums)[..., :-1]
            colours = from_unit(_divided(means) if has_alpha else means, pixels.dtype)
            covered = from_unit(sums[..., -1], np.uint8)
        where = placement.covers(pixels.box, block) & (covered > 0)
        new_pixels = new_pixels.written(block, colours, where)
        new_coverage = new_coverage.written(block, covered, where)
    return new_pixels, new_coverage


def sampled(read: Reader, picture: Box, placement: Placement, box: Box, has_alpha: bool, dtype: np.dtype) -> np.ndarray:
    """As `Placement.sample`, but the colours of transparent pixels do not bleed in."""
    if placement.is_exact or not has_alpha:
        return placement.sample(read, picture, box)
    return from_unit(_divided(placement.sample(lambda part: _premultiplied(read(part)), picture, box)), dtype)


def blocks(content: Raster, placement: Placement, canvas: Box) -> Iterator[Box]:
    """Squares of the canvas that the content's tiles may reach."""
    side = TILE * (4 if placement.scale > 0.3 else 1)
    reach = placement.reach and placement.reach + 1
    tiles = [content.box] if content.base is not None else [tile_box(key) & content.box for key in content.keys]
    limit = placement.bounds(content.box) & canvas
    reached: dict[tuple[int, int], Box] = {}
    for tile in tiles:
        box = placement.bounds(tile.grown(reach)) & limit
        for row, column in keys_in(box):
            key = row * TILE // side, column * TILE // side
            reached[key] = reached.get(key, Box(0, 0, 0, 0)) | (tile_box((row, column)) & limit)
    for key in sorted(reached):
        if (placement.inverse.bounds(reached[key]) & content.box).area:
            yield reached[key]


def _without_rim(layer: Layer) -> Raster | None:
    coverage = layer.coverage
    if coverage and layer.rim:
        for box in (tile_box(key) & layer.rim.box for key in layer.rim.keys):
            coverage = coverage.written(box, layer.own_coverage(box))
    return coverage


def _premultiplied(pixels: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(to_unit(pixels))
    values[..., :-1] *= values[..., -1:]
    return values


def _divided(sums: np.ndarray) -> np.ndarray:
    """Divide the other channels by the last, in place."""
    sums[..., :-1] /= np.maximum(sums[..., -1:], LEAST_WEIGHT)
    return sums
