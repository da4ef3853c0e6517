"""A small U-Net that marks one thing's shadow and reflection. corpus/train_shadows.py trains it.

It reads the picture, the thing's outline, and Segment Anything's features, which tell ground from what stands on it.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import CPU, choose_device, quickly, run_on
from daftgan_core.resources import FOLDER
from daftgan_core.selection import sam

WEIGHTS = FOLDER / "shadows.safetensors"
WIDTHS = 16, 32, 48, 96
"""Channels at a half, a quarter, an eighth and a sixteenth of the picture's size."""
FEATURE_WIDTHS = 32, 64, 256
PLACE_CHANNELS = 4


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = dilation * (size - 1) // 2
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ShadowNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.stem = _layer(4, WIDTHS[0], size=4, stride=2)
        self.down = nn.ModuleList(_layer(fine, coarse, stride=2) for fine, coarse in steps)
        self.read = nn.ModuleList(
            _layer(features + PLACE_CHANNELS, width, size=1)
            for features, width in zip(FEATURE_WIDTHS, WIDTHS[1:], strict=True)
        )
        self.mix = nn.ModuleList(_layer(width, width) for width in WIDTHS[1:])
        self.context = nn.ModuleList(_layer(WIDTHS[-1], WIDTHS[-1], dilation=reach) for reach in (1, 2, 3, 1))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.up = nn.ModuleList(_layer(width, width) for width in WIDTHS[:-1])
        self.marks = nn.Conv2d(WIDTHS[0], 2, 1)

    def forward(self, rgb: Tensor, outline: Tensor, boxes: Tensor, features: sam.Features) -> Tensor:
        """Return N x 2 x H/2 x W/2 logits: the thing's own shade, and that of anything, which only guides training.

        `rgb` is N x 3 x H x W, from 0 to 255, and `outline` N x 1 x H x W, from 0 to 1. `boxes` is N x 4: the top,
        left, bottom and right of each outline, as shares of the picture.
        """
        light = torch.log(rgb + 10)  # a shadow is then the same step down on any ground
        light = 2 * (light - light.mean((2, 3), keepdim=True))
        x = self.stem(torch.cat([light, 2 * outline], 1).contiguous(memory_format=torch.channels_last))
        skips = []
        for down, read, mix, seen in zip(self.down, self.read, self.mix, features, strict=True):
            skips.append(x)
            seen = torch.cat([F.dropout2d(seen, 0.15, self.training), _places(boxes, seen.shape[-1]).to(seen) / 4], 1)
            x = mix(down(x) + read(seen.contiguous(memory_format=torch.channels_last)))
        for layer in self.context:
            x = x + layer(x)
        for level in reversed(range(len(skips))):
            x = self.up[level](skips[level] + F.interpolate(self.narrow[level](x), scale_factor=2))
        return self.marks(x).float()


def _places(boxes: Tensor, side: int) -> Tensor:
    """Where each cell lies from the thing's foot, in units of its size."""
    top, left, bottom, right = boxes.T[..., None, None]
    size = torch.maximum(bottom - top, right - left)
    steps = (torch.arange(side) + 0.5) / side
    down, across = torch.broadcast_tensors((steps[:, None] - bottom) / size, (steps - (left + right) / 2) / size)
    distance = torch.hypot(down, across) + 0.1
    return torch.stack([down / distance, across / distance, torch.log(distance), torch.tanh(4 * down)], 1)


def boxes_of(outlines: np.ndarray) -> Tensor:
    return torch.tensor([Box.around(outline > outline.max() / 2) for outline in outlines]) / outlines.shape[-1]


def features_of(rgb: Tensor, segmenter: Path, device: str) -> sam.Features:
    control = Control()
    image = standardise(rgb / 127.5 - 1)
    return run_on(choose_device(device), lambda on: sam.embed(sam.load(segmenter), image, control, on), control)


@cache
def load() -> ShadowNetwork:
    network = ShadowNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval().requires_grad_(False)


def shade_chances(picture: np.ndarray, outlines: np.ndarray, segmenter: Path, device: str) -> np.ndarray:
    """For a square 8-bit picture and N outlines in it: how likely each pixel is to be each thing's shade."""
    rgb = torch.from_numpy(picture).permute(2, 0, 1)[None].float()
    seen = [each.expand(len(outlines), -1, -1, -1) for each in (rgb, *features_of(rgb, segmenter, device))]

    def chances(outlines: np.ndarray, rgb: Tensor, *features: Tensor) -> Tensor:
        with quickly(CPU):
            logits = load()(rgb, torch.from_numpy(outlines)[:, None], boxes_of(outlines), sam.Features(*features))
        return logits[:, 0].sigmoid()

    # A second opinion, from the mirror image, costs little and steadies the answer.
    mirrored = chances(outlines[..., ::-1].copy(), *(each.flip(3) for each in seen)).flip(2)
    return ((chances(outlines, *seen) + mirrored) / 2).numpy()
