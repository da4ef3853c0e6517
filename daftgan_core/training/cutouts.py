"""Cut the subject out of a photo, so that training can dye it, or set it into any other photo."""

from pathlib import Path

import cv2
import numpy as np

from daftgan_core.errors import InputError

SIDE = 96
"""GrabCut sees the whole photo, squashed to a square of this side."""


def given(outline: Path) -> np.ndarray:
    """Read the boolean matte that came with a photo."""
    from daftgan_core.formats.photos import read_mask  # training from a pack needs none of its codecs

    matte = read_mask(outline)
    if not matte.any():
        raise InputError(f"{outline}: marks no subject: paint it in white")
    return matte


def cut_out(rgb: np.ndarray) -> np.ndarray | None:
    """Return the centred subject's boolean matte, or None when there is no single clear subject."""
    small = cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    labels = np.full((SIDE, SIDE), cv2.GC_PR_BGD, np.uint8)
    cv2.circle(labels, (SIDE // 2, SIDE // 2), int(SIDE * 0.34), cv2.GC_PR_FGD, -1)
    cv2.circle(labels, (SIDE // 2, SIDE // 2), int(SIDE * 0.06), cv2.GC_FGD, -1)
    labels[np.hypot(*(np.indices(labels.shape) - (SIDE - 1) / 2)) > SIDE * 0.6] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    found = cv2.medianBlur(labels & 1, 3)
    outlines, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    matte = cv2.drawContours(np.zeros_like(found), [outline], 0, 1, -1).astype(bool)
    points = outline[:, 0]
    on_frame = np.hypot(*(points - (SIDE - 1) / 2).T) > SIDE * 0.58
    clipped = (on_frame | (points <= 1).any(1) | (points >= SIDE - 2).any(1)).mean()
    solidity = matte.sum() / max(cv2.contourArea(cv2.convexHull(outline)), 1)
    return matte if 0.14 < matte.mean() < 0.75 and clipped < 0.1 and solidity > 0.68 else None
