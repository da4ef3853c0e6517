"""Where one mask lands on photos of other sizes."""

from collections.abc import Callable

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box

PLACES = {"top-left": (0, 0), "top-right": (0, 1), "bottom-left": (1, 0), "bottom-right": (1, 1), "centre": (0.5, 0.5)}
"""As shares of the height and the width."""
SIDES: dict[str, Callable[[tuple[int, int]], int]] = {"short": min, "long": max, "width": lambda shape: shape[1]}
FAINTEST_KEPT = 32
"""Of 255. It is low so that a thin stroke survives being reduced."""


def scaled(mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return resize(np.ascontiguousarray(mask).view(np.uint8) * np.uint8(255), shape) > FAINTEST_KEPT


def placed(mask: np.ndarray, canvas: Box, place: str, scale_with: str | None) -> np.ndarray:
    """Return `mask` over the `canvas`, at the same distance from one of the `PLACES`."""
    hole = np.zeros(canvas.shape, bool)
    painted = Box.around(mask)
    if painted.area:
        box = landing(painted, Box.of(mask), canvas, place, scale_with)
        hole[(box & canvas).slices] = scaled(mask[painted.slices], box.shape)[(box & canvas).within(box)]
    return hole


def landing(painted: Box, mask: Box, canvas: Box, place: str, scale_with: str | None) -> Box:
    """Where the `painted` part of a mask comes to lie. It may reach past the canvas. `scale_with` is one of `SIDES`."""
    side = SIDES.get(scale_with or "")
    scale = side(canvas.shape) / side(mask.shape) if side else 1
    shares = np.array(PLACES[place])
    corners = (np.reshape(painted, (2, 2)) - shares * mask.shape) * scale + shares * canvas.shape
    box = Box(*np.floor(corners[0]).astype(int).tolist(), *np.ceil(corners[1]).astype(int).tolist())
    if scale == 1:
        box = Box(0, 0, *painted.shape).moved(box.top, box.left)
    if not (box & canvas).area:
        raise InputError(f"fixed to the {place}, it lands outside the photo; try --scale-mask")
    return box
