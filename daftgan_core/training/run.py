"""A whole training run in one folder: start or resume, step, log and save."""

import dataclasses
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch.utils.data import DataLoader
from tqdm import tqdm

from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.networks.backbones import Backbone, Panel, ResNet18, Vgg16, Vgg19, pretrained
from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.header import read_header
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model, load_model
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.objectives import SHARP, FeatureObjective, Objective, PaperObjective
from daftgan_core.training.recipe import RECIPES, THOROUGH, Recipe
from daftgan_core.training.samples import Sampler
from daftgan_core.training.sheets import loss_plot, sample_sheet
from daftgan_core.training.survey import survey
from daftgan_core.training.team import Team, joined
from daftgan_core.training.text_stage import fit_prior, train_encoders
from daftgan_core.training.trainer import Trainer

BACKBONES: dict[str, type[Backbone]] = {"resnet18": ResNet18, "inception_v3": InceptionV3}
VGGS: dict[str, type[Backbone]] = {"paper": Vgg19, "panel": Vgg16}
MOST_WORKERS = 14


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
    stuff: tuple[str, ...] = ()
    thorough: bool = False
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
    with joined(run.device) as team:
        report = report if team.leads else lambda _: None
        if run.checkpoint.exists():
            report(f"resuming {run.folder} at step {int(load_file(run.checkpoint)['steps'][0])}")
        if not team.leads:
            team.meet()  # by then the leader has saved a checkpoint, which the others start from
        trainer, sampler = _prepare(run, team, report)
        batches = DataLoader(
            sampler,
            batch_size=None,
            sampler=range(trainer.steps, run.steps),
            num_workers=0 if team.device.type == "cpu" else min(MOST_WORKERS, os.cpu_count() or 1),
            pin_memory=team.device.type == "cuda",
            worker_init_fn=_one_thread,
        )
        history: dict[str, list[torch.Tensor]] = defaultdict(list)
        started, hidden = time.monotonic(), None if team.leads else True
        with tqdm(batches, "training", run.steps, initial=trainer.steps, unit="step", disable=hidden) as bar:
            for stack in bar:
                for name, value in trainer.step(stack, trainer.steps / run.steps).items():
                    history[name].append(value)
                if trainer.steps % run.save_every == 0 or trainer.steps == run.steps:
                    means = {name: round(float(torch.stack(values).mean()), 4) for name, values in history.items()}
                    bar.set_postfix(means)
                    if team.leads:
                        _save(run, trainer, sampler)
                        _log(
                            run.folder,
                            {"step": trainer.steps, "seconds": round(time.monotonic() - started, 1), **means},
                        )
                    history, started = defaultdict(list), time.monotonic()


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(1)


def _prepare(run: Run, team: Team, report: Callable[[str], None]) -> tuple[Trainer, Sampler]:
    resuming, entries = run.checkpoint.exists(), list_photos(run.photos, run.backgrounds, run.stuff)
    torch.manual_seed(run.seed)
    model = Model(*read_header(run.checkpoint)) if resuming else _first_model(run)
    backbone = pretrained(BACKBONES[model.config.backbone](), run.backbone).to(team.device)
    recipe = _recipe(run, model.config.preset)
    vgg = pretrained(VGGS[recipe.objective](), run.vgg) if recipe.objective in VGGS else None
    try:
        (run.folder / "sheets").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{run.folder}: cannot be written: {error.strerror}") from error
    entries, cutouts = survey(entries, run.folder / "survey.safetensors", report)
    sampler = Sampler(entries, cutouts, model.config.size, recipe, run.seed)
    if not resuming:
        model = _learn_words(model, backbone, sampler, run, team.device)
    model.to(team.device).eval().requires_grad_(False)
    objective = _objective(model, backbone, vgg).to(team.device)
    trainer = Trainer(model, objective, recipe, run.critic_steps if run.start_from else 0)
    if resuming:
        trainer.restore(load_file(run.checkpoint))
    else:
        _save(run, trainer, sampler)
    if team.leads:
        team.meet()
    trainer.join(team)
    sampler.stream = team.rank
    return trainer, sampler


def _recipe(run: Run, preset: str) -> Recipe:
    thorough = run.thorough
    if run.checkpoint.exists():  # its critic suits one recipe
        with safe_open(run.checkpoint, "numpy") as file:
            thorough = file.metadata().get("objective") == THOROUGH.objective
        if run.thorough and not thorough:
            raise InputError(f"{run.folder}: was begun without --thorough; name a new folder")
    if thorough and preset != "compact":
        raise InputError("--thorough is for the compact preset")
    recipe = THOROUGH if thorough else RECIPES[preset]
    return dataclasses.replace(
        recipe, batch=run.batch or recipe.batch, generator_rate=run.rate or recipe.generator_rate
    )


def _objective(model: Model, backbone: Backbone, vgg: Backbone | None) -> Objective:
    if isinstance(vgg, Vgg19):
        return PaperObjective(model, backbone, vgg)
    if isinstance(vgg, Vgg16):
        return FeatureObjective(model, Panel(vgg, backbone), SHARP)
    return FeatureObjective(model, backbone)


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


def _save(run: Run, trainer: Trainer, sampler: Sampler) -> None:
    model = trainer.model
    write_bytes(
        run.checkpoint, save(trainer.state(), model.header.metadata() | {"objective": trainer.recipe.objective})
    )
    write_bytes(run.weights, model.serialize())
    sheet = sample_sheet(model, sampler[0])
    write_bytes(run.folder / "sheets" / f"{trainer.steps:07}.png", sheet)


def _log(folder: Path, row: dict[str, float]) -> None:
    path = folder / "losses.jsonl"
    rows = [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
    rows = [*(old for old in rows if old["step"] < row["step"]), row]
    write_bytes(path, "".join(json.dumps(entry) + "\n" for entry in rows).encode())
    write_bytes(folder / "losses.png", loss_plot(rows))
