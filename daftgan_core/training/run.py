"""A whole training run in one folder: start or resume, step, log and save."""

import dataclasses
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load, save
from tqdm import tqdm

from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.networks.backbones import Backbone, ResNet18, Vgg19, pretrained
from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.header import read_header
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model, load_model
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training.batches import Renderer, stored_side
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.objectives import FeatureObjective, Objective, PaperObjective
from daftgan_core.training.pack import Packed, is_pack, read_pack, write_pack
from daftgan_core.training.prompts import with_subjects
from daftgan_core.training.recipe import RECIPES, Recipe
from daftgan_core.training.samples import Sampler
from daftgan_core.training.sheets import loss_plot, sample_sheet
from daftgan_core.training.team import Team, joined
from daftgan_core.training.text_stage import fit_prior, train_encoders
from daftgan_core.training.trainer import Trainer

BACKBONES: dict[str, type[Backbone]] = {"resnet18": ResNet18, "inception_v3": InceptionV3}
USUAL_STEPS = 6_000


@dataclass(frozen=True)
class Run:
    photos: Path
    folder: Path
    steps: int | None = None
    minutes: float | None = None
    """The run ends at whichever comes first. Only time spent on steps counts."""
    preset: str = "compact"
    changes: dict[str, Any] = field(default_factory=dict)
    """Fields of the model's configuration to set otherwise."""
    start_from: Path | None = None
    backgrounds: tuple[str, ...] = ()
    stuff: tuple[str, ...] = ()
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

    def progress(self, trainer: Trainer) -> float:
        steps = self.steps or (math.inf if self.minutes else USUAL_STEPS)
        return max(trainer.steps / steps, trainer.seconds / 60 / (self.minutes or math.inf))


class Prepared(NamedTuple):
    trainer: Trainer
    sampler: Sampler
    renderer: Renderer


def train(run: Run, report: Callable[[str], None]) -> Trainer:
    """Train to the run's end, going on from the folder's checkpoint if it has one."""
    with joined(run.device) as team:
        if not team.leads:
            team.barrier()  # by then the leader has saved a checkpoint, which the others start from
        trainer, sampler, renderer = prepared = _prepare(run, team, report if team.leads else lambda _: None)
        history: dict[str, list[torch.Tensor]] = defaultdict(list)
        saved_at = trainer.seconds
        hidden = None if team.leads else True
        with tqdm(None, "training", run.steps, initial=trainer.steps, unit="step", disable=hidden) as bar:
            while (progress := run.progress(trainer)) < 1:
                started = time.monotonic()
                samples, random = sampler.batch(trainer.steps, team.rank)
                with trainer.aside():
                    batch = renderer.render(samples, random)
                for name, value in trainer.step(batch, [sample.prompt for sample in samples], progress).items():
                    history[name].append(value)
                trainer.seconds += team.broadcast(time.monotonic() - started)  # so that all stop at the same step
                bar.update()
                if trainer.steps % run.save_every == 0 or run.progress(trainer) >= 1:
                    means = {name: round(float(torch.stack(values).mean()), 4) for name, values in history.items()}
                    bar.set_postfix(means)
                    if team.leads:
                        _save(run, prepared)
                        _log(
                            run.folder,
                            {"step": trainer.steps, "seconds": round(trainer.seconds - saved_at, 1), **means},
                        )
                    history = defaultdict(list)
                    saved_at = trainer.seconds
    return trainer


def _prepare(run: Run, team: Team, report: Callable[[str], None]) -> Prepared:
    torch.manual_seed(run.seed)
    model, state = _starting_point(run)
    if state:
        report(f"resuming {run.folder} at step {int(state['steps'][0])}")
    photos = _photos(run, stored_side(model.config.size), team, report)
    backbone = _backbone(model, run.backbone).to(team.device)
    recipe = _recipe(run, model.config.preset, team.device)
    known = len(model.vocabulary)
    # Checkpoints before format 3 are of another critic and optimiser, so only their model and step are kept.
    resuming = "seconds" in state
    if not resuming:
        model = _grown(model, photos, backbone)
    model.to(team.device).eval().requires_grad_(False)
    sampler = Sampler(photos, model.vocabulary, recipe, run.seed)
    renderer = Renderer(photos, model.config.size, team.device)
    trained = bool(state or run.start_from)
    if len(model.vocabulary) > known:
        train_encoders(model, backbone, sampler, renderer, run.text_steps, kept_tokens=known if trained else 0)
    if not state:
        fit_prior(model, sampler, renderer)
    objective = _objective(run, model, backbone, recipe).to(team.device)
    prepared = Prepared(Trainer(model, objective, recipe, run.critic_steps if trained else 0), sampler, renderer)
    if resuming:
        prepared.trainer.restore(state)
    else:
        prepared.trainer.steps = int(state["steps"][0]) if state else 0
        prepared.trainer.frozen_steps += prepared.trainer.steps
        _save(run, prepared)
    if team.leads:
        team.barrier()
    prepared.trainer.join(team)
    return prepared


