"""Soft brushes that paint on a layer: clone, heal, erase and restore."""

from dataclasses import replace

import numpy as np

from daftgan_core.document.mask_edits import Dab, pieces, segment
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Layer, State, with_channels
from daftgan_core.imaging.colour import convert_depth, from_unit, to_unit
from daftgan_core.imaging.filters import resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import mix


class Stroke:
    """One press of the pen. Going over a place twice in it does not pass the brush's opacity."""

    def __init__(self, state: State, layer: Layer, hardness: float, opacity: float) -> None:
        layer = replace(layer, coverage=layer.coverage or Raster.full(state.box), original=None)
        assert layer.coverage is not None
        self.before = state
        self.layer = layer
        self.hardness = hardness
        self.opacity = opacity
        self._pixels = layer.pixels
        self._coverage = layer.coverage
        self._strength = state.mask.cleared()

    def extend(self, start: Dab, end: Dab) -> State:
        for a, b in pieces(start, end):
            box, distance = segment(a, b, self._reach())
            if box.area:
                ramp = ((1 - distance) / max(1 - self.hardness, 1 / max(b.radius, 1))).clip(0, 1)
                dab = from_unit(ramp * ramp * (3 - 2 * ramp) * self.opacity, np.uint8)
                strength = np.maximum(self._strength.read(box), dab)
                self._strength = self._strength.written(box, strength)
                self._apply(box, strength)
        return self.before.swapped(self.layer)

    def finish(self) -> State:
        return self.before.swapped(self.layer) if self._strength.tiles else self.before

    def _reach(self) -> Box:
        return self.before.box

    def _apply(self, box: Box, strength: np.ndarray) -> None:
        raise NotImplementedError


class Erase(Stroke):
    """Hides part of a layer or, with `restore`, brings it back."""

    def __init__(self, state: State, layer: Layer, hardness: float, opacity: float, restore: bool) -> None:
        super().__init__(state, layer, hardness, opacity)
        self.layer = replace(self.layer, unerased=layer.unerased or self._coverage)
        self._goal = self.layer.unerased if restore and self.layer.unerased else self._coverage.cleared()

    def _apply(self, box: Box, strength: np.ndarray) -> None:
        assert self.layer.coverage is not None
        old = to_unit(self._coverage.read(box))
        new = from_unit(old + to_unit(strength) * (to_unit(self._goal.read(box)) - old), np.uint8)
        self.layer = replace(self.layer, coverage=self.layer.coverage.written(box, new))


class Clone(Stroke):
    """Paints the visible picture from `offset` (down, right) away. With `heal`, it takes on the light around it."""

    def __init__(
        self, state: State, layer: Layer, hardness: float, opacity: float, offset: tuple[int, int], heal: bool
    ) -> None:
        super().__init__(state, layer, hardness, opacity)
        self.offset = offset
        self.heal = heal
        self.layer = replace(self.layer, rim=None)

    def finish(self) -> State:
        box = self._strength.extent.grown(2) & self._reach()
        if self.heal and self._strength.tiles:
            strength = self._strength.read(box)
            colours = self.before.space.channels
            source = self._source(box)
            step = 1 + max(box.shape) // 768
            gap = np.nan_to_num(to_unit(self.before.read(box)[::step, ::step]) - to_unit(source[::step, ::step]))
            shift = resize(spread(gap[..., :colours], strength[::step, ::step] == 0), box.shape)
            inside = strength > 0
            source[inside, :colours] = from_unit(to_unit(source[inside, :colours]) + shift[inside], source.dtype)
            self._lay(box, strength, source)
        return super().finish()

    def _reach(self) -> Box:
        return self.before.box & self.before.box.moved(-self.offset[0], -self.offset[1])

    def _source(self, box: Box) -> np.ndarray:
        return self.before.read(box.moved(*self.offset))

    def _apply(self, box: Box, strength: np.ndarray) -> None:
        self._lay(box, strength, self._source(box))

    def _lay(self, box: Box, strength: np.ndarray, source: np.ndarray) -> None:
        assert self.layer.coverage is not None
        share = to_unit(strength)
        colours = self.before.space.channels
        if self.before.has_alpha:
            share *= to_unit(source[..., -1])
        covered = 1 - (1 - to_unit(self._coverage.read(box))) * (1 - share)
        pixels = self._pixels.read(box)
        weight = from_unit(share / np.maximum(covered, 1e-6), np.uint8)
        mix(pixels, with_channels(source[..., :colours], pixels.shape[2]), weight, pixels.shape[2] > colours)
        coverage = convert_depth(covered, np.uint8)
        unerased = self.layer.unerased
        by_model = self.layer.by_model or self.before.shows_model_work(box.moved(*self.offset))
        self.layer = replace(
            self.layer,
            pixels=self.layer.pixels.written(box, pixels),
            coverage=self.layer.coverage.written(box, coverage),
            unerased=unerased and unerased.written(box, np.maximum(unerased.read(box), coverage)),
            by_model=by_model,
        )
