"""Blend modes, by the formulas of the W3C's Compositing and Blending, which Krita and Photoshop follow closely."""

from collections.abc import Callable

import numpy as np

from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit

NORMAL = "normal"
_LUMA = np.array([0.3, 0.59, 0.11], np.float32)


def _screen(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    return np.asarray(below + above - np.minimum(below, 1) * np.minimum(above, 1))


def _overlay(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    return np.where(below <= 0.5, 2 * below * above, _screen(above, 2 * below - 1))


def _soft_light(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    lighter = np.where(below <= 0.25, ((16 * below - 12) * below + 4) * below, np.sqrt(np.maximum(below, 0)))
    return np.asarray(below + (2 * above - 1) * np.where(above <= 0.5, below * (1 - below), lighter - below))


def _colour(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The hue and saturation of `above`, as bright as `below`. Grey, and black ink, are all brightness."""
    if below.shape[2] == 1:
        return below
    wanted = (below[..., :3] @ _LUMA)[..., None]
    tint = above[..., :3] - (above[..., :3] @ _LUMA)[..., None]
    room = np.minimum(
        wanted / np.maximum(-tint.min(2, keepdims=True), 1e-6),
        (np.maximum(wanted, 1) - wanted) / np.maximum(tint.max(2, keepdims=True), 1e-6),
    )
    return np.dstack([wanted + tint * room.clip(0, 1), below[..., 3:]])


MODES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    NORMAL: lambda below, above: above,
    "darken": np.minimum,
    "multiply": np.multiply,
    "lighten": np.maximum,
    "screen": _screen,
    "overlay": _overlay,
    "soft light": _soft_light,
    "hard light": lambda below, above: _overlay(above, below),
    "difference": lambda below, above: np.abs(below - above),
    "colour": _colour,
    "luminosity": lambda below, above: _colour(above, below),
}


def blended(below: np.ndarray, above: np.ndarray, mode: str, space: ColourSpace) -> np.ndarray:
    """Return `above` with the colours that `mode` gives it over `below`. Where that is clear, it keeps its own."""
    if mode == NORMAL:
        return above
    under, over = (as_light(np.nan_to_num(to_unit(x[..., : space.channels])), space) for x in (below, above))
    colours = MODES[mode](under, over)
    if below.shape[2] > space.channels:
        colours = over + to_unit(below[..., -1:]) * (colours - over)
    return np.dstack([from_unit(as_light(colours, space), above.dtype), above[..., space.channels :]])


def as_light(values: np.ndarray, space: ColourSpace) -> np.ndarray:
    """Ink is the lack of light, and the other way round."""
    return np.asarray(1 - values) if space.model == "cmyk" else values
