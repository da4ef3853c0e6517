"""The one path from a mask to filled pixels."""

import operator
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PIL import Image

from daftgan_core import resources
from daftgan_core.errors import InputError
from daftgan_core.imaging.extend import Margins, new_area, padded
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit, to_hole
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference import pillow_images
from daftgan_core.inference.control import Control
from daftgan_core.inference.detail import wants_guide
from daftgan_core.inference.guide import Guides, Network
from daftgan_core.inference.order import fill_windows
from daftgan_core.inference.prompts import understood
from daftgan_core.inference.windows import Window, cut_windows
from daftgan_core.limits import MOST_SEED

if TYPE_CHECKING:
    from daftgan_core.networks.vocabulary import Vocabulary

Picture = TypeVar("Picture", np.ndarray, Image.Image)


class Inpainter:
    """Holds a model. Use one from one thread at a time."""

    def __init__(self, weights: str | os.PathLike[str] | None = None, device: str = "auto") -> None:
        self._network = Network(Path(weights or resources.WEIGHTS), device)

    @property
    def device(self) -> str:
        return self._network.device.type

    @property
    def vocabulary(self) -> "Vocabulary":
        return self._network.model.vocabulary

    def fill(
        self,
        image: Picture,
        mask: np.ndarray | Image.Image,
        prompt: str = "",
        seed: int = 0,
        *,
        grow: float = 0,
        feather: float = 0,
        source: np.ndarray | Image.Image | None = None,
        control: Control | None = None,
    ) -> Picture:
        """Return a copy of `image` with the true or white part of `mask` filled.

        An empty `prompt` continues the background. `source` limits where texture is taken from.
        """
        photo = pillow_images.to_photo(image) if isinstance(image, Image.Image) else Photo.from_array(np.asarray(image))
        hole = _hole(mask, photo)
        allowed = None if source is None else _hole(source, photo)
        (filled,) = self.variants(
            photo, hole, prompt, [seed], grow=grow, feather=feather, source=allowed, control=control
        )
        if isinstance(image, Image.Image):
            return pillow_images.from_photo(filled, photo, image)
        return filled.pixels.reshape(np.shape(image))

    def variants(
        self,
        photo: Photo,
        hole: np.ndarray,
        prompt: str,
        seeds: Sequence[int],
        *,
        grow: float = 0,
        feather: float = 0,
        source: np.ndarray | None = None,
        control: Control | None = None,
    ) -> Iterator[Photo]:
        """Yield the filled photo for each seed."""
        prompted = bool(self.vocabulary.known(prompt))
        control = control or Control()
        # Cutting windows takes one thread, so another makes the first copy.
        with control.meanwhile(partial(_copy, photo.pixels, control.alone())) as first:
            windows = cut_windows(photo, hole, prompted=prompted, grow=grow, feather=feather, source=source)
            for index, patches in enumerate(self.patches(windows, prompt, seeds, control)):
                pixels = _copy(photo.pixels, control) if index else first()
                control.bands(partial(_compose, photo, patches, pixels), len(pixels), 256)
                yield Photo(pixels, photo.space)

    def extend(self, photo: Photo, margins: Margins, seed: int = 0, control: Control | None = None) -> Photo:
        """Return `photo` on a larger canvas, with the new area filled."""
        if not any(margins):
            return photo
        return next(self.variants(padded(photo, margins), new_area(photo.box, margins), "", [seed], control=control))

    def patches(
        self, windows: Sequence[Window], prompt: str, seeds: Sequence[int], control: Control | None = None
    ) -> Iterator[list[Patch]]:
        """Stages 2 to 4. Yield one patch a window for each seed, as soon as that variant is ready."""
        control, seeds = control or Control(), [operator.index(seed) for seed in seeds]
        if not all(0 <= seed <= MOST_SEED for seed in seeds):
            raise InputError(f"a seed must be from 0 to {MOST_SEED}")
        prompt = understood(prompt, self.vocabulary, self._network.model.config.words, control.notify)
        made: dict[int, list[Guides]] = {}

        def guides(index: int, number: int) -> Guides:
            """A window's guides are made for all seeds at once, while its first variant is being prepared."""
            if number not in made:
                own = [seed + 1_000_003 * number for seed in seeds]  # or several holes would get twins
                made[number] = self._guides(windows[number], prompt, own, control.alone())
            return made[number][index]

        for index, seed in enumerate(seeds):
            variant = control.part(index / len(seeds), (index + 1) / len(seeds))
            patches = fill_windows(windows, partial(guides, index), bool(prompt), seed, variant)
            if prompt and not index and not any(each[0].subject for each in made.values()):
                control.notify("the mask is too thin to draw in, so it is filled from its surroundings")
            variant.reached(1)
            yield patches

    def _guides(self, window: Window, prompt: str, seeds: Sequence[int], control: Control) -> list[Guides]:
        none = [None] * len(seeds)
        backgrounds = self._network.guides(window, "", seeds, control) if wants_guide(window) else none
        subjects = self._network.guides(window, prompt, seeds, control) if prompt else none
        return list(map(Guides, backgrounds, subjects))


def _copy(pixels: np.ndarray, control: Control) -> np.ndarray:
    out = np.empty(pixels.shape, pixels.dtype)
    control.bands(lambda first, last: np.copyto(out[first:last], pixels[first:last]), len(out), 256)
    return out


def _compose(photo: Photo, patches: list[Patch], out: np.ndarray, first: int, last: int) -> None:
    for patch in patches:
        patch.lay_on(out[first:last], Box(first, 0, last, photo.box.width), photo.has_alpha)


def _hole(mask: np.ndarray | Image.Image, photo: Photo) -> np.ndarray:
    hole = to_hole(pillow_images.to_photo(mask).pixels if isinstance(mask, Image.Image) else np.asarray(mask))
    check_fit(hole.shape, photo.box.shape)
    return hole
