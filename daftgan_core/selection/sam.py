"""Selection with Segment Anything 2.1 (Ravi et al., 2024).

Looking at a picture takes about a second; each box or click after that is quick.
"""

from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import Sam2Config, Sam2Model

from daftgan_core.imaging.filters import dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.networks.backbones import standardise
from daftgan_core.networks.devices import CPU, choose_device, quickly, run_on
from daftgan_core.networks.library import load_network
from daftgan_core.selection import groups
from daftgan_core.selection.objects import SIDE, Click, Fit, Hints

STRIDE = 32
"""The sides of what the network looks at are multiples of this."""
CONTEXT = 4
"""A box is answered from the features within this many cells of it, or more if it is large."""
SECOND_BEST = 0.7
"""Another answer to a box counts too, if it has this share of the best one's merit."""
FAR_OUTSIDE = -20.0
"""The logit of what was not asked about."""


class Features(NamedTuple):
    """What the network has seen in a picture, each 1 x C x H x W."""

    fine: Tensor
    """32 channels, at a quarter of the picture's size."""
    middle: Tensor
    """64 channels, at an eighth."""
    coarse: Tensor
    """256 channels, at a sixteenth."""


@lru_cache(1)
def load(weights: Path) -> Sam2Model:
    """`weights` is facebook/sam2.1-hiera-tiny's model.safetensors. The library's default sizes are that model's."""
    return load_network(Sam2Model, Sam2Config(), weights)


