"""What each training sample shows, as a few numbers. `batches.py` makes the pictures.

A batch is a function of the seed and the step alone, so a resumed run sees the same ones.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
from numpy.random import Generator

from daftgan_core.colour_names import DYES
from daftgan_core.errors import InputError
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training.pack import Packed
from daftgan_core.training.prompts import draw_prompt, dyed_prompt
from daftgan_core.training.recipe import Recipe

ENOUGH_SUBJECTS = 500
"""With fewer outlines than this, and than a quarter of the captioned photos, fewer samples are made from them."""
SHORT_PROMPTS = 0.3
"""Share of completions whose prompt is short. Added subjects have `SHORT_ADDED`."""
SHORT_ADDED = 0.75
STAGED = 0.12
"""Share of completions whose subject is set in another photo, smaller than its own photo shows it."""
DYED_ADDED = 0.6
"""Share of added subjects that are dyed. With only its own colour, the generator could tell that from the pose."""
OUTLINE_GIVEN = 0.45
"""Share of completions in which the generator is told the outline. A fill asks it for one, then for the picture."""
HUGGING = 0.25
"""Share of completions whose hole follows the subject's outline."""


@dataclass(frozen=True)
class Crop:
    photo: int
    scale: np.ndarray
    """The share of the photo's width and height that is shown. Negative mirrors it."""
    centre: np.ndarray
    """x and y, from -1 to 1 across the photo."""


@dataclass(frozen=True)
class Sample:
    crop: Crop
    prompt: str
    mask: str
    """The name of a function in `masks.py`, or "" for an ellipse with `axes`."""
    axes: np.ndarray = field(default_factory=lambda: np.ones(2))
    hug: float = 0
    """If above 0, the hole is cut to the subject's blurred matte at this level."""
    backdrop: Crop | None = None
    """The photo that the subject, or stuff, is set in."""
    added: bool = False
    outline_given: bool = False
    dye: str = ""
    light: np.ndarray = field(default_factory=lambda: np.ones(3))
    """Gains for red, green and blue."""


