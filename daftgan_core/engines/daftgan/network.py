"""Runs the model on arrays, so that a seed gives one result however it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from daftgan_core.inference.control import Control
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.devices import choose_device, has_float16, run_on, usable
from daftgan_core.networks.model import load_model
from daftgan_core.networks.prior import Noise

CUDA_BATCH = 4


class Drawn(NamedTuple):
    rgb: np.ndarray
    """sRGB, from 0 to 1."""
    matte: np.ndarray
    """Logits that a pixel shows what the prompt names. A model that predicts none claims the whole hole."""


class Network:
    """Only the generator moves to the device. The rest is too little work to gain from it."""

    def __init__(self, weights: Path, device: str) -> None:
        self.device = choose_device(device)
        self.model = load_model(weights).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device_name(self) -> str:
        return usable(self.device).type

    @contextmanager
    def running(self) -> Iterator[None]:
        """Rounding depends on the number of threads, and the detail stage would magnify it."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with torch.no_grad():
                yield
        finally:
            torch.set_num_threads(threads)

    def find(self, rgb: np.ndarray, hole: np.ndarray, text: Text) -> np.ndarray:
        """Return a small map of the chance that a place shows what `text` names."""
        _, context = self.model.prepare(*_tensors(rgb, hole))
        return self.model.finder(context, text.sentence[None])[0, 0].sigmoid().numpy()

    def generate(
        self,
        rgb: np.ndarray,
        hole: np.ndarray,
        text: Text,
        pose: Callable[[int, torch.Generator], Tensor],
        seeds: Sequence[int],
        control: Control,
    ) -> list[Drawn]:
        """Fill the `hole` of `rgb` for each seed, from the noise that `pose` gives for it."""
        noises = []
        shape = [side // self.model.config.fold for side in hole.shape]
        for seed in seeds:
            random = torch.Generator().manual_seed(seed)
            noises.append(self.model.prior.noise(pose(seed, random), shape, random))
        image, region = _tensors(rgb, hole)
        base, context = self.model.prepare(image, region)
        return run_on(self.device, partial(self._generate, [base, region, *context], text, noises, control), control)

    def _generate(
        self, inputs: list[Tensor], text: Text, noises: list[Noise], control: Control, device: torch.device
    ) -> list[Drawn]:
        """Rounding depends on the size of a batch, so that is fixed."""
        generator = self.model.generator.to(device)
        drawn = list[Drawn]()
        size = CUDA_BATCH if device.type == "cuda" else 1
        text = Text(*(x.to(device).expand(size, *x.shape[1:]) for x in text))
        base, hole, *context = (x.to(device).expand(size, *x.shape[1:]) for x in inputs)
        for start in range(0, len(noises), size):
            control.check()
            batch = (noises[start : start + size] * size)[:size]
            noise = Noise(*(torch.cat(parts).to(device) for parts in zip(*batch, strict=True)))
            with torch.autocast("cuda", torch.float16, enabled=device.type == "cuda" and has_float16(device)):
                out = generator(base, hole, text, noise, context)
            pictures = (out.image / 2 + 0.5).nan_to_num().clamp(0, 1).permute(0, 2, 3, 1).contiguous().cpu().numpy()
            mattes = (16 * hole - 8 if out.matte is None else out.matte)[:, 0].nan_to_num().cpu().numpy()
            drawn += map(Drawn, pictures, mattes)
        return drawn[: len(noises)]


def _tensors(rgb: np.ndarray, hole: np.ndarray) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(rgb).permute(2, 0, 1)[None] * 2 - 1, torch.from_numpy(hole).float()[None, None]
