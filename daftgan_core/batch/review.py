"""A finished photo as a document, so that its fill can be retouched."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from daftgan_core.batch import review_masks
from daftgan_core.batch.jobs import Item
from daftgan_core.batch.previews import mask_of
from daftgan_core.document import canvas_edits, layer_edits
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, State
from daftgan_core.formats.photos import read_photo
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.formats.stamps import digest
from daftgan_core.imaging.extend import new_area
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo
from daftgan_core.job import Settings


def as_document(item: Item, settings: Settings) -> Opened:
    """The original, with what the batch filled as a layer that remembers its mask. In place, there is no original.

    If the hole is not known, as after a correction by hand, the layer holds every pixel that differs.
    """
    original = read_photo(Path(item.photo))
    photo = original.photo
    state = State.of(photo)
    if item.in_place:
        return Opened(original, state)
    margins = settings.margins(photo.box)
    canvas = margins.canvas(photo.box)
    if any(margins):
        state = canvas_edits.cropping(canvas.moved(-margins.top, -margins.left)).apply(state)
    mask = margins.around(mask_of(item, photo.box, settings)) | new_area(photo.box, margins)
    pixels = _result_like(photo, canvas, item, settings)
    hole = review_masks.load(digest(item.output), review_masks.HOLE)
    if hole is None or hole.shape != canvas.shape:
        colours = np.s_[..., : photo.space.channels]
        hole = mask | (pixels[colours] != state.read(canvas)[colours]).any(2)
    if not (box := Box.around(hole)).area:
        return Opened(original, state)
    fill = Fill(Raster.of_hole(mask if mask.any() else hole), state.source, item.prompt, item.seed, state.sketch)
    kept = review_masks.load(item.recorded, review_masks.KEPT)
    if kept is not None and kept.shape == photo.box.shape:
        fill = replace(fill, keep=Raster.of_hole(margins.around(kept)))
    patch = Patch(box, pixels[box.slices], hole[box.slices] * np.uint8(255))
    layer = layer_edits.fill_layer(state, fill, [patch], item.by_model)
    return Opened(original, layer_edits.add(state, layer))


def _result_like(photo: Photo, canvas: Box, item: Item, settings: Settings) -> np.ndarray:
    """The result's pixels, brought back to the photo's colours and depth, and to the size of the `canvas`."""
    result = read_photo(Path(item.output)).photo
    if (result.space, result.pixels.dtype) != (photo.space, photo.pixels.dtype):
        result = result.converted(photo.space, photo.pixels.dtype)
    pixels = result.pixels
    if settings.concat:
        pixels = np.ascontiguousarray(pixels[:, 2 * result.box.width // 3 :])
    return pixels if Box.of(pixels) == canvas else resize(pixels, canvas.shape)
