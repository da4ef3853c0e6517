"""Finds what a prompt names in the visible part of a picture. A fill completes that subject, or else adds one."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.backbones import ResNet18

WIDTH = 64
EMBEDDING = 16


class SubjectFinder(nn.Module):
    """A small top-down decoder on frozen ResNet-18 features. It gives each place an embedding to match a sentence."""

    def __init__(self, text: int) -> None:
        super().__init__()
        fine, middle, coarse = ResNet18.channels
        self.coarse = nn.Sequential(
            nn.Conv2d(coarse, WIDTH, 3, padding=1), nn.SiLU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2)
        )
        self.whole = nn.Linear(coarse, WIDTH)
        self.middle = nn.Conv2d(middle, WIDTH, 1)
        self.narrow = nn.Conv2d(WIDTH, WIDTH // 2, 3, padding=1)
        self.fine = nn.Conv2d(fine, WIDTH // 2, 1)
        self.embed = nn.Conv2d(WIDTH // 2, EMBEDDING, 3, padding=1)
        self.query = nn.Sequential(nn.Linear(text, WIDTH), nn.SiLU(), nn.Linear(WIDTH, EMBEDDING))

    def forward(self, features: list[Tensor], sentences: Tensor) -> Tensor:
        """Return N x Q x h x w logits, at the size of the finest features, for N x Q x D `sentences`."""
        fine, middle, coarse = features
        x = self.coarse(coarse) + self.whole(coarse.mean((2, 3)))[..., None, None]
        x = self.narrow(F.silu(self.middle(middle) + F.interpolate(x, middle.shape[2:], mode="bilinear")))
        x = self.embed(F.silu(self.fine(fine) + F.interpolate(x, fine.shape[2:], mode="bilinear")))
        return torch.einsum("nchw,nqc->nqhw", x, self.query(sentences)).float()
