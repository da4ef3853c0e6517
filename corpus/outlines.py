"""Outline birds with Segment Anything. GrabCut loses their heads and tails, and the model then draws lumps."""

from collections import defaultdict
from itertools import zip_longest

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tqdm import tqdm

from daftgan_core.networks.backbones import standardise
from daftgan_core.selection import sam_files, sam_network
from daftgan_core.training.corpus import Entry
from daftgan_core.training.samples import to_tensor

SIDE = 224
"""A twentieth of the network's usual area, which is enough for one large subject."""
CROPPED = (227, 227)
"""The size of the photos that are cropped to their bird. In the others it is too small to find this way."""
MOST = 2_000


def of_birds(colours: dict[Entry, str]) -> dict[Entry, np.ndarray]:
    """Return the outlines that can be trusted."""
    outliner = Outliner()
    mattes = {bird: trusted(*outliner.look(bird)) for bird in tqdm(candidates(colours), "birds")}
    return {bird: matte for bird, matte in mattes.items() if matte is not None}


def candidates(colours: dict[Entry, str]) -> list[Entry]:
    """Take the colours in turn, and within each the calmest backgrounds first."""
    groups = defaultdict(list)
    for entry, colour in colours.items():
        if (rgb := entry.read()).shape[:2] == CROPPED:
            edges = np.abs(cv2.Laplacian(cv2.resize(rgb, (64, 64), interpolation=cv2.INTER_AREA), cv2.CV_32F))
            clutter = edges[np.hypot(*(np.indices((64, 64)) - 31.5)) > 30].mean() / (edges.mean() + 1)
            groups[colour].append((float(clutter), entry.name, entry))
    return [row[2] for turn in zip_longest(*map(sorted, groups.values())) for row in turn if row][:MOST]


class Outliner:
    def __init__(self) -> None:
        self._weights = sam_network.Weights(load_file(hf_hub_download(sam_files.REPOSITORY, sam_files.FILE)))

    @torch.inference_mode()
    def look(self, entry: Entry) -> tuple[np.ndarray, float]:
        """Return the logits of what fills the frame, and the network's own rating of them."""
        image = standardise(to_tensor([cv2.resize(entry.read(), (SIDE, SIDE), interpolation=cv2.INTER_AREA)]))
        features = sam_network.embed(self._weights, image, lambda _: None)
        masks, ratings = sam_network.decode(self._weights, features, torch.tensor([[0.05] * 2, [0.95] * 2]), [2, 3])
        return masks[0].numpy(), float(ratings[0])


def trusted(logits: np.ndarray, rating: float) -> np.ndarray | None:
    """Return the outline if it is one sure piece, clear of the frame."""
    logits = cv2.GaussianBlur(cv2.resize(logits, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), (0, 0), 1)
    found = (logits > 0).astype(np.uint8)
    if not (contours := cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]):
        return None
    contour = max(contours, key=cv2.contourArea)
    matte = cv2.drawContours(np.zeros_like(found), [contour], 0, 1, -1) > 0
    on_frame = ((contour <= 2) | (contour >= SIDE - 3)).any(2).mean()
    steady = np.mean(logits > 1) / max(np.mean(logits > -1), 1e-6)
    whole = np.mean(matte != found) < 0.012 and on_frame < 0.1 and 0.08 < matte.mean() < 0.58
    return matte if rating > 0.92 and steady > 0.7 and whole and matte[96:128, 96:128].mean() > 0.5 else None
