"""Training batches. Each is a function of the seed and the step alone, so a resumed run sees the same ones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.bridges import first_fill
from daftgan_core.inference.control import Control
from daftgan_core.networks.generator import Generated, push_pull
from daftgan_core.networks.prior import describe
from daftgan_core.training import masks
from daftgan_core.training.corpus import Entry
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.recipe import Recipe

ENOUGH_SUBJECTS = 500


class Sample(NamedTuple):
    rgb: np.ndarray
    hole: np.ndarray
    matte: np.ndarray
    """Where the picture shows what the prompt names."""
    prompt: str
    backdrop: np.ndarray | None = None
    """What a pasted subject covers."""
    prefill: np.ndarray | None = None
    stuff: np.ndarray | None = None
    """The whole sheet of material that the hole shows a part of."""


def to_tensor(pictures: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).contiguous() / 127.5 - 1


class Batch(NamedTuple):
    image: Tensor  # N, 3, H, W in [-1, 1]
    hole: Tensor  # N, 1, H, W
    matte: Tensor  # N, 1, H, W
    backdrop: Tensor  # N, 3, H, W
    prefill: Tensor  # N, 3, H, W: the fill that the generator corrects
    layout: Tensor  # N, D: the description that a pasted sample's noise is made from
    pasted: Tensor  # N
    stuff: Tensor  # N
    prompted: Tensor  # N
    prompts: list[str]

    @classmethod
    def of(cls, samples: list[Sample]) -> "Batch":
        rgb, hole, matte, prompts, backdrops, prefills, sheets = zip(*samples, strict=True)
        image, holes = to_tensor(rgb), torch.from_numpy(np.stack(hole))[:, None].float()
        mattes, stuff = (
            torch.from_numpy(np.stack(matte))[:, None].float(),
            torch.tensor([s is not None for s in sheets]),
        )
        unbounded = to_tensor([s.rgb if s.stuff is None else s.stuff for s in samples])
        smooth = push_pull(image * (1 - holes), holes)
        return cls(
            image,
            holes,
            mattes,
            to_tensor([s.rgb if s.backdrop is None else s.backdrop for s in samples]),
            torch.stack([smooth[n] if given is None else to_tensor([given])[0] for n, given in enumerate(prefills)]),
            describe(unbounded, torch.where(stuff[:, None, None, None], 1, mattes)),
            torch.tensor([backdrop is not None for backdrop in backdrops]),
            stuff,
            torch.tensor([bool(prompt) for prompt in prompts]),
            list(prompts),
        )

    def shown(self, generated: Generated) -> Tensor:
        """The fills as a user would see them.

        Around a subject the detail stage supplies real background, so none is asked of the generator there.
        """
        if generated.matte is None:
            return generated.image
        share = torch.where((self.pasted & ~self.stuff)[:, None, None, None], generated.matte.sigmoid(), 1) * self.hole
        return torch.lerp(self.backdrop, generated.image, share)

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(x.to(device) if isinstance(x, Tensor) else x for x in self)


def crop(rgb: np.ndarray, side: int, least: float, random: Generator) -> np.ndarray:
    """Cut a random square of at least `least` of the short side, scale it to `side` and maybe mirror it."""
    length = max(1, int(min(rgb.shape[:2]) * random.uniform(least, 1)))
    top, left = (random.integers(n - length + 1) for n in rgb.shape[:2])
    square = resize(rgb[top : top + length, left : left + length], (side, side), cv2.INTER_CUBIC)
    return square[:, :: random.choice([1, -1])]


def fit_subject(
    rgb: np.ndarray, matte: np.ndarray, hole: np.ndarray, random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Scale and move a subject until it just fills the hole. Return it and its soft matte."""
    side = len(hole)
    y, x = np.nonzero(matte)
    points = (np.stack([x, y], 1) + 0.5) / len(matte) * rgb.shape[1::-1]
    middle = (points.mean(0) + (points.min(0) + points.max(0)) / 2) / 2
    extent, room = np.ptp(points, axis=0) + 1, np.array(cv2.boundingRect(hole)[2:])
    stretch = (room / extent) / (room / extent).min()
    scale = stretch.clip(1, 1.15) * (room / extent).min() * 1.08
    for _ in range(12):
        placed = ((points[::7] - middle) * scale + side / 2).clip(0, side - 1).astype(int)
        if hole[placed[:, 1], placed[:, 0]].mean() > 0.995:
            break
        scale *= 0.96
    size = np.maximum(np.rint(rgb.shape[1::-1] * scale), 1).astype(int).tolist()
    shift = np.array([[1, 0, 0], [0, 1, 0]], np.float32)
    shift[:, 2] = np.rint(side / 2 - middle * scale)
    scaled = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if scale.max() < 1 else cv2.INTER_CUBIC)
    soft = cv2.resize(cv2.GaussianBlur(matte.astype(np.float32), (0, 0), 0.7), size)
    subject = cv2.warpAffine(scaled, shift, (side, side), borderMode=cv2.BORDER_REFLECT)
    # Cut a little inside the outline, which leaves the old background behind.
    alpha = ((cv2.warpAffine(soft, shift, (side, side)) - 0.45) * 2.5).clip(0, 1)
    mirror = random.choice([1, -1])
    return subject[:, ::mirror], alpha[:, ::mirror] * hole


