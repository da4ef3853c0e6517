"""The paper's losses: equations 13 to 16, and DAMSM."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from daftgan_core.networks.damsm import Text

VGG_WEIGHTS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1.0)


def hinge(real: Tensor, fake: Tensor, mismatched: Tensor) -> Tensor:
    """The first three terms of equation 13, score by score."""
    return F.relu(1 - real) + (F.relu(1 + fake) + F.relu(1 + mismatched)) / 2


def matching_aware_penalty(
    score: Callable[[Tensor, Tensor], Tensor], image: Tensor, sentence: Tensor, k: float = 2, p: float = 6
) -> Tensor:
    """MA-GP, the last term of equation 13: flatten the critic at real, matching pairs."""
    inputs = image.detach().requires_grad_(), sentence.detach().requires_grad_()
    by_image, by_sentence = torch.autograd.grad(score(*inputs).sum(), inputs, create_graph=True)
    penalty: Tensor = k * ((by_image.flatten(1).norm(dim=1) + by_sentence.norm(dim=1)) ** p).mean()
    return penalty


def perceptual(fake: list[Tensor], real: list[Tensor]) -> Tensor:
    """Equation 14, with each layer's norm taken per element so that it does not grow with the image."""
    norms = [((a - b).float().square().mean((1, 2, 3)) + 1e-8).sqrt().mean() for a, b in zip(fake, real, strict=True)]
    return torch.stack([weight * norm for weight, norm in zip(VGG_WEIGHTS, norms, strict=True)]).sum()


def attention_weighted(fake: Tensor, real: Tensor, attention: Tensor | None) -> Tensor:
    """Equation 16. The map carries no gradient, or the generator could lower the loss by attending less."""
    error = (fake - real).abs()
    return (error if attention is None else error * F.interpolate(attention.detach(), real.shape[2:])).mean()


def damsm(regions: Tensor, whole: Tensor, text: Text, alike: Tensor) -> Tensor:
    """Word-level plus sentence-level matching, with gammas 5, 5 and 10.

    `alike` is N x N, and true for pairs that must not count as mismatches.
    """
    regions = F.normalize(regions.float(), dim=2)
    words = F.normalize(text.words, dim=2)
    padding = text.padding
    similarity = torch.einsum("ird,tld->itrl", regions, words)  # image, text, region, word
    over_words = (8 * similarity).masked_fill(padding[None, :, None], -torch.inf).softmax(3)
    context = torch.einsum("itrl,ird->itld", (5 * over_words).softmax(2), regions)
    relevance = (F.normalize(context, dim=3) * words).sum(3).masked_fill(padding, -torch.inf)
    by_word = (5 * relevance).logsumexp(2) / 5
    by_sentence = F.normalize(whole.float()) @ F.normalize(text.sentence).T
    return _contrast(by_word, alike) + _contrast(by_sentence, alike)


def _contrast(scores: Tensor, alike: Tensor) -> Tensor:
    labels = torch.arange(len(scores), device=scores.device)
    logits = (10 * scores).masked_fill(alike.to(scores.device) & (labels[:, None] != labels), -torch.inf)
    return F.cross_entropy(logits, labels) + F.cross_entropy(logits.T, labels)


def same_words(prompts: list[str]) -> Tensor:
    """Mark pairs where one prompt's words are all in the other: each is true of the other's photo."""
    sets = [set(prompt.split()) for prompt in prompts]
    return torch.tensor([[a <= b or b <= a for b in sets] for a in sets])
