"""Which of the prior's poses a seed gets: a usual one for the prompt, that fits the hole."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from daftgan_core.imaging.filters import resize
from daftgan_core.networks.prior import PosePrior

SPREAD = 0.6
"""Noise is drawn nearer the prior's means than in training, which trades odd subjects for typical ones."""
CANDIDATES = 96
NEIGHBOURS = 12
"""An outline scores its mean overlap with this many of the most similar candidates."""
ONE_IN = 4
"""Only the best of every so many candidates are used."""
FEWEST_USED = 6
SIZE_WEIGHT = 0.7
SHORTFALL_WEIGHT = 2
"""Of the share by which an outline's area falls short of the median."""
CLIPPING_WEIGHT = 4
"""Of the share that the hole cuts off."""
REPEAT_WEIGHT = 1.5
"""Of its likeness to the pose of an earlier seed."""


def names_stuff(prior: PosePrior, sentence: Tensor) -> bool:
    poses = prior.sample(sentence.expand(24, -1), torch.Generator().manual_seed(0))
    return bool(_boundless(prior.sketch(poses)[:, 0]).float().mean() > 0.5)


def choose(prior: PosePrior, sentence: Tensor, stuff: bool, hole: np.ndarray, seed: int) -> Tensor:
    """Return one pose. An outline that few others resemble is mostly of a half-hidden or badly cut subject."""
    in_turn = prior.outlines is not None and not stuff

    def draw(spread: float) -> Tensor:
        # Neighbouring seeds share their candidates and take them in turn, since chance would repeat a pose.
        picks = torch.Generator().manual_seed(seed // (CANDIDATES // ONE_IN)) if in_turn else None
        return prior.sample(sentence.expand(CANDIDATES, -1), torch.Generator().manual_seed(seed), spread, picks)

    poses = draw(SPREAD if prior.fitted else 1)
    outlines = prior.sketch(poses)[:, 0]
    overlaps = _overlaps(outlines, outlines)
    kept = (_boundless(outlines) == stuff) & ~(overlaps == 1).tril(-1).any(1)
    if not kept.any():
        return poses[:1]
    poses, outlines = poses[kept], outlines[kept]
    alike = torch.cat([overlaps[kept][:, kept], _overlaps(outlines, outlines.flip(2))], 1)
    typicality = alike.sort(descending=True).values[:, 1 : NEIGHBOURS + 1].mean(1)
    outside = 1 - torch.from_numpy(resize(hole.astype(np.float32), outlines.shape[1:]))
    areas = outlines.sum((1, 2)) + 1
    cut = (outlines * outside).sum((1, 2)) / areas
    span = (outlines.amax(1).mean(1) * outlines.amax(2).mean(1)).sqrt()
    short = (1 - areas / areas[cut <= cut.min() + 0.02].median()).clamp_min(0)  # of those that fit
    scores = typicality + SIZE_WEIGHT * span - SHORTFALL_WEIGHT * short - CLIPPING_WEIGHT * cut
    best = scores.argsort(descending=True, stable=True)[: max(len(scores) // ONE_IN, FEWEST_USED)]
    if in_turn:  # judged without the seed's own noise, so that all seeds agree on the order
        best = best[_varied(prior.sketch(draw(0)[kept][best]), scores[best])]
    return poses[best[seed % len(best)]][None]


def _varied(sketches: Tensor, scores: Tensor) -> list[int]:
    """An order in which each subject scores well and looks unlike those before it."""
    looks = torch.stack([_look(sketch) for sketch in sketches])
    likeness = torch.maximum(*(looks.flatten(1) @ others.flatten(1).T for others in (looks, looks.flip(3))))
    order = list[int]()
    repeats = torch.zeros_like(scores)
    for _ in scores:
        repeats[order] = torch.inf
        order.append(int((scores - REPEAT_WEIGHT * repeats).argmax()))
        repeats = torch.maximum(repeats, likeness[order[-1]])
    return order


def _look(sketch: Tensor) -> Tensor:
    """A unit vector for a subject's outline and shading, whatever its size and place."""
    left, top, width, height = cv2.boundingRect(sketch[0].byte().numpy())
    small = F.adaptive_avg_pool2d(sketch[:, top : top + max(height, 1), left : left + max(width, 1)], 12)
    centred = small - small.mean((1, 2), keepdim=True)
    return centred / centred.norm().clamp_min(1e-6)


def _boundless(outlines: Tensor) -> Tensor:
    return outlines.mean((1, 2)) > 0.99


def _overlaps(these: Tensor, those: Tensor) -> Tensor:
    """Intersection over union, for each pair."""
    shared = these.flatten(1) @ those.flatten(1).T
    return (shared + 1) / (these.sum((1, 2))[:, None] + those.sum((1, 2)) - shared + 1)
