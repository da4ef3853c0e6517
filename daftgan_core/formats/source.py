"""What a codec returns from a file, and what it is given to write one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored
from daftgan_core.imaging.photo import Photo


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


@dataclass(frozen=True, eq=False)
class Edit:
    """What was done to a source, and how the result is to be written."""

    mask: np.ndarray | None = None
    """What was filled, over the source's photo. A fill may leave pixels as they were, and still hide something."""
    origin: tuple[int, int] = (0, 0)
    """The row and column of the photo's corner, if the canvas was extended."""
    strip_metadata: bool = False
    quality: int | None = None
    """From 1 to 100, for a picture that is compressed afresh."""

    def move(self, source: Source, canvas: Box, orientation: int, hole: Callable[[], np.ndarray]) -> Move:
        return Move(source.photo.box.moved(*self.origin), canvas, source.metadata.orientation, orientation, hole)

    def hole(self, source: Source, photo: Photo) -> np.ndarray:
        """Over `photo`: all that was filled, changed or added."""
        old, hole = source.photo, np.ones(photo.box.shape, bool)
        inner = old.box.moved(*self.origin).slices
        alike = (photo.space, photo.pixels.dtype) == (old.space, old.pixels.dtype)
        channels = min(old.pixels.shape[2], photo.pixels.shape[2])
        hole[inner] = alike and (photo.pixels[inner][..., :channels] != old.pixels[..., :channels]).any(2)
        if self.mask is not None:
            hole[inner] |= self.mask
        return hole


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

    @property
    def orientation(self) -> int:
        """A file of the same kind stays stored the way it was; any other is stored upright."""
        return self.source.orientation if self.same_kind else 1

    @property
    def stored(self) -> np.ndarray:
        return as_stored(self.photo.pixels, self.orientation)

    @property
    def bits(self) -> int:
        """Of each sample, for a format that can keep the source's own depth."""
        return self.source.bits if self.same_kind else 8 * self.photo.pixels.itemsize

    @property
    def lossless(self) -> bool:
        """For a format that can be either."""
        return self.source.lossless and self.edit.quality is None

    @cached_property
    def hole(self) -> np.ndarray:
        return self.edit.hole(self.source, self.photo)

    @property
    def move(self) -> Move:
        return self.edit.move(self.source, self.photo.box, self.orientation, lambda: self.hole)

    def metadata(self, gain_map: int | None = None) -> Metadata:
        if self.edit.strip_metadata:
            return self.source.metadata.stripped(self.orientation)
        stored = Photo(self.stored, self.photo.space)
        metadata, dropped = self.source.metadata.refreshed(stored, self.orientation, gain_map, self.move)
        self.dropped.extend(dropped)
        return metadata
