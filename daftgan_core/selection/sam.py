"""Selection with Segment Anything. Looking at a picture takes seconds; each box or click after that is quick."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import choose_device, has_bfloat16
from daftgan_core.selection import sam_network
from daftgan_core.selection.objects import SIDE, Hints
from daftgan_core.selection.sam_files import weights_in
from daftgan_core.selection.sam_network import PATCH
from daftgan_core.tasks import Control


@lru_cache(1)
def _load(path: Path, device: torch.device) -> sam_network.Weights:
    return sam_network.Weights({name: tensor.to(device, torch.float32) for name, tensor in load_file(path).items()})


class SegmentAnything:
    def __init__(self, rgb: np.ndarray, folder: Path, device: str = "auto", control: Control | None = None) -> None:
        """`folder` holds facebook/sam-vit-base's model.safetensors."""
        self.shape, self._device, path = Box.of(rgb).shape, choose_device(device), weights_in(folder)
        self._scale = SIDE / max(self.shape)
        self._size = tuple(max(1, round(side * self._scale)) for side in self.shape)
        image = torch.from_numpy(resize(rgb, self._size)).to(self._device).permute(2, 0, 1)[None] / 127.5 - 1
        image = F.pad(standardise(image), (0, -self._size[1] % PATCH, 0, -self._size[0] % PATCH))
        try:
            self._weights = _load(path, self._device)
        except SafetensorError as error:
            raise InputError(f"{path}: damaged") from error
        with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, has_bfloat16(self._device)):
            self._features = sam_network.embed(self._weights, image, (control or Control()).reached).float()

    def score(self, hints: Hints) -> np.ndarray:
        marks = [(x, y, int(on)) for x, y, on in hints.clicks]
        if box := hints.box:
            marks += [(box.left, box.top, 2), (box.right, box.bottom, 3)]
        points = (
            torch.tensor([mark[:2] for mark in marks], dtype=torch.float32, device=self._device) * self._scale / SIDE
        )
        with torch.inference_mode():
            masks, qualities = sam_network.decode(self._weights, self._features, points, [mark[2] for mark in marks])
        # One click could mean a part or the whole. Where both are plausible, a retoucher wants the whole.
        plausible = [
            n for n in (1, 2, 3) if qualities[n] > qualities[1:].max() - 0.08 and (masks[n] > 0).float().mean() < 0.3
        ]
        best = max(plausible, key=lambda n: int((masks[n] > 0).sum()), default=1 + int(qualities[1:].argmax()))
        # A bare box means all that is in it. After a correcting click, the network's single answer is the best.
        chosen = masks[best] if len(marks) == 1 else masks[0] if hints.clicks else masks.amax(0)
        logits = resize(chosen.cpu().numpy(), (4 * chosen.shape[0], 4 * chosen.shape[1]))
        return resize(logits[: self._size[0], : self._size[1]], self.shape)
