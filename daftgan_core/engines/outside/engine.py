"""What the outside engines share: a view around the hole goes in, and a trusted guide comes out."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from daftgan_core.engines.outside import trial
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.imaging.filters import resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control


class OutsideEngine:
    reach = 3.0
    removes = slow = True
    words: Sequence[str] = ()
    side = 512
    """Of the pictures that the network was trained on."""
    framings: Sequence[float] = (2,)
    """It sees this many times the hole's length, or its own size if that is more. Pairs of seeds take these in turn."""

    def __init__(self, path: Path, device: str) -> None:
        if device not in ("auto", "cpu", "cuda", "mps"):
            raise InputError(f"unknown device {device!r}: choose auto, cpu, cuda or mps")
        self.path = path
        self.device = device
        self._runs_on = ""
        self._lock = threading.Lock()

    def load(self) -> str:
        with self._lock:
            if not self._runs_on:
                device = self._open()
                if fault := self._fault():
                    raise InputError(f"{self.path}: refused, because {fault}")
                self._runs_on = device
            return self._runs_on

    def draw(self, window: Window, text: str, seeds: Sequence[int], control: Control) -> list[Guide]:
        control.check()
        self.load()
        guides = []
        for number, seed in enumerate(seeds):
            part = control.part(number / len(seeds), (number + 1) / len(seeds))
            factor = max(self.framings[seed // 2 % len(self.framings)], self.side / max(window.target.shape))
            box = window.target.squared(factor) & window.box
            rgb, hole = window.view(box, self._shape(box))
            rgb = spread(rgb.clip(0, 1), ~hole)  # MI-GAN and SDXL let a little of the hole's pixels through
            with self._lock:
                picture = self._paint(rgb, hole, text, seed, part)
            if not np.isfinite(picture).all():
                raise DaftganError(f"{self.path}: {trial.NOT_NUMBERS}")
            picture = np.ascontiguousarray(resize(picture.astype(np.float32), hole.shape).clip(0, 1))
            guides.append(Guide(box, Photo(picture), trusted=True))
        return guides

    def _shape(self, box: Box) -> tuple[int, int]:
        """What the network is shown `box` at."""
        raise NotImplementedError

    def _open(self) -> str:
        """Return the name of the device."""
        raise NotImplementedError

    def _fault(self) -> str:
        """Fill the trial picture, and return what is wrong with the result, if anything."""
        raise NotImplementedError

    def _paint(self, rgb: np.ndarray, hole: np.ndarray, text: str, seed: int, control: Control) -> np.ndarray:
        """Both pictures are sRGB from 0 to 1."""
        raise NotImplementedError
