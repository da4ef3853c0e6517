"""Everything that may be damage, measured once, so that a change of strength or size only has to choose again."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from daftgan_core.imaging.filters import depth
from daftgan_core.selection.marks import DAMAGE, DUST, SCRATCH, DamageLimits

LINE = 4
"""A mark is a line if it is this many times as long as it is wide."""
FIBRE_SHARE = 0.15
FIBRE_PIXELS = 80
"""A line that is shorter than this share of the photo, or than this many pixels, counts as dust too."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Only the marks' own pixels are stored, since one scratch's box can cover the whole scan."""

    shape: tuple[int, int]
    pixels: np.ndarray
    """Indices into the flattened photo."""
    owners: np.ndarray
    """For each of the `pixels`, the number of its mark. The arrays below have a value for each mark."""
    faintness: np.ndarray
    """The least strength that takes it."""
    widths: np.ndarray
    is_dust: np.ndarray
    is_line: np.ndarray

    @classmethod
    def in_mask(cls, mask: np.ndarray, rim: float) -> Self:
        """Each connected part is a mark that any strength takes. `rim` is how far they were widened."""
        pixels = np.flatnonzero(mask)
        depths = depth(mask).ravel()[pixels]
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        owners = labels.ravel()[pixels] - 1
        widths = np.maximum(2 * highest(depths, owners, count - 1) - 1 - 2 * rim, 1)
        lengths = np.hypot(stats[1:, cv2.CC_STAT_WIDTH] - 2 * rim, stats[1:, cv2.CC_STAT_HEIGHT] - 2 * rim)
        is_line = lengths > LINE * (widths + 1)
        is_dust = ~is_line | (lengths < max(FIBRE_SHARE * max(mask.shape), FIBRE_PIXELS))
        return cls(mask.shape, pixels, owners, np.zeros(count - 1), widths, is_dust, is_line)

    def __len__(self) -> int:
        return len(self.widths)

    def joined(self, other: Self) -> Self:
        other = replace(other, owners=other.owners + len(self))
        arrays = [name for name in vars(self) if name != "shape"]
        both = {name: np.concatenate([vars(self)[name], vars(other)[name]]) for name in arrays}
        return type(self)(self.shape, **both)

    def enlarged(self, factor: int, shape: tuple[int, int]) -> Self:
        """Each pixel becomes a square, in the top left of a photo of `shape`."""
        rows, columns = np.divmod(self.pixels, self.shape[1])
        square = (np.arange(factor)[:, None] * shape[1] + np.arange(factor)).ravel()
        pixels = (factor * (rows * shape[1] + columns)[:, None] + square).ravel()
        owners = np.repeat(self.owners, len(square))
        return replace(self, shape=shape, pixels=pixels, owners=owners, widths=factor * self.widths)

    def chosen(self, limits: DamageLimits, kinds: frozenset[str] = DAMAGE) -> np.ndarray:
        """For each mark, whether it is taken."""
        named = (self.is_dust & (DUST in kinds)) | (self.is_line & (SCRATCH in kinds))
        return named & (self.faintness <= limits.strength) & (self.widths <= (limits.largest or np.inf))

    def pixels_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.pixels[chosen[self.owners]]

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.shape, bool)
        mask.ravel()[self.pixels_of(chosen)] = True
        return mask


def highest(values: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The greatest of each mark's `values`."""
    peaks = np.full(count, -np.inf, np.float32)
    np.maximum.at(peaks, owners, values.astype(np.float32))
    return peaks
