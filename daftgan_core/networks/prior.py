"""Where the generator's noise comes from.

A generator trained for hours cannot discover whole subjects from an adversarial loss alone. So where it is to add one,
the noise in training describes the subject's pose (its outline and shading, never its colour), and when filling
it is drawn from around such descriptions. A seed thus picks the pose, and the prompt the rest. A subject that is
completed gets no stored pose: its outline is the one that the generator itself predicts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.pooling import pooled

SIDE = 24
OUTLINE = 64
SPECKLES = 4
COARSE = 2 * SIDE**2
HINTS = 2 + SPECKLES
FITTING_STEPS = 900


class Noise(NamedTuple):
    code: Tensor
    """N x D: the paper's z."""
    sketch: Tensor
    """N x 2 x OUTLINE x OUTLINE: the subject's outline and shading."""
    speckle: Tensor
    """N x SPECKLES x H x W of white noise, no smaller than the generator's finest features."""

    def hints(self, shape: Sequence[int]) -> Tensor:
        sketch = F.interpolate(self.sketch, tuple(shape), mode="bilinear", antialias=True)
        speckle = self.speckle[..., -shape[0] :, -shape[1] :]
        return torch.cat([2 * sketch, speckle / 2], 1).contiguous(memory_format=torch.channels_last)


def describe(image: Tensor, matte: Tensor) -> Tensor:
    """Return each subject's outline and relative shading at low resolution, then its finer outline, as one vector."""
    grey = image.mean(1, keepdim=True)
    weight = matte / matte.sum((2, 3), keepdim=True).clamp_min(1)
    shading = grey - (grey * weight).sum((2, 3), keepdim=True)
    contrast = (shading.square() * weight).sum((2, 3), keepdim=True).sqrt() + 0.1
    coarse = pooled(torch.cat([matte, 0.6 * matte * shading / contrast], 1), SIDE)
    return torch.cat([coarse.flatten(1), pooled(matte, OUTLINE).flatten(1) > 0.4], 1)


