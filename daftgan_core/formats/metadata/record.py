"""The metadata that travels between formats, and making it true of an edited picture."""

import io
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from xml.parsers.expat import ExpatError

from PIL import Image

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import exif, ifd, names, panorama, photoshop, private, provenance, xmp
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.imaging.photo import Photo

UNREADABLE = (ValueError, struct.error, ExpatError, LookupError)
UNKNOWN_DPI = (72, 72)
"""What writers of EXIF put when they do not know."""
_DAMAGED = b"?"

Change = Callable[[bytes], bytes]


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
            return bool(self.xmp and b"/panorama/" in self.xmp and panorama.is_full(xmp.parse(self.xmp)))
        except UNREADABLE:
            return False

    def with_resolution(self, ppi: int) -> "Metadata":
        """In every place that states one."""
        return replace(self, dpi=(ppi, ppi))._changed(
            lambda block: exif.with_resolution(block, (ppi, ppi)) if 282 in ifd.parse(block).tags else block,
            lambda packet: xmp.with_resolution(packet, ppi),
            lambda resources: photoshop.with_resolution(resources, ppi),
        )

    def with_resolution_in_exif(self) -> "Metadata":
        """For a file that has no other place for it."""
        stated = exif.resolution(self.exif)
        if not self.dpi or stated == self.dpi or stated not in (None, UNKNOWN_DPI):
            return self
        return replace(self, exif=exif.with_resolution(self.exif, self.dpi))

    def in_srgb(self) -> "Metadata":
        """For a picture whose colours were converted."""
        return self._changed(exif.in_srgb, xmp.in_srgb, photoshop.without_profile)

    def without_private(self) -> "Metadata":
        return self._changed(private.delete_from_exif, private.delete_from_xmp, private.delete_from_iptc)

    def retouched(self, generated: bool) -> "Metadata":
        """Say so, and whether a generative model did it."""
        return replace(self, xmp=provenance.retouched(self.xmp, generated))

    def _changed(self, of_exif: Change, of_xmp: Change, of_photoshop: Change) -> "Metadata":
        """A block that cannot be changed becomes one that cannot be read, which `refreshed` leaves out and names."""

        def changed(block: bytes | None, change: Change) -> bytes | None:
            try:
                return block and change(block)
            except UNREADABLE:
                return _DAMAGED

        blocks = changed(self.exif, of_exif), changed(self.xmp, of_xmp), changed(self.photoshop, of_photoshop)
        return Metadata(*blocks, self.dpi)

    def stripped(self, turn: int) -> "Metadata":
        """Keep only what is needed to show and print the picture properly."""
        stated = exif.resolution(self.exif)
        dpi = self.dpi or (None if stated == UNKNOWN_DPI else stated)
        return Metadata(exif.only_orientation(turn) if turn != 1 else None, dpi=dpi)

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
        gone = names.Names(())
        if self.xmp:
            try:
                packet, dropped, gone = xmp.refreshed(self.xmp, turn, thumbnail, gain_map, move)
                new = replace(new, xmp=packet)
            except UNREADABLE:
                new = replace(new, xmp=None)
                dropped = ["damaged XMP"]
        if self.exif:
            try:
                block = names.delete_from_exif(self.exif, gone) if gone.spelt else self.exif
                block, blanked = exif.refreshed(block, turn, thumbnail, move)
                new = replace(new, exif=block)
                dropped += [extras.NOTE_PREVIEW] if blanked else []
            except UNREADABLE:
                new = replace(new, exif=self.stripped(turn).exif)
                dropped.append("damaged EXIF")
        elif turn != 1:
            new = replace(new, exif=exif.only_orientation(turn))
        if self.photoshop:
            resources = names.delete_from_iptc(self.photoshop, gone) if gone.spelt else self.photoshop
            new = replace(new, photoshop=photoshop.refreshed(resources, thumbnail, move))
        return new, dropped
