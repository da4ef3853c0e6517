"""Outlines of the flowers and birds.

subjects.txt lists those that are pasted into other photos, which need an exact outline. It is model-labelled: from
contact sheets of cut-outs, a vision-language model kept single open blooms, and whole birds in profile. From clusters,
or from birds that face the camera, the generator learns lumps.

Segment Anything is too slow for all the others, and often takes the background for the subject. So a small network
learns from its plausible answers on a few, and outlines the rest.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from tqdm import tqdm, trange
from transformers import Sam2Model

from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.networks.backbones import ResNet18, pretrained, standardise
from daftgan_core.networks.devices import has_bfloat16
from daftgan_core.networks.finder import Finder
from daftgan_core.selection import sam as segment_anything
from daftgan_core.selection.objects import Hints
from daftgan_core.training.corpus import Entry
from daftgan_core.training.cutouts import cut_out

SIDE = 224
"""A twentieth of Segment Anything's usual area, which is enough for one large subject."""
ASKED = 600
"""How many unlisted photos Segment Anything is asked about."""
STEPS = 900
BATCH = 16
PRECISION = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
LISTED = set(Path(__file__).with_name("subjects.txt").read_text(encoding="ascii").split())


def of_all(entries: list[Entry]) -> Iterator[tuple[Entry, np.ndarray]]:
    """Yield each photo's boolean matte, at its own size."""
    sam = segment_anything.load(Path(hf_hub_download(SEGMENT_ANYTHING.repository, SEGMENT_ANYTHING.file)))
    exact = {
        entry: _largest_piece(_in_frame(entry.read(), sam) if entry.group == "birds" else _of_flower(entry.read()))
        for entry in tqdm([entry for entry in entries if entry.path.stem in LISTED], "listed subjects")
    }
    yield from exact.items()
    others = [entry for entry in entries if entry not in exact]
    asked = {entry: _in_frame(entry.read(), sam) for entry in tqdm(others[:: len(others) // ASKED + 1], "examples")}
    backbone = pretrained(ResNet18()).to(memory_format=torch.channels_last)
    finder = _taught(backbone, exact | {entry: matte for entry, matte in asked.items() if _plausible(matte)})
    for start in trange(0, len(others), BATCH, desc="outlines"):
        photos = [entry.read() for entry in others[start : start + BATCH]]
        with torch.inference_mode():
            chances = _logits(finder, _features(backbone, photos)).sigmoid()[:, 0].numpy()
        yield from zip(others[start : start + BATCH], map(_snapped, chances, photos), strict=True)


def _batch(photos: list[np.ndarray]) -> torch.Tensor:
    small = np.stack([cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for rgb in photos])
    return torch.from_numpy(small).permute(0, 3, 1, 2) / 127.5 - 1


@torch.inference_mode()
def _in_frame(rgb: np.ndarray, sam: Sam2Model) -> np.ndarray:
    """Segment Anything finds what fills the frame. GrabCut would lose a bird's head and tail."""
    features = segment_anything.embed(sam, standardise(_batch([rgb])), Control(), torch.device("cpu"))
    masks, _ = segment_anything.decode(sam, features, Hints(Box(51, 51, 973, 973)), (1024, 1024), several=False)
    logits = cv2.resize(masks[0].numpy(), rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(logits, (0, 0), 1) > 0


def _of_flower(rgb: np.ndarray) -> np.ndarray:
    """GrabCut again at full size, along the coarse outline, which finds the petals' tips."""
    coarse = cv2.resize(cut_out(rgb).astype(np.float32), rgb.shape[1::-1]) > 0.5
    inside, near = (change(coarse.view(np.uint8), None, iterations=7) > 0 for change in (cv2.erode, cv2.dilate))
    labels = np.select([inside, coarse, near], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    cv2.grabCut(rgb, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    return cv2.medianBlur(labels & 1, 3) > 0


def _largest_piece(found: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(found.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return cv2.drawContours(np.zeros(found.shape, np.uint8), [max(contours, key=cv2.contourArea)], 0, 1, -1) > 0


def _plausible(matte: np.ndarray) -> bool:
    """It covers the middle, spares the corners, and is not in shreds."""
    small = cv2.resize(matte.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)
    shreds = np.mean(matte != (cv2.medianBlur(matte.view(np.uint8), 11) > 0))
    return small[3:5, 3:5].mean() > 0.75 and small[::7, ::7].mean() < 0.2 and shreds < 0.03


@torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16)
def _features(backbone: ResNet18, photos: list[np.ndarray]) -> list[torch.Tensor]:
    return backbone(_batch(photos))


@torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16)
def _logits(finder: Finder, features: list[torch.Tensor]) -> torch.Tensor:
    return finder(features, torch.ones(len(features[0]), 1, 1))


def _taught(backbone: ResNet18, examples: dict[Entry, np.ndarray]) -> Finder:
    features, mattes = [], []
    for entry, matte in tqdm(examples.items(), "features"):
        small = cv2.resize(matte.astype(np.float32), (SIDE // 4,) * 2, interpolation=cv2.INTER_AREA)
        features.append(_features(backbone, [entry.read()]))
        mattes.append(torch.from_numpy(small)[None])
    torch.manual_seed(0)
    finder = Finder(1).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(finder.parameters(), weight_decay=0.1)
    for step in trange(STEPS, desc="learning to outline"):
        optimizer.param_groups[0]["lr"] = 3e-3 * min(step / 30, 1 - step / STEPS)
        picks = torch.randint(len(mattes), (BATCH,)).tolist()
        seen = [F.dropout2d(torch.cat(stage), 0.1) for stage in zip(*(features[n] for n in picks), strict=True)]
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(_logits(finder, seen), torch.stack([mattes[n] for n in picks])).backward()
        optimizer.step()
    return finder


def _snapped(chance: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Enlarge a coarse matte, and let each doubtful pixel join the side whose nearby colour it has."""
    chance = cv2.resize(chance, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0.01, 0.99)
    colours = rgb / np.float32(255)
    gaps = []
    for weight in (chance**4, (1 - chance) ** 4):
        nearby = cv2.blur(colours * weight[..., None], (21, 21)) / cv2.blur(weight, (21, 21))[..., None]
        gaps.append(cv2.transform((colours - nearby) ** 2, np.ones((1, 3))) + 0.01)
    odds = np.log(chance / (1 - chance)) + 1.2 * np.log(gaps[1] / gaps[0]).clip(-2, 2)
    return cv2.GaussianBlur(odds, (0, 0), 1.2) > 0
