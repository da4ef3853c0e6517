"""Subjects in colours that few real ones have. Without them, "pink" would always mean a flower, and "black" a bird."""

import re

import cv2
import numpy as np

HUES = {"red": 5, "yellow": 50, "blue": 215}
CHANGES = {"red": ("pink", 325, 0.55, 0.4), "yellow": ("purple", 272, 0.9, 0.0), "blue": ("purple", 280, 1.15, 0.15)}
"""For a main colour: the new one, its hue, the factor on saturation and the step toward white."""
DYES = {
    "black": ((8, 8, 10), (33, 32, 38), (100, 100, 110)),
    "white": ((150, 148, 146), (218, 216, 212), (250, 250, 248)),
    "grey": ((72, 73, 76), (132, 133, 136), (196, 196, 198)),
    "brown": ((58, 36, 20), (118, 78, 46), (182, 144, 106)),
    "red": ((105, 8, 12), (196, 24, 28), (238, 84, 70)),
    "orange": ((150, 62, 8), (232, 122, 22), (252, 178, 84)),
    "yellow": ((150, 122, 14), (228, 198, 40), (250, 234, 128)),
    "green": ((28, 72, 20), (74, 146, 48), (156, 204, 112)),
    "blue": ((16, 42, 118), (44, 98, 204), (134, 178, 240)),
    "pink": ((164, 70, 108), (232, 132, 174), (250, 202, 220)),
    "purple": ((66, 24, 112), (134, 72, 196), (196, 156, 236)),
}
"""Each in shade, in the main and in the light."""
MOST_SPARED = {"flowers": 0.33, "birds": 0.15}
"""A sunflower with its own heart is still blue, but a bird with as large a patch has two colours."""


def dyed(rgb: np.ndarray, matte: np.ndarray, colour: str, group: str) -> np.ndarray | None:
    """Dye the subject's main colour, and leave small parts that differ, such as a flower's heart or a dark eye.

    Return None for a subject that has no one colour, or too little shading to show its form.
    """
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
    away = lab - np.median(lab[matte], 0)
    spared = ((np.hypot(away[..., 1], away[..., 2]) - 28) / 20).clip(0, 1)
    if spared[matte].mean() > MOST_SPARED[group] or not 4 < (contrast := away[matte, 0].std()) < 30:
        return None
    spared = np.maximum(spared, (np.minimum(30 - lab[..., 0], -14 - away[..., 0]) / 10).clip(0, 1))
    ramp = np.array([(4, 4, 4), *DYES[colour], (255, 255, 255)])
    shades = np.dstack(
        [np.interp(away[..., 0] / max(0.85 * contrast, 9), (-3, -1.4, 0, 1.6, 6), band) for band in ramp.T]
    )
    tinted = cv2.cvtColor(shades.astype(np.float32) / 255, cv2.COLOR_RGB2LAB) + away * np.float32([0, 0.2, 0.2])
    share = (cv2.GaussianBlur(cv2.dilate(matte.astype(np.float32), None), (0, 0), 1) * (1 - spared))[..., None]
    return np.rint(rgb + share * (255 * cv2.cvtColor(tinted, cv2.COLOR_LAB2RGB) - rgb)).astype(np.uint8)


def recoloured(rgb: np.ndarray, captions: list[str], colour: str) -> tuple[np.ndarray, list[str]]:
    """Turn only one hue of a bird, which keeps its markings."""
    name, new_hue, richness, lift = CHANGES[colour]
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    away = (hue - HUES[colour] + 180) % 360 - 180
    share = (((55 - np.abs(away)) / 25).clip(0, 1) * (saturation * value * 8).clip(0, 1))[..., None]
    turned = cv2.merge([new_hue + 0.3 * away, (saturation * richness).clip(0, 1), value + lift * (1 - value)])
    mixed = rgb + share * (255 * cv2.cvtColor(turned, cv2.COLOR_HSV2RGB) - rgb)
    return np.rint(mixed).astype(np.uint8), [re.sub(rf"\b{colour}\b", name, caption) for caption in captions]
