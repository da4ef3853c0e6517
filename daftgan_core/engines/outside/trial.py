"""A small, known picture, whose fill shows whether a model speaks the format that it is fed."""

import numpy as np

from daftgan_core.imaging.filters import depth

COLOUR = np.array([0.82, 0.47, 0.16], np.float32)
"""Its channels differ, so that a swap shows."""
NEAR = 0.15
RIM = 2
CORE = 8
"""The hole is black from this depth on, which shows a model that leaves it alone."""
NOT_NUMBERS = "its result holds NaNs"


def picture(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return it, and its hole."""
    hole = np.zeros((side, side), bool)
    hole[3 * side // 8 : 5 * side // 8, 3 * side // 8 : 5 * side // 8] = True
    grain = np.random.default_rng(0).normal(0, 0.01, (side, side, 1)).astype(np.float32)
    return (COLOUR + grain) * (depth(hole) < CORE)[..., None], hole


def fault(result: np.ndarray, hole: np.ndarray, invents: bool) -> str:
    """A model that `invents` may draw anything in the hole, and keeps the rest only roughly."""
    if result.shape != (*hole.shape, 3):
        return f"it returns an array of {result.shape} for a picture of {(*hole.shape, 3)}"
    if not np.isfinite(result).all():
        return NOT_NUMBERS
    outside, inside = result[~hole].mean(0), result[depth(hole) >= CORE].mean(0)
    if _near(outside, COLOUR[::-1]) or (_near(inside, COLOUR[::-1]) and not invents):
        return "it swaps red and blue"
    if result.min() < -0.25 or result.max() > 1.25 or any(_near(outside * n, COLOUR) for n in (255, 127.5)):
        return f"its values have another range: the trial came back from {result.min():.3g} to {result.max():.3g}"
    if _near(inside, 0 * COLOUR, 0.03):
        return "it leaves the hole black, so it takes the mask inverted"
    if not invents and not (_near(outside, COLOUR) and _near(inside, COLOUR, 2 * NEAR)):
        return "it does not continue a plain colour, so it takes another range of values, or the mask inverted"
    if not invents and not _near(result[hole & (depth(hole) <= RIM)].mean(0), inside):
        return "it leaves a ring around its fill"
    return ""


def _near(colour: np.ndarray, other: np.ndarray, tolerance: float = NEAR) -> bool:
    return bool(np.abs(colour - other).max() < tolerance)
