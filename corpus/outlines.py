"""The flowers and birds that the model learns to draw, and their outlines.

subjects.txt lists them. It is model-labelled: from contact sheets of cut-outs, a vision-language model kept single open
blooms, and whole birds in profile. From clusters, or from birds that face the camera, the generator learns lumps.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tqdm import tqdm

from daftgan_core.networks.backbones import standardise
from daftgan_core.selection import sam_files, sam_network
from daftgan_core.training.batches import to_tensor
from daftgan_core.training.corpus import Entry
from daftgan_core.training.cutouts import cut_out

SIDE = 224
"""A twentieth of Segment Anything's usual area, which is enough for one large subject."""


def of_subjects(entries: list[Entry]) -> dict[Entry, np.ndarray]:
    """Return a boolean matte, of its photo's size, for each listed subject."""
    listed = set(Path(__file__).with_name("subjects.txt").read_text(encoding="ascii").split())
    weights = sam_network.Weights(load_file(hf_hub_download(sam_files.REPOSITORY, sam_files.FILE)))
    return {
        entry: _largest_piece(of_bird(entry.read(), weights) if entry.group == "birds" else of_flower(entry.read()))
        for entry in tqdm([entry for entry in entries if entry.path.stem in listed], "outlines")
    }


@torch.inference_mode()
def of_bird(rgb: np.ndarray, weights: sam_network.Weights) -> np.ndarray:
    """Segment Anything finds what fills the frame. GrabCut would lose the head and the tail."""
    image = standardise(to_tensor([cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)]))
    features = sam_network.embed(weights, image, lambda _: None)
    masks, _ = sam_network.decode(weights, features, torch.tensor([[0.05] * 2, [0.95] * 2]), [2, 3])
    logits = cv2.resize(masks[0].numpy(), rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(logits, (0, 0), 1) > 0


def of_flower(rgb: np.ndarray) -> np.ndarray:
    """GrabCut again at full size, along the coarse outline, which finds the petals' tips."""
    coarse = cv2.resize(cut_out(rgb).astype(np.float32), rgb.shape[1::-1]) > 0.5
    inside, near = (change(coarse.view(np.uint8), None, iterations=7) > 0 for change in (cv2.erode, cv2.dilate))
    labels = np.select([inside, coarse, near], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    cv2.grabCut(rgb, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    return cv2.medianBlur(labels & 1, 3) > 0


def _largest_piece(found: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(found.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return cv2.drawContours(np.zeros(found.shape, np.uint8), [max(contours, key=cv2.contourArea)], 0, 1, -1) > 0
