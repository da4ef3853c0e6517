"""A document at one moment. Being immutable, it can be filled, saved or drawn on any thread while editing goes on."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from daftgan_core.document.raster import Key, Raster
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.blending import NORMAL, blended
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch, mix
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import UNMOVED, Placement

_identities = itertools.count(1)


@dataclass(frozen=True, eq=False)
class Fill:
    """What a layer was filled from, so that it can be filled again."""

    mask: Raster
    source: Raster
    prompt: str
    seed: int
    sketch: Raster
    keep: Raster | None = None


@dataclass(frozen=True, eq=False)
class Original:
    """A layer as it was before it was first moved or resampled, and where that lies now."""

    pixels: Raster
    coverage: Raster | None
    placement: Placement


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    pixels: Raster
    coverage: Raster | None
    """How much of each pixel below it replaces, 0 to 255. None is all of every one."""
    unerased: Raster | None = None
    """The coverage before any erasing, if there has been some."""
    visible: bool = True
    opacity: float = 1.0
    fill: Fill | None = None
    merged: Raster | None = None
    """Where it is no longer the photo, if it has no coverage to show that."""
    blend: str = NORMAL
    adjustment: Adjustment = field(default_factory=Adjustment)
    original: Original | None = None
    """Painting on the layer, or cropping some of it off, lets go of this."""
    rim: Raster | None = None
    """The share of each pixel that it took from the layers beneath when the canvas was resampled: see `rims.py`."""
    by_model: bool = False
    """Whether a model drew any of it."""
    identity: int = field(default_factory=lambda: next(_identities))
    """Stays the same through edits."""

    @property
    def keys(self) -> set[Key]:
        return (self.pixels if self.coverage is None else self.coverage).keys

    def rasters(self) -> Iterator[Raster]:
        fill = (self.fill.mask, self.fill.source, self.fill.sketch, self.fill.keep) if self.fill else ()
        original = (self.original.pixels, self.original.coverage) if self.original else ()
        return filter(None, (self.pixels, self.coverage, self.unerased, self.merged, self.rim, *fill, *original))

    def colours(self, box: Box, space: ColourSpace, step: int = 1) -> np.ndarray:
        """Its pixels, adjusted. What its rim took from beneath is not."""
        pixels = self.pixels.read(box, step)
        adjusted = self.adjustment.apply(pixels, space)
        if self.rim and any(self.adjustment):
            mix(adjusted, pixels, self.rim.read(box, step), has_alpha=False)
        return adjusted

    def own_coverage(self, box: Box, step: int = 1) -> np.ndarray:
        """Without what its rim took from beneath."""
        assert self.coverage is not None
        coverage = self.coverage.read(box, step)
        return from_unit(to_unit(coverage) * to_unit(~self.rim.read(box, step)), np.uint8) if self.rim else coverage

    def laid_coverage(self, box: Box, step: int = 1) -> np.ndarray:
        """A blend mode must not blend what lies beneath with the rim's copy of it."""
        if self.coverage is None:
            return np.full((-(-box.height // step), -(-box.width // step)), 255, np.uint8)
        return self.coverage.read(box, step) if self.blend == NORMAL else self.own_coverage(box, step)

    @property
    def is_solid(self) -> bool:
        """Whether nothing below it shows, or counts."""
        return self.coverage is None and self.opacity == 1 and self.blend == NORMAL

    @property
    def look(self) -> tuple[float, str, Adjustment]:
        return self.opacity, self.blend, self.adjustment

    def twin(self, **changes: Any) -> "Layer":
        """A copy that is a layer of its own."""
        return replace(self, identity=next(_identities), **changes)


@dataclass(frozen=True, eq=False)
class State:
    space: ColourSpace
    dtype: np.dtype
    layers: tuple[Layer, ...]
    """Bottom first."""
    mask: Raster
    """255 where it is painted; less where it is feathered."""
    source: Raster
    """Where fills may take texture from. Empty means anywhere."""
    sketch: Raster
    """Rough colours for the next fill to follow, as 8-bit sRGB with alpha."""
    keep: Raster
    """Subjects that fills leave as they are, and neither copy nor continue."""
    placement: Placement = UNMOVED
    """Where the original photo lies on the canvas."""

    @classmethod
    def blank(cls, box: Box, space: ColourSpace, dtype: np.dtype) -> "State":
        return cls(space, dtype, (), Raster(box.shape), Raster(box.shape), Raster((*box.shape, 4)), Raster(box.shape))

    @classmethod
    def of(cls, photo: Photo) -> "State":
        return cls.blank(photo.box, photo.space, photo.pixels.dtype).only(
            Layer("Photo", Raster.over(photo.pixels), None)
        )

    @property
    def box(self) -> Box:
        return self.mask.box

    @property
    def frame(self) -> tuple[Box, Placement]:
        """Pixels computed for one frame fit no other."""
        return self.box, self.placement

    @cached_property
    def _showing(self) -> tuple[Layer, ...]:
        """The layers that can be seen: none beneath one that replaces everything."""
        shown = [layer for layer in self.layers if layer.visible and layer.opacity > 0]
        solid = [n for n, layer in enumerate(shown) if layer.is_solid]
        return tuple(shown[max(solid, default=0) :])

    @cached_property
    def _ground(self) -> Layer | None:
        return next((layer for layer in self._showing[:1] if layer.coverage is None and layer.opacity == 1), None)

    @property
    def has_alpha(self) -> bool:
        return self._ground is None or self._ground.pixels.shape[2] > self.space.channels

    def read(self, box: Box, step: int = 1) -> np.ndarray:
        """Return the visible composite in `box`, at every `step`-th pixel."""
        ground = self._ground
        has_alpha = self.has_alpha
        channels = self.space.channels
        out = (ground.pixels if ground else Raster((*self.box.shape, channels + 1), self.dtype)).read(box, step)
        out = ground.adjustment.apply(out, self.space) if ground else out
        for layer in self._showing[ground is not None :]:
            part = box
            if layer.coverage is not None:
                if not (keys := layer.coverage.keys_within(box)):
                    continue
                part &= replace(layer.coverage, tiles={key: layer.coverage.tiles[key] for key in keys}).extent
            pixels = layer.colours(part, self.space, step)
            whole = layer.coverage is None
            coverage = layer.laid_coverage(part, step)
            if not has_alpha or layer.blend != NORMAL:
                pixels, coverage = opaque_parts(pixels, coverage, self.space)
            top, left = (0, 0) if whole else ((part.top - box.top) // step, (part.left - box.left) // step)
            below = out[Box.of(pixels, top, left).slices]
            above = blended(below, with_channels(pixels, out.shape[2]), layer.blend, self.space)
            mix(below, above, coverage, has_alpha, layer.opacity)
        return out

    def flattened(self) -> Photo:
        out = np.empty((*self.box.shape, self.space.channels + self.has_alpha), self.dtype)
        for strip in strips(self.box):
            out[strip.slices] = self.read(strip)
        return Photo(out, self.space)

    def preview(self, box: Box, side: int) -> Photo:
        """Return about `box` of the composite, coarsely sampled, but at least `side` pixels long if it can be."""
        step = min(128, 1 << max(0, (max(box.shape) // side).bit_length() - 1))
        return Photo(
            self.read(Box(box.top // step * step, box.left // step * step, box.bottom, box.right), step), self.space
        )

    def shows_model_work(self, box: Box) -> bool:
        """Whether a layer that a model drew in can be seen in `box`."""
        drawn = (layer.coverage or layer.merged for layer in self._showing if layer.by_model)
        return any(mask and mask.read(box & mask.extent).any() for mask in drawn)

    def find(self, identity: int | None) -> Layer | None:
        return next((layer for layer in self.layers if layer.identity == identity), None)

    def unique_name(self, stem: str) -> str:
        """`stem` and the next number that no layer has."""
        numbers = [
            int(found[1])
            for layer in self.layers
            if (found := re.fullmatch(rf"{re.escape(stem)} (\d{{1,9}})", layer.name))
        ]
        return f"{stem} {max(numbers, default=0) + 1}"

    def only(self, *layers: Layer) -> "State":
        return replace(self, layers=layers)

    def swapped(self, layer: Layer) -> "State":
        """Put `layer` in place of its earlier self."""
        return self.only(*(layer if old.identity == layer.identity else old for old in self.layers))

    def layer_of(self, name: str, patches: Sequence[Patch], fill: Fill | None = None) -> Layer:
        channels = patches[0].pixels.shape[2] if patches else self.space.channels
        pixels = Raster((*self.box.shape, channels), self.dtype)
        coverage = Raster(self.box.shape)
        for patch in patches:
            pixels = pixels.written(patch.box, patch.pixels, where := patch.coverage > 0)
            coverage = coverage.written(patch.box, patch.coverage, where)
        return Layer(name, pixels, coverage, fill=fill)

    def rasters(self) -> Iterator[Raster]:
        masks = (self.mask, self.source, self.sketch, self.keep)
        return itertools.chain(masks, *(layer.rasters() for layer in self.layers))

    def repainted(self, other: "State") -> set[Key]:
        """The tiles in which the two composites may differ."""
        old, new = ({layer.identity: layer for layer in state._showing} for state in (other, self))
        reordered = [n for n in old if n in new] != [n for n in new if n in old]
        keys: set[Key] = set()
        for identity in old.keys() | new.keys():
            a, b = old.get(identity), new.get(identity)
            if a is None or b is None or reordered or a.look != b.look or (a.coverage is None) != (b.coverage is None):
                keys = keys.union(*(layer.keys for layer in (a, b) if layer))
            else:
                keys |= a.pixels.differing(b.pixels) | (
                    a.coverage.differing(b.coverage) if a.coverage and b.coverage else set()
                )
        return keys


def strips(box: Box, rows: int = 128) -> Iterator[Box]:
    return (Box(top, box.left, min(top + rows, box.bottom), box.right) for top in range(box.top, box.bottom, rows))


def opaque_parts(pixels: np.ndarray, coverage: np.ndarray, space: ColourSpace) -> tuple[np.ndarray, np.ndarray]:
    """Move any alpha from the pixels to their coverage."""
    if pixels.shape[2] == space.channels:
        return pixels, coverage
    return pixels[..., :-1], from_unit(to_unit(coverage) * to_unit(pixels[..., -1]), np.uint8)


def with_channels(pixels: np.ndarray, count: int) -> np.ndarray:
    """Add an opaque alpha channel, or drop one, to make `count` channels."""
    if pixels.shape[2] >= count:
        return pixels[..., :count]
    return np.dstack([pixels, np.broadcast_to(from_unit(np.ones(1), pixels.dtype), pixels.shape[:2])])
