"""From a mask as someone made it to the hole it means."""

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import convert_depth
from daftgan_core.imaging.filters import depth
from daftgan_core.imaging.geometry import Box

_HOW = "paint the hole white on black"


def to_hole(mask: np.ndarray, invert: bool = False) -> np.ndarray:
    """Return the boolean hole of an H x W or H x W x (1 to 4) mask: grey or RGB, with or without alpha."""
    if mask.ndim not in (2, 3) or mask.dtype.kind not in "buif" or not mask.size or np.atleast_3d(mask).shape[2] > 4:
        raise InputError(f"a mask must be an H x W array of bool or uint8, not {mask.dtype} {mask.shape}")
    if mask.dtype == bool and mask.ndim == 2:
        return ~mask if invert else mask
    mask = np.atleast_3d(np.nan_to_num(mask, posinf=1, neginf=0) if mask.dtype.kind == "f" else mask)
    if mask.dtype != np.uint8 and mask.shape[2] == 1 and _is_numbered(mask[..., 0]):  # bytes would lose low numbers
        return (mask[..., 0] > mask.min()) != invert
    pixels = _as_bytes(mask)
    colour = pixels[..., : 1 if pixels.shape[2] < 3 else 3]
    alpha = pixels[..., -1]
    layered = pixels.shape[2] in (2, 4) and alpha.min() < max(alpha.max() / 2, 1)
    hole = _threshold(_painted_on_layer(colour, alpha, invert) if layered else _painted(colour))
    return ~hole if invert else hole


def check_fit(mask: tuple[int, ...], photo: tuple[int, ...]) -> None:
    """Refuse a mask whose height and width are not the photo's."""
    if mask != photo:
        turned = " (draw it on the upright photo)" if mask[::-1] == photo else ""
        raise InputError(f"the mask is {mask[1]} x {mask[0]}, but the photo is {photo[1]} x {photo[0]}{turned}")


def grown(hole: np.ndarray, pixels: float) -> np.ndarray:
    """Widen a hole by a disc."""
    return feathered(hole, pixels, 0) > 0 if pixels else hole


def feathered(hole: np.ndarray, grow: float, feather: float) -> np.ndarray:
    """Return uint8 coverage: 255 within `grow` of the hole, fading to 0 over the next `feather` pixels."""
    coverage = np.zeros(hole.shape, np.uint8)
    if hole.any():
        box = Box.around(hole).grown(int(grow + feather) + 1) & Box.of(hole)
        beyond = depth(hole[box.slices] == 0) - grow
        ramp = (1 - beyond / (feather + 1)).clip(0, 1) * (beyond <= feather)
        coverage[box.slices] = np.ceil(255 * ramp * ramp * (3 - 2 * ramp))
    return coverage


def _as_bytes(mask: np.ndarray) -> np.ndarray:
    if mask.dtype == np.uint8:
        return mask
    top = float(mask.max())
    if mask.dtype.kind == "f" or top > 255:  # its paint may have any strength
        white = top if top > 1 or mask.min() != top else 1
        return convert_depth((mask / max(white, 1e-3)).astype(np.float32).clip(0, 1), np.uint8)
    return mask.clip(0, 255).astype(np.uint8)


def _is_numbered(values: np.ndarray) -> bool:
    """Whether it is flat objects, each with its own number. A soft edge, or noise, changes from pixel to pixel."""
    low, high = values.min(), values.max()
    values = values[Box.around(values > low).slices]
    if values.dtype == bool or not values.size or (values.dtype.kind == "f" and (values % 1).any()):
        return False
    step = 1 + max(values.shape) // 512
    lines = [np.pad(x[::step].astype(np.int64), ((0, 0), (1, 1)), constant_values=int(low)) for x in (values, values.T)]
    before, here, after = (np.concatenate([x[:, n : x.shape[1] - 2 + n].ravel() for x in lines]) for n in range(3))
    starts = (here != before) & (here > low) & (here < (float(low) + high) / 2)  # of runs that a threshold would lose
    passing = starts & (here != after) & (np.maximum(before, after) > low)
    steps = np.abs(here - before)
    return bool(passing.sum() < 0.25 * starts.sum() and np.mean(steps[steps > 0] > 2) > 0.3)


def _painted(colour: np.ndarray) -> np.ndarray:
    """How strongly each pixel of an opaque mask is painted."""
    if colour.shape[2] == 1:
        return np.ascontiguousarray(colour[..., 0])
    red, green, blue = cv2.split(np.ascontiguousarray(colour))
    brightest = cv2.max(red, cv2.max(green, blue))
    if brightest.min() > 64:  # no black anywhere, so perhaps coloured paint on white
        tint = brightest - cv2.min(red, cv2.min(green, blue))
        if tint.max() > 96:
            return np.asarray(tint)
    return brightest


def _painted_on_layer(colour: np.ndarray, alpha: np.ndarray, invert: bool) -> np.ndarray:
    solid = alpha > alpha.max() / 2
    shades = colour[solid][:: max(1, int(solid.sum()) // 10_000)]
    if not invert and solid.mean() > 0.5 and solid[:: max(1, len(solid) - 1), :: max(1, solid.shape[1] - 1)].all():
        raise InputError(
            f"it is opaque with a transparent gap, so the hole is unclear: {_HOW}, or invert it to fill the gap"
        )
    brightness = shades.max(1)
    if (brightness < 32).mean() > 0.05 and (brightness > 224).mean() > 0.05 and not invert:
        raise InputError(f"it has black, white and transparent areas, so the hole is unclear: {_HOW}")
    return np.ascontiguousarray(alpha)


def _threshold(strength: np.ndarray) -> np.ndarray:
    """Cut at half the paint's strength, which undoes a soft edge and ignores JPEG noise."""
    counts = cv2.calcHist([strength], [0], None, [256], [0, 256]).ravel()
    used = np.flatnonzero(counts)
    low, high = int(used[0]), int(used[-1])
    if len(used) == 1:
        return np.full(strength.shape, high >= 128 or high == 1)
    if len(used) == 2 or high <= 16 or _is_numbered(strength):  # 0 and 1, or numbered objects
        return np.asarray(strength > low)
    span = high - low
    if counts[low + span // 6 + 1 : high - span // 6].sum() > 0.4 * strength.size:
        raise InputError(f"it is mostly mid-tones, like a photo and not a mask: {_HOW}")
    hole = strength > low + span / 2
    # A separate, fainter stroke was painted too: cut it at half of its own strength.
    # Ringing is too thin to count as one.
    marked = (strength > low + span / 6).view(np.uint8)
    square = np.ones((3, 3), np.uint8)
    faint = cv2.bitwise_and(marked, cv2.dilate(cv2.erode(marked, square), square, iterations=2))
    box = Box.around(faint)
    if box.area:
        count, numbered = cv2.connectedComponents(faint[box.slices])
        inside = numbered > 0
        peaks = np.zeros(count, np.uint8)
        values = strength[box.slices][inside]
        labels = np.asarray(numbered[inside], np.intp)
        np.maximum.at(peaks, labels, values)
        hole[box.slices][inside] |= (peaks[labels] < low + 0.9 * span) & (values > low / 2 + peaks[labels] / 2)
    return np.asarray(hole)
