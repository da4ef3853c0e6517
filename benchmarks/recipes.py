"""Recipes side by side: short branches from one checkpoint, on the same batches.

    python benchmarks/recipes.py TRAIN RUN [STEPS [VARIANT ...]]

RUN is a `compact` run's folder, and TRAIN the model card's corpus. Each branch then draws the same flowers and birds
from their outlines and prompts, and is scored against the real ones. RUN/recipes gets a row of pictures for each.
"""

import dataclasses
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from daftgan_core.networks.backbones import ResNet18, pretrained
from daftgan_core.networks.header import read_header
from daftgan_core.networks.model import Model
from daftgan_core.training.batches import Stack
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.evaluation import Features
from daftgan_core.training.objectives import Emphasis, FeatureObjective
from daftgan_core.training.recipe import RECIPES
from daftgan_core.training.samples import Sampler
from daftgan_core.training.survey import survey
from daftgan_core.training.trainer import Trainer

KINDS, JUDGED = ("flowers", "birds"), 96
VARIANTS = {
    "base": {},
    "adversarial": {"adversarial": 1.8},
    "close-ups": {"close_ups": 0.6},
    "slow": {"generator_rate": 3e-4},
}


def branch(checkpoint, backbone, sampler, changes, steps):
    """Return the trainer, and an average of its generator that is quick enough for a short run."""
    emphasis = {key: value for key, value in changes.items() if key in Emphasis._fields}
    recipe = dataclasses.replace(sampler.recipe, **{key: changes[key] for key in changes.keys() - emphasis})
    model = Model(*read_header(checkpoint)).eval().requires_grad_(False)
    trainer = Trainer(model, FeatureObjective(model, backbone, Emphasis(**emphasis)), recipe)
    trainer.restore(load_file(checkpoint))
    average = AveragedModel(trainer.generator, multi_avg_fn=get_ema_multi_avg_fn(0.97))
    for step in range(steps):
        trainer.step(sampler[trainer.steps], 0.5 + step / steps / 2)
        average.update_parameters(trainer.generator)
    return trainer, average


@torch.no_grad()
def draw(trainer, generator, samples):
    random, pictures = torch.Generator().manual_seed(0), []
    for start in range(0, len(samples), 8):
        stack = Stack.of(samples[start : start + 8])
        batch, text = stack.opened(), trainer.model.read(stack.prompts)
        drawn = generator(batch.image, batch.hole, text, trainer.noise(batch, text, random), batch.prefill)
        pictures.append(((batch.shown(drawn) + 1) * 127.5).clamp(0, 255).round())
    return torch.cat(pictures)


def kid(made, real):
    """Each picture shares its backdrop with its own real one, so such pairs are left out."""
    others = ~torch.eye(len(real), dtype=torch.bool)
    pairs = (made, made), (real, real), (made, real)
    first, second, across = (((a @ b.T / a.shape[1] + 1) ** 3)[others].mean() for a, b in pairs)
    return float(first + second - 2 * across)


def main(train, run, steps=160, *names):
    run, backbone, features, random = Path(run), pretrained(ResNet18()), Features(None), np.random.default_rng(1)
    entries, cutouts = survey(list_photos(Path(train), ("scenes",), ("stuff",)), run / "survey.safetensors", print)
    sampler, samples = Sampler(entries, cutouts, 256, RECIPES["compact"], 0), []
    for kind in KINDS:
        subjects = [entry for entry in sampler.subjects if entry.group == kind]
        samples += [sampler.pasted(random, subjects[n]) for n in random.choice(len(subjects), JUDGED, False)]

    def describe(pictures):
        return torch.cat([features(pair) for pair in pictures.split(2)]).split(JUDGED)

    real = describe(torch.from_numpy(np.stack([sample.rgb for sample in samples])).permute(0, 3, 1, 2).float())
    (run / "recipes").mkdir(exist_ok=True)
    for name in names or VARIANTS:
        pictures = draw(*branch(run / "checkpoint.safetensors", backbone, sampler, VARIANTS[name], int(steps)), samples)
        for kind, made, wanted in zip(KINDS, describe(pictures), real, strict=True):
            distance = (made - wanted).norm(dim=1).mean()
            print(f"{name}, {kind}: KID x 100 {100 * kid(made, wanted):.2f}, distance {distance:.2f}", flush=True)
        shown = pictures[JUDGED - 4 : JUDGED + 4].byte().permute(0, 2, 3, 1).numpy()
        cv2.imwrite(str(run / "recipes" / f"{name}.png"), np.hstack(shown)[..., ::-1])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
