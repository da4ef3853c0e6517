"""What a codec returns from a file, and what it is given to write one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from daftgan_core.formats import companions
from daftgan_core.formats.export import Export
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.colour import convert_depth, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored, upright_matrix
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import UNMOVED, Placement

LEAST_ADJUSTED = 0.1
LEAST_LIKENESS = 0.85
"""An adjustment changes at least that share of a picture, and its result has at least this correlation with it."""


@dataclass(frozen=True, eq=False)
class Source:
    """A photo, and all that is needed to write it back as it came."""

    photo: Photo
    format: str
    data: bytes = b""
    """The file. A codec may blank the parts that it will not need again."""
    metadata: Metadata = field(default_factory=Metadata)
    orientation: int = 1
    bits: int = 8
    """Of each stored sample. The photo's are scaled to fill their type."""
    palette: np.ndarray | None = None
    """N x channels, if pixels are stored as indices or as fewer than 8 bits of grey."""
    lossless: bool = True
    frames: int = 1
    extras: tuple[str, ...] = ()
    """Embedded things that could show what was removed, which are written only where they can be filled too."""
    suffix: str = ""
    """The file's extension, in lower case."""
    notices: tuple[str, ...] = ()
    """What the user should know of how it was read."""
    infrared: np.ndarray | None = None
    """A film scanner's infrared picture: upright, the photo's height x width, of the photo's type. Dust is dark."""
    no_data: float | None = None
    """The value that stands for "nothing was measured here" in a GeoTIFF, as it is in `photo.pixels`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit(Export):
    """What was done to a source, and how the result is to be written."""

    mask: np.ndarray | None = None
    """What was filled, over the canvas. A fill may leave pixels as they were, and still hide something."""
    placement: Placement = UNMOVED
    """Where the source's photo lies on the canvas."""
    generated: bool = False
    """Whether a generative model drew or guided any of it. If not, the fills are made of the photo's own pixels."""

    def move(self, source: Source, canvas: Box, orientation: int, hole: Callable[[], np.ndarray]) -> Move:
        return Move(source.photo.box, self.placement, canvas, source.metadata.orientation, orientation, hole)

    def keeps_frame(self, source: Source, canvas: Box) -> bool:
        return self.placement == UNMOVED and self.size(canvas) == canvas == source.photo.box

    def stored_crop(self, source: Source, canvas: Box) -> tuple[Box, int] | None:
        """If the canvas is only a part of the stored picture, turned or flipped: that part, and its orientation."""
        box = source.photo.box
        stored = Box(0, 0, *box.shape[:: -1 if source.orientation > 4 else 1])
        placement = Placement.of(upright_matrix(source.orientation, stored.width, stored.height)).then(self.placement)
        part = placement.inverse.bounds(canvas)
        if not placement.is_exact or part & stored != part or self.size(canvas) != canvas:
            return None
        turns = [n for n in range(1, 9) if np.array_equal(upright_matrix(n, 0, 0)[:2, :2], placement.matrix[:2, :2])]
        return part, turns[0]

    def hole(self, source: Source, photo: Photo, adjusted: bool = False) -> np.ndarray:
        """Over `photo`: all that was filled, replaced or added. If it was resampled, changes cannot be told.

        What was only `adjusted`, in its light or colour, still shows the same things, and counts only if asked for.
        """
        old = source.photo
        hole = np.ones(photo.box.shape, bool)
        alike = (photo.space, photo.pixels.dtype) == (old.space, old.pixels.dtype)
        if not self.placement.is_exact:
            hole = ~self.placement.covers(old.box, photo.box)
        elif (inner := self.placement.bounds(old.box) & photo.box).area:
            channels = min(old.pixels.shape[2], photo.pixels.shape[2])
            before = self.placement.turned(old.pixels[self.placement.inverse.bounds(inner).slices])[..., :channels]
            after = photo.pixels[inner.slices][..., :channels]
            filled = np.broadcast_to(False, inner.shape) if self.mask is None else self.mask[inner.slices]
            hole[inner.slices] = False
            if alike and (adjusted or not _is_adjusted(before, after, filled)):
                for channel in range(channels):  # several times quicker than all of them at once
                    hole[inner.slices] |= after[..., channel] != before[..., channel]
        return hole if self.mask is None else hole | self.mask


