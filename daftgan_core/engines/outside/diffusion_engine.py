"""An inpainting pipeline of the diffusers library, as an engine."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from daftgan_core.downloads import pipelines
from daftgan_core.downloads.published import PIPELINE_INDEX
from daftgan_core.engines.interface import Reading
from daftgan_core.engines.outside import trial
from daftgan_core.engines.outside.engine import OutsideEngine
from daftgan_core.engines.sampling import Sampling
from daftgan_core.errors import DaftganError
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.system import preload_torch

GRID = 64
"""A picture's sides are multiples of this."""


class DiffusionEngine(OutsideEngine):
    def __init__(self, path: Path, device: str, sampling: Sampling) -> None:
        super().__init__(path, device)
        self.sampling = sampling
        pipelines.check_folder(path)

    @property
    def fingerprint(self) -> str:
        """Of each file's size and both its ends, since reading gigabytes would hold up every batch."""
        spelt = ascii(self.sampling).replace("guidance=None", "guidance=7.5")  # as batch records have the default
        digest = hashlib.sha256(spelt.encode())
        for path in sorted([self.path / PIPELINE_INDEX, *filter(Path.is_file, self.path.glob("[!.]*/*"))]):
            with path.open("rb") as file:
                digest.update(f"{path.name} {path.stat().st_size}".encode() + file.read(1 << 20))
                file.seek(max(path.stat().st_size - (1 << 20), 0))
                digest.update(file.read())
        return digest.hexdigest()

    def read(self, description: str) -> Reading:
        return Reading(description, {}, [])

    def _shape(self, box: Box) -> tuple[int, int]:
        height, width = (max(round(side / GRID), 1) * GRID for side in box.shape_at(self.side / max(box.shape)))
        return height, width

    def _open(self) -> str:
        if not find_spec("diffusers"):
            raise DaftganError("a diffusion model needs the diffusion extra: pip install diffusers")
        preload_torch()
        from daftgan_core.engines.outside.diffusers_pipeline import Pipeline

        self._pipeline = Pipeline(self.path, self.device)
        self.side = self._pipeline.side
        return self._pipeline.device_name

    def _fault(self) -> str:
        rgb, hole = trial.picture(min(self.side, 256))
        result = self._pipeline.run(rgb, hole, "a plain orange wall", 0, Sampling(2, 1), Control(notify=lambda _: None))
        return "" if result is None else trial.fault(result, hole, invents=True)

    def _paint(self, rgb: np.ndarray, hole: np.ndarray, text: str, seed: int, control: Control) -> np.ndarray:
        result = self._pipeline.run(rgb, hole, text or "background", seed, self.sampling, control)
        if result is None:
            raise DaftganError("the model's own safety checker withheld the picture; try another seed or prompt")
        return result