def _starting_point(run: Run) -> tuple[Model, dict[str, torch.Tensor]]:
    """Return the model, and the checkpoint's tensors if there is one."""
    if run.checkpoint.exists():
        model = Model(*read_header(run.checkpoint))
        state = load(run.checkpoint.read_bytes())  # a mapped file could not be replaced on Windows
        model.load_state_dict({k.removeprefix("model."): v for k, v in state.items() if k.startswith("model.")})
        return model, state
    if run.start_from is None:
        # The context network joins once its weights have been loaded.
        model = Model(dataclasses.replace(PRESETS[run.preset], context=False, **run.changes), Vocabulary([]))
    else:
        model = load_model(run.start_from)
        if fixed := run.changes.keys() - {"size"}:
            raise InputError(f"{run.start_from}: {', '.join(sorted(fixed))} cannot be changed in a trained model")
        model.config = dataclasses.replace(model.config, **run.changes)
    if model.config.size % model.config.stride:
        raise InputError(f"the size must be a multiple of {model.config.stride}, not {model.config.size}")
    return model, {}


def _photos(run: Run, side: int, team: Team, report: Callable[[str], None]) -> list[Packed]:
    entries = [] if is_pack(run.photos) else list_photos(run.photos, run.backgrounds, run.stuff)
    if not entries and (run.backgrounds or run.stuff):
        raise InputError(f"{run.photos}: is a pack, which already knows its backgrounds and stuff")
    try:
        for name in ("sheets", "pack") if entries else ("sheets",):
            (run.folder / name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{run.folder}: cannot be written: {error.strerror}") from error
    if entries and team.leads:
        write_pack(entries, side, run.folder / "pack", report)
    return read_pack(run.folder / "pack" if entries else run.photos)


def _backbone(model: Model, file: Path | None) -> Backbone:
    """A model that holds the network which its losses look through needs no download."""
    if model.context and not file:
        return model.context.eval().requires_grad_(False)
    return pretrained(BACKBONES[model.config.backbone](), file)


def _grown(model: Model, photos: list[Packed], backbone: Backbone) -> Model:
    """Add the captions' words, and whatever parts the model's preset has and it lacks."""
    captions = [photo.captions for photo in photos if photo.captions]
    vocabulary = model.vocabulary.extended(caption for each in captions for caption in each)
    preset = PRESETS[model.config.preset]
    config = dataclasses.replace(model.config, context=preset.context, blocks=model.config.blocks or preset.blocks)
    grown = model.grown(config, with_subjects(vocabulary, captions))
    if grown.context and not model.context:
        grown.context.load_state_dict(backbone.state_dict())
    return grown


def _recipe(run: Run, preset: str, device: torch.device) -> Recipe:
    recipe = RECIPES[preset]
    batch = run.batch or (recipe.cuda_batch if device.type == "cuda" else recipe.batch)
    return dataclasses.replace(recipe, batch=batch, generator_rate=run.rate or recipe.generator_rate)


def _objective(run: Run, model: Model, backbone: Backbone, recipe: Recipe) -> Objective:
    if recipe.published:
        return PaperObjective(model, backbone, pretrained(Vgg19(), run.vgg))
    return FeatureObjective(model, backbone)


def _save(run: Run, prepared: Prepared) -> None:
    trainer, sampler, renderer = prepared
    write_bytes(run.checkpoint, save(trainer.state(), trainer.model.header.metadata()))
    write_bytes(run.weights, trainer.model.serialize())
    samples, random = sampler.batch(0)
    sheet = sample_sheet(trainer.model, renderer.render(samples, random), [sample.prompt for sample in samples])
    write_bytes(run.folder / "sheets" / f"{trainer.steps:07}.png", sheet)


def _log(folder: Path, row: dict[str, float]) -> None:
    path = folder / "losses.jsonl"
    rows = [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
    rows = [*(old for old in rows if old["step"] < row["step"]), row]
    write_bytes(path, "".join(json.dumps(entry) + "\n" for entry in rows).encode())
    write_bytes(folder / "losses.png", loss_plot(rows))
