"""The soft edge of a subject that stays: hair, fur and blur, where its colour is mixed with what was behind it."""

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import from_unit, to_unit
from daftgan_core.imaging.filters import blur, depth, dilate, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Readable

INNER_EDGE = 2
"""This many pixels inside a subject's outline may be mixed. Further in, nothing changes."""
OUTER_EDGE = 3, 0.012, 24
"""How far outside the outline they may be: at least, as a share of the subject's size, and at most."""
LEAST_CONTRAST = 0.06, 0.2
"""With white at 1: a mix cannot be told between colours that are closer than the first, and can be past the second."""
OFF_THE_LINE = 0.3
"""A pixel is no mix of two colours if it is further from the line through them than this share of their distance."""
CLEAR = 0.08, 0.97
"""A pixel with less of the subject than the first has none, and one with more than the second is all subject."""


def solid_part(keep: np.ndarray) -> np.ndarray:
    return np.asarray(depth(np.ascontiguousarray(keep)) > INNER_EDGE)


def behind_subject(hole: np.ndarray, keep: np.ndarray, take_edge: bool) -> np.ndarray:
    """Return `hole` without the solid part of what is kept. With `take_edge`, it gains the soft edge beside it."""
    if not (extent := Box.around(hole)).area:
        return hole
    box = extent.grown(2 * INNER_EDGE + 2) & Box.of(hole)
    kept = keep[box.slices]
    behind = hole.copy()
    part = behind[box.slices]
    if not (outside := (part > 0) & ~kept).any():
        raise InputError("all of the mask is to be kept, which leaves nothing to fill")
    edge = kept & dilate(outside, INNER_EDGE) & ~solid_part(kept)
    part[kept & ~edge] = 0
    if take_edge:
        part[edge] = part.max()
    return behind


def with_soft_edge(patch: Patch, photo: Readable, keep: np.ndarray, hole: np.ndarray) -> Patch:
    """Lay the edge of what is kept on the new background in `patch`. `keep` and `hole` cover the whole `photo`."""
    least, share, most = OUTER_EDGE
    near = patch.box.grown(most) & Box.of(keep)
    if not keep[near.slices].any():
        return patch
    sized = patch.box.grown(int(most / share) // 4) & Box.of(keep)
    width = int(np.clip(share * np.count_nonzero(keep[sized.slices]) ** 0.5, least, most))
    edge = dilate(np.ascontiguousarray(keep[near.slices]), width)[patch.box.within(near)] & (patch.coverage > 0)
    if not (part := Box.around(edge).moved(patch.box.top, patch.box.left)).area:
        return patch

    box = part.grown(2 * width + 4) & Box.of(keep)
    kept = np.ascontiguousarray(keep[box.slices])
    old = np.nan_to_num(to_unit(photo.read(box)), posinf=1, neginf=0)
    opacity, subject, residue = _unmixed(old, kept, hole[box.slices] > 0, width)
    here, there = part.within(box), part.within(patch.box)
    opacity = opacity[here][..., None]
    mixed = opacity * (subject[here] + residue[here]) + (1 - opacity) * to_unit(patch.pixels[there])
    pixels, coverage = patch.pixels.copy(), patch.coverage.copy()
    np.copyto(pixels[there], from_unit(mixed, pixels.dtype), where=opacity > 0)
    coverage[there][kept[here] & (opacity[..., 0] >= 1)] = 0
    return Patch(patch.box, pixels, coverage)


def _unmixed(old: np.ndarray, kept: np.ndarray, hole: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    """Return each pixel's share of the subject, the subject's colour there, and what that mix leaves unexplained."""
    away = depth(~kept)
    solid = solid_part(kept)
    behind = hole & (away > min(width, away[hole].max() / 2))
    if not (solid.any() and behind.any()):
        return kept.astype(np.float32), old, np.zeros_like(old)
    subject, removed = spread(old, solid), spread(old, behind)
    line = subject - removed
    contrast = np.linalg.norm(line, axis=2) + 1e-6
    opacity = (((old - removed) * line).sum(2) / contrast**2).clip(0, 1)
    misfit = blur(np.linalg.norm(old - removed - opacity[..., None] * line, axis=2), 0.7) / (OFF_THE_LINE * contrast)
    sure = _ramp(contrast, LEAST_CONTRAST) * np.exp(-(misfit**4))
    # Where the colours say nothing, the outline decides.
    opacity = _ramp(kept + sure * (opacity - kept), CLEAR)
    opacity *= (2 - 2 * away / (width + 1)).clip(0, 1)
    # Inside, a pixel is only as clear as one beside it on the way out: a dark fleck in the subject is no gap.
    inward = depth(kept)
    for ring in range(INNER_EDGE):
        outer = cv2.erode(np.where(inward <= ring, opacity, np.float32(1)), np.ones((3, 3), np.uint8))
        opacity = np.where(np.ceil(inward) == ring + 1, np.maximum(opacity, outer), opacity)
    opacity[solid] = 1
    # Outside, what the mix leaves unexplained may be the removed thing's own texture.
    residue = old - removed - opacity[..., None] * line
    return opacity, subject, np.where(kept[..., None], residue, 0)


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return ((values - ends[0]) / (ends[1] - ends[0])).clip(0, 1).astype(np.float32)