class Sampler(Dataset[Batch]):
    def __init__(
        self, entries: list[Entry], cutouts: dict[str, np.ndarray], side: int, recipe: Recipe, seed: int
    ) -> None:
        self.side, self.recipe, self.seed, self.cutouts = side, recipe, seed, cutouts
        self.stream = 0
        """Differs between the processes of one run."""
        self.captioned = [entry for entry in entries if entry.captions]
        self.subjects = [entry for entry in self.captioned if entry.stuff or entry.name in cutouts]
        groups = defaultdict(list)
        for entry in self.subjects:
            groups[entry.group].append(entry)
        self._groups = list(groups.values())
        self.backgrounds = [entry for entry in entries if not entry.captions] or entries
        if not self.captioned:
            raise InputError("no readable photo has a caption: add metadata.jsonl, or a .txt beside each photo")

    def __getitem__(self, step: int) -> Batch:
        random, recipe = np.random.default_rng([self.seed, step, self.stream]), self.recipe
        places = (np.arange(recipe.batch) + random.random()) / recipe.batch
        # Where few photos have a clear subject, few are pasted.
        pasted = recipe.pasted * min(1, len(self.subjects) / min(len(self.captioned) / 4, ENOUGH_SUBJECTS))
        kinds = [self.pasted if p < pasted else self.whole if p < 1 - recipe.background else self.plain for p in places]
        return Batch.of([kind(random) for kind in kinds])

    def subject(self, random: Generator) -> Entry:
        """Each subfolder has the same chance, however many photos it holds."""
        return _pick(self._groups[random.integers(len(self._groups))], random)

    def distinct_subjects(self, random: Generator) -> list[Entry]:
        """Each once, taking the subfolders in turn. Of copies with one outline, the best captioned stands for all."""
        distinct = {
            entry.name if entry.stuff else self.cutouts[entry.name].tobytes(): entry
            for entry in sorted(self.subjects, key=lambda entry: len(entry.captions))
        }
        kept = set(distinct.values())
        groups = [[group[n] for n in random.permutation(len(group)) if group[n] in kept] for group in self._groups]
        return [entry for turn in zip_longest(*groups) for entry in turn if entry]

    def pasted(self, random: Generator, entry: Entry | None = None) -> Sample:
        """A subject in a hole in any photo, so that the prompt, and not the surroundings, says what it is."""
        entry = entry or self.subject(random)
        behind = _pick(self.backgrounds if random.random() < 0.8 else self.captioned, random)
        backdrop, prompt = crop(behind.read(), self.side, 0.6, random), self.prompt(entry, random)
        if entry.stuff:
            hole = (masks.frame if random.random() < 0.7 else masks.stroke)(self.side, random)
            sheet = crop(entry.read(), self.side, 0.85, random)
            return Sample(np.where(hole[..., None], sheet, backdrop), hole, hole, prompt, backdrop, stuff=sheet)
        hole = masks.frame(self.side, random)
        subject, alpha = fit_subject(entry.read(), self.cutouts[entry.name], hole, random)
        return Sample(cv2.blendLinear(subject, backdrop, alpha, 1 - alpha), hole, alpha, prompt, backdrop)

    def whole(self, random: Generator) -> Sample:
        """The paper's task: part of a captioned photo is missing. Thin gaps get no matte: patches mend those."""
        entry, hole = _pick(self.captioned, random), masks.diverse(self.side, random)
        wide = cv2.morphologyEx(hole, cv2.MORPH_OPEN, np.ones((self.side // 6 | 1,) * 2, np.uint8))
        return Sample(
            crop(entry.read(), self.side, 0.8, random), hole, hole if entry.stuff else wide, self.prompt(entry, random)
        )

    def plain(self, random: Generator) -> Sample:
        """Removal. Crop and hole fall anywhere: a centred hole over a subject would teach inventing one."""
        rgb = crop(_pick(self.backgrounds, random).read(), self.side, 0.6, random)
        hole = (masks.blot if random.random() < 0.75 else masks.diverse)(self.side, random)
        return Sample(rgb, hole, np.zeros_like(hole), "", prefill=first_fill(rgb, hole == 0, Control(threads=1)))

    def prompt(self, entry: Entry, random: Generator) -> str:
        return draw_prompt(entry.captions, self.recipe.short_prompts, random)


def _pick(entries: list[Entry], random: Generator) -> Entry:
    return entries[random.integers(len(entries))]
