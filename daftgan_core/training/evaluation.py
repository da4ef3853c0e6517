"""The paper's metrics, on fills made as a user's are: through all four stages."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from daftgan_core.errors import DaftganError, InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.control import Control
from daftgan_core.inference.inpainter import Inpainter
from daftgan_core.networks.backbones import pretrained
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.training import masks
from daftgan_core.training.corpus import Entry

SIDE, SHOWN = 256, 8


class _Features(nn.Module):
    num_features = 2048

    def __init__(self, weights: Path | None) -> None:
        super().__init__()
        self.network = pretrained(InceptionV3(), weights)

    def forward(self, images: Tensor) -> Tensor:
        return self.network.describe(self.network(images / 127.5 - 1))[1]


class _Given(nn.Identity):
    """Lets FID and KID share features that were computed once."""

    num_features = 2048


@torch.no_grad()
def evaluate(
    inpainter: Inpainter, entries: list[Entry], inception: Path | None, prompted: bool, report: Callable[[str], None]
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
            photos.append((_square(entry.read()), entry.captions[0] if entry.captions and prompted else ""))
        except InputError as error:
            report(f"skipped {error}")
    if len(photos) < 2:
        raise InputError("at least two readable photos are needed")
    features, quiet, figures, rows = _Features(inception).to(inpainter.device), Control(notify=lambda _: None), {}, []
    real = torch.cat([features(_tensor(rgb).to(inpainter.device)).cpu() for rgb, _ in photos])
    for kind in ("irregular", "centre"):
        fake, scores, columns = [], [], []
        for n, (rgb, prompt) in enumerate(tqdm(photos, kind, disable=None)):
            hole = (masks.centre(SIDE) if kind == "centre" else masks.irregular(SIDE, np.random.default_rng(n))) > 0
            filled = inpainter.fill(rgb, hole, prompt, n, control=quiet)
            pair = _tensor(filled), _tensor(rgb)
            fake.append(features(pair[0].to(inpainter.device)).cpu())
            alike = structural_similarity_index_measure(*pair, data_range=255.0)
            assert isinstance(alike, Tensor)
            scores.append([float(peak_signal_noise_ratio(*pair, data_range=255.0)), float(alike)])
            columns += [np.vstack([rgb * ~hole[..., None], filled])] * (n < SHOWN)
        torch.manual_seed(0)
        fid, kid = (
            FrechetInceptionDistance(_Given()),
            KernelInceptionDistance(_Given(), subset_size=min(len(photos), 1000)),
        )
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


def _square(rgb: np.ndarray) -> np.ndarray:
    side = min(rgb.shape[:2])
    top, left = ((length - side) // 2 for length in rgb.shape[:2])
    return resize(rgb[top : top + side, left : left + side], (SIDE, SIDE), cv2.INTER_CUBIC)


def _tensor(rgb: np.ndarray) -> Tensor:
    return torch.from_numpy(rgb).permute(2, 0, 1)[None].float()
