"""Birds in colours that few real ones have. Without them, "pink" would always mean a flower."""

import re

import cv2
import numpy as np

HUES = {"red": 5, "yellow": 50, "blue": 215}
CHANGES = {"red": ("pink", 325, 0.55, 0.4), "yellow": ("purple", 272, 0.9, 0.0), "blue": ("purple", 280, 1.15, 0.15)}
"""For a main colour: the new one, its hue, the factor on saturation and the step toward white."""


def recoloured(rgb: np.ndarray, captions: list[str], colour: str) -> tuple[np.ndarray, list[str]]:
    name, new_hue, richness, lift = CHANGES[colour]
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    away = (hue - HUES[colour] + 180) % 360 - 180
    share = (((55 - np.abs(away)) / 25).clip(0, 1) * (saturation * value * 8).clip(0, 1))[..., None]
    turned = cv2.merge([new_hue + 0.3 * away, (saturation * richness).clip(0, 1), value + lift * (1 - value)])
    mixed = rgb + share * (255 * cv2.cvtColor(turned, cv2.COLOR_HSV2RGB) - rgb)
    return np.rint(mixed).astype(np.uint8), [re.sub(rf"\b{colour}\b", name, caption) for caption in captions]
