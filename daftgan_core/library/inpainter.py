"""The library's face: photos and masks in, filled photos out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from daftgan_core.engines import catalogue
from daftgan_core.fill.options import Grow, Wrap, wrap_of
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.masks import check_fit, to_hole
from daftgan_core.imaging.photo import Photo
from daftgan_core.job import Job, Settings, extended
from daftgan_core.library import pillow_images
from daftgan_core.selection.things.words import read_words
from daftgan_core.tasks import Control

Picture = TypeVar("Picture", np.ndarray, Image.Image)
BRIGHTEST_FLOAT = 4
"""With white at 1, only highlights are brighter than this."""


class Inpainter:
    """Holds a model. Use one from one thread at a time."""

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        device: str = "auto",
        *,
        model_dir: str | os.PathLike[str] | None = None,
        download: bool = False,
        steps: int | None = None,
        guidance: float | None = None,
        negative_prompt: str | None = None,
    ) -> None:
        """`weights` is a model's file, folder or name. The last three are for a diffusion model.

        Models are looked for in `model_dir` too, and fetched only with `download`.
        """
        folder = Path(model_dir) if model_dir else None
        self._download = download
        path = catalogue.resolve(weights, folder, download, Control())
        self._settings = Settings(
            model=str(path) if path else None,
            model_dir=str(folder) if folder else None,
            device=device,
            steps=steps,
            guidance=guidance,
            negative_prompt=negative_prompt,
        )
        self.engine = self._settings.open_engine()

    @property
    def device(self) -> str:
        return self.engine.load()

    def fill(
        self,
        image: Picture,
        mask: np.ndarray | Image.Image,
        prompt: str | None = "",
        seed: int = 0,
        *,
        grow: Grow = "auto",
        feather: float = 0,
        source: np.ndarray | Image.Image | None = None,
        guide: np.ndarray | Image.Image | None = None,
        source_photo: np.ndarray | Image.Image | None = None,
        wrap: Wrap | None = None,
        control: Control | None = None,
    ) -> Picture:
        """Return a copy of `image` with the true or white part of `mask` filled.

        An empty `prompt` continues the background. `source` limits where texture is taken from. `guide` is a picture of
        the whole result, at any size, whose shapes and colours the fill keeps. `source_photo` is another photo of the
        scene, which shows what is behind the mask. `wrap` is True for a tile and "horizontal" for a panorama.
        """
        photo = _photo(image)
        hole = _hole(mask, photo)
        allowed = None if source is None else _hole(source, photo)
        unit, white = _with_white_at_one(photo, ~hole)
        sketch, other = (None if x is None else _with_white_at_one(_photo(x))[0] for x in (guide, source_photo))
        if wrap is None:
            wrap = wrap_of(Metadata(xmp=image.info.get("xmp"))) if isinstance(image, Image.Image) else False
        settings = replace(self._settings, grow=grow, feather=feather, wrap=wrap)
        job = Job(
            settings, unit, hole, prompt or "", texture_mask=allowed, guide=sketch, other_shots=[other] if other else []
        )
        filled = next(job.filled(self.engine, [seed], control or Control())).photo
        if white != 1:
            changed = (filled.pixels != unit.pixels).any(2, keepdims=True) | hole[..., None]
            filled = Photo(np.where(changed, (filled.pixels * white).clip(0, white), photo.pixels), photo.space)
        if isinstance(image, Image.Image):
            return pillow_images.from_photo(filled, photo, image)
        return filled.pixels.reshape(np.shape(image))

    def find(self, image: np.ndarray | Image.Image, words: str, *, control: Control | None = None) -> np.ndarray:
        """Return a boolean mask of what `words` name, such as "background people" or "cars and wires"."""
        control = control or Control()
        if self._download:
            self._settings.finder.download(read_words(words), control.part(0, 0))
        return self._settings.finder.mask(_with_white_at_one(_photo(image))[0], words, control)

    def remove(self, image: Picture, words: str, seed: int = 0, *, control: Control | None = None) -> Picture:
        """Return a copy of `image` without what `words` name."""
        control = control or Control()
        mask = self.find(image, words, control=control.part(0, 0.9))
        return self.fill(image, mask, seed=seed, control=control.part(0.9, 1)) if mask.any() else image.copy()

    def variants(
        self, photo: Photo, hole: np.ndarray, prompt: str, seeds: Sequence[int], control: Control | None = None
    ) -> Iterator[Photo]:
        """Yield the filled photo for each seed."""
        for result in Job(self._settings, photo, hole, prompt).filled(self.engine, seeds, control or Control()):
            yield result.photo

    def extend(self, photo: Photo, margins: Margins, seed: int = 0, control: Control | None = None) -> Photo:
        """Return `photo` on a larger canvas, with the new area filled."""
        return extended(photo, margins, self.engine, seed, control or Control()).photo if any(margins) else photo


def _photo(image: np.ndarray | Image.Image) -> Photo:
    return pillow_images.to_photo(image) if isinstance(image, Image.Image) else Photo.from_array(np.asarray(image))


def _with_white_at_one(photo: Photo, known: np.ndarray | None = None) -> tuple[Photo, int]:
    """Floats often run to 255 or 65,535. Return the photo scaled, and the value that its white had."""
    if photo.pixels.dtype.kind != "f":
        return photo, 1
    step = 1 + max(photo.box.shape) // 256
    sample = photo.pixels[::step, ::step] if known is None else photo.pixels[::step, ::step][known[::step, ::step]]
    sample = sample[np.isfinite(sample)]
    if not sample.size or (np.percentile(sample, 90) <= BRIGHTEST_FLOAT and (sample.max() <= 1 or (sample % 1).any())):
        return photo, 1
    white = 255 if sample.max() < 300 else 65_535
    return Photo(photo.pixels / np.float32(white), photo.space), white


def _hole(mask: np.ndarray | Image.Image, photo: Photo) -> np.ndarray:
    hole = to_hole(pillow_images.to_photo(mask).pixels if isinstance(mask, Image.Image) else np.asarray(mask))
    check_fit(hole.shape, photo.box.shape)
    return hole
