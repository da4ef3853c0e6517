"""Where the generator's noise comes from.

A generator trained for hours cannot discover shapes from an adversarial loss alone. So in training
the noise describes the subject's layout (its outline and shading, never its colour), and when filling
it is drawn from a mixture fitted to those descriptions. A seed thus picks a pose, and the prompt the rest.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIDE = 24


def describe(image: Tensor, matte: Tensor) -> Tensor:
    """Return each subject's outline and relative shading at low resolution, as one vector."""
    grey, weight = image.mean(1, keepdim=True), matte / matte.sum((2, 3), keepdim=True).clamp_min(1)
    shading = grey - (grey * weight).sum((2, 3), keepdim=True)
    contrast = (shading.square() * weight).sum((2, 3), keepdim=True).sqrt() + 0.1
    return F.adaptive_avg_pool2d(torch.cat([matte, 0.6 * matte * shading / contrast], 1), SIDE).flatten(1)


class LayoutPrior(nn.Module):
    centre: Tensor
    axes: Tensor
    means: Tensor
    spreads: Tensor
    sentences: Tensor
    shares: Tensor

    def __init__(self, noise: int, text: int, components: int) -> None:
        """Until it is fitted, this is a standard normal."""
        super().__init__()
        count, described = max(components, 1), 2 * SIDE**2 if components else 0
        self.register_buffer("centre", torch.zeros(described))
        self.register_buffer("axes", torch.zeros(described, noise))
        self.register_buffer("means", torch.zeros(count, noise))
        self.register_buffer("spreads", torch.ones(count, noise))
        self.register_buffer("sentences", torch.zeros(count, text))
        self.register_buffer("shares", torch.full((count,), 1 / count))

    def encode(self, descriptions: Tensor) -> Tensor:
        return (descriptions - self.centre) @ self.axes

    def sample(self, sentence: Tensor, random: torch.Generator, spread: float = 1.0) -> Tensor:
        """Draw one noise vector for each sentence, from components whose captions resemble it."""
        odds = (12 * F.normalize(sentence) @ self.sentences.T + self.shares.log()).softmax(1)
        chosen = torch.multinomial(odds.cpu(), 1, generator=random)[:, 0].to(sentence.device)
        normal = torch.randn(len(sentence), self.means.shape[1], generator=random).to(sentence.device)
        return self.means[chosen] + spread * self.spreads[chosen] * normal

    def fit(self, descriptions: Tensor, sentences: Tensor) -> None:
        """Fit the mixture by k-means. The axes are set once, since the generator learns to read them."""
        if not self.axes.any():
            self._fit_axes(descriptions)
        codes, sentences = self.encode(descriptions), F.normalize(sentences)
        # The sentence takes part so that different kinds of subject do not share a component.
        points = torch.cat([codes, sentences * 0.5 * codes.norm(dim=1).mean()], 1)
        centres = points[torch.arange(len(self.means)) % len(points)]
        for _ in range(25):
            members = F.one_hot(torch.cdist(points, centres).argmin(1), len(centres)).T.float()
            weights = members / members.sum(1, keepdim=True).clamp_min(1)
            centres = weights @ points
        self.means = weights @ codes
        self.spreads = (weights @ codes.square() - self.means.square()).clamp_min(0.01).sqrt()
        self.sentences = F.normalize(weights @ sentences)
        self.shares = members.sum(1) / len(points)

    def _fit_axes(self, descriptions: Tensor) -> None:
        self.centre = descriptions.mean(0)
        centred = descriptions - self.centre
        variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
        count = self.axes.shape[1]
        # Half-whitened: fine detail is heard, but counts for less than the outline.
        axes = (directions * variances.clamp_min(1e-2) ** -0.25)[:, -count:].flip(1)
        self.axes = axes / (centred @ axes).square().mean().sqrt().clamp_min(0.1)
