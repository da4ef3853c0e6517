"""How near a fill is to the true photo. Lower is better for both figures. It downloads DINOv2."""

from functools import cache

import cv2
import numpy as np
import torch
from transformers import AutoModel

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.networks.backbones import standardise

GRID = 32
PATCH = 14


@cache
def _network():
    return AutoModel.from_pretrained("facebook/dinov2-small").requires_grad_(False)


def features(rgb):
    image = torch.from_numpy(resize(np.ascontiguousarray(rgb), (GRID * PATCH,) * 2)).permute(2, 0, 1)[None]
    return _network()(standardise(image / 127.5 - 1)).last_hidden_state[0, 1:]


def distance(true_features, filled, hole):
    """The cosine distance between patches' features, averaged over the hole."""
    apart = 1 - torch.cosine_similarity(true_features, features(filled))
    return float(np.average(apart, weights=resize(hole.astype(np.float32), (GRID, GRID)).ravel()))


def judged(truth, filled, hole):
    """Return `feature`, seen with a quarter of the hole's length around it, and `texture`."""
    box = Box.around(hole)
    near = (box.grown(max(box.shape) // 4) & Box.of(hole)).slices
    greys = (cv2.cvtColor(rgb[near], cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in (truth, filled))
    true_detail, detail = (0.05 + np.abs(grey - blur(grey, 1.5))[hole[near]].mean() for grey in greys)
    return distance(features(truth[near]), filled[near], hole[near]), abs(np.log2(detail / true_detail))


def summary(figures):
    return "`feature` {:.3f}, `texture` {:.2f}".format(*np.mean(figures, 0))
