"""Selection with Segment Anything 2.1 (Ravi et al., 2024).

Looking at a picture takes about a second; each box or click after that is quick.
"""

from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import Sam2Config, Sam2Model

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import CPU, choose_device, quickly, run_on
from daftgan_core.networks.library import load_network
from daftgan_core.selection.objects import SIDE, Hints
from daftgan_core.tasks import Control

STRIDE = 32
"""The sides of what the network looks at are multiples of this."""


class Features(NamedTuple):
    """What the network has seen in a picture, each 1 x C x H x W."""

    fine: Tensor
    """32 channels, at a quarter of the picture's size."""
    middle: Tensor
    """64 channels, at an eighth."""
    coarse: Tensor
    """256 channels, at a sixteenth."""


@lru_cache(1)
def load(weights: Path) -> Sam2Model:
    """`weights` is facebook/sam2.1-hiera-tiny's model.safetensors. The library's default sizes are that model's."""
    return load_network(Sam2Model, Sam2Config(), weights)


class SegmentAnything:
    def __init__(
        self, rgb: np.ndarray, weights: Path, device: str = "auto", control: Control | None = None, side: int = SIDE
    ) -> None:
        """`side` is the length at which the picture is looked at."""
        self.shape = Box.of(rgb).shape
        model = load(weights)
        control = control or Control()
        size = tuple(STRIDE * max(1, round(length * side / max(self.shape) / STRIDE)) for length in self.shape)
        image = standardise(torch.from_numpy(resize(rgb, size)).permute(2, 0, 1)[None] / 127.5 - 1)
        self.features = run_on(choose_device(device), partial(embed, model, image, control), control)
        self._decode = partial(decode, model, self.features, shape=self.shape)

    def score(self, hints: Hints) -> np.ndarray:
        if hints.clicks and (hints.box or len(hints.clicks) > 1):  # after a correction, its single answer is the best
            return self._enlarged(self._decode(hints, several=False)[0][0])
        masks, qualities = self._decode(hints, several=True)
        if hints.box:  # it means all that is in it
            return self._enlarged(masks.amax(0))
        # One click could mean a part or the whole. Where both are plausible, a retoucher wants the whole.
        shares = (masks > 0).float().mean((1, 2))
        plausible = (qualities > qualities.max() - 0.08) & (shares < 0.3)
        return self._enlarged(masks[(shares * plausible if plausible.any() else qualities).argmax()])

    def _enlarged(self, logits: Tensor) -> np.ndarray:
        return resize(logits.numpy(), self.shape)


def embed(model: Sam2Model, image: Tensor, control: Control, device: torch.device) -> Features:
    """The library stretches every picture to a square. At its own shape, it takes a third less time."""
    encoder = model.vision_encoder.to(device)
    backbone = encoder.backbone
    with torch.no_grad(), quickly(device):
        x = backbone.patch_embed(image.to(device))
        x = x + backbone._get_pos_embed(x.shape[1:3]).to(x.dtype)
        stages = []
        for number, block in enumerate(backbone.blocks):
            control.reached(number / len(backbone.blocks))
            x = block(x)
            if number in backbone.stage_ends:
                stages.append(x)
        _, coarse, middle, fine = (level.cpu() for level in encoder.neck(stages)[0])
    with quickly(CPU):
        fine = model.mask_decoder.conv_s0(fine.float())
        middle = model.mask_decoder.conv_s1(middle.float())
    return Features(fine.float(), middle.float(), coarse.float() + model.no_memory_embedding.view(1, -1, 1, 1))


@torch.no_grad()
def decode(
    model: Sam2Model, features: Features, hints: Hints, shape: tuple[int, int], several: bool
) -> tuple[Tensor, Tensor]:
    """Return masks as logits, at the size of the fine features, and how good the network thinks each is.

    The hints are in a picture of `shape`.
    """
    to_square = SIDE / torch.tensor(shape[::-1])
    points = labels = boxes = None
    if hints.clicks:
        clicks = torch.tensor(hints.clicks, dtype=torch.float32)[None, None]
        points = clicks[..., :2] * to_square - 0.5
        labels = clicks[..., 2].long()
    if box := hints.box:
        boxes = torch.tensor([[[box.left, box.top, box.right, box.bottom]]]) * to_square.repeat(2) - 0.5
    sparse, dense = model.prompt_encoder(points, labels, boxes, None)
    y, x = ((torch.arange(length) + 0.5) / length for length in features.coarse.shape[2:])
    places = model.shared_image_embedding(torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)).permute(2, 0, 1)[None]
    with quickly(CPU):
        masks, qualities, _, _ = model.mask_decoder(
            features.coarse, places, sparse, dense[..., :1, :1], several, [features.fine, features.middle]
        )
    return masks[0, 0].float(), qualities[0, 0].float()
