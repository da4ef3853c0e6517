"""Changing the size of a document."""

from dataclasses import replace

from daftgan_core.document.raster import Raster, tile_box
from daftgan_core.document.state import Layer, State
from daftgan_core.imaging.extend import Margins, padded
from daftgan_core.imaging.photo import Photo, check_size


def extended(state: State, margins: Margins) -> State:
    """Layers that covered the whole canvas get white margins; everything else keeps its place on the picture."""
    canvas = margins.canvas(state.box)
    check_size(canvas.width, canvas.height)

    def moved(raster: Raster) -> Raster:
        out = Raster((*canvas.shape, *raster.shape[2:]), raster.dtype)
        for row in {row for row, _ in raster.keys}:
            strip = tile_box((row, 0))._replace(right=state.box.width) & state.box
            out = out.written(strip.moved(margins.top, margins.left), raster.read(strip))
        return out

    def layer_moved(layer: Layer) -> Layer:
        fill = layer.fill and replace(layer.fill, mask=moved(layer.fill.mask), source=moved(layer.fill.source))
        if layer.coverage is None:
            whole = layer.pixels.read() if layer.pixels.tiles or layer.pixels.base is None else layer.pixels.base
            pixels = Raster.over(padded(Photo(whole, state.space), margins).pixels)
            return replace(layer, pixels=pixels, fill=fill, merged=layer.merged and moved(layer.merged))
        unerased = layer.unerased and moved(layer.unerased)
        return replace(layer, pixels=moved(layer.pixels), coverage=moved(layer.coverage), unerased=unerased, fill=fill)

    layers, origin = (
        tuple(map(layer_moved, state.layers)),
        (state.origin[0] + margins.top, state.origin[1] + margins.left),
    )
    return replace(state, layers=layers, mask=moved(state.mask), source=moved(state.source), origin=origin)
