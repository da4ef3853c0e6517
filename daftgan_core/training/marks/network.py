"""A U-Net small enough to look at every pixel of a large scan."""

import copy
import warnings
from itertools import pairwise
from pathlib import Path
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = 16, 32, 64, 96
"""Channels at a half, a quarter, an eighth and a sixteenth of the picture's size."""
USUAL_LOG_ODDS = -4.0
"""Few pixels are marked, so it starts by marking none."""
DETAIL_GAIN = 6.0


class FirstLayer(nn.Conv2d):
    """Its kernels answer to detail more strongly than to brightness, which would otherwise drown a faint mark."""

    def kernels(self) -> Tensor:
        level = self.weight.mean((1, 2, 3), keepdim=True)
        tint = self.weight.mean((2, 3), keepdim=True)
        return DETAIL_GAIN * (self.weight - tint) + 2 * tint - level

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.kernels(), self.bias, self.stride, self.padding)

    def plain(self) -> nn.Conv2d:
        """The same as an ordinary layer, which any runtime can load."""
        layer = nn.Conv2d(self.in_channels, self.out_channels, 4, 2, 1)
        layer.load_state_dict({"weight": self.kernels(), "bias": self.bias})
        return layer


class Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + super().forward(x))


class Marker(nn.Module):
    """From RGB levels, 0 to 255, to the log odds that each pixel is marked. The sides are multiples of 16."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(FirstLayer(3, WIDTHS[0], 4, 2, 1), nn.ReLU(), Residual(WIDTHS[0]))
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(fine, coarse, 2, 2), nn.BatchNorm2d(coarse), nn.ReLU(), Residual(coarse))
            for fine, coarse in pairwise(WIDTHS)
        )
        self.bottom = Residual(WIDTHS[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.up = nn.ModuleList(Residual(width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 4, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        x = self.stem(rgb / 32 - 4)
        skipped = []
        for down in self.down:
            skipped.append(x)
            x = down(x)
        x = self.bottom(x)
        for level in reversed(range(len(skipped))):
            x = self.up[level](skipped[level] + F.interpolate(self.narrow[level](x), scale_factor=2.0))
        return F.pixel_shuffle(self.head(x), 2).float() + USUAL_LOG_ODDS

    def export(self, path: Path) -> None:
        """As ONNX, for pictures of any size."""
        plain = copy.deepcopy(self)
        plain.stem[0] = cast(FirstLayer, self.stem[0]).plain()
        example = torch.zeros(1, 3, 64, 64)
        sides = {2: "height", 3: "width"}
        with warnings.catch_warnings(action="ignore"):  # the newer exporter needs another package
            torch.onnx.export(
                plain,
                (example,),
                path,
                input_names=["rgb"],
                output_names=["odds"],
                dynamic_axes={"rgb": sides, "odds": sides},
                opset_version=13,
                dynamo=False,
            )
