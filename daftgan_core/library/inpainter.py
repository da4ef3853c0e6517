"""The library's face: photos and masks in, filled photos out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from daftgan_core.engines import catalogue
from daftgan_core.errors import InputError
from daftgan_core.fill.options import Grow, Wrap, wrap_of
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.masks import check_fit, to_hole
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.shot import Shot
from daftgan_core.inference.control import Control
from daftgan_core.job import Job, Settings
from daftgan_core.library import pillow_images
from daftgan_core.selection.marks import USUAL_STRENGTH
from daftgan_core.selection.things.words import read_words

Picture = TypeVar("Picture", np.ndarray, Image.Image)
AnyPicture = np.ndarray | Image.Image
FINDING_SHARE = 0.9
"""Of the progress, when something is found and then filled."""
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
        path = catalogue.resolve(weights, folder, download, Control(), substitute=True)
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
        mask: AnyPicture | None,
        prompt: str | None = "",
        seed: int = 0,
        *,
        grow: Grow = "auto",
        feather: float = 0,
        keep: AnyPicture | str | None = None,
        source: AnyPicture | None = None,
        guide: AnyPicture | None = None,
        source_photo: AnyPicture | Sequence[AnyPicture] | None = None,
        wrap: Wrap | None = None,
        control: Control | None = None,
    ) -> Picture:
        """Return a copy of `image` with the true or white part of `mask` filled.

        A colour as the `prompt` recolours what is there. With a prompt such as "make the car red", `mask` may be None.
        An empty `prompt` continues the background. `keep` is a mask of what must not be changed or copied, or words
        for it. `source` limits where texture is taken from. `guide` is a picture of the whole result, at any size,
        whose shapes and colours the fill keeps. `source_photo` is another photo of the scene, or a list of them, which
        shows what is behind the mask. `wrap` is True for a tile and "horizontal" for a panorama.
        """
        photo = _photo(image)
        job = Job(
            replace(self._settings, grow=grow, feather=feather, wrap=_wrap_of(image) if wrap is None else wrap),
            photo,
            np.zeros(photo.box.shape, bool) if mask is None else _hole(mask, photo),
            prompt or "",
            texture_mask=None if source is None else _hole(source, photo),
            guide=None if guide is None else _unit_photo(guide),
            other_shots=_other_shots(source_photo),
        )
        return self._run(_keeping(job, keep), image, seed, control or Control())

    def find(
        self,
        image: AnyPicture,
        words: str,
        *,
        strength: float = USUAL_STRENGTH,
        largest: float | None = None,
        infrared: np.ndarray | None = None,
        control: Control | None = None,
    ) -> np.ndarray:
        """Return a boolean mask of what `words` name, such as "background people" or "cars and wires".

        `strength`, `largest` and `infrared`, a scanner's H x W channel, are for dust and scratches.
        """
        job = self._removal(_unit_photo(image), words, strength, largest, infrared)
        return self._found(job, control or Control()).mask

    def remove(
        self,
        image: Picture,
        words: str,
        seed: int = 0,
        *,
        keep: AnyPicture | str | None = None,
        source_photo: AnyPicture | Sequence[AnyPicture] | None = None,
        strength: float = USUAL_STRENGTH,
        largest: float | None = None,
        infrared: np.ndarray | None = None,
        control: Control | None = None,
    ) -> Picture:
        """Return a copy of `image` without what `words` name. The people and animals that they spare are kept."""
        job = self._removal(_photo(image), words, strength, largest, infrared)
        settings = replace(job.settings, wrap=_wrap_of(image))
        job = replace(job, settings=settings, other_shots=_other_shots(source_photo))
        return self._run(_keeping(job, keep), image, seed, control or Control())

    def variants(
        self, photo: Photo, hole: np.ndarray, prompt: str, seeds: Sequence[int], control: Control | None = None
    ) -> Iterator[Photo]:
        """Yield the filled photo for each seed."""
        for result in Job(self._settings, photo, hole, prompt).filled(self.engine, seeds, control or Control()):
            yield result.photo

    def extend(self, photo: Photo, margins: Margins, seed: int = 0, control: Control | None = None) -> Photo:
        """Return `photo` on a larger canvas, with the new area filled."""
        job = Job(Settings(extend=",".join(map(str, margins))), photo, np.zeros(photo.box.shape, bool))
        return next(job.retouch(self.engine, [seed], control or Control())).photo

    def _removal(
        self, photo: Photo, words: str, strength: float, largest: float | None, infrared: np.ndarray | None
    ) -> Job:
        read_words(words)  # this refuses empty words, which the job would take for nothing to do
        if infrared is not None and np.shape(infrared) != photo.box.shape:
            raise InputError(f"infrared must be an H x W array of the image's size, not {np.shape(infrared)}")
        settings = replace(self._settings, remove=words, strength=strength, largest=largest)
        return Job(settings, photo, np.zeros(photo.box.shape, bool), infrared=infrared)

    def _found(self, job: Job, control: Control) -> Job:
        for words in job.words if self._download else ():
            job.settings.finder.download(read_words(words), control.part(0, 0))
        return job.find(control)

    def _run(self, job: Job, image: Picture, seed: int, control: Control) -> Picture:
        """Find and fill, and return the result as the kind of picture that `image` is."""
        photo = job.whole_photo()
        unit, white = _with_white_at_one(photo, job.mask)
        finding = FINDING_SHARE if job.words else 0
        finds_its_mask = job.settings.remove or job.to_recolour
        job = self._found(replace(job, photo=unit), control.part(0, finding))
        if finds_its_mask and not job.mask.any():
            return image.copy()
        filled, hole, _ = next(job.filled(self.engine, [seed], control.part(finding, 1)))
        if white != 1:
            filled = Photo(np.where(hole[..., None], (filled.pixels * white).clip(0, white), photo.pixels), photo.space)
        if isinstance(image, Image.Image):
            return pillow_images.from_photo(filled, photo, image)
        return filled.pixels.reshape(np.shape(image))


def _keeping(job: Job, keep: AnyPicture | str | None) -> Job:
    if isinstance(keep, str):
        return replace(job, settings=replace(job.settings, keep_words=keep))
    return job if keep is None else replace(job, keep=_hole(keep, job.whole_photo()))


def _other_shots(given: AnyPicture | Sequence[AnyPicture] | None) -> list[Shot]:
    if given is None:
        return []
    return [Shot(_unit_photo(shot)) for shot in ([given] if isinstance(given, np.ndarray | Image.Image) else given)]


def _wrap_of(image: AnyPicture) -> Wrap:
    return wrap_of(Metadata(xmp=image.info.get("xmp"))) if isinstance(image, Image.Image) else False


def _unit_photo(image: AnyPicture) -> Photo:
    return _with_white_at_one(_photo(image))[0]


def _photo(image: AnyPicture) -> Photo:
    return pillow_images.to_photo(image) if isinstance(image, Image.Image) else Photo.from_array(np.asarray(image))


def _with_white_at_one(photo: Photo, hole: np.ndarray | None = None) -> tuple[Photo, int]:
    """Floats often run to 255 or 65,535. Return the photo scaled, and the value that its white had."""
    if photo.pixels.dtype.kind != "f":
        return photo, 1
    step = 1 + max(photo.box.shape) // 256
    sample = photo.pixels[::step, ::step] if hole is None else photo.pixels[::step, ::step][~hole[::step, ::step]]
    sample = sample[np.isfinite(sample)]
    if not sample.size or (np.percentile(sample, 90) <= BRIGHTEST_FLOAT and (sample.max() <= 1 or (sample % 1).any())):
        return photo, 1
    white = 255 if sample.max() < 300 else 65_535
    return Photo(photo.pixels / np.float32(white), photo.space), white


def _hole(mask: AnyPicture, photo: Photo) -> np.ndarray:
    hole = to_hole(pillow_images.to_photo(mask).pixels if isinstance(mask, Image.Image) else np.asarray(mask))
    check_fit(hole.shape, photo.box.shape)
    return hole
