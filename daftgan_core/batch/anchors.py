"""Where one mask lands on photos of other sizes and orientations."""

from collections.abc import Callable

import numpy as np

from daftgan_core.batch.jobs import Job, Settings
from daftgan_core.errors import InputError
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit
from daftgan_core.imaging.orientation import upright

PLACES = {"top-left": (0, 0), "top-right": (0, 1), "bottom-left": (1, 0), "bottom-right": (1, 1), "centre": (0.5, 0.5)}
"""As shares of the height and the width."""
SIDES: dict[str, Callable[[tuple[int, int]], int]] = {"short": min, "long": max, "width": lambda shape: shape[1]}


def placed(mask: np.ndarray, job: Job, canvas: Box, settings: Settings) -> np.ndarray:
    """Return the hole that `mask` makes in the job's photo."""
    if settings.anchor not in PLACES:
        mask = upright(mask, sensor_orientation(job.photo) or 1) if settings.anchor == "sensor" else mask
        check_fit(mask.shape, canvas.shape)
        return mask
    hole = np.zeros(canvas.shape, bool)
    painted = Box.around(mask)
    if painted.area:
        box = landing(painted, Box.of(mask), canvas, settings)
        scaled = resize(np.ascontiguousarray(mask[painted.slices]).view(np.uint8) * np.uint8(255), box.shape) > 32
        hole[(box & canvas).slices] = scaled[(box & canvas).within(box)]
    return hole


def landing(painted: Box, mask: Box, canvas: Box, settings: Settings) -> Box:
    """Where the `painted` part of a mask comes to lie. It may reach past the canvas."""
    assert settings.anchor
    side = SIDES.get(settings.scale_mask or "")
    scale = side(canvas.shape) / side(mask.shape) if side else 1
    shares = np.array(PLACES[settings.anchor])
    corners = (np.reshape(painted, (2, 2)) - shares * mask.shape) * scale + shares * canvas.shape
    box = Box(*np.floor(corners[0]).astype(int).tolist(), *np.ceil(corners[1]).astype(int).tolist())
    if scale == 1:
        box = Box(0, 0, *painted.shape).moved(box.top, box.left)
    if not (box & canvas).area:
        raise InputError(f"fixed to the {settings.anchor}, it lands outside the photo; try --scale-mask")
    return box
