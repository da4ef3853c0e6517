"""The first stage: teach the DAMSM encoders which words go with which pictures, then fit the layout prior."""

from collections import Counter
from itertools import cycle, islice

import numpy as np
import torch
from tqdm import trange

from daftgan_core.networks.backbones import Backbone
from daftgan_core.networks.model import Model
from daftgan_core.training import losses
from daftgan_core.training.batches import Stack, to_tensor
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.samples import Sampler, crop

BATCH, MOST_PHOTOS = 64, 3_000
"""The second is for each subfolder."""
PROMPTS = 300
"""Drawn for each layout, to learn which words ask for it."""
COPIED = 0.5
"""Share of those that may be of a copy of its subject. The rest let a true red bird beat a dyed one."""


def train_encoders(model: Model, backbone: Backbone, sampler: Sampler, steps: int, kept_tokens: int = 0) -> None:
    """Train both encoders. With `kept_tokens`, the text side learns only the embeddings past that many.

    A trained generator depends on the meaning of the words it knows, so those must not move.
    """
    random, device = np.random.default_rng(sampler.seed), model.prior.means.device
    sizes = Counter(entry.group for entry in sampler.captioned)
    entries = [entry for entry in sampler.captioned if random.random() < MOST_PHOTOS / sizes[entry.group]]
    chances = np.array([min(sizes[entry.group], MOST_PHOTOS) ** -0.7 for entry in entries])  # small folders are heard
    described, side = [], min(model.config.size * 7 // 8, backbone.most_side)
    for start in trange(0, len(entries), 16, desc="image features", disable=None):
        crops = [crop(e.read(), side, 0.9, random) for e in entries[start : start + 16]]
        images = to_tensor(crops).to(device)
        described.append([x.half().cpu() for x in backbone.describe(backbone(images))])
    regions, pooled = (torch.cat(parts) for parts in zip(*described, strict=True))

    embedding = model.text_encoder.embedding.weight
    groups = [[embedding] if kept_tokens else [*model.text_encoder.parameters()], [*model.image_encoder.parameters()]]
    optimizer = torch.optim.Adam([{"params": [p.requires_grad_(True) for p in group]} for group in groups])
    model.text_encoder.train()
    for step in trange(steps, desc="text encoder", disable=None):
        for group, rate in zip(optimizer.param_groups, (3e-2, 1e-3) if kept_tokens else (4e-3, 4e-3), strict=True):
            group["lr"] = rate * (1 - step / steps)
        picks = random.choice(len(entries), min(BATCH, len(entries)), False, chances / chances.sum()).tolist()
        prompts = [draw_prompt(entries[i].captions, sampler.recipe.short_prompts / 2, random) for i in picks]
        seen = model.image_encoder(regions[picks].to(device).float(), pooled[picks].to(device).float())
        optimizer.zero_grad()
        torch.autograd.backward(losses.damsm(seen[0], seen[1], model.read(prompts), losses.same_words(prompts)))
        assert embedding.grad is not None
        embedding.grad[:kept_tokens] = 0
        optimizer.step()
    model.eval().requires_grad_(False)


@torch.no_grad()
def fit_prior(model: Model, sampler: Sampler) -> None:
    if not (model.config.layouts and sampler.subjects):
        return
    random, device = np.random.default_rng(sampler.seed), model.prior.means.device
    descriptions, sentences, subjects = [], list[torch.Tensor](), cycle(sampler.distinct_subjects(random))
    wanted = model.config.layouts if model.prior.axes.any() else 6_000
    for _ in trange(min(len(sampler.subjects), wanted) // 16 + 1, desc="layouts", disable=None):
        some = list(islice(subjects, 16))
        descriptions.append(Stack.of([sampler.pasted(random, own) for own, *_ in some]).opened(device).layout)
        if 16 * len(sentences) >= model.config.layouts:  # the rest only help to set the axes
            continue
        # No photo shows a black rose, so it gets the layout of a rose that has a dyed copy.
        prompts = [
            sampler.prompt(copies[random.integers(len(copies)) if random.random() < COPIED else 0], random)
            for copies in some
            for _ in range(PROMPTS)
        ]
        distinct, places = np.unique(prompts, return_inverse=True)
        sentences.append(model.read(distinct.tolist()).sentence[places].unflatten(0, (-1, PROMPTS)))
    model.prior.fit(torch.cat(descriptions), torch.cat(sentences))
