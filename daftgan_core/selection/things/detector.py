"""DETR (Carion et al., 2020), run by transformers: boxes and kinds for one picture."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import choose_device, quickly, run_on
from daftgan_core.networks.library import load_network
from daftgan_core.selection.things.found import Detection
from daftgan_core.selection.things.kinds import LABELS

_PARTS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


def _renamed(name: str) -> str:
    """The published backbone is timm's, which needs torchvision. The library's own ResNet is the same network."""
    before, found, rest = name.partition("backbone.conv_encoder.model.")
    if not found:
        return name
    rest = re.sub(r"^(conv|bn)1", lambda m: f"embedder.embedder.{_PARTS[m[1]]}", rest)
    rest = re.sub(r"^layer(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers", rest)
    rest = re.sub(r"\.(conv|bn)(\d)", lambda m: f".layer.{int(m[2]) - 1}.{_PARTS[m[1]]}", rest)
    return before + found + re.sub(r"downsample\.(\d)", lambda m: f"shortcut.{_PARTS[m[1]]}", rest)


@lru_cache(1)
def load(weights: Path) -> DetrForObjectDetection:
    backbone = ResNetConfig.from_dict({"out_features": ["stage4"]})
    config = DetrConfig(backbone_config=backbone, id2label=dict(enumerate(LABELS)))
    return load_network(DetrForObjectDetection, config, weights, _renamed).to(memory_format=torch.channels_last)


def predict(rgb: np.ndarray, weights: Path, device: str, control: Control) -> tuple[torch.Tensor, torch.Tensor]:
    """A hundred guesses: the logits of each one's kind, and its centre and size as shares of the picture."""
    image = standardise(torch.from_numpy(rgb).permute(2, 0, 1)[None] / 127.5 - 1)

    def run(device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        network = load(weights).to(device)
        with torch.no_grad(), quickly(device):
            hidden = network.model(pixel_values=image.to(device)).last_hidden_state[0].float()
        # bfloat16 would place a box only to a 256th of the picture.
        return network.class_labels_classifier(hidden).cpu(), network.bbox_predictor(hidden).sigmoid().cpu()

    return run_on(choose_device(device), run, control)


def detect(rgb: np.ndarray, shown: Box, weights: Path, device: str, control: Control) -> list[Detection]:
    """`rgb` is a picture of the part `shown` of the photo, and the boxes are in the photo's coordinates."""
    logits, boxes = predict(rgb, weights, device, control)
    confidences, labels = logits.softmax(1)[:, :-1].max(1)
    centres, sizes = (part.flip(1) * torch.tensor(shown.shape) for part in boxes.split(2, 1))
    corners = torch.cat([(centres - sizes / 2).floor(), (centres + sizes / 2).ceil()], 1).int()
    return [
        Detection(LABELS[label], Box(*sides).moved(shown.top, shown.left) & shown, confidence)
        for label, sides, confidence in zip(labels.tolist(), corners.tolist(), confidences.tolist(), strict=True)
    ]
