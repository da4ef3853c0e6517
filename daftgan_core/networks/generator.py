"""The generator: an SMC encoder and a DAFT decoder joined by additive skips."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.backbones import ResNet18
from daftgan_core.networks.config import ModelConfig
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.mcat import Mcat
from daftgan_core.networks.prior import HINTS, Noise
from daftgan_core.networks.rat import Rat, Recurrence, zeroed
from daftgan_core.networks.smc import SmcBlock, update_mask

BOTTLENECK = 4


class Generated(NamedTuple):
    image: Tensor
    """N x 3 x H x W in about [-1, 1]; the input wherever there is no hole."""
    matte: Tensor | None
    """Logits that a pixel shows what the prompt names and not background, if the model predicts them."""
    attention: Tensor | None
    """The finest MCAT module's attention strength, if there is one."""


def push_pull(image: Tensor, hole: Tensor) -> Tensor:
    """Continue the valid pixels smoothly across the hole."""
    valid = 1 - hole
    if max(hole.shape[2:]) == 1:
        return image / valid.clamp_min(1e-6)
    coarse = push_pull(F.avg_pool2d(image, 2, ceil_mode=True), F.avg_pool2d(hole, 2, ceil_mode=True))
    return image + hole * _resize(coarse, image)


def _unfolded(x: Tensor, fold: int) -> Tensor:
    """`pixel_shuffle` into planes. With a few interleaved channels, arithmetic on the picture is many times slower."""
    return x.unflatten(1, (-1, fold, fold)).permute(0, 1, 4, 2, 5, 3).contiguous().flatten(4).flatten(2, 3)


def _resize(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[2:] == like.shape[2:] else F.interpolate(x, like.shape[2:], mode="bilinear")


class Residual(nn.Module):
    """Two convolutions, the first dilated. It starts as no change, so it can be added to a trained generator."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = min(2 * channels, 256)
        self.widen = nn.Conv2d(channels, hidden, 3, padding=2, dilation=2)
        self.narrow = zeroed(nn.Conv2d(hidden, channels, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(F.silu(self.widen(x)))


class DaftBlock(nn.Module):
    """One decoder scale: RAT on the global path, then MCAT on its output, added to the spatial path."""

    def __init__(self, config: ModelConfig, scale: int) -> None:
        super().__init__()
        inputs = config.widths[min(scale + 1, len(config.widths) - 1)]
        outputs = config.widths[scale]
        cross_scales = config.cross_scales if config.mcat else ()
        self.project = nn.Conv2d(inputs, outputs, 1)
        self.hint = zeroed(nn.Conv2d(HINTS, outputs, 3, padding=1, bias=False)) if config.hints else None
        self.blocks = nn.Sequential(*(Residual(outputs) for _ in range(dict(enumerate(config.blocks)).get(scale, 0))))
        self.rat = Rat(outputs, config.text, config.affines if config.rat else 0)
        crosses = scale in cross_scales
        self.mcat = Mcat(outputs, config.text, config.cross_hidden, config.cross_layers) if crosses else None
        self.carry = nn.Conv2d(inputs, outputs, 1) if any(s > scale for s in cross_scales) else None

    def forward(
        self, x: Tensor, spatial: Tensor | None, skip: Tensor, text: Text, noise: Noise, states: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        if self.hint is not None:
            skip = skip + self.hint(noise.hints(skip.shape[2:]))
        x = self.rat(self.blocks(_resize(self.project(x), skip) + skip), states)  # equations 5 and 6
        refined, attention = (x, None) if self.mcat is None else self.mcat(x, text, states[-1])
        if self.carry is not None:
            refined = refined + _resize(self.carry(spatial), skip)
        return x, refined, attention


class Generator(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        widths = config.widths
        cell = config.fold**2
        self.encoder = nn.ModuleList(
            SmcBlock(inputs, outputs, config.groups, first=scale == 0, separate=config.smc)
            for scale, (inputs, outputs) in enumerate(zip((4 * cell, *widths), widths, strict=False))
        )
        stages = ResNet18.channels if config.context else ()
        self.from_context = nn.ModuleList(zeroed(nn.Conv2d(*pair, 1)) for pair in zip(stages, widths[1:], strict=False))
        self.from_noise = nn.Linear(config.noise, widths[-1] * BOTTLENECK**2)
        self.recurrence = Recurrence(config.noise, config.text)
        self.decoder = nn.ModuleList(DaftBlock(config, scale) for scale in reversed(range(len(widths))))
        self.head = nn.Conv2d(widths[0], (5 if config.correct_prefill else 3) * cell, 3, padding=1)
        if config.correct_prefill:
            zeroed(self.head)

    def forward(self, base: Tensor, hole: Tensor, text: Text, noise: Noise, context: Sequence[Tensor]) -> Generated:
        """Fill N x 3 x H x W `base` where N x 1 x H x W `hole` is 1. `Model.prepare` makes `base` and `context`."""
        config = self.config
        skips = self.encode(base, hole)
        for scale, (project, features) in enumerate(zip(self.from_context, context, strict=False), 1):
            skips[scale] = skips[scale] + _resize(project(features), skips[scale])

        steps = 2 * config.affines
        with torch.autocast(base.device.type, enabled=False):
            states = self.recurrence(noise.code.float(), text.sentence.float(), steps * len(self.decoder))
        x = self.from_noise(noise.code).unflatten(1, (-1, BOTTLENECK, BOTTLENECK))
        spatial = None
        attention = None
        for index, block in enumerate(self.decoder):
            own = states[index * steps : (index + 1) * steps]
            x, spatial, attended = block(x, spatial, skips.pop(), text, noise, own)
            attention = attention if attended is None else attended

        assert spatial is not None
        out = _unfolded(self.head(F.silu(spatial)).float(), config.fold)
        if not config.correct_prefill:
            return Generated(torch.lerp(base, out.tanh(), hole), None, attention)
        correction, forget, matte = out.split([3, 1, 1], 1)
        # `forget` lets a subject have its own colour without first cancelling the background's.
        return Generated(base + hole * (correction - base * (4 * forget - 2).sigmoid()), 4 * matte, attention)

    def encode(self, image: Tensor, hole: Tensor) -> list[Tensor]:
        """Return the features at every scale, finest first."""
        fold = self.config.fold
        x = F.pixel_unshuffle(torch.cat([image, hole], 1), fold).contiguous(memory_format=torch.channels_last)
        hole = update_mask(hole, fold, fold, 0)
        features = []
        for block in self.encoder:
            x, hole = block(x, hole)
            features.append(x)
        return features