def _is_adjusted(before: np.ndarray, after: np.ndarray, filled: np.ndarray) -> bool:
    """Whether much has changed besides what was `filled`, and has kept its pattern of light and dark."""
    step = 1 + max(filled.shape) // 256
    old, new = (np.nan_to_num(to_unit(each[::step, ::step])) for each in (before, after))
    changed = (old != new).any(2) & ~filled[::step, ::step]
    if changed.mean() < LEAST_ADJUSTED:
        return False
    old, new = (each[changed].mean(1, dtype=float) for each in (old, new))
    return bool(np.ptp(old) and np.ptp(new) and np.corrcoef(old, new)[0, 1] > LEAST_LIKENESS)


@dataclass(frozen=True, eq=False)
class Output:
    photo: Photo
    """Upright, and within what the format can hold."""
    source: Source
    same_kind: bool
    """Whether it has the source's format, channels, depth and colour space."""
    edit: Edit
    dropped: list[str]
    """The codec adds what it leaves out."""
    turn: int | None = None
    """The orientation to store it at, if the codec has chosen one."""

    @property
    def orientation(self) -> int:
        """A file of the same kind stays stored the way it was; any other is stored upright."""
        return self.turn or (self.source.orientation if self.same_kind else 1)

    @property
    def stored(self) -> np.ndarray:
        return as_stored(self.photo.pixels, self.orientation)

    @property
    def bits(self) -> int:
        """Of each sample, for a format that can keep the source's own depth."""
        if self.same_kind and self.edit.depth:
            return min(self.edit.depth, 8 * self.photo.pixels.itemsize)
        return self.source.bits if self.same_kind else 8 * self.photo.pixels.itemsize

    @property
    def lossless(self) -> bool:
        """For a format that can be either."""
        return self.source.lossless and self.edit.quality is None

    @cached_property
    def hole(self) -> np.ndarray:
        return self.edit.hole(self.source, self.photo)

    @cached_property
    def changed(self) -> np.ndarray:
        """The hole, and what was adjusted."""
        return self.edit.hole(self.source, self.photo, adjusted=True)

    def infrared(self) -> np.ndarray | None:
        """The source's, H x W x 1 as it is to be stored: moved with the picture, and smoothed over in the hole."""
        if self.source.infrared is None:
            return None
        plane = companions.placed(self.source.infrared[..., None], self.edit.placement, self.photo.box)
        companions.smooth_over(plane, companions.reach(self.hole, self.edit.placement))
        return as_stored(convert_depth(plane, self.photo.pixels.dtype), self.orientation)

    @property
    def move(self) -> Move:
        return self.edit.move(self.source, self.photo.box, self.orientation, lambda: self.hole)

    @property
    def retouched(self) -> bool:
        """Whether anything was filled, painted or added. Cropping, turning and resizing do not count."""
        if self.edit.generated or (self.edit.mask is not None and self.edit.mask.any()):
            return True
        return self.photo.pixels is not self.source.photo.pixels and bool(self.changed.any())

    def metadata(self, gain_map: int | None = None) -> Metadata:
        """The source's, made true of the result. `gain_map` is the length of the one that will follow it."""
        metadata = self.source.metadata
        if self.edit.strip_metadata:
            return metadata.stripped(self.orientation)
        if self.edit.srgb or (self.photo.space != self.source.photo.space and self.photo.space.model == "rgb"):
            metadata = metadata.in_srgb()
        stored = Photo(self.stored, self.photo.space)
        metadata, dropped = metadata.refreshed(stored, self.orientation, gain_map, self.move)
        self.dropped.extend(extra for extra in dropped if extra not in self.dropped)
        return metadata.retouched(self.edit.generated) if self.retouched else metadata
