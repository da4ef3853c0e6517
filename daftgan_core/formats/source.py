"""What a codec returns from a file, and what it is given to write one."""

from dataclasses import dataclass, field

import numpy as np

from daftgan_core.formats.metadata.record import Metadata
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
    """Embedded things that could show what was removed, and are never written."""
    suffix: str = ""
    """The file's extension, in lower case."""


@dataclass(frozen=True, eq=False)
class Output:
    photo: Photo
    """Upright, and within what the format can hold."""
    source: Source
    same_kind: bool
    """Whether it has the source's format, channels, depth and colour space."""
    strip_metadata: bool
    dropped: list[str]
    """The codec adds what it leaves out."""

    @property
    def orientation(self) -> int:
        """A file of the same kind stays stored the way it was; any other is stored upright."""
        return self.source.orientation if self.same_kind else 1

    @property
    def stored(self) -> np.ndarray:
        return as_stored(self.photo.pixels, self.orientation)

    def metadata(self, gain_map: int | None = None) -> Metadata:
        if self.strip_metadata:
            return self.source.metadata.stripped(self.orientation)
        stored = Photo(self.stored, self.photo.space)
        size = None if self.photo.box == self.source.photo.box else stored.box.shape[::-1]
        metadata, dropped = self.source.metadata.refreshed(stored, self.orientation, gain_map, size)
        self.dropped.extend(dropped)
        return metadata
