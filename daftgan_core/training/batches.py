"""Samples, as they pass from the processes that make them to the device that learns from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from daftgan_core.networks.generator import Generated, push_pull
from daftgan_core.networks.prior import describe
from daftgan_core.training.losses import same_words


class Sample(NamedTuple):
    rgb: np.ndarray
    hole: np.ndarray
    matte: np.ndarray
    """Where the picture shows what the prompt names."""
    prompt: str
    backdrop: np.ndarray | None = None
    """What a pasted subject covers."""
    prefill: np.ndarray | None = None
    stuff: np.ndarray | None = None
    """The whole sheet of material that the hole shows a part of."""


class Batch(NamedTuple):
    image: Tensor  # N, 3, H, W in [-1, 1]
    hole: Tensor  # N, 1, H, W
    matte: Tensor  # N, 1, H, W
    backdrop: Tensor  # N, 3, H, W
    prefill: Tensor  # N, 3, H, W: the fill that the generator corrects
    layout: Tensor  # N, D: the description that a pasted sample's noise is made from
    pasted: Tensor  # N
    stuff: Tensor  # N
    prompted: Tensor  # N
    judged: Tensor  # P: the prompted samples' places
    alike: Tensor  # N, N: pairs of prompts that are each true of the other's picture
    shift: Tensor  # 2: pixels by which to move the part that the losses look at

    def shown(self, generated: Generated) -> Tensor:
        """The fills as a user would see them.

        Around a subject the detail stage supplies real background, so none is asked of the generator there.
        """
        if generated.matte is None:
            return generated.image
        share = torch.where((self.pasted & ~self.stuff)[:, None, None, None], generated.matte.sigmoid(), 1) * self.hole
        return torch.lerp(self.backdrop, generated.image, share)


class Stack(NamedTuple):
    """A batch in bytes, which leaves far less to move between processes and to a GPU than floats do."""

    pictures: Tensor  # N, 3, H, W, 3: the photo, the backdrop, and the sheet or the first fill
    masks: Tensor  # N, 2, H, W: the hole and the matte
    kinds: Tensor  # N, 4: pasted, stuff, prefilled, prompted
    alike: Tensor
    shift: Tensor
    prompts: list[str]

    @classmethod
    def of(cls, samples: Sequence[Sample], shift: Sequence[int] = (0, 0)) -> "Stack":
        pictures = np.empty((len(samples), 3, *samples[0].rgb.shape), np.uint8)
        masks = np.empty((len(samples), 2, *samples[0].hole.shape), np.uint8)
        for n, s in enumerate(samples):
            pictures[n, 0], pictures[n, 1] = s.rgb, s.rgb if s.backdrop is None else s.backdrop
            third = s.rgb if s.stuff is None else s.stuff
            pictures[n, 2] = third if s.prefill is None else np.rint(s.prefill.clip(0, 255))
            masks[n, 0], masks[n, 1] = s.hole, np.rint(s.matte * np.float32(255))
        kinds = [(s.backdrop is not None, s.stuff is not None, s.prefill is not None, bool(s.prompt)) for s in samples]
        prompts = [s.prompt for s in samples]
        arrays = pictures, masks, np.array(kinds), same_words(prompts).numpy(), np.array(shift)
        return cls._make([*map(torch.from_numpy, arrays), prompts])

    def opened(self, device: torch.device | str = "cpu") -> Batch:
        pictures, masks, kinds, alike, shift = (x.to(device, non_blocking=True) for x in self[:5])
        image, backdrop, third = (_planes(x) for x in pictures.unbind(1))
        hole, matte = masks[:, :1].float(), masks[:, 1:] / 255
        pasted, stuff, prefilled, prompted = kinds.unbind(1)
        return Batch(
            image,
            hole,
            matte,
            backdrop,
            torch.where(prefilled[:, None, None, None], third, push_pull(image * (1 - hole), hole)),
            describe(third, torch.where(stuff[:, None, None, None], 1, matte)),
            pasted,
            stuff,
            prompted,
            prompted.nonzero()[:, 0],
            alike,
            shift,
        )


def to_tensor(pictures: Sequence[np.ndarray]) -> Tensor:
    return _planes(torch.from_numpy(np.stack(pictures)))


def _planes(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).contiguous() / 127.5 - 1
