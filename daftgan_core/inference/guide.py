"""Stage 2: the network's fill of a window, at the size it was trained on."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference import placement, poses
from daftgan_core.inference.bridges import first_fill
from daftgan_core.inference.control import Control
from daftgan_core.inference.windows import Window, subject_square
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.devices import choose_device
from daftgan_core.networks.model import load_model
from daftgan_core.networks.prior import Noise

CUDA_BATCH = 4


@dataclass(frozen=True, eq=False)
class Guide:
    box: Box
    """What the small pictures below cover, in the photo's coordinates."""
    colours: np.ndarray
    """Unit floats in the photo's colour space."""
    start: np.ndarray
    """The same, before the network corrected it."""
    matte: np.ndarray
    """Logits that a pixel shows what the prompt names."""
    stuff: bool
    """That has no outline of its own, as grass has none."""


class Guides(NamedTuple):
    background: Guide | None
    subject: Guide | None


class Network:
    def __init__(self, weights: Path, device: str) -> None:
        self.device = choose_device(device)
        self.model = load_model(weights)
        self.model.generator.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def guides(self, window: Window, prompt: str, seeds: Sequence[int], control: Control) -> Sequence[Guide | None]:
        """Return a guide for each seed. There is none for a subject that the hole has no room for."""
        with _one_thread():
            text = self.model.read([prompt])
            stuff = bool(prompt) and poses.names_stuff(self.model.prior, text.sentence)
            if not (view := self._view(window, bool(prompt), stuff, control)):
                return [None] * len(seeds)
            box, rgb, hole = view
            noises = [self._noise(text.sentence if prompt else None, stuff, hole, seed) for seed in seeds]
            generate = partial(self._generate, rgb, hole, text, noises, not prompt, control)
            try:
                pictures = generate(self.device)
            except RuntimeError as error:
                if self.device.type == "cpu" or "out of memory" not in str(error).lower():
                    raise
                control.notify(f"the {self.device.type} device ran out of memory, so the fill was finished on the CPU")
                pictures = generate(torch.device("cpu"))
        start = window.space.from_srgb(rgb)
        return [Guide(box, window.space.from_srgb(p[..., :3] / 2 + 0.5), start, p[..., 3], stuff) for p in pictures]

    def _view(
        self, window: Window, prompted: bool, stuff: bool, control: Control
    ) -> tuple[Box, np.ndarray, np.ndarray] | None:
        """Return what the network is shown: the box, its picture and the hole to draw in."""
        config = self.model.config
        posed = prompted and not stuff and bool(self.model.prior.axes.any())
        if (target := placement.room(window) if posed else window.target) is None:
            return None
        box = subject_square(target) if prompted else window.box
        scale = config.size / math.sqrt(box.area) / config.stride
        height, width = (
            config.stride * min(max(round(n * scale), 1), 2 * config.size // config.stride) for n in box.shape
        )
        rgb, hole = _shrink(window, box, (height, width))
        if posed:
            rgb, hole = spread(rgb, ~hole), placement.ellipse(target, box, (height, width))
        if posed or stuff:  # it has its own colour, and that of the surroundings would show through it
            rgb = rgb.mean(2, keepdims=True).repeat(3, 2)
        return box, rgb if prompted else first_fill(rgb * 255, ~hole, control) / 255, hole

    def _generate(
        self,
        rgb: np.ndarray,
        hole: np.ndarray,
        text: Text,
        noises: list[Noise],
        prefilled: bool,
        control: Control,
        device: torch.device,
    ) -> list[np.ndarray]:
        """Return an H x W x 4 picture for each noise: colours in [-1, 1], then the matte.

        Rounding depends on the size of a batch, so that is fixed, and a seed gives one result however it is asked for.
        """
        generator, pictures = self.model.generator.to(device), []
        size = CUDA_BATCH if device.type == "cuda" else 1
        text = Text(*(x.to(device).expand(size, *x.shape[1:]) for x in text))
        image = (torch.from_numpy(rgb).permute(2, 0, 1).contiguous() * 2 - 1).to(device).expand(size, -1, -1, -1)
        region = torch.from_numpy(hole).float().to(device).expand(size, 1, -1, -1)
        for start in range(0, len(noises), size):
            control.check()
            batch = (noises[start : start + size] * size)[:size]
            noise = Noise(*(torch.cat(parts).to(device) for parts in zip(*batch, strict=True)))
            with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=device.type == "cuda"):
                out = generator(image, region, text, noise, image if prefilled else None)
            matte = torch.where(region > 0, 8 if out.matte is None else out.matte, -8.0)
            pictures += list(torch.cat([out.image, matte], 1).nan_to_num().permute(0, 2, 3, 1).cpu().numpy())
        return pictures[: len(noises)]

    def _noise(self, sentence: torch.Tensor | None, stuff: bool, hole: np.ndarray, seed: int) -> Noise:
        random, prior, config = torch.Generator().manual_seed(seed), self.model.prior, self.model.config
        layout = prior.nothing() if sentence is None else poses.choose(prior, sentence, stuff, hole, seed)
        return prior.noise(layout, [side // config.fold for side in hole.shape], random)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Rounding depends on the number of threads, and the detail stage would magnify it."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _shrink(window: Window, box: Box, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return `box` of the window at `shape`, in sRGB, and its hole. Past the photo's edge, the edge continues."""
    counts = [min(length, 2 * side) for length, side in zip(box.shape, shape, strict=True)]
    ys = (box.top - window.box.top + (np.arange(counts[0]) + 0.5) * box.height / counts[0]).astype(int)
    xs = (box.left - window.box.left + (np.arange(counts[1]) + 0.5) * box.width / counts[1]).astype(int)
    sparse, hole = (a.take(ys, 0, mode="clip").take(xs, 1, mode="clip") for a in (window.pixels, window.hole))
    values = np.nan_to_num(to_unit(sparse), posinf=1, neginf=0)
    if window.has_alpha:
        hole = hole | (values[..., -1] <= 0)
    colours = resize(values[..., : window.space.channels], shape)
    return window.space.to_srgb(colours), resize(hole.astype(np.float32), shape) > 0
