"""The eight EXIF orientations. Results are views."""

import numpy as np

_FLIPS = {1: (1, 1), 2: (1, -1), 3: (-1, -1), 4: (-1, 1), 5: (1, 1), 6: (-1, 1), 7: (-1, -1), 8: (1, -1)}


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    down, across = _FLIPS[orientation]
    flipped = stored[::down, ::across]
    return flipped.swapaxes(0, 1) if orientation > 4 else flipped


def as_stored(shown: np.ndarray, orientation: int) -> np.ndarray:
    down, across = _FLIPS[orientation]
    return (shown.swapaxes(0, 1) if orientation > 4 else shown)[::down, ::across]


def upright_matrix(orientation: int, width: int, height: int) -> np.ndarray:
    """From x, y and 1 in a stored picture of that size to the same place in the upright one."""
    down, across = _FLIPS[orientation]
    flipped = np.array([[across, 0, width * (across < 0)], [0, down, height * (down < 0)], [0, 0, 1]])
    return flipped[[1, 0, 2]] if orientation > 4 else flipped
