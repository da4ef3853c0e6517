"""The first stage: teach the DAMSM encoders which words go with which pictures, then fit the layout prior."""

import numpy as np
import torch
from tqdm import tqdm, trange

from daftgan_core.networks.backbones import Backbone
from daftgan_core.networks.model import Model
from daftgan_core.networks.prior import describe
from daftgan_core.training import losses
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.samples import Batch, Sampler, crop, to_tensor

MOST_PHOTOS, BATCH = 10_000, 64


def train_encoders(model: Model, backbone: Backbone, sampler: Sampler, steps: int, kept_tokens: int = 0) -> None:
    """Train both encoders or, with `kept_tokens`, only the embeddings past that many.

    A trained generator depends on the meaning of the words it knows, so those must not move.
    """
    random, device = np.random.default_rng(sampler.seed), model.prior.means.device
    entries = [sampler.captioned[i] for i in random.permutation(len(sampler.captioned))[:MOST_PHOTOS]]
    described = []
    for start in trange(0, len(entries), 16, desc="image features", disable=None):
        crops = [crop(e.read(), model.config.size * 7 // 8, 0.9, random) for e in entries[start : start + 16]]
        images = to_tensor(crops).to(device)
        described.append([x.half().cpu() for x in backbone.describe(backbone(images))])
    regions, pooled = (torch.cat(parts) for parts in zip(*described, strict=True))

    embedding = model.text_encoder.embedding.weight
    trained = [embedding] if kept_tokens else [*model.text_encoder.parameters(), *model.image_encoder.parameters()]
    for parameter in trained:
        parameter.requires_grad_(True)
    optimizer = torch.optim.Adam(trained)
    model.text_encoder.train()
    for step in trange(steps, desc="text encoder", disable=None):
        optimizer.param_groups[0]["lr"] = (3e-2 if kept_tokens else 4e-3) * (1 - step / steps)
        picks = random.permutation(len(entries))[:BATCH].tolist()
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
    descriptions, sentences = [], []
    for _ in tqdm(range(min(len(sampler.subjects), 6_000) // 16 + 1), "layouts", disable=None):
        batch = Batch.of([sampler.pasted(random) for _ in range(32)]).to(device)
        descriptions.append(describe(batch.image, batch.matte))
        sentences.append(model.read(batch.prompts).sentence)
    model.prior.fit(torch.cat(descriptions), torch.cat(sentences))
