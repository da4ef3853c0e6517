"""Small pictures of a job, for review."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.batch.jobs import Job, Settings
from daftgan_core.batch.work import hole_for
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.filters import reduced_mask
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo


class Previews(NamedTuple):
    """8-bit sRGB."""

    masked: np.ndarray
    """The whole photo, with the hole in red."""
    before: np.ndarray
    """The hole and its surroundings."""
    after: np.ndarray | None


def previews(job: Job, settings: Settings, side: int, done: bool) -> Previews:
    photo = read_photo(Path(job.photo)).photo
    masked = photo.preview(side)
    box = photo.box
    if (hole := hole_for(job, photo, settings)).any():
        painted = reduced_mask(hole, masked.shape)
        masked[painted] = masked[painted] // 2 + np.array([127, 20, 30], np.uint8)
        box = Box.around(hole)
        box = box.grown(max(max(box.shape) // 3, (side - min(box.shape)) // 2)) & photo.box

    def shown(whole: Photo) -> np.ndarray:
        return (
            whole
            if settings.extend or settings.long_side or settings.concat
            else Photo(whole.pixels[box.slices], whole.space)
        ).preview(side)

    return Previews(masked, shown(photo), shown(read_photo(Path(job.output)).photo) if done else None)
