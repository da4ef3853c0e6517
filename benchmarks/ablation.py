"""The paper's ablation, reduced: four compact generators, each trained from nothing on the paper's task for as long.

    python benchmarks/ablation.py TRAIN VALIDATION [STEPS]

Both folders hold captioned photos in flowers/. The generators share the shipped text encoder, a seed and their batches.
"""

import dataclasses
import sys
from pathlib import Path

import torch

from daftgan_core import resources
from daftgan_core.networks.backbones import ResNet18, pretrained
from daftgan_core.networks.model import Model, load_model
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.evaluation import evaluate, network_alone
from daftgan_core.training.objectives import FeatureObjective
from daftgan_core.training.recipe import RECIPES
from daftgan_core.training.samples import Sampler
from daftgan_core.training.trainer import Trainer

SIDE, JUDGED = 128, 150
VARIANTS = {"Full": {}, "No SMC": {"smc": False}, "RAT only": {"mcat": False}, "MCAT only": {"rat": False}}


def main(train, validation, steps=400):
    shipped, backbone = load_model(resources.WEIGHTS), pretrained(ResNet18())
    recipe = dataclasses.replace(RECIPES["compact"], batch=8, pasted=0, background=0)
    photos, judged = ([e for e in list_photos(Path(f)) if e.group == "flowers"] for f in (train, validation))
    sampler = Sampler(photos, {}, SIDE, recipe, 0)
    for name, changes in VARIANTS.items():
        torch.manual_seed(0)
        model = Model(dataclasses.replace(shipped.config, size=SIDE, **changes), shipped.vocabulary)
        model.text_encoder, model.image_encoder = shipped.text_encoder, shipped.image_encoder
        trainer = Trainer(model.eval().requires_grad_(False), FeatureObjective(model, backbone), recipe)
        for step in range(int(steps)):
            trainer.step(sampler[step], step / int(steps))
        for masks, figures in evaluate(network_alone(model), judged[:JUDGED], print, side=SIDE)[0].items():
            print(f"{name}, {masks}:", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
