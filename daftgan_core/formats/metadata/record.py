"""The metadata that travels between formats, and making it true of an edited picture."""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from xml.parsers.expat import ExpatError

from PIL import Image

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import exif, photoshop, xmp
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.imaging.photo import Photo

UNREADABLE = (ValueError, struct.error, ExpatError, LookupError)


@dataclass(frozen=True)
class Metadata:
    exif: bytes | None = None
    """A TIFF stream, with no "Exif" prefix."""
    xmp: bytes | None = None
    photoshop: bytes | None = None
    """Image resources, IPTC among them."""
    dpi: tuple[float, float] | None = None

    @property
    def orientation(self) -> int:
        try:
            return exif.orientation(self.exif)
        except UNREADABLE:
            return 1

    @property
    def is_full_panorama(self) -> bool:
        """Whether its left and right edges meet."""
        try:
            return bool(self.xmp and b"/panorama/" in self.xmp and xmp.is_full_panorama(self.xmp))
        except UNREADABLE:
            return False

    def with_resolution(self, ppi: int) -> "Metadata":
        """In every place that states one. What cannot be read is dropped later."""
        new = replace(self, dpi=(ppi, ppi))
        with suppress(*UNREADABLE):
            new = replace(new, exif=self.exif and exif.with_resolution(self.exif, ppi))
        with suppress(*UNREADABLE):
            new = replace(new, xmp=self.xmp and xmp.with_resolution(self.xmp, ppi))
        return replace(new, photoshop=self.photoshop and photoshop.with_resolution(self.photoshop, ppi))

    def stripped(self, turn: int) -> "Metadata":
        """Keep only what is needed to show and print the picture properly."""
        return Metadata(exif.only_orientation(turn) if turn != 1 else None, dpi=self.dpi)

    def refreshed(
        self, stored: Photo, turn: int, gain_map: int | None = None, move: Move | None = None
    ) -> tuple["Metadata", list[str]]:
        """Return metadata with no trace of the old picture, and what had to be dropped for that.

        `stored` is the new picture as it will be stored, at orientation `turn`, or a small copy of it.
        """

        @cache
        def thumbnail(side: int) -> bytes:
            Image.fromarray(stored.preview(side)).save(out := io.BytesIO(), "JPEG", quality=80, optimize=True)
            return out.getvalue()

        new = self
        dropped = list[str]()
        names = set[str]()
        if not self.exif and turn != self.orientation:
            new = replace(new, exif=exif.only_orientation(turn))
        if self.exif:
            try:
                block, blanked = exif.refreshed(self.exif, turn, thumbnail, move)
                new = replace(new, exif=block)
                dropped = [extras.NOTE_PREVIEW] if blanked else []
            except UNREADABLE:
                new = replace(new, exif=self.stripped(turn).exif)
                dropped = ["damaged EXIF"]
        if self.xmp:
            try:
                packet, embedded, names = xmp.refreshed(self.xmp, turn, thumbnail, gain_map, move)
                new = replace(new, xmp=packet)
                if embedded:
                    dropped.append(extras.IN_XMP)
            except UNREADABLE:
                new = replace(new, xmp=None)
                dropped = [*dropped, "damaged XMP"]
        if self.photoshop:
            new = replace(new, photoshop=photoshop.refreshed(self.photoshop, thumbnail, move, names))
        return new, dropped
