"""Recurrent affine transformation: the global path, which applies the sentence to every pixel alike."""

from collections.abc import Sequence
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Layer = TypeVar("Layer", bound=nn.Module)


def zeroed(layer: Layer) -> Layer:
    """Start `layer` at zero, so that the branch it ends begins as no change."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Recurrence(nn.Module):
    """The LSTM that links every affine in the decoder. It starts from the noise and reads the sentence."""

    def __init__(self, noise: int, width: int) -> None:
        super().__init__()
        self.start = nn.Linear(noise, 2 * width)
        self.cell = nn.LSTMCell(width, width)

    def forward(self, noise: Tensor, sentence: Tensor, steps: int) -> list[Tensor]:
        hidden, memory = self.start(noise).chunk(2, 1)
        states = []
        for _ in range(steps):
            hidden, memory = self.cell(sentence, (hidden, memory))
            states.append(hidden)
        return states


class Rat(nn.Module):
    """Two convolutions, each after `affines` channel-wise affines, around a residual connection."""

    def __init__(self, channels: int, state: int, affines: int) -> None:
        super().__init__()
        self.affines = nn.ModuleList(zeroed(nn.Linear(state, 2 * channels)) for _ in range(2 * affines))
        self.convs = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, x: Tensor, states: Sequence[Tensor]) -> Tensor:
        y = x
        each = len(self.affines) // 2
        for index, conv in enumerate(self.convs):
            for step in range(index * each, (index + 1) * each):
                gamma, beta = self.affines[step](states[step])[..., None, None].chunk(2, 1)
                y = F.silu(torch.addcmul(beta, y, 1 + gamma))
            y = conv(y if each else F.silu(y))
        return x + y
