"""What goes where: a small, soft picture of the filled window, which the patch search starts from."""

from collections.abc import Callable

import numpy as np

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.inference.bridges import bridged, shrunk
from daftgan_core.inference.control import Control
from daftgan_core.inference.kernels import Level
from daftgan_core.inference.tuning import TUNING


def lay_out(levels: list[Level], correction: Callable[[], np.ndarray | None], control: Control) -> np.ndarray:
    """Bridge the hole along the edges that run into it, and add the network's `correction`, in working colours."""
    level = next((level for level in levels if level.hole.size <= TUNING.layout_side**2), None)
    if level:
        image, known = level.image, ~level.hole
    else:  # few sources kept the pyramid short
        level, scale = levels[-1], TUNING.layout_side / levels[-1].hole.size ** 0.5
        shape = tuple(max(2, round(side * scale)) for side in level.hole.shape)
        image, known = shrunk(level.image, ~level.hole, shape, TUNING.enough)
    layout = bridged(image, known, control)
    if (change := correction()) is not None:  # only its broad shapes are reliable
        layout[..., :-1] += TUNING.guide * ~known[..., None] * blur(resize(change, layout.shape), 1.5)[..., :-1]
    return layout
