"""Inception-v3, the paper preset's DAMSM backbone. Names follow torchvision's, so its weights load."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.backbones import Backbone

Kernel = int | tuple[int, int]
Step = tuple[str, int, Kernel]
"""A convolution's name, output channels and kernel."""


class _Conv(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: Kernel, stride: int = 1, pad: bool = True) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, "same" if pad and stride == 1 else 0, bias=False)
        self.bn = nn.BatchNorm2d(outputs, eps=1e-3)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn(self.conv(x)))


class _Mixed(nn.Module):
    """Parallel chains of convolutions beside a pooling branch. With no `pooled` channels it halves the size.

    Steps whose names end in a and b read the same input, and both join the output.
    """

    def __init__(self, inputs: int, pooled: int, *chains: list[Step]) -> None:
        super().__init__()
        self.chains = [[f"branch{name}" for name, _, _ in chain] for chain in chains]
        for chain in chains:
            channels = inputs
            for step in chain:
                name, outputs, kernel = step
                stride = 2 if not pooled and step is chain[-1] else 1
                self.add_module(f"branch{name}", _Conv(channels, outputs, kernel, stride))
                channels = channels if name.endswith("a") else outputs
        self.branch_pool = _Conv(inputs, pooled, 1) if pooled else None

    def forward(self, x: Tensor) -> Tensor:
        outputs = []
        for chain in self.chains:
            y = x
            for name in chain:
                if name.endswith("a"):
                    outputs.append(self.get_submodule(name)(y))
                else:
                    y = self.get_submodule(name)(y)
            outputs.append(y)
        pooled = F.max_pool2d(x, 3, 2) if self.branch_pool is None else self.branch_pool(F.avg_pool2d(x, 3, 1, 1))
        return torch.cat([*outputs, pooled], 1)


def _chain(name: str, *steps: tuple[int, Kernel]) -> list[Step]:
    return [(name if len(steps) == 1 else f"{name}_{n}", *step) for n, step in enumerate(steps, 1)]


def _at_35(inputs: int, pooled: int) -> _Mixed:
    double = _chain("3x3dbl", (64, 1), (96, 3), (96, 3))
    return _Mixed(inputs, pooled, _chain("1x1", (64, 1)), _chain("5x5", (48, 1), (64, 5)), double)


def _at_17(inner: int) -> _Mixed:
    single = _chain("7x7", (inner, 1), (inner, (1, 7)), (192, (7, 1)))
    double = _chain("7x7dbl", (inner, 1), (inner, (7, 1)), (inner, (1, 7)), (inner, (7, 1)), (192, (1, 7)))
    return _Mixed(768, 192, _chain("1x1", (192, 1)), single, double)


def _at_8(inputs: int) -> _Mixed:
    def fork(name: str) -> list[Step]:
        return [(f"{name}a", 384, (1, 3)), (f"{name}b", 384, (3, 1))]

    double = [*_chain("3x3dbl", (448, 1), (384, 3)), *fork("3x3dbl_3")]
    return _Mixed(inputs, 192, _chain("1x1", (320, 1)), [("3x3_1", 384, 1), *fork("3x3_2")], double)


class InceptionV3(Backbone):
    """Returns the 17 x 17 regions of Mixed_6e and the last 8 x 8 features."""

    hub_name = "timm/inception_v3.tv_in1k"

    def __init__(self) -> None:
        super().__init__()
        seven = _chain("7x7x3", (192, 1), (192, (1, 7)), (192, (7, 1)), (192, 3))
        layers = {
            "Conv2d_1a_3x3": _Conv(3, 32, 3, 2),
            "Conv2d_2a_3x3": _Conv(32, 32, 3, pad=False),
            "Conv2d_2b_3x3": _Conv(32, 64, 3),
            "Pool1": nn.MaxPool2d(3, 2),
            "Conv2d_3b_1x1": _Conv(64, 80, 1),
            "Conv2d_4a_3x3": _Conv(80, 192, 3, pad=False),
            "Pool2": nn.MaxPool2d(3, 2),
            "Mixed_5b": _at_35(192, 32),
            "Mixed_5c": _at_35(256, 64),
            "Mixed_5d": _at_35(288, 64),
            "Mixed_6a": _Mixed(288, 0, _chain("3x3", (384, 3)), _chain("3x3dbl", (64, 1), (96, 3), (96, 3))),
            "Mixed_6b": _at_17(128),
            "Mixed_6c": _at_17(160),
            "Mixed_6d": _at_17(160),
            "Mixed_6e": _at_17(192),
            "Mixed_7a": _Mixed(768, 0, _chain("3x3", (192, 1), (320, 3)), seven),
            "Mixed_7b": _at_8(1280),
            "Mixed_7c": _at_8(2048),
        }
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, image: Tensor) -> list[Tensor]:
        x = F.interpolate(image, (299, 299), mode="bilinear")
        stages = []
        for name, layer in self.named_children():
            x = layer(x)
            if name in ("Mixed_6e", "Mixed_7c"):
                stages.append(x)
        return stages

    def describe(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        return features[0].flatten(2).transpose(1, 2), features[1].mean((2, 3))
