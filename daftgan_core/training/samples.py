"""Training batches. Each is a function of the seed and the step alone, so a resumed run sees the same ones."""

from collections import defaultdict
from itertools import zip_longest

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.bridges import first_fill
from daftgan_core.inference.control import Control
from daftgan_core.training import masks
from daftgan_core.training.batches import Sample, Stack
from daftgan_core.training.corpus import Entry
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.recipe import Recipe

ENOUGH_SUBJECTS = 500


def crop(rgb: np.ndarray, side: int, least: float, random: Generator) -> np.ndarray:
    """Cut a random square of at least `least` of the short side, scale it to `side` and maybe mirror it."""
    length = max(1, int(min(rgb.shape[:2]) * random.uniform(least, 1)))
    top, left = (random.integers(n - length + 1) for n in rgb.shape[:2])
    square = resize(rgb[top : top + length, left : left + length], (side, side), cv2.INTER_CUBIC)
    return cv2.flip(square, 1) if random.random() < 0.5 else square


def fit_subject(
    rgb: np.ndarray, matte: np.ndarray, hole: np.ndarray, random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Scale and move a subject until it just fills the hole. Return it and its soft matte."""
    side = len(hole)
    points = (np.array(np.nonzero(matte)[::-1]) + 0.5) / len(matte) * np.array(rgb.shape[1::-1])[:, None]
    middle = (points.mean(1) + (points.min(1) + points.max(1)) / 2) / 2
    extent, room = np.ptp(points, axis=1) + 1, np.array(cv2.boundingRect(hole)[2:])
    stretch = (room / extent) / (room / extent).min()
    scale = stretch.clip(1, 1.15) * (room / extent).min() * 1.08
    for _ in range(12):
        xs, ys = ((points[:, ::7] - middle[:, None]) * scale[:, None] + side / 2).clip(0, side - 1).astype(int)
        if hole[ys, xs].mean() > 0.995:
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
    if random.random() < 0.5:
        subject, alpha = cv2.flip(subject, 1), cv2.flip(alpha, 1)
    return subject, alpha * hole


class Sampler(Dataset[Stack]):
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

    def __getitem__(self, step: int) -> Stack:
        random, recipe = np.random.default_rng([self.seed, step, self.stream]), self.recipe
        places = (np.arange(recipe.batch) + random.random()) / recipe.batch
        # Where few photos have a clear subject, few are pasted.
        pasted = recipe.pasted * min(1, len(self.subjects) / min(len(self.captioned) / 4, ENOUGH_SUBJECTS))
        kinds = [self.pasted if p < pasted else self.whole if p < 1 - recipe.background else self.plain for p in places]
        return Stack.of([kind(random) for kind in kinds], random.integers(-3, 4, 2).tolist())

    def subject(self, random: Generator) -> Entry:
        """Each subfolder has the same chance, however many photos it holds."""
        return _pick(self._groups[random.integers(len(self._groups))], random)

    def distinct_subjects(self, random: Generator) -> list[list[Entry]]:
        """Each once, taking the subfolders in turn, as a list of the copies with its outline, best captioned first."""
        distinct = defaultdict(list)
        for entry in sorted(self.subjects, key=lambda entry: len(entry.captions))[::-1]:
            distinct[entry.name if entry.stuff else self.cutouts[entry.name].tobytes()].append(entry)
        copies = {entries[0]: entries for entries in distinct.values()}
        groups = [[group[n] for n in random.permutation(len(group)) if group[n] in copies] for group in self._groups]
        return [copies[entry] for turn in zip_longest(*groups) for entry in turn if entry]

    def pasted(self, random: Generator, entry: Entry | None = None) -> Sample:
        """A subject in a hole in any photo, so that the prompt, and not the surroundings, says what it is."""
        entry = entry or self.subject(random)
        behind = _pick(self.backgrounds if random.random() < 0.8 else self.captioned, random)
        backdrop, prompt = crop(behind.read(), self.side, 0.6, random), self.prompt(entry, random)
        if entry.stuff:
            hole = (masks.frame if random.random() < 0.7 else masks.stroke)(self.side, random)
            sheet = crop(entry.read(), self.side, 0.85, random)
            return Sample(cv2.copyTo(sheet, hole, backdrop.copy()), hole, hole, prompt, backdrop, stuff=sheet)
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
        if random.random() < 0.5:  # other colours make a few photos harder to learn by heart
            tones = 255 * np.linspace(0, 1, 256) ** random.uniform(0.7, 1.4)
            rgb = cv2.LUT(rgb[..., random.permutation(3)], np.rint(tones).astype(np.uint8))
        hole = (masks.blot if random.random() < 0.75 else masks.diverse)(self.side, random)
        return Sample(rgb, hole, np.zeros_like(hole), "", prefill=first_fill(rgb, hole == 0, Control(threads=1)))

    def prompt(self, entry: Entry, random: Generator) -> str:
        return draw_prompt(entry.captions, self.recipe.short_prompts, random)


def _pick(entries: list[Entry], random: Generator) -> Entry:
    return entries[random.integers(len(entries))]
