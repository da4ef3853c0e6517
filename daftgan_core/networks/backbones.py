"""Frozen ImageNet networks that the losses and the generator look through. All take RGB in [-1, 1].

Module names follow torchvision's, so its published weights load as they are.
"""

from functools import cache
from pathlib import Path
from typing import TypeVar

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from daftgan_core.errors import InputError
from daftgan_core.networks.pooling import pooled


class Backbone(nn.Module):
    """Returns a list of feature maps, finest first."""

    hub_name: str
    most_side = 299
    """Training shrinks a larger picture to this before the network looks."""

    def describe(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Return what the DAMSM image encoder reads: N x R x C regions and an N x C summary."""
        raise NotImplementedError

    def fuse(self) -> None:
        """Simplify the network once its weights are final."""


Network = TypeVar("Network", bound=Backbone)


def pretrained(network: Network, file: Path | None = None) -> Network:
    """Load `network`'s weights from a safetensors `file`, or else from Hugging Face, and freeze it."""
    source = file or _download(network.hub_name)
    try:
        tensors = load_file(source)
        wanted = {k: v for k, v in network.state_dict().items() if not k.endswith("num_batches_tracked")}
        network.load_state_dict({name: tensors[name] for name in wanted}, strict=False)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{source}: not the weights of {network.hub_name} as safetensors") from error
    return frozen(network)


def frozen(network: Network) -> Network:
    network.eval().fuse()
    return network.requires_grad_(False)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise InputError(f"{name} could not be downloaded from huggingface.co; name a local copy") from error


def standardise(image: Tensor) -> Tensor:
    mean, deviation = _imagenet(image.device)
    return ((image / 2 + 0.5 - mean) / deviation).contiguous(memory_format=torch.channels_last)


@cache
@torch.inference_mode(False)
def _imagenet(device: torch.device) -> Tensor:
    """Kept, since a CUDA graph cannot copy from the CPU."""
    return torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)[..., None, None]


class Vgg19(Backbone):
    """The first activation of each of the five stages."""

    hub_name = "timm/vgg19.tv_in1k"
    stages = ((64, 2), (128, 2), (256, 4), (512, 4), (512, 1))
    """The channels and the depth of each."""
    taps = (1, 6, 11, 20, 29)

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 3
        for channels, depth in self.stages:
            for _ in range(depth):
                layers += [nn.Conv2d(inputs, channels, 3, padding=1), nn.ReLU(inplace=True)]
                inputs = channels
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers[:-1])

    def forward(self, image: Tensor) -> list[Tensor]:
        x = standardise(image)
        stages = []
        for index, layer in enumerate(self.features):
            x = layer(x)
            if index in self.taps:
                stages.append(x)
        return stages


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, 2, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(Backbone):
    """The first three stages."""

    hub_name = "timm/resnet18.tv_in1k"
    most_side = 112
    channels = (64, 128, 256)

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Residual(max(64, c // 2), c), _Residual(c, c)) for c in self.channels
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        first = self.layer1(F.relu(F.max_pool2d(self.bn1(self.conv1(standardise(image))), 3, 2, 1)))
        second = self.layer2(first)
        return [first, second, self.layer3(second)]

    def describe(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        regions = pooled(features[-1], 4)
        return regions.flatten(2).transpose(1, 2), regions[..., 1:3, 1:3].mean((2, 3))  # subjects are central

    def fuse(self) -> None:
        for module, conv, norm in self._normalised_convolutions():
            setattr(module, conv, fuse_conv_bn_eval(getattr(module, conv), getattr(module, norm)))
            setattr(module, norm, nn.Identity())

    @classmethod
    def fused(cls) -> "ResNet18":
        """An untrained network in the form that `fuse` leaves, to load a fused one's tensors into."""
        network = cls()
        for module, conv, norm in network._normalised_convolutions():
            getattr(module, conv).bias = nn.Parameter(torch.zeros(getattr(module, conv).out_channels))
            setattr(module, norm, nn.Identity())
        return network

    def _normalised_convolutions(self) -> list[tuple[nn.Module, str, str]]:
        return [
            (module, conv, norm)
            for module in self.modules()
            for conv, norm in (("conv1", "bn1"), ("conv2", "bn2"), ("0", "1"))
            if isinstance(getattr(module, norm, None), nn.BatchNorm2d)
        ]
