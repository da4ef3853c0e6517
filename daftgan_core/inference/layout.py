"""What goes where: a small, soft picture of the filled window, which the patch search starts from and keeps to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.inference.bridges import bridged, shrunk
from daftgan_core.inference.control import Control
from daftgan_core.inference.kernels import Level
from daftgan_core.inference.tuning import TUNING


class Layout(NamedTuple):
    image: np.ndarray
    """In working colours."""
    leeway: np.ndarray
    """How far the fill's colour may stray from it: little where the bridges agree. 0 outside the hole."""


def lay_out(coarsest: Level, correction: Callable[[], np.ndarray | None], control: Control) -> Layout:
    """Bridge the hole along the edges that run into it, and add the network's `correction`."""
    image, known, shape = coarsest.image, ~coarsest.hole, coarsest.hole.shape
    while shape[0] * shape[1] > TUNING.layout_side**2 and min(shape) > 2:
        shape = tuple(-(-side // 2) for side in shape)
    if shape != known.shape:
        image, known = shrunk(image, known, shape, TUNING.enough)
    layout, doubt = bridged(image, known, control)
    if (change := correction()) is not None:  # only its broad shapes are reliable
        most = (TUNING.most_correction * np.sqrt(blur(doubt, 1.5)) * ~known)[..., None]
        layout[..., :-1] += blur(resize(change, layout.shape), 1.5)[..., :-1].clip(-most, most)
    leeway = TUNING.leeway + TUNING.leeway_doubt * np.sqrt(blur(doubt, 0.5)) + TUNING.leeway_texture * layout[..., -1]
    return Layout(layout, leeway * ~known)
