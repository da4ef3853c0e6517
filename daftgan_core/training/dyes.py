"""Give subjects another colour, and keep their shading."""

import torch
from torch import Tensor

from daftgan_core.colour_names import DYES

RAMPS = torch.tensor([[(4, 4, 4), *shades, (255, 255, 255)] for shades in DYES.values()]) / 255
"""Each dye's colour at each of STOPS."""
STOPS = (-4.5, -1.4, 0, 1.6, 7)
"""Brightness, in the subject's own deviations from its mean."""
MOST_SPARED = 0.3
"""A sunflower with its own heart is still blue, but a subject with a larger patch has two colours."""


def dyed(rgb: Tensor, region: Tensor, ramps: Tensor) -> Tensor:
    """Dye N x 3 x H x W `rgb`, in [0, 1], where `region` is 1, with N of RAMPS.

    Small parts that differ from the main colour, such as a flower's heart or a dark eye, are spared.
    """

    def mean(values: Tensor, weight: Tensor) -> Tensor:
        return (values * weight).sum((2, 3), keepdim=True) / weight.sum((2, 3), keepdim=True).clamp_min(1e-3)

    def distance(colours: Tensor, weight: Tensor) -> Tensor:
        return (colours - mean(colours, weight)).square().sum(1, keepdim=True).sqrt()

    grey = rgb.mean(1, keepdim=True)
    tint = (rgb - grey) / (grey + 0.3)
    main = region / (distance(tint, region) + 0.05) ** 2
    shading = grey - mean(grey, main)
    unlike = (distance(tint, main) - 0.3) / 0.2
    dark = torch.minimum(0.25 - grey, -0.16 - shading) / 0.1
    spared = torch.maximum(unlike, dark).clamp(0, 1)
    spared = spared * ((1.3 * MOST_SPARED - mean(spared, region)) / (0.3 * MOST_SPARED)).clamp(0, 1)
    shading = shading / (0.9 * mean(shading.square(), region * (1 - spared)).sqrt()).clamp_min(0.08)
    colours = ramps[:, 0, :, None, None] + 0.08 * (tint - mean(tint, main))
    for n in range(1, len(STOPS)):
        share = ((shading - STOPS[n - 1]) / (STOPS[n] - STOPS[n - 1])).clamp(0, 1)
        colours = torch.addcmul(colours, share, (ramps[:, n] - ramps[:, n - 1])[..., None, None])
    return torch.lerp(rgb, colours, region * (1 - spared))
