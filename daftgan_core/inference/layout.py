"""What goes where: a small, soft picture of the filled window, which the patch search starts from and is drawn toward."""

import numpy as np

from daftgan_core.imaging.filters import blur, depth, resize, spread
from daftgan_core.inference import kernels
from daftgan_core.inference.control import Control
from daftgan_core.inference.kernels import Level
from daftgan_core.inference.tuning import TUNING


def lay_out(levels: list[Level], guide: np.ndarray | None, control: Control) -> np.ndarray:
    """Bridge the hole along the edges that run into it, and mix in the network's `guide`, in working colours."""
    level = next((level for level in levels if level.hole.size <= TUNING.layout_side**2), None)
    if level:
        image, known = level.image, ~level.hole
    else:  # few sources kept the pyramid short
        level, scale = levels[-1], TUNING.layout_side / levels[-1].hole.size ** 0.5
        shape = tuple(max(2, round(side * scale)) for side in level.hole.shape)
        share = resize((~level.hole).astype(np.float32), shape)
        image = resize(level.image * ~level.hole[..., None], shape) / np.maximum(share, 1e-6)[..., None]
        known = share >= min(TUNING.enough, share.max())
    layout = spread(image, known)
    down, across = np.gradient(blur(layout[..., :3], 0.7), axis=(0, 1))
    inside = (depth(known) > 1.5) + np.float32(1e-4)  # on the border, gradients are partly of the smooth fill
    products = np.dstack([(a * b).sum(2) * inside for a, b in ((down, down), (down, across), (across, across))])
    tensor, smooth, deep = blur(products, 2) / blur(inside, 2)[..., None], blur(layout, 1), depth(~known)
    control.bands(lambda a, b: kernels.bridge(layout, smooth, tensor, deep, TUNING.horizontal, a, b), len(layout), 16)
    if guide is not None:
        layout[..., :-1] += TUNING.guide * ~known[..., None] * (resize(guide, layout.shape) - layout)[..., :-1]
    return layout