class PosePrior(nn.Module):
    """A pose is a code followed by the finer outline, which keeps beaks and tails. All zeros ask for no subject."""

    centre: Tensor
    axes: Tensor
    means: Tensor
    spreads: Tensor
    sentences: Tensor
    shares: Tensor
    outlines: Tensor | None

    def __init__(self, noise: int, text: int, components: int, outlines: bool) -> None:
        """Until it is fitted, this is a standard normal."""
        super().__init__()
        count = max(components, 1)
        described = COARSE if components else 0
        self.register_buffer("centre", torch.zeros(described))
        self.register_buffer("axes", torch.zeros(described, noise))
        self.register_buffer("means", torch.zeros(count, noise))
        self.register_buffer("spreads", torch.ones(count, noise))
        self.register_buffer("sentences", torch.zeros(count, text))
        self.register_buffer("shares", torch.full((count,), 1 / count))
        self.register_buffer("outlines", torch.zeros(count, OUTLINE**2 // 8, dtype=torch.uint8) if outlines else None)

    @property
    def fitted(self) -> bool:
        return bool(self.axes.any())

    def encode(self, descriptions: Tensor) -> Tensor:
        return torch.cat([(descriptions[:, :COARSE] - self.centre) @ self.axes, descriptions[:, COARSE:]], 1)

    def sketch(self, poses: Tensor) -> Tensor:
        """Undo `encode`, as far as the axes reach."""
        codes = poses[:, : -(OUTLINE**2)]
        outlines = poses[:, -(OUTLINE**2) :].unflatten(1, (1, OUTLINE, OUTLINE))
        if not len(self.centre):
            return outlines.expand(-1, 2, -1, -1)
        coarse = self.centre + (codes / self.axes.square().sum(0).clamp_min(1e-8)) @ self.axes.T
        shading = F.interpolate(coarse.unflatten(1, (2, SIDE, SIDE))[:, 1:], OUTLINE, mode="bicubic")
        return torch.cat([outlines, outlines * shading], 1)

    def noise(self, poses: Tensor, shape: Sequence[int], random: torch.Generator) -> Noise:
        """All that the generator takes by chance, for finest features of `shape`."""
        speckle = torch.randn(len(poses), SPECKLES, *shape, generator=random, device=random.device).to(poses)
        return Noise(poses[:, : -(OUTLINE**2)], self.sketch(poses), speckle)

    def unposed(self, count: int, random: torch.Generator) -> Tensor:
        """Poses that leave the shape to the generator: zeros or, with no stored poses, the paper's normal z."""
        codes = torch.randn(count, self.means.shape[1], generator=random, device=random.device).to(self.means)
        return F.pad(codes * ~self.axes.any(), (0, OUTLINE**2))

    def outlined(self, matte: Tensor) -> Tensor:
        """Poses that give the outline of each N x 1 x H x W `matte`, and nothing else."""
        return F.pad((pooled(matte, OUTLINE).flatten(1) > 0.5).to(self.means), (self.means.shape[1], 0))

    def sample(
        self, sentence: Tensor, random: torch.Generator, spread: float = 1.0, picks: torch.Generator | None = None
    ) -> Tensor:
        """Draw one pose for each sentence, near one that such words describe. `picks`, if given, decides which."""
        odds = self._logits(sentence).softmax(1).cpu()
        odds *= odds >= 0.1 * odds.amax(1, keepdim=True)  # the long tail is of other kinds
        chosen = torch.multinomial(odds, 1, generator=picks or random)[:, 0]
        normal = torch.randn(len(sentence), self.means.shape[1], generator=random).to(sentence.device)
        codes = self.means[chosen] + spread * self.spreads[chosen] * normal
        if self.outlines is None:
            return F.pad(codes, (0, OUTLINE**2))
        return torch.cat([codes, torch.from_numpy(np.unpackbits(self.outlines[chosen].cpu().numpy(), 1)).to(codes)], 1)

    def fit(self, descriptions: Tensor, sentences: Tensor) -> None:
        """Keep the first of N `descriptions`, and learn to pick among them from their N x P `sentences`.

        Real poses are kept, since the mean of several birds is a lump. The axes are set only once, as the generator
        learns to read them.
        """
        if not self.fitted:
            self._fit_axes(descriptions[:, :COARSE])
        room = torch.arange(len(self.means), device=descriptions.device)
        descriptions, sentences = descriptions[: len(room)], sentences[: len(room)]
        codes = self.encode(descriptions)[:, : -(OUTLINE**2)]
        assert self.outlines is not None
        bits = np.packbits(descriptions[:, COARSE:].bool().cpu().numpy(), 1)
        self.outlines[: len(bits)] = torch.from_numpy(bits)
        self.means, self.shares = codes[room % len(codes)], (room < len(codes)) / len(codes)
        self.spreads = (0.2 * codes.std(0, correction=0)).expand_as(self.means).clone()
        self.sentences = torch.zeros_like(self.sentences, requires_grad=True)
        optimizer = torch.optim.AdamW([self.sentences], weight_decay=0.05)
        with torch.enable_grad():
            for step in range(FITTING_STEPS):
                optimizer.param_groups[0]["lr"] = 0.04 * (1 - step / FITTING_STEPS)
                optimizer.zero_grad()
                logits = self._logits(sentences[:, step % sentences.shape[1]])
                torch.autograd.backward(F.cross_entropy(logits, room[: len(codes)]))
                optimizer.step()
        self.sentences = self.sentences.detach()

    def _logits(self, sentence: Tensor) -> Tensor:
        return 12 * F.normalize(sentence) @ self.sentences.T + self.shares.log()

    def _fit_axes(self, descriptions: Tensor) -> None:
        self.centre = descriptions.mean(0)
        centred = descriptions - self.centre
        _, sizes, directions = torch.linalg.svd(centred.cpu().double(), full_matrices=False)
        count = self.axes.shape[1]
        # Half-whitened: fine detail is heard, but counts for less than the outline.
        axes = (directions.T * (sizes**2 / len(centred)).clamp_min(1e-2) ** -0.25)[:, :count].float().to(centred.device)
        axes = F.pad(axes, (0, count - axes.shape[1]))
        self.axes = axes / (centred @ axes).square().mean().sqrt().clamp_min(0.1)
