"""One-way discriminators: a single score says both "real" and "matches the sentence".

Each splits in two so that one look at an image can be scored against several sentences.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm


class Critic(nn.Module):
    def look(self, image: Tensor, features: list[Tensor]) -> list[Tensor]:
        """Digest an image and its frozen backbone's features."""
        raise NotImplementedError

    def score(self, seen: list[Tensor], sentence: Tensor) -> list[Tensor]:
        """Return N x 1 x h x w score maps. The last one depends on the sentence."""
        raise NotImplementedError


class _Down(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shortcut = nn.Conv2d(inputs, outputs, 1)
        self.branch = nn.Sequential(
            nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False),
            nn.LeakyReLU(0.2),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.LeakyReLU(0.2),
        )
        self.gain = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.shortcut(F.avg_pool2d(x, 2)), self.gain, self.branch(x))


class PixelCritic(Critic):
    """The paper's discriminator: residual blocks down to 4 x 4, where the sentence joins."""

    def __init__(self, size: int, text: int, base: int = 64) -> None:
        super().__init__()
        widths = [base * min(2**n, 16) for n in range(size.bit_length() - 2)]
        self.body = nn.Sequential(nn.Conv2d(3, base, 3, 1, 1), *map(_Down, widths, widths[1:]))
        self.joint = nn.Sequential(
            nn.Conv2d(widths[-1] + text, 2 * base, 3, 1, 1, bias=False),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * base, 1, 4, bias=False),
        )

    def look(self, image: Tensor, features: list[Tensor]) -> list[Tensor]:
        return [self.body(image)]

    def score(self, seen: list[Tensor], sentence: Tensor) -> list[Tensor]:
        tiled = sentence[..., None, None].expand(-1, -1, *seen[0].shape[2:])
        return [self.joint(torch.cat([seen[0], tiled], 1)).float()]


class Head(NamedTuple):
    inputs: int
    width: int
    first: tuple[int, int, int]
    """A convolution's kernel, stride and padding."""
    second: tuple[int, int, int] = (3, 1, 1)


RESNET_HEADS = (
    Head(3, 32, (4, 4, 0), (3, 2, 1)),
    Head(64, 48, (3, 2, 1)),
    Head(128, 64, (1, 1, 0)),
    Head(256, 96, (3, 1, 1)),
)


class FeatureCritic(Critic):
    """Small heads on the pixels and on a frozen backbone's stages: cheap, and useful within minutes."""

    def __init__(self, text: int, heads: Sequence[Head] = RESNET_HEADS) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(inputs, width, *first)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(width, width, *second)),
                nn.LeakyReLU(0.2),
            )
            for inputs, width, first, second in heads
        )
        self.outputs = nn.ModuleList(nn.Conv2d(head.width, 1, 1) for head in heads)
        self.match = nn.Linear(text, heads[-1].width, bias=False)

    def look(self, image: Tensor, features: list[Tensor]) -> list[Tensor]:
        rows = image[:, :, :-2] + image[:, :, 1:-1] + image[:, :, 2:]  # a 3 x 3 sum, far quicker than avg_pool2d
        detail = 4 * image[..., 1:-1, 1:-1] - 4 / 9 * (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:])
        return [head(x) for head, x in zip(self.heads, [detail, *features], strict=True)]

    def score(self, seen: list[Tensor], sentence: Tensor) -> list[Tensor]:
        scores = [output(x).float() for output, x in zip(self.outputs, seen, strict=True)]
        agreement = (seen[-1] * self.match(sentence)[..., None, None]).sum(1, keepdim=True)
        return [*scores[:-1], scores[-1] + agreement / seen[-1].shape[1] ** 0.5]
