"""A whole training run in one folder: start or resume, step, log and save."""

import dataclasses
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch.utils.data import DataLoader
from tqdm import tqdm

from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.networks.backbones import Backbone, ResNet18, Vgg19, pretrained
from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.devices import choose_device
from daftgan_core.networks.header import read_header
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model, load_model
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.objectives import FeatureObjective, Objective, PaperObjective
from daftgan_core.training.recipe import RECIPES, Recipe
from daftgan_core.training.samples import Sampler
from daftgan_core.training.sheets import sample_sheet
from daftgan_core.training.survey import survey
from daftgan_core.training.text_stage import fit_prior, train_encoders
from daftgan_core.training.trainer import Trainer

BACKBONES: dict[str, type[Backbone]] = {"resnet18": ResNet18, "inception_v3": InceptionV3}


@dataclass(frozen=True)
class Run:
    photos: Path
    folder: Path
    steps: int
    preset: str = "compact"
    changes: dict[str, Any] = field(default_factory=dict)
    """Fields of the model's configuration to set otherwise."""
    start_from: Path | None = None
    backgrounds: tuple[str, ...] = ()
    batch: int | None = None
    rate: float | None = None
    text_steps: int = 1_500
    critic_steps: int = 200
    save_every: int = 250
    seed: int = 0
    device: str = "auto"
    backbone: Path | None = None
    vgg: Path | None = None

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def weights(self) -> Path:
        return self.folder / "weights.safetensors"


def train(run: Run, report: Callable[[str], None]) -> None:
    """Train until `run.steps`, going on from the folder's checkpoint if it has one."""
    trainer, sampler = _prepare(run, report)
    device = trainer.model.prior.means.device
    workers = 0 if device.type == "cpu" else min(8, os.cpu_count() or 1)
    batches = DataLoader(sampler, batch_size=None, sampler=range(trainer.steps, run.steps), num_workers=workers)
    history: dict[str, list[float]] = defaultdict(list)
    started = time.monotonic()
    with tqdm(batches, "training", run.steps, initial=trainer.steps, unit="step", disable=None) as bar:
        for batch in bar:
            for name, value in trainer.step(batch.to(device), trainer.steps / run.steps).items():
                history[name].append(value)
            if trainer.steps % run.save_every == 0 or trainer.steps == run.steps:
                means = {name: round(fmean(values), 4) for name, values in history.items()}
                bar.set_postfix(means)
                _save(run, trainer, sampler)
                with (run.folder / "losses.jsonl").open("a", encoding="utf-8") as log:
                    seconds = round(time.monotonic() - started, 1)
                    print(json.dumps({"step": trainer.steps, "seconds": seconds, **means}), file=log)
                history, started = defaultdict(list), time.monotonic()


def _prepare(run: Run, report: Callable[[str], None]) -> tuple[Trainer, Sampler]:
    device, resuming = choose_device(run.device), run.checkpoint.exists()
    entries = list_photos(run.photos, run.backgrounds)
    torch.manual_seed(run.seed)
    model = Model(*read_header(run.checkpoint)) if resuming else _first_model(run)
    backbone = pretrained(BACKBONES[model.config.backbone](), run.backbone).to(device)
    recipe = RECIPES[model.config.preset]
    recipe = dataclasses.replace(
        recipe, batch=run.batch or recipe.batch, generator_rate=run.rate or recipe.generator_rate
    )
    vgg = pretrained(Vgg19(), run.vgg) if recipe.objective == "paper" else None
    try:
        (run.folder / "sheets").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{run.folder}: cannot be written: {error.strerror}") from error
    entries, cutouts = survey(entries, run.folder / "survey.safetensors", report)
    sampler = Sampler(entries, cutouts, model.config.size, recipe, run.seed)
    if not resuming:
        model = _learn_words(model, backbone, sampler, run, device)
    model.to(device).eval().requires_grad_(False)
    trainer = _trainer(model, backbone, vgg, recipe, run.critic_steps if run.start_from else 0)
    if resuming:
        trainer.restore(load_file(run.checkpoint))
        report(f"resuming {run.folder} at step {trainer.steps}")
    else:
        _save(run, trainer, sampler)
    return trainer, sampler


def _first_model(run: Run) -> Model:
    if run.start_from is None:
        model = Model(dataclasses.replace(PRESETS[run.preset], **run.changes), Vocabulary([]))
    else:
        model = load_model(run.start_from)
        if fixed := run.changes.keys() - {"size"}:
            raise InputError(f"{run.start_from}: {', '.join(sorted(fixed))} cannot be changed in a trained model")
        model.config = model.generator.config = dataclasses.replace(model.config, **run.changes)
    if model.config.size % model.config.stride:
        raise InputError(f"the size must be a multiple of {model.config.stride}, not {model.config.size}")
    return model


def _learn_words(model: Model, backbone: Backbone, sampler: Sampler, run: Run, device: torch.device) -> Model:
    known = len(model.vocabulary)
    model = model.with_vocabulary(model.vocabulary.extended(c for entry in sampler.captioned for c in entry.captions))
    model.to(device).eval().requires_grad_(False)
    if len(model.vocabulary) > known:
        train_encoders(model, backbone, sampler, run.text_steps, kept_tokens=known if run.start_from else 0)
    fit_prior(model, sampler)
    return model


def _trainer(model: Model, backbone: Backbone, vgg: Vgg19 | None, recipe: Recipe, frozen_steps: int) -> Trainer:
    objective: Objective = FeatureObjective(model, backbone) if vgg is None else PaperObjective(model, backbone, vgg)
    return Trainer(model, objective.to(model.prior.means.device), recipe, frozen_steps)


def _save(run: Run, trainer: Trainer, sampler: Sampler) -> None:
    model = trainer.model
    write_bytes(run.checkpoint, save(trainer.state(), model.header.metadata()))
    write_bytes(run.weights, model.serialize())
    sheet = sample_sheet(model, sampler[0].to(model.prior.means.device))
    write_bytes(run.folder / "sheets" / f"{trainer.steps:07}.png", sheet)
