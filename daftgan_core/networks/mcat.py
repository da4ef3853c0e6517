"""Multimodal cross affine transformation: the spatial path, which applies words pixel by pixel."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.damsm import Text
from daftgan_core.networks.rat import zeroed


class CrossAffine(nn.Module):
    """Equations 7 to 12. Both forms return the new features and the N x HW x L attention."""

    def __init__(self, channels: int, text: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(channels, text, bias=False)
        self.hidden = nn.Linear(2 * text, hidden)
        self.modulation = zeroed(nn.Linear(hidden, 2 * channels))

    def forward(self, x: Tensor, text: Text, state: Tensor) -> tuple[Tensor, Tensor]:
        """`plain`, with W_Q folded onto the keys and the first MLP layer onto the values.

        Both then act on a few words in place of every pixel.
        """
        pixels = x.flatten(2).transpose(1, 2)  # N, HW, C
        attention = _attend(pixels @ (text.words @ self.query.weight).transpose(1, 2), text)
        values = self.hidden(torch.cat([text.words, state[:, None].expand_as(text.words)], 2))
        return self._modulate(x, pixels, attention @ values), attention  # attention sums to 1, so biases pass

    def plain(self, x: Tensor, text: Text, state: Tensor) -> tuple[Tensor, Tensor]:
        """The equations as written: the reference for `forward`."""
        pixels = x.flatten(2).transpose(1, 2)
        attention = _attend(self.query(pixels) @ text.words.transpose(1, 2), text)
        attended = attention @ text.words
        spatial = torch.cat([attended, state[:, None].expand_as(attended)], 2)
        return self._modulate(x, pixels, self.hidden(spatial)), attention

    def _modulate(self, x: Tensor, pixels: Tensor, hidden: Tensor) -> Tensor:
        gamma, beta = self.modulation(F.silu(hidden)).chunk(2, 2)
        return torch.addcmul(pixels + beta, gamma, pixels).unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)


def _attend(scores: Tensor, text: Text) -> Tensor:
    return scores.masked_fill(text.padding[:, None], -torch.inf).softmax(2)


class Mcat(nn.Module):
    """Cross affines, each followed by a convolution, around a residual connection."""

    def __init__(self, channels: int, text: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.affines = nn.ModuleList(CrossAffine(channels, text, hidden) for _ in range(layers))
        self.convs = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers))

    def forward(self, x: Tensor, text: Text, state: Tensor) -> tuple[Tensor, Tensor]:
        """Return the new features, and how firmly each pixel attends to one word (N x 1 x H x W)."""
        y = x
        for affine, conv in zip(self.affines, self.convs, strict=True):
            y, attention = affine(y, text, state)
            y = conv(F.silu(y))
        return x + y, attention.detach().amax(2).view(-1, 1, *x.shape[2:])
