"""What goes where: a small, soft picture of the filled window, which the patch search starts from and keeps to."""

from typing import NamedTuple

import numpy as np

from daftgan_core.detail.bridges import bridged, shrunk
from daftgan_core.detail.resampling import nearest
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.filters import blur, depth, resize
from daftgan_core.imaging.window import Shape
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import Level


class Layout(NamedTuple):
    image: np.ndarray
    """In working colours."""
    tolerance: np.ndarray
    """How far the fill's colour may stray from it: little where the bridges agree. 0 outside the hole."""
    throughout: bool = False
    """Hold every level to it, and not only the small ones."""
    hold_label: float = 0
    """If the channel before the last is a label, the share by which a round draws it back."""
    most_bias: np.ndarray | None = None
    """How far a source may be shifted in colour, if that varies."""


def lay_out(
    coarsest: Level,
    control: Control,
    hole_shape: Shape = Shape.ENCLOSED,
    rank: int = 0,
    start: np.ndarray | None = None,
) -> Layout:
    """Bridge the hole along the edges that run into it. Ranks after the first prefer other directions.

    `start` is an earlier step's picture of the level, at any size, with a fourth channel for how far to trust it.
    """
    thin, is_open = hole_shape is Shape.THIN, hole_shape is Shape.OPEN
    image = coarsest.image
    known = ~coarsest.hole
    shape = coarsest.hole.shape
    while not thin and shape[0] * shape[1] > TUNING.layout_side**2 and min(shape) > 2:
        shape = tuple(-(-side // 2) for side in shape)
    if shape != known.shape:
        image, known = shrunk(image, known, shape, TUNING.enough)
    layout, doubt = bridged(image, known, control, *((0, 0) if thin else TUNING.leanings[rank % len(TUNING.leanings)]))
    if start is not None:
        colours, trust = np.split(resize(start, known.shape), [3], 2)
        layout[..., :3] += TUNING.given_layout * trust * (colours - layout[..., :3]) * ~known[..., None]
    tolerance = (
        TUNING.tolerance
        + TUNING.tolerance_doubt * np.sqrt(blur(doubt, 0.5))
        + TUNING.tolerance_texture * layout[..., -1]
    )
    # Where the bridges disagree there is an edge somewhere. Shifted sources would paint their average: a haze.
    most_bias = TUNING.least_bias + (TUNING.most_bias - TUNING.least_bias) / (1 + blur(doubt, 1.5) / TUNING.hazy**2)
    if is_open:  # nothing on the far side stops a plain sky from drifting in colour
        tolerance *= 1 - TUNING.plain_hold / (1 + np.square(layout[..., -1] / TUNING.plain))
    return Layout(layout, tolerance * ~known, throughout=thin or is_open, most_bias=most_bias)


def texture_like(colours: np.ndarray, image: np.ndarray, known: np.ndarray, by_contrast: bool) -> np.ndarray:
    """Guess the texture channel for a guide's `colours`, from the `known` pixels of `image` that look like them."""
    if not known.any():
        return np.zeros(known.shape, np.float32)

    def looks(picture: np.ndarray) -> np.ndarray:
        grey = picture.mean(2)
        return np.dstack([picture, 8 * by_contrast * blur(np.abs(grey - blur(grey, 1)), 1.5)])

    clear = depth(known) > min(3, depth(known).max() / 2) if by_contrast else known
    step = 1 + max(known.shape) // 160
    examples = np.dstack([looks(image[..., :-1]), image[..., -1]])[clear]
    examples = examples[:: 1 + len(examples) // 400]
    wanted = looks(colours)[::step, ::step]
    texture = image[::step, ::step, -1].copy()
    if (hole := ~known[::step, ::step]).any():
        texture[hole] = examples[nearest(wanted[hole], examples[:, :-1].copy(), 8)[0], -1].mean(1)
    return resize(blur(texture, 1), known.shape)
