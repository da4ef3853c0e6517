"""Small pictures of a photo and its result, for review."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.batch import review_masks
from daftgan_core.batch.jobs import Item
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.filters import reduced_mask
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.job import Settings, read_job_mask


class Previews(NamedTuple):
    """8-bit sRGB."""

    masked: np.ndarray
    """The whole photo, with the mask in red."""
    before: np.ndarray
    """The mask's surroundings."""
    after: np.ndarray | None


def mask_of(item: Item, photo: Box, settings: Settings) -> np.ndarray:
    """The item's mask, with what was found in the photo when its result was made."""
    mask = read_job_mask(item.files, photo, settings, Control(notify=lambda _: None))
    found = review_masks.load(item.recorded, review_masks.FOUND)
    return mask if found is None or found.shape != mask.shape else mask | found


def focus(mask: np.ndarray, settings: Settings, side: int) -> Box | None:
    """The part worth a close look, or None if the whole picture is to be shown."""
    box = Box.around(mask)
    if not box.area or settings.extend or settings.long_side or settings.concat:
        return None
    return box.grown(max(max(box.shape) // 3, (side - min(box.shape)) // 2)) & Box.of(mask)


def close_up(photo: Photo, box: Box | None, side: int) -> np.ndarray:
    """A result that was cropped by hand may no longer hold the `box`."""
    return (Photo(photo.pixels[box.slices], photo.space) if box and box & photo.box == box else photo).preview(side)


def previews(item: Item, settings: Settings, side: int, done: bool) -> Previews:
    photo = read_photo(Path(item.photo)).photo
    mask = mask_of(item, photo.box, settings)
    masked = photo.preview(side)
    painted = reduced_mask(mask, masked.shape)
    masked[painted] = masked[painted] // 2 + np.array([127, 20, 30], np.uint8)
    box = focus(mask, settings, side)
    after = close_up(read_photo(Path(item.output)).photo, box, side) if done else None
    return Previews(masked, close_up(photo, box, side), after)
