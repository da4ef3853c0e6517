"""The dust and scratches that are under review."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from daftgan_core.document.raster import TILE, Raster, tile_box
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.marks import DamageLimits


class Choice(NamedTuple):
    """The arrays have a value for each mark."""

    limits: DamageLimits
    within_limits: np.ndarray
    dropped: np.ndarray
    """By a click. These stay dropped whatever the limits."""

    @property
    def masked(self) -> np.ndarray:
        return self.within_limits & ~self.dropped


class DamageReview:
    """Its methods take the document's mask and return the new one. What the user has painted is left as it is."""

    def __init__(self, candidates: Candidates, kinds: frozenset[str], under: Raster) -> None:
        """`under` is the mask as it was before the search."""
        self.candidates, self._kinds, self._under = candidates, kinds, under
        self._rows, self._columns = np.divmod(candidates.pixels, candidates.shape[1])
        self._tiles = self._rows // TILE * candidates.shape[1] + self._columns // TILE
        self._by_tile = np.argsort(self._tiles, kind="stable")
        nothing = np.zeros(len(candidates), bool)
        self._latest = Choice(DamageLimits(), nothing, nothing)
        self._choices = WeakKeyDictionary({under: self._latest})

    def choice(self, mask: Raster) -> Choice:
        """The one that made `mask`, so that undo takes the sliders back too. A brush stroke keeps the latest."""
        self._latest = self._choices.get(mask, self._latest)
        return self._latest

    def limited(self, mask: Raster, limits: DamageLimits) -> Raster:
        return self._changed(
            mask, Choice(limits, self.candidates.chosen(limits, self._kinds), self.choice(mask).dropped)
        )

    def marks_near(self, mask: Raster, point: tuple[float, float], reach: float) -> np.ndarray:
        """Those that hold the nearest marked pixel, if it is within `reach`."""
        distances = np.hypot(self._columns + 0.5 - point[0], self._rows + 0.5 - point[1])
        distances[~self.choice(mask).within_limits[self.candidates.owners]] = np.inf
        return self.candidates.owners[distances <= distances.min(initial=max(reach, 1))]

    def toggled(self, mask: Raster, marks: np.ndarray) -> Raster:
        choice = self.choice(mask)
        dropped = choice.dropped.copy()
        dropped[marks] = not dropped[marks].all()
        return self._changed(mask, choice._replace(dropped=dropped))

    def _changed(self, mask: Raster, choice: Choice) -> Raster:
        mask = self._painted(mask, choice.masked != self.choice(mask).masked, choice.masked)
        self._latest = self._choices[mask] = choice
        return mask

    def _painted(self, mask: Raster, changed: np.ndarray, masked: np.ndarray) -> Raster:
        """Only the tiles under the changed marks are copied."""
        owners = self.candidates.owners
        # Marks can overlap, so all that are in a changed tile are looked at.
        pixels = self._by_tile[np.isin(self._tiles[self._by_tile], self._tiles[changed[owners]], kind="table")]
        if not len(pixels):
            return mask
        tiles = dict(mask.tiles)
        for group in np.split(pixels, np.flatnonzero(np.diff(self._tiles[pixels])) + 1):
            key = int(self._rows[group[0]]) // TILE, int(self._columns[group[0]]) // TILE
            box = tile_box(key) & mask.box
            places = (self._rows[group] - box.top) * box.width + self._columns[group] - box.left
            is_changed, is_masked = changed[owners[group]], masked[owners[group]]
            tiles[key] = tile = mask.read(box)
            painted = self._under.read(box).ravel()
            painted[places[is_masked]] = 255
            tile.ravel()[places[is_changed]] = painted[places[is_changed]]
            if mask.base is None and not tile.any():
                del tiles[key]
        return replace(mask, tiles=tiles)
