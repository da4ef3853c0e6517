"""Selection with Segment Anything. Looking at a picture takes seconds; each box or click after that is quick."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import SamConfig, SamModel

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import choose_device, quickly, run_on
from daftgan_core.networks.library import load_network
from daftgan_core.selection.objects import SIDE, Hints
from daftgan_core.tasks import Control

PATCH = 16


@lru_cache(1)
def load(weights: Path) -> SamModel:
    return load_network(SamModel, SamConfig(), weights)


class SegmentAnything:
    def __init__(self, rgb: np.ndarray, weights: Path, device: str = "auto", control: Control | None = None) -> None:
        """`weights` is facebook/sam-vit-base's model.safetensors."""
        self.shape = Box.of(rgb).shape
        model = load(weights)
        control = control or Control()
        scale = SIDE / max(self.shape)
        self._size = Box.of(rgb).shape_at(scale)
        image = standardise(torch.from_numpy(resize(rgb, self._size)).permute(2, 0, 1)[None] / 127.5 - 1)
        image = F.pad(image, (0, -self._size[1] % PATCH, 0, -self._size[0] % PATCH))
        features = run_on(choose_device(device), partial(embed, model, image, control), control)
        self._decode = partial(decode, model, features, scale=scale)

    def score(self, hints: Hints) -> np.ndarray:
        if hints.clicks and (hints.box or len(hints.clicks) > 1):  # after a correction, its single answer is the best
            return self._enlarged(self._decode(hints, several=False)[0][0])
        masks, qualities = self._decode(hints, several=True)
        if hints.box:  # it means all that is in it
            return self._enlarged(masks.amax(0))
        # One click could mean a part or the whole. Where both are plausible, a retoucher wants the whole.
        shares = (masks > 0).float().mean((1, 2))
        plausible = (qualities > qualities.max() - 0.08) & (shares < 0.3)
        return self._enlarged(masks[(shares * plausible if plausible.any() else qualities).argmax()])

    def _enlarged(self, logits: Tensor) -> np.ndarray:
        whole = resize(logits.numpy(), (4 * logits.shape[0], 4 * logits.shape[1]))
        return resize(whole[: self._size[0], : self._size[1]], self.shape)


def embed(model: SamModel, image: Tensor, control: Control, device: torch.device) -> Tensor:
    """The library pads a picture to a square. Leaving the padding out changes little, and halves the time."""
    encoder = model.vision_encoder.to(device)
    with torch.no_grad(), quickly(device):
        x = encoder.patch_embed.projection(image.to(device)).permute(0, 2, 3, 1)
        x = x + encoder.pos_embed[:, : x.shape[1], : x.shape[2]]
        for number, layer in enumerate(encoder.layers):
            control.reached(number / len(encoder.layers))
            nearer = {  # a layer that sees the whole grid needs only the distances that occur in it
                f"attn.{name}": getattr(layer.attn, name)[SIDE // PATCH - side : SIDE // PATCH - 1 + side]
                for name, side in zip(("rel_pos_h", "rel_pos_w"), x.shape[1:3], strict=True)
                if not layer.window_size
            }
            x = torch.func.functional_call(layer, nearer, (x,))
        return encoder.neck(x).float().cpu()


@torch.no_grad()
def decode(model: SamModel, features: Tensor, hints: Hints, scale: float, several: bool) -> tuple[Tensor, Tensor]:
    """Return masks as logits, at a quarter of the picture's size, and how good the network thinks each is."""
    points = labels = boxes = None
    if hints.clicks:
        clicks = torch.tensor(hints.clicks, dtype=torch.float32)[None, None]
        points = clicks[..., :2] * scale - 0.5
        labels = clicks[..., 2].long()
    if box := hints.box:
        boxes = torch.tensor([[[box.left, box.top, box.right, box.bottom]]]) * scale - 0.5
    sparse, dense = model.prompt_encoder(points, labels, boxes, None)
    grid = np.s_[..., : features.shape[2], : features.shape[3]]
    places = model.get_image_wide_positional_embeddings()
    masks, qualities = model.mask_decoder(features, places[grid], sparse, dense[grid], several)
    return masks[0, 0], qualities[0, 0]