class SegmentAnything:
    def __init__(
        self, rgb: np.ndarray, weights: Path, device: str = "auto", control: Control | None = None, side: int = SIDE
    ) -> None:
        """`side` is the length at which the picture is looked at."""
        self.shape = Box.of(rgb).shape
        model = load(weights)
        control = control or Control()
        size = tuple(STRIDE * max(1, round(length * side / max(self.shape) / STRIDE)) for length in self.shape)
        image = standardise(torch.from_numpy(resize(rgb, size)).permute(2, 0, 1)[None] / 127.5 - 1)
        self.features = run_on(choose_device(device), partial(embed, model, image, control), control)
        self._model = model
        self._group: tuple[Box, np.ndarray | None] | None = None
        """The last box, and the logits of the things in it if they were several."""

    def score(self, hints: Hints) -> np.ndarray:
        if hints.box and hints.fit is Fit.EVERYTHING:
            if not self._group or self._group[0] != hints.box:
                self._group = hints.box, self._group_in(hints.box)
            if self._group[1] is not None:
                return self._corrected(self._group[1], hints.clicks)
        cells = self._cells(hints)
        decoded = partial(decode, self._model, self.features, hints, self.shape, cells=cells)
        is_corrected = len(hints.clicks) > (0 if hints.box else 1)
        if is_corrected or (hints.box and hints.fit is Fit.TIGHT):
            logits = decoded(several=False)[0][0]
        elif hints.box:
            logits = _all_of(*decoded(several=True))
        else:
            logits = _whole_of(*decoded(several=True))
        return self._enlarged(logits, cells)

    def _corrected(self, group: np.ndarray, clicks: tuple[Click, ...]) -> np.ndarray:
        """Each click adds one thing to a group, or takes one away."""
        for x, y, adds in clicks:
            thing = self.score(Hints(clicks=((x, y, True),)))
            group = np.maximum(group, thing) if adds else np.where(dilate(thing > 0, 3), FAR_OUTSIDE, group)
        return group

    def _group_in(self, box: Box) -> np.ndarray | None:
        """The network takes a box for one thing's. Unless it finds one that fills the box, the box is searched."""
        cells = self._cells(Hints(box))
        decoded = partial(decode, self._model, self.features, shape=self.shape, cells=cells, several=True)
        masks, qualities = decoded(Hints(box))
        down, across = np.divide(self.features.fine.shape[2:], self.shape)
        top, left = 4 * cells.top, 4 * cells.left
        inner = Box(*np.rint(np.multiply(box, (down, across) * 2)).astype(int).tolist()).moved(-top, -left)
        first = _all_of(masks, qualities).numpy()
        if groups.is_background(first > 0, inner):
            first = np.full_like(first, FAR_OUTSIDE)
        elif groups.is_one_thing(masks.numpy(), qualities.numpy(), inner):
            return None

        def click(row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
            point = (left + column + 0.5) / across, (top + row + 0.5) / down, True
            masks, qualities = decoded(Hints(clicks=(point,)))
            return masks.numpy(), qualities.numpy()

        logits = self._enlarged(torch.from_numpy(groups.with_the_rest(first, inner, click)), cells)
        if logits.max() <= 0:  # the box is on part of something larger
            return None
        for piece in groups.piece_boxes(logits > 0):  # a box of its own makes a fragment whole
            logits = np.maximum(logits, self.score(Hints(piece & box, fit=Fit.LOOSE)))
        return logits

    def _cells(self, hints: Hints) -> Box:
        """The part of the coarse features that a box needs. The answer's cost follows its area."""
        grid = Box(0, 0, *self.features.coarse.shape[2:])
        if not hints.box:
            return grid
        wanted = hints.box
        for x, y, _ in hints.clicks:
            wanted |= Box(int(y), int(x), int(y) + 1, int(x) + 1)
        scales = np.tile(np.divide(grid.shape, self.shape), 2)
        cells = Box(*np.rint(np.multiply(wanted, scales)).astype(int).tolist())
        return cells.grown(CONTEXT + max(cells.shape) // 4) & grid

    def _enlarged(self, logits: Tensor, cells: Box) -> np.ndarray:
        whole = np.full(self.features.fine.shape[2:], FAR_OUTSIDE, np.float32)
        whole[cells.scaled(4).slices] = logits.numpy()
        return resize(whole, self.shape)


def _all_of(masks: Tensor, qualities: Tensor) -> Tensor:
    """The answers to a box differ in whether a bag or a hand belongs. A poor or a wavering one has the background."""
    steadiness = (masks > 1).sum((1, 2)) / (masks > -1).sum((1, 2)).clamp(min=1)
    merit = qualities * steadiness
    return masks[merit >= SECOND_BEST * merit.max()].amax(0)


def _whole_of(masks: Tensor, qualities: Tensor) -> Tensor:
    """One click could mean a part or the whole. Where both are plausible, a retoucher wants the whole."""
    shares = (masks > 0).float().mean((1, 2))
    plausible = (qualities > qualities.max() - 0.08) & (shares < 0.3)
    return masks[(shares * plausible if plausible.any() else qualities).argmax()]


def embed(model: Sam2Model, image: Tensor, control: Control, device: torch.device) -> Features:
    """The library stretches every picture to a square. At its own shape, it takes a third less time."""
    encoder = model.vision_encoder.to(device)
    backbone = encoder.backbone
    with torch.no_grad(), quickly(device):
        x = backbone.patch_embed(image.to(device))
        x = x + backbone._get_pos_embed(x.shape[1:3]).to(x.dtype)
        stages = []
        for number, block in enumerate(backbone.blocks):
            control.reached(number / len(backbone.blocks))
            x = block(x)
            if number in backbone.stage_ends:
                stages.append(x)
        _, coarse, middle, fine = (level.cpu() for level in encoder.neck(stages)[0])
    with quickly(CPU):
        fine = model.mask_decoder.conv_s0(fine.float())
        middle = model.mask_decoder.conv_s1(middle.float())
    return Features(fine.float(), middle.float(), coarse.float() + model.no_memory_embedding.view(1, -1, 1, 1))


@torch.no_grad()
def decode(
    model: Sam2Model, features: Features, hints: Hints, shape: tuple[int, int], several: bool, cells: Box | None = None
) -> tuple[Tensor, Tensor]:
    """Return masks as logits, at the size of the fine features, and how good the network thinks each is.

    The hints are in a picture of `shape`. With `cells`, only that part of the coarse features is read and answered for.
    """
    to_square = SIDE / torch.tensor(shape[::-1])
    points = labels = boxes = None
    if hints.clicks:
        clicks = torch.tensor(hints.clicks, dtype=torch.float32)[None, None]
        points = clicks[..., :2] * to_square - 0.5
        labels = clicks[..., 2].long()
    if box := hints.box:
        boxes = torch.tensor([[[box.left, box.top, box.right, box.bottom]]]) * to_square.repeat(2) - 0.5
    sparse, dense = model.prompt_encoder(points, labels, boxes, None)
    y, x = ((torch.arange(length) + 0.5) / length for length in features.coarse.shape[2:])
    places = model.shared_image_embedding(torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)).permute(2, 0, 1)[None]
    cells = cells or Box(0, 0, len(y), len(x))
    fine, middle, coarse, places = (
        level[..., *cells.scaled(level.shape[3] // len(x)).slices] for level in (*features, places)
    )
    with quickly(CPU):
        masks, qualities, _, _ = model.mask_decoder(coarse, places, sparse, dense[..., :1, :1], several, [fine, middle])
    return masks[0, 0].float(), qualities[0, 0].float()
