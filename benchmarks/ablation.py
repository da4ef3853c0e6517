"""The paper's ablation, reduced: four compact generators, each trained from nothing on the paper's task for as long.

    python benchmarks/ablation.py TRAIN VALIDATION [STEPS]

Both folders hold captioned photos in flowers/. The generators share the shipped text encoder, a seed and their batches.
"""

import dataclasses
import sys
import tempfile
from pathlib import Path

import torch

from daftgan_core import resources
from daftgan_core.networks.model import Model, load_model
from daftgan_core.training.batches import Renderer, stored_side
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.evaluation import evaluate, network_alone
from daftgan_core.training.objectives import FeatureObjective
from daftgan_core.training.pack import read_pack, write_pack
from daftgan_core.training.recipe import RECIPES, Mix
from daftgan_core.training.samples import Sampler
from daftgan_core.training.trainer import Trainer

SIDE = 128
JUDGED = 150
VARIANTS = {"Full": {}, "No SMC": {"smc": False}, "RAT only": {"mcat": False}, "MCAT only": {"rat": False}}


def main(train, validation, steps=400):
    shipped = load_model(resources.WEIGHTS)
    folder = tempfile.TemporaryDirectory()
    recipe = dataclasses.replace(RECIPES["compact"], batch=8, mix=Mix(1, 0, 0, 0))
    entries, judged = ([e for e in list_photos(Path(f)) if e.group == "flowers"] for f in (train, validation))
    write_pack(entries, stored_side(SIDE), Path(folder.name), print)
    photos = read_pack(Path(folder.name))
    sampler = Sampler(photos, shipped.vocabulary, recipe, 0)
    renderer = Renderer(photos, SIDE, torch.device("cpu"))
    for name, changes in VARIANTS.items():
        torch.manual_seed(0)
        model = Model(dataclasses.replace(shipped.config, size=SIDE, **changes), shipped.vocabulary)
        for part in ("text_encoder", "image_encoder", "context"):
            setattr(model, part, getattr(shipped, part))
        trainer = Trainer(model.eval().requires_grad_(False), FeatureObjective(model, shipped.context), recipe)
        for step in range(int(steps)):
            samples, random = sampler.batch(step)
            trainer.step(renderer.render(samples, random), [sample.prompt for sample in samples], step / int(steps))
        for masks, figures in evaluate(network_alone(model), judged[:JUDGED], print, side=SIDE)[0].items():
            print(f"{name}, {masks}:", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
