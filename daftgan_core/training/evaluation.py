"""The paper's metrics, on fills made as a user's are, through every stage, or by the network alone."""

import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from daftgan_core.errors import DaftganError, InputError
from daftgan_core.fill.request import read_request
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.control import Control
from daftgan_core.library.inpainter import Inpainter
from daftgan_core.networks.backbones import pretrained
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model
from daftgan_core.training import masks
from daftgan_core.training.corpus import Entry

SHOWN = 8
Fill = Callable[[np.ndarray, np.ndarray, str, int], np.ndarray]
"""From a photo, its hole, a prompt and a seed to the filled photo."""


class Features(nn.Module):
    num_features = 2048

    def __init__(self, weights: Path | None) -> None:
        super().__init__()
        self.network = pretrained(InceptionV3(), weights)

    def forward(self, images: Tensor) -> Tensor:
        return self.network.describe(self.network(images / 127.5 - 1))[1]


class _Given(nn.Identity):
    """Lets FID and KID share features that were computed once."""

    num_features = 2048


def through_all_stages(inpainter: Inpainter) -> Fill:
    """A caption that the model would refuse counts as none."""

    def fill(rgb: np.ndarray, hole: np.ndarray, prompt: str, seed: int) -> np.ndarray:
        try:
            read_request(prompt, inpainter.engine)
        except InputError:
            prompt = ""
        return inpainter.fill(rgb, hole, prompt, seed, control=Control(notify=lambda _: None))

    return fill


def network_alone(model: Model) -> Fill:
    """The paper's way: one pass of the generator over the whole picture."""
    device = model.prior.means.device

    def fill(rgb: np.ndarray, hole: np.ndarray, prompt: str, seed: int) -> np.ndarray:
        random = torch.Generator().manual_seed(seed)
        region = torch.from_numpy(hole).float()[None, None].to(device)
        noise = model.prior.noise(model.prior.unposed(1, random), hole.shape, random)
        drawn = model(_tensor(rgb).to(device) / 127.5 - 1, region, model.read([prompt]), noise).image[0]
        return ((drawn + 1) * 127.5).round().clamp(0, 255).byte().permute(1, 2, 0).cpu().numpy()

    return fill


@torch.no_grad()
def evaluate(
    fill: Fill,
    entries: list[Entry],
    report: Callable[[str], None],
    *,
    device: str = "cpu",
    inception: Path | None = None,
    prompted: bool = True,
    side: int = 256,
) -> tuple[dict[str, dict[str, float]], np.ndarray]:
    """Return the figures for each kind of mask, and a contact sheet."""
    try:
        from torchmetrics.functional.image import peak_signal_noise_ratio, structural_similarity_index_measure
        from torchmetrics.image.fid import FrechetInceptionDistance
        from torchmetrics.image.kid import KernelInceptionDistance
    except ImportError as error:
        raise DaftganError("evaluate needs the evaluate extra: pip install torchmetrics") from error

    photos = []
    for entry in entries:
        try:
            photos.append((_square(entry.read(), side), entry.captions[0] if entry.captions and prompted else ""))
        except InputError as error:
            report(f"skipped {error}")
    if len(photos) < 2:
        raise InputError("at least two readable photos are needed")
    features = Features(inception).to(device)
    figures = {}
    rows = []
    real = torch.cat([features(_tensor(rgb).to(device)).cpu() for rgb, _ in photos])
    for kind in ("irregular", "centre"):
        fake, scores, columns = [], [], []
        for n, (rgb, prompt) in enumerate(tqdm(photos, kind, disable=None)):
            hole = (masks.centre(side) if kind == "centre" else masks.irregular(side, np.random.default_rng(n))) > 0
            filled = fill(rgb, hole, prompt, n)
            pair = _tensor(filled), _tensor(rgb)
            fake.append(features(pair[0].to(device)).cpu())
            alike = structural_similarity_index_measure(*pair, data_range=255.0)
            assert isinstance(alike, Tensor)
            scores.append([float(peak_signal_noise_ratio(*pair, data_range=255.0)), float(alike)])
            if n < SHOWN:
                columns.append(np.vstack([rgb * ~hole[..., None], filled]))
        torch.manual_seed(0)
        with warnings.catch_warnings(action="ignore"):  # that it keeps the features in memory
            kid = KernelInceptionDistance(_Given(), 1 if len(photos) <= 1000 else 100, min(len(photos), 1000))
        fid = FrechetInceptionDistance(_Given())
        for metric in (fid, kid):
            metric.update(real, real=True)
            metric.update(torch.cat(fake), real=False)
        psnr, ssim = np.mean(scores, 0).tolist()
        figures[kind] = {
            "FID": float(fid.compute()),
            "KID x 100": 100 * float(kid.compute()[0]),
            "PSNR": psnr,
            "SSIM": ssim,
        }
        rows.append(np.hstack(columns))
    sheet = np.vstack([np.hstack([rgb for rgb, _ in photos[:SHOWN]]), *rows])
    return figures, cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR)


def _square(rgb: np.ndarray, size: int) -> np.ndarray:
    side = min(rgb.shape[:2])
    top, left = ((length - side) // 2 for length in rgb.shape[:2])
    return resize(rgb[top : top + side, left : left + side], (size, size), cv2.INTER_CUBIC)


def _tensor(rgb: np.ndarray) -> Tensor:
    return torch.from_numpy(rgb).permute(2, 0, 1)[None].float()