class Sampler:
    def __init__(self, photos: Sequence[Packed], vocabulary: Vocabulary, recipe: Recipe, seed: int) -> None:
        self.photos = photos
        self.recipe = recipe
        self.seed = seed
        self.captioned = [n for n, photo in enumerate(photos) if photo.captions]
        if not self.captioned:
            raise InputError("no readable photo has a caption: add metadata.jsonl, or a .txt beside each photo")
        self.backgrounds = [n for n, photo in enumerate(photos) if not photo.captions] or range(len(photos))
        self.outlined = [n for n in self.captioned if photos[n].outline.size and not photos[n].stuff]
        self.dyes = [colour for colour in DYES if colour in vocabulary]
        self._completed = [n for n in self.captioned if not photos[n].stuff] or self.captioned
        groups = defaultdict(list)
        for n in self.captioned:
            if photos[n].paste and (photos[n].stuff or photos[n].outline.size):
                groups[photos[n].group].append(n)
        self._groups = list(groups.values())
        self._bounds = [np.cumsum([photos[n].paste for n in group]) for group in self._groups]
        self.subjects = [n for group in self._groups for n in group]
        """Those that can be added to another photo."""
        self._whole = [n for n in self.subjects if not photos[n].stuff]

    def batch(self, step: int, stream: int = 0) -> tuple[list[Sample], Generator]:
        """Return a step's samples, and the generator for what is left to chance. Each process has its own `stream`."""
        random = np.random.default_rng([self.seed, step, stream])
        mix = self.recipe.mix
        enough = min(len(self.captioned) / 4, ENOUGH_SUBJECTS)
        shares = (
            mix.recolour * min(1, len(self.outlined) / enough) * bool(self.dyes),
            mix.add * min(1, len(self.subjects) / enough),
            mix.remove,
        )
        places = (np.arange(self.recipe.batch) + random.random()) / self.recipe.batch
        tasks = self.recolour, self.add, self.remove, self.complete
        return [tasks[n](random) for n in np.searchsorted(np.cumsum(shares), places, "right")], random

    def complete(self, random: Generator, among: Sequence[int] = ()) -> Sample:
        """The paper's task: part of a captioned photo is missing."""
        staged = bool(self._whole) and not self.recipe.published and random.random() < STAGED
        photo = _any(self._whole if staged else among or self._completed, random)
        packed = self.photos[photo]
        if self.recipe.published:
            return Sample(self.crop(photo, 0.8, random), draw_prompt(packed.captions, 0, random), "diverse")
        sample = Sample(
            self.crop(photo, 0.85 if random.random() < 0.7 else 0.45, random, stretch=0.12),
            draw_prompt(packed.captions, SHORT_PROMPTS, random),
            ("block", "blot", "irregular")[np.searchsorted([0.72, 0.84], random.random())],
            outline_given=bool(packed.outline.size) and random.random() < OUTLINE_GIVEN,
            light=_light(random),
        )
        if packed.outline.size and sample.mask != "irregular" and random.random() < HUGGING:
            sample = replace(sample, hug=random.uniform(0.05, 0.95))
        if not staged:
            return sample
        axes = random.uniform(0.6, 1.1) * np.exp(random.normal(0, 0.15, 2))
        return replace(sample, crop=self._fitted(photo, axes, 1.3, random), backdrop=self._scene(random))

    def recolour(self, random: Generator) -> Sample:
        """The prompt outranks the context."""
        sample = self.complete(random, self.outlined)
        dye = self.dyes[random.integers(len(self.dyes))]
        prompt = dyed_prompt(self.photos[sample.crop.photo].captions, dye, False, random)
        return replace(sample, prompt=prompt, dye=dye, mask="block")

    def add(self, random: Generator, photo: int | None = None) -> Sample:
        """A subject in a hole in any photo, so that the prompt, and not the surroundings, says what it is."""
        if photo is None:  # each subfolder has the same chance, however many photos it holds
            group = random.integers(len(self._groups))
            bounds = self._bounds[group]
            photo = self._groups[group][np.searchsorted(bounds, random.random() * bounds[-1], "right")]
        prompt, dye = self.added_prompt(photo, DYED_ADDED, random)
        axes = random.permutation([1, 1 / max(1, random.uniform(0.6, 1.5))]) * random.uniform(0.72, 0.88)
        if self.photos[photo].stuff:
            crop = self.crop(photo, 0.85, random)
            mask = "" if random.random() < 0.7 else "stroke"
        else:
            crop = self._fitted(photo, 1.04 * axes, 1.15, random)
            mask = ""
        return Sample(crop, prompt, mask, axes, backdrop=self._scene(random), added=True, dye=dye)

    def remove(self, random: Generator) -> Sample:
        """Crop and hole fall anywhere: a centred hole over a subject would teach inventing one."""
        return Sample(self._scene(random), "", "blot" if random.random() < 0.75 else "diverse", light=_light(random))

    def added_prompt(self, photo: int, dyed_share: float, random: Generator) -> tuple[str, str]:
        """Return a prompt that asks for a photo's subject, and the dye that it names, if any."""
        packed = self.photos[photo]
        if self.dyes and not packed.stuff and random.random() < dyed_share:
            dye = self.dyes[random.integers(len(self.dyes))]
            return dyed_prompt(packed.captions, dye, True, random), dye
        return draw_prompt(packed.captions, SHORT_ADDED, random), ""

    def subjects_in_turn(self, random: Generator) -> list[int]:
        """Each once, taking the subfolders in turn. Of copies that share an outline, only the best captioned."""
        ranked = sorted(self.subjects, key=lambda n: len(self.photos[n].captions))
        kept = set({n if self.photos[n].stuff else self.photos[n].outline.tobytes(): n for n in ranked}.values())
        groups = [[n for n in random.permutation(group).tolist() if n in kept] for group in self._groups]
        return [n for turn in zip_longest(*groups) for n in turn if n is not None]

    def crop(self, photo: int, least: float, random: Generator, stretch: float = 0) -> Crop:
        """A random square of at least `least` of the short side, maybe mirrored."""
        aspect = self.photos[photo].aspect * np.exp(random.normal(0, stretch))
        scale = np.array([min(1, 1 / aspect), min(1, aspect)]) * random.uniform(least, 1)
        return Crop(photo, scale * _mirror(random), (1 - scale) * random.uniform(-1, 1, 2))

    def _scene(self, random: Generator) -> Crop:
        return self.crop(_any(self.backgrounds, random), 0.6, random)

    def _fitted(self, photo: int, axes: np.ndarray, most_stretch: float, random: Generator) -> Crop:
        """The crop in which the subject just fills a centred ellipse."""
        hull = self.photos[photo].hull
        shape = np.array([self.photos[photo].aspect, 1])
        centre = (hull.mean(0) + (hull.min(0) + hull.max(0)) / 2) / 2
        room = axes / (np.ptp(hull, axis=0) * shape + 1e-3)
        zoom = shape * (room / room.min()).clip(1, most_stretch)
        zoom /= max(np.hypot(*((hull - centre) * zoom / axes).T).max(), 1e-2)
        return Crop(photo, _mirror(random) / zoom, centre)


def _mirror(random: Generator) -> np.ndarray:
    return np.array([-1 if random.random() < 0.5 else 1, 1])


def _light(random: Generator) -> np.ndarray:
    """Another exposure and white balance, so that a fill takes its light from the photo."""
    stops = np.clip(random.normal(-0.15, 0.6), -2, 0.3)
    return 2 ** (stops / 2.2) * np.exp(random.normal(0, 0.03, 3)) if random.random() < 0.6 else np.ones(3)


def _any(photos: Sequence[int], random: Generator) -> int:
    return photos[int(random.integers(len(photos)))]
