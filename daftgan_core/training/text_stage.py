"""The first stage: teach the DAMSM encoders which words go with which pictures, then fit the pose prior."""

from collections import Counter
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import torch
import torch.nn.functional as F
from tqdm import trange

from daftgan_core.networks.backbones import Backbone
from daftgan_core.networks.model import Model
from daftgan_core.training import losses
from daftgan_core.training.batches import Renderer
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.samples import SHORT_PROMPTS, Sampler

BATCH = 64
MOST_PHOTOS = 3_000
"""For each subfolder."""
PROMPTS = 300
"""Drawn for each pose, to learn which words ask for it."""
DYED = 0.45
"""Share of those that name a dye. No photo shows a black rose, but a true red bird should beat a dyed one."""


def train_encoders(
    model: Model, backbone: Backbone, sampler: Sampler, renderer: Renderer, steps: int, kept_tokens: int = 0
) -> None:
    """Train both encoders. With `kept_tokens`, the text side learns only the embeddings past that many.

    A trained generator depends on the meaning of the words it knows, so those must not move.
    """
    random = np.random.default_rng(sampler.seed)
    device = model.prior.means.device
    photos = sampler.photos
    short_share = 0 if sampler.recipe.published else SHORT_PROMPTS
    sizes = Counter(photos[n].group for n in sampler.captioned)
    chosen = [n for n in sampler.captioned if random.random() < MOST_PHOTOS / sizes[photos[n].group]]
    chances = np.array([min(sizes[photos[n].group], MOST_PHOTOS) ** -0.7 for n in chosen])  # small folders are heard
    described = []
    side = min(model.config.size * 7 // 8, backbone.most_side)
    for start in trange(0, len(chosen), 16, desc="image features", disable=None):
        crops = renderer.cut([sampler.crop(n, 0.9, random) for n in chosen[start : start + 16]])
        images = 2 * F.interpolate(crops[:, :3], side, mode="bilinear", antialias=True) - 1
        described.append([x.half().cpu() for x in backbone.describe(backbone(images))])
    regions, pooled = (torch.cat(parts) for parts in zip(*described, strict=True))

    embedding = model.text_encoder.embedding.weight
    groups = [[embedding] if kept_tokens else [*model.text_encoder.parameters()], [*model.image_encoder.parameters()]]
    optimizer = torch.optim.Adam([{"params": [p.requires_grad_(True) for p in group]} for group in groups])
    model.text_encoder.train()
    for step in trange(steps, desc="text encoder", disable=None):
        for group, rate in zip(optimizer.param_groups, (3e-2, 1e-3) if kept_tokens else (4e-3, 4e-3), strict=True):
            group["lr"] = rate * (1 - step / steps)
        picks = random.choice(len(chosen), min(BATCH, len(chosen)), False, chances / chances.sum()).tolist()
        prompts = [draw_prompt(photos[chosen[i]].captions, short_share, random) for i in picks]
        seen = model.image_encoder(regions[picks].to(device).float(), pooled[picks].to(device).float())
        optimizer.zero_grad()
        torch.autograd.backward(losses.damsm(seen[0], seen[1], model.read(prompts), losses.same_words(prompts)))
        assert embedding.grad is not None
        embedding.grad[:kept_tokens] = 0
        optimizer.step()
    model.eval().requires_grad_(False)


@torch.no_grad()
def fit_prior(model: Model, sampler: Sampler, renderer: Renderer) -> None:
    if not (model.config.layouts and sampler.subjects):
        return
    random = np.random.default_rng(sampler.seed)
    descriptions = []
    sentences = list[torch.Tensor]()
    subjects = cycle(sampler.subjects_in_turn(random))
    wanted = model.config.layouts if model.prior.fitted else 6_000
    for _ in trange(min(8 * len(sampler.subjects), wanted) // 16 + 1, desc="poses", disable=None):
        some = list(islice(subjects, 16))
        descriptions.append(renderer.render([replace(sampler.add(random, n), dye="") for n in some], random).pose)
        if 16 * len(sentences) >= model.config.layouts:  # the rest only help to set the axes
            continue
        prompts = [sampler.added_prompt(n, DYED, random)[0] for n in some for _ in range(PROMPTS)]
        distinct, places = np.unique(prompts, return_inverse=True)
        sentences.append(model.read(distinct.tolist()).sentence[places].unflatten(0, (-1, PROMPTS)))
    model.prior.fit(torch.cat(descriptions), torch.cat(sentences))
