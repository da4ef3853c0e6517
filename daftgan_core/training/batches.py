"""Make the pictures of training samples on the device that learns from them, so that no loader holds it up."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from daftgan_core.colour_names import DYES, is_colour
from daftgan_core.networks.generator import Generated
from daftgan_core.networks.prior import COARSE, OUTLINE, describe
from daftgan_core.phrases import content_words
from daftgan_core.training import masks
from daftgan_core.training.dyes import RAMPS, dyed
from daftgan_core.training.losses import same_words
from daftgan_core.training.pack import Packed
from daftgan_core.training.samples import Crop, Sample

MASKS = (masks.block, masks.blot, masks.irregular, masks.diverse, masks.stroke)
MASK_PIXELS = 512 * 256**2
"""Masks of each kind are drawn once, up to this many pixels in all, and then turned and mirrored."""
CLOSE_UPS = 0.3
"""Share of samples of which the losses see a part in full, and not the whole reduced."""
RESIDENT_SHARE = 0.5
"""The photos are held on a card, decoded, if they take no more than this share of its free memory."""


class Batch(NamedTuple):
    """Only tensors, whose shapes are the same at every step."""

    image: Tensor  # N, 3, H, W in [-1, 1]
    hole: Tensor  # N, 1, H, W
    matte: Tensor  # N, 1, H, W: where the picture shows what the prompt names
    backdrop: Tensor  # N, 3, H, W: what an added subject covers
    pose: Tensor  # N, D: the description that an added sample's noise is made from
    added: Tensor  # N
    outline_given: Tensor  # N
    stuff: Tensor  # N
    outlined: Tensor  # N: the matte is known
    close_up: Tensor  # N
    focus: Tensor  # N, 2: x and y of a pixel in the hole, on the subject if it can be
    alike: Tensor  # N, N: pairs of prompts that are each true of the other's picture
    rival: Tensor  # N: a sample whose prompt names something that this one does not show
    has_rival: Tensor  # N

    def shown(self, generated: Generated) -> Tensor:
        """The fills as a user would see them.

        Around an added subject the detail stage supplies real background, so none is asked of the generator there.
        """
        if generated.matte is None:
            return generated.image
        cut_out = (self.added & ~self.stuff)[:, None, None, None]
        return torch.lerp(
            self.backdrop, generated.image, torch.where(cut_out, generated.matte.sigmoid(), 1) * self.hole
        )


def stored_side(side: int) -> int:
    """Photos are kept a little larger than the samples that are cut from them."""
    return side * 9 // 8


class Renderer:
    def __init__(self, photos: Sequence[Packed], side: int, device: torch.device) -> None:
        self.photos = photos
        self.side = side
        self.device = device
        random = np.random.default_rng(0)
        self._mask_count = min(512, MASK_PIXELS // side**2)
        drawn = [draw(side, random) for draw in MASKS for _ in range(self._mask_count)]
        self._masks = torch.from_numpy(np.stack(drawn)).to(device)
        self._ramps = RAMPS.to(device)
        self._resident: Tensor | None = None
        needed = len(photos) * 4 * stored_side(side) ** 2
        if device.type == "cuda" and needed <= RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]:
            self.hold()

    def hold(self) -> None:
        """Keep every photo on the device, as bytes."""
        side = stored_side(self.side)
        resident = torch.empty(len(self.photos), side, side, 4, dtype=torch.uint8, device=self.device)
        with ThreadPoolExecutor() as pool:
            for start in range(0, len(self.photos), 512):
                decoded = pool.map(lambda photo: photo.decode(side), self.photos[start : start + 512])
                resident[start : start + 512] = torch.from_numpy(np.stack(list(decoded)))
        self._resident = resident

    def cut(self, crops: Sequence[Crop]) -> Tensor:
        """Return N x 4 x H x W in [0, 1]: colours, then the matte, which is 0 past the photo's edge."""
        if self._resident is None:
            decoded = [self.photos[crop.photo].decode(stored_side(self.side)) for crop in crops]
            pixels = self._tensor(np.stack(decoded))
        else:
            pixels = self._resident[self._tensor([crop.photo for crop in crops])]
        scales, centres = (self._floats([getattr(crop, name) for crop in crops]) for name in ("scale", "centre"))
        grid = self._grid() * scales[:, None, None] + centres[:, None, None]
        planes = pixels.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
        cut = F.grid_sample(planes, grid, "bicubic", align_corners=False, padding_mode="border").div_(255).clamp_(0, 1)
        cut[:, 3] *= (grid[..., 0].abs() <= 1) & (grid[..., 1].abs() <= 1)
        return cut

    def render(self, samples: Sequence[Sample], random: Generator) -> Batch:
        photos = [self.photos[sample.crop.photo] for sample in samples]
        added = self._tensor([sample.added for sample in samples])
        stuff = self._tensor([photo.stuff for photo in photos]) & added
        rgb, matte = (x.contiguous() for x in self.cut([sample.crop for sample in samples]).split([3, 1], 1))
        matte *= self._floats([bool(sample.prompt) for sample in samples])[:, None, None, None]
        hole = self._holes(samples, matte, random)
        if rows := [n for n, sample in enumerate(samples) if sample.dye]:
            ramps = self._ramps[self._tensor([list(DYES).index(samples[n].dye) for n in rows])]
            region = F.max_pool2d(matte[rows], 3, 1, 1) * torch.maximum(hole, added[:, None, None, None])[rows]
            rgb[rows] = dyed(rgb[rows], region, ramps)
        backdrop = rgb.clone()
        pose = rgb.new_zeros(len(samples), COARSE + OUTLINE**2)
        if behind := {n: sample.backdrop for n, sample in enumerate(samples) if sample.backdrop}:
            rows = list(behind)
            backdrop[rows] = self.cut(list(behind.values()))[:, :3]
            # Cut a little inside the outline, which leaves the old background behind.
            alpha = ((F.avg_pool2d(matte[rows], 3, 1, 1) - 0.45) * 2.5).clamp(0, 1)
            alpha = torch.maximum(alpha, stuff[rows, None, None, None])
            pose[rows] = describe(2 * rgb[rows] - 1, alpha)
            matte[rows] = alpha * torch.maximum(hole, ~added[:, None, None, None])[rows]
            rgb[rows] = torch.lerp(backdrop[rows], rgb[rows], matte[rows])
        light = 2 * self._floats([sample.light for sample in samples])[..., None, None]
        image, backdrop = (x.mul_(light).sub_(1).clamp_(-1, 1) for x in (rgb, backdrop))
        prompts = [sample.prompt for sample in samples]
        rivals = _rivals(samples, photos, random)
        return Batch(
            image,
            hole,
            matte,
            backdrop,
            pose,
            added,
            self._tensor([sample.outline_given for sample in samples]),
            stuff,
            self._tensor(
                [bool(p.outline.size) or s.added or not s.prompt for s, p in zip(samples, photos, strict=True)]
            ),
            self._tensor(random.random(len(samples)) < CLOSE_UPS),
            self._focus(hole * (matte + 0.01), random),
            self._tensor(same_words(prompts).numpy()),
            self._tensor(rivals.clip(0)),
            self._tensor(rivals >= 0),
        )

    def _holes(self, samples: Sequence[Sample], matte: Tensor, random: Generator) -> Tensor:
        holes = []
        kinds = [draw.__name__ for draw in MASKS]
        for sample, own in zip(samples, matte, strict=True):
            if sample.mask:
                hole = self._masks[kinds.index(sample.mask) * self._mask_count + int(random.integers(self._mask_count))]
                hole = (hole.T if random.random() < 0.5 else hole).flip([n for n in (0, 1) if random.random() < 0.5])
            else:
                across, down = (self._places() / float(axis) for axis in sample.axes)
                hole = across**2 + down[:, None] ** 2 < 1
            if sample.hug:
                soft = F.interpolate(F.avg_pool2d(own[None], max(self.side // 24, 1)), hole.shape, mode="bilinear")
                hole = hole * (soft[0, 0] > sample.hug)
            holes.append(hole.float())
        return torch.stack(holes)[:, None]

    def _focus(self, weight: Tensor, random: Generator) -> Tensor:
        cells = weight[:, 0, 2::4, 2::4]
        chosen = (cells * self._floats(random.random(cells.shape[1:]))).flatten(1).argmax(1)
        corners = torch.stack([chosen % cells.shape[2], chosen // cells.shape[2]], 1)
        return 4 * corners + self._tensor(random.integers(4, size=(len(weight), 2)))

    def _places(self) -> Tensor:
        return (torch.arange(self.side, device=self.device) + 0.5) * 2 / self.side - 1

    def _grid(self) -> Tensor:
        return torch.stack(torch.meshgrid(self._places(), self._places(), indexing="xy"), 2)

    def _tensor(self, values: object) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(self.device, non_blocking=True)

    def _floats(self, values: object) -> Tensor:
        return self._tensor(np.asarray(values, np.float32))


def _rivals(samples: Sequence[Sample], photos: Sequence[Packed], random: Generator) -> np.ndarray:
    """For each sample, one from another subfolder, or -1. A bare colour suits any subject, so it rivals only none."""
    shows = np.array([bool(sample.prompt) and not sample.added for sample in samples])
    prompted = np.array(
        [bool(sample.prompt) and not photo.stuff for sample, photo in zip(samples, photos, strict=True)]
    )
    named = np.array([not all(map(is_colour, content_words(sample.prompt))) for sample in samples])
    groups = np.array([photo.group for photo in photos])
    allowed = prompted & (~shows[:, None] | named & (groups[:, None] != groups))
    return np.where(allowed.any(1), (allowed * (1 + random.random(allowed.shape))).argmax(1), -1)
