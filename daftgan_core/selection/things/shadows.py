"""A standing person's shadow, where the ground is even enough to tell it."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, dilate, reduced_mask, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Found, mask_of

HEIGHT = 120
"""The person's, in the picture that is judged."""
DARK = 0.76
"""A shadow is darker than this share of the ground."""


def shadow_of(rgb: np.ndarray, person: Found, everything: list[Found]) -> Found | None:
    """It is a dark patch that starts at the feet, ends nearby, and has lit ground all around it."""
    whole = Box.of(rgb)
    body = Box.around(person.mask).moved(person.box.top, person.box.left)
    tall = body.height
    middle = (body.left + body.right) // 2
    if tall < max(24, 1.4 * body.width) or body.bottom == whole.bottom:
        return None
    box = Box(body.bottom - tall // 2, middle - 2 * tall, body.bottom + tall, middle + 2 * tall) & whole
    scale = min(1, HEIGHT / tall)
    colours = blur(resize(rgb[box.slices], box.shape_at(scale)).astype(np.float32), 0.8) + 8
    covered = reduced_mask(mask_of(everything, box), colours.shape)
    y, x = (
        np.indices(covered.shape) / scale + np.reshape([box.top - body.bottom, box.left - middle], (2, 1, 1))
    ) / tall
    near = ~covered & (np.abs(y - 0.03) < 0.14) & (np.abs(x) < 0.7)
    if near.sum() < 20:
        return None
    grey = colours.mean(2)
    ground = np.percentile(grey[near], 65)
    dark = (grey < DARK * ground) & ~covered
    _, labels = cv2.connectedComponents(dark.view(np.uint8))
    at_feet = dilate(covered, 2) & (np.abs(y + 0.02) < 0.07) & (np.abs(x) < 0.6 * body.width / tall)
    shadow = np.zeros_like(dark)
    lit = np.median(colours[near & ~dark], 0)
    for label in np.unique(np.asarray(labels)[at_feet & dark]):
        patch = labels == label
        extent = Box.around(patch)
        rim = dilate(patch, 4) & ~dilate(patch, 2) & ~covered
        inner = Box.of(patch)
        runs_on = any(a == b and edge != end for a, b, edge, end in zip(extent, inner, box, whole, strict=True))
        if runs_on or not rim.any() or patch.sum() > 1.5 * person.mask.sum() * scale**2:
            continue
        dimming = np.log(np.median(colours[patch], 0) / lit)  # skylight makes a shadow bluer, and never greener
        is_grey = -0.1 < dimming[2] - dimming[0] < 0.7 and abs(dimming[1] - dimming[::2].mean()) < 0.12
        if is_grey and np.mean(np.abs(grey[rim] / ground - 1) < 0.25) > 0.75:
            shadow |= patch
    if not shadow.any():
        return None
    mask = resize(dilate(shadow, 1).view(np.uint8) * np.uint8(255), box.shape) > 127
    tight = Box.around(mask)
    return Found(person.kind, tight.moved(box.top, box.left), mask[tight.slices])
