"""Layers as other programs have them: colour and straight alpha, laid over one another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from daftgan_core.document import layer_edits
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State, strips
from daftgan_core.errors import InputError
from daftgan_core.formats.codecs import jpeg_blocks
from daftgan_core.formats.export import Export
from daftgan_core.formats.metadata import segments
from daftgan_core.formats.photos import plain_source
from daftgan_core.formats.source import Edit, Source
from daftgan_core.imaging.blending import NORMAL
from daftgan_core.imaging.colour import ColourSpace, convert_depth, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import upright_matrix
from daftgan_core.imaging.photo import MOST_PIXELS, Photo
from daftgan_core.imaging.placement import Placement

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


def edit_of(state: State, export: Export | None = None) -> Edit:
    """What a document's visible layers have done to its source."""
    mask = None
    for layer in state.layers:
        for raster in (layer.coverage, layer.merged) if layer.visible and layer.opacity > 0 else ():
            if raster is not None and (box := raster.extent).area:
                mask = np.zeros(state.box.shape, bool) if mask is None else mask
                mask[box.slices] |= raster.read(box) > 0
    generated = state.shows_model_work(state.box)
    return Edit(mask=mask, placement=state.placement, generated=generated, **(export or Export()).choices)


def lossless_crop(source: Source, state: State, box: Box) -> Box:
    """`box` of the canvas, moved by a few pixels onto the grid of a JPEG's blocks, if there is one."""
    edit = Edit(placement=state.placement.then(Placement.shift(-box.top, -box.left)))
    if source.format != "JPEG" or not (crop := edit.stored_crop(source, Box(0, 0, *box.shape))):
        return box
    down, right = np.mod(crop[0][:2], jpeg_blocks.unit(segments.split(source.data)[0]))
    x, y = state.placement.matrix[:2, :2] @ upright_matrix(source.orientation, 0, 0)[:2, :2] @ (right, down)
    return box.moved(-int(y), -int(x))


def check_layers(count: int, pixels: int) -> None:
    if count > MOST_LAYERS or pixels > MOST_LAYER_PIXELS:
        raise InputError(
            f"it is past the limit of {MOST_LAYERS} layers and {MOST_LAYER_PIXELS // 10**6} megapixels in all"
        )


def layer_box(layer: Layer) -> Box:
    box = layer.pixels.box if layer.coverage is None else (layer.unerased or layer.coverage).extent
    return box if box.area else Box(0, 0, 1, 1)


def layer_strips(layer: Layer, space: ColourSpace) -> Iterator[np.ndarray]:
    """Yield the layer's box from the top, adjusted. Every strip has alpha, unless the layer is opaque all over."""
    for strip in strips(layer_box(layer)):
        pixels = layer.colours(strip, space)
        if layer.coverage is not None:
            alpha = to_unit(layer.laid_coverage(strip))
            if pixels.shape[2] > space.channels:
                alpha *= to_unit(pixels[..., -1])
            pixels = np.dstack([pixels[..., : space.channels], from_unit(alpha, pixels.dtype)])
        yield pixels


class Importer:
    """Builds a document from another program's layers, bottom first."""

    def __init__(self, box: Box, space: ColourSpace, dtype: np.dtype) -> None:
        self.state = State.blank(box, space, dtype)
        self.notes: dict[str, bool] = {}

    def note(self, feature: str, changes_look: bool = True) -> None:
        self.notes[feature] = changes_look or self.notes.get(feature, False)

    def add(
        self, name: str, picture: Photo, top: int, left: int, visible: bool, opacity: float, blend: str = NORMAL
    ) -> None:
        box = picture.box.moved(top, left)
        state = self.state
        opaque = not picture.has_alpha or to_unit(picture.pixels[..., -1].min()) == 1
        if box == state.box and opaque and picture.space == state.space:
            pixels = convert_depth(picture.pixels[..., : state.space.channels], state.dtype)
            layer = Layer(name, Raster.over(np.ascontiguousarray(pixels)), None)
        else:
            layer = layer_edits.picture_layer(state, name, picture, top, left)
        self.state = layer_edits.add(
            state, replace(layer, visible=visible, opacity=min(max(opacity, 0), 1), blend=blend)
        )

    @property
    def looks_different(self) -> bool:
        return any(self.notes.values()) or not self.state.layers

    def show_merged(self, picture: Photo) -> None:
        """Hide the layers under the file's own flattened picture, which shows what they cannot."""
        self.state = self.state.only(*(replace(layer, visible=False) for layer in self.state.layers))
        self.add("Merged picture", picture, 0, 0, True, 1)

    def finish(self) -> Opened:
        return Opened(plain_source(self.state.flattened()), self.state, tuple(self.notes))
