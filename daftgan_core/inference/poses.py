"""Which of the prior's layouts a seed gets: a usual one for the prompt, that fits the hole."""

import numpy as np
import torch
from torch import Tensor

from daftgan_core.imaging.filters import resize
from daftgan_core.networks.prior import LayoutPrior

SPREAD = 0.6
"""Noise is drawn nearer the prior's means than in training, which trades odd subjects for typical ones."""
DRAWS, NEIGHBOURS, FEWEST = 96, 12, 6
ONE_IN = 4
"""Only the best of every so many candidates are used."""
SPAN, OVERHANG = 0.7, 4
"""Beside an outline's overlap with its neighbours: the weights of its size, and of the share that the hole cuts off."""


def names_stuff(prior: LayoutPrior, sentence: Tensor) -> bool:
    layouts = prior.sample(sentence.expand(24, -1), torch.Generator().manual_seed(0))
    return bool(_boundless(prior.sketch(layouts)[:, 0]).float().mean() > 0.5)


def choose(prior: LayoutPrior, sentence: Tensor, stuff: bool, hole: np.ndarray, seed: int) -> Tensor:
    """Return one layout. An outline that few others resemble is mostly of a half-hidden or badly cut subject."""
    random, in_turn = torch.Generator().manual_seed(seed), prior.outlines is not None and not stuff
    # Neighbouring seeds share their candidates and take them in turn, since chance would repeat a pose.
    picks = torch.Generator().manual_seed(seed // (DRAWS // ONE_IN)) if in_turn else None
    layouts = prior.sample(sentence.expand(DRAWS, -1), random, SPREAD if prior.axes.any() else 1, picks)
    outlines = prior.sketch(layouts)[:, 0]
    overlaps = _overlaps(outlines, outlines)
    kept = (_boundless(outlines) == stuff) & ~(overlaps == 1).tril(-1).any(1)
    if not kept.any():
        return layouts[:1]
    layouts, outlines = layouts[kept], outlines[kept]
    alike = torch.cat([overlaps[kept][:, kept], _overlaps(outlines, outlines.flip(2))], 1)
    usualness = alike.sort(descending=True).values[:, 1 : NEIGHBOURS + 1].mean(1)
    outside = 1 - torch.from_numpy(resize(hole.astype(np.float32), outlines.shape[1:]))
    cut = (outlines * outside).sum((1, 2)) / (outlines.sum((1, 2)) + 1)
    span = (outlines.amax(1).mean(1) * outlines.amax(2).mean(1)).sqrt()
    scores = usualness + SPAN * span - OVERHANG * cut
    best = scores.argsort(descending=True, stable=True)[: max(len(scores) // ONE_IN, FEWEST)]
    return layouts[best[seed % len(best)]][None]


def _boundless(outlines: Tensor) -> Tensor:
    return outlines.mean((1, 2)) > 0.99


def _overlaps(these: Tensor, those: Tensor) -> Tensor:
    """Intersection over union, for each pair."""
    shared = these.flatten(1) @ those.flatten(1).T
    return (shared + 1) / (these.sum((1, 2))[:, None] + those.sum((1, 2)) - shared + 1)
