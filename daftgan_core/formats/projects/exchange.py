"""Layers as other programs have them: colour and straight alpha, laid over one another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from daftgan_core.document import layer_edits
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State, strips
from daftgan_core.errors import InputError
from daftgan_core.formats.photos import plain_source
from daftgan_core.formats.source import Edit, Source
from daftgan_core.imaging.colour import ColourSpace, convert_depth, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import MOST_PIXELS, Photo

MOST_LAYERS = 1_000
MOST_LAYER_PIXELS = 8 * MOST_PIXELS


@dataclass(frozen=True)
class Opened:
    source: Source
    state: State
    notes: tuple[str, ...] = ()
    """Features of the file that could not be kept."""
    ours: bool = False
    """Whether it is one of our own projects, which saving again loses nothing of."""


def edit_of(source: Source, state: State, strip_metadata: bool = False) -> Edit:
    """What a document's visible layers have done to its source."""
    mask, original = None, source.photo.box.moved(*state.origin)
    for layer in state.layers:
        for raster in (layer.coverage, layer.merged) if layer.visible and layer.opacity > 0 else ():
            if raster is not None and (box := raster.extent & original).area:
                mask = np.zeros(original.shape, bool) if mask is None else mask
                mask[box.within(original)] |= raster.read(box) > 0
    return Edit(mask, state.origin, strip_metadata)


def check_layers(count: int, pixels: int) -> None:
    if count > MOST_LAYERS or pixels > MOST_LAYER_PIXELS:
        raise InputError(
            f"it is past the limit of {MOST_LAYERS} layers and {MOST_LAYER_PIXELS // 10**6} megapixels in all"
        )


def layer_box(layer: Layer) -> Box:
    box = layer.pixels.box if layer.coverage is None else (layer.unerased or layer.coverage).extent
    return box if box.area else Box(0, 0, 1, 1)


def layer_strips(layer: Layer, space: ColourSpace) -> Iterator[np.ndarray]:
    """Yield the layer's box from the top. Every strip has alpha, unless the layer is opaque all over."""
    for strip in strips(layer_box(layer)):
        pixels = layer.pixels.read(strip)
        if layer.coverage is not None:
            alpha = to_unit(layer.coverage.read(strip))
            if pixels.shape[2] > space.channels:
                alpha *= to_unit(pixels[..., -1])
            pixels = np.dstack([pixels[..., : space.channels], from_unit(alpha, pixels.dtype)])
        yield pixels


class Importer:
    """Builds a document from another program's layers, bottom first."""

    def __init__(self, box: Box, space: ColourSpace, dtype: np.dtype) -> None:
        self.state = State(space, dtype, (), Raster(box.shape), Raster(box.shape))
        self.notes: dict[str, bool] = {}

    def note(self, feature: str, changes_look: bool = True) -> None:
        self.notes[feature] = changes_look or self.notes.get(feature, False)

    def add(self, name: str, picture: Photo, top: int, left: int, visible: bool, opacity: float) -> None:
        box, state = picture.box.moved(top, left), self.state
        opaque = not picture.has_alpha or to_unit(picture.pixels[..., -1].min()) == 1
        if box == state.box and opaque and picture.space == state.space:
            pixels = convert_depth(picture.pixels[..., : state.space.channels], state.dtype)
            layer = Layer(name, Raster.over(np.ascontiguousarray(pixels)), None)
        else:
            layer = layer_edits.picture_layer(state, name, picture, top, left)
        if (box & state.box) != box:
            self.note("parts of layers outside the canvas", changes_look=False)
        self.state = layer_edits.add(state, replace(layer, visible=visible, opacity=min(max(opacity, 0), 1)))

    @property
    def looks_different(self) -> bool:
        return any(self.notes.values()) or not self.state.layers

    def show_merged(self, picture: Photo) -> None:
        """Hide the layers under the file's own flattened picture, which shows what they cannot."""
        self.state = self.state.only(*(replace(layer, visible=False) for layer in self.state.layers))
        self.add("Merged picture", picture, 0, 0, True, 1)

    def finish(self) -> Opened:
        return Opened(plain_source(self.state.flattened()), self.state, tuple(self.notes))
