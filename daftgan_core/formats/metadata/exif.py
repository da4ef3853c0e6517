"""EXIF blocks. They are edited in place, since maker notes hold offsets that nobody else can correct."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from daftgan_core.formats.metadata import exif_tags, ifd, segments
from daftgan_core.formats.metadata.exif_tags import overwrite
from daftgan_core.formats.metadata.geometry import Move

MOST_BYTES = segments.MOST_PAYLOAD - 6
SUBJECT_PLACES = (37396, 41492)
_COLOUR_SPACE = 40961
_COLORIMETRY = {301, 318, 319, 332, 34675, 42240}
"""The transfer function, white point, primaries, inks, profile and gamma."""
_PREVIEW = re.compile(rb"\xd8\xff[\xdb\xc4\xc0\xe0-\xef\xfe]")  # Sony and Minolta overwrite a preview's first byte

Thumbnailer = Callable[[int], bytes]
"""Returns a JPEG of the new picture, at most so many pixels long."""


def orientation(exif: bytes | None) -> int:
    values = ifd.parse(exif).numbers(ifd.ORIENTATION) if exif else ()
    return values[0] if values and 1 <= values[0] <= 8 else 1


def only_orientation(value: int) -> bytes:
    directory = ifd.Directory(">")
    directory.set(ifd.ORIENTATION, ifd.SHORT, value)
    return ifd.serialise(directory)


def blank_previews(data: bytes) -> bytes:
    """Overwrite every JPEG stream inside `data` with zeros, moving nothing."""
    out = bytearray(data)
    position = 1
    while found := _PREVIEW.search(data, position):
        start = found.start() - 1
        position = found.end()
        try:
            parts, end = segments.split(data, start)
        except ValueError:  # a preview may run on past the block's end
            parts, end = segments.split(data + bytes(1 << 16) + segments.END, start)[0], len(data)
        # Three bytes can match by chance; a real stream's first segments follow one another.
        chained = len(parts) > 2 and parts[0].position + len(parts[0].payload) + 4 == parts[1].position
        if chained and any(part.is_frame for part in parts):
            out[start:end], position = bytes(end - start), end
    return bytes(out)


def is_adobe_rgb(exif: bytes | None) -> bool:
    """Cameras say so with no profile: by an uncalibrated colour space, and the interoperability index R03."""
    with suppress(ValueError, KeyError, struct.error):
        details = ifd.parse(exif or b"").children[ifd.EXIF]
        return (
            details.numbers(_COLOUR_SPACE) != (1,)
            and details.children[ifd.INTEROPERABILITY].tags[1].value[:3] == b"R03"
        )
    return False


def refreshed(exif: bytes, turn: int, thumbnail: Thumbnailer, move: Move | None) -> tuple[bytes, bool]:
    """Return `exif` for a picture stored at orientation `turn`, with a new thumbnail.

    Also return whether a preview was blanked that cannot be made again.
    """
    if turn != 1 and ifd.ORIENTATION not in (bare := ifd.parse(exif)).tags:
        bare.set(ifd.ORIENTATION, ifd.SHORT, turn)
        exif = exif_tags.with_tags(exif, {ifd.ORIENTATION: bare.tags[ifd.ORIENTATION]})
    root = ifd.parse(exif)
    out = bytearray(exif)
    old = None
    spans = list[tuple[int, int]]()
    with suppress(ValueError, struct.error):
        old = ifd.parse(exif, root.following) if root.following else None
    for directory in filter(None, (old, root)):
        for starts, lengths in ((ifd.THUMBNAIL_OFFSET, ifd.THUMBNAIL_LENGTH), (ifd.STRIP_OFFSETS, ifd.STRIP_LENGTHS)):
            # In the first directory, strip tags are left-overs of a TIFF and point at nothing.
            if directory is old or starts == ifd.THUMBNAIL_OFFSET:
                spans += zip(directory.numbers(starts), directory.numbers(lengths), strict=False)
    for start, length in spans:
        if start >= 8:
            out[start : start + length] = bytes(len(out[start : start + length]))
    cleaned = blank_previews(bytes(out))
    blanked = cleaned != out
    out = bytearray(cleaned)

    details = root.children.get(ifd.EXIF, root)
    overwrite(out, root, ifd.ORIENTATION, [turn])
    if move and move.moves:
        for code, side in zip((40962, 40963), move.new_size.tolist(), strict=True):
            overwrite(out, details, code, [side])
        for code in SUBJECT_PLACES:
            if len(numbers := details.numbers(code)) >= 2:
                centre = np.rint(move.pixels(np.array([numbers[:2]]))[0]).astype(int).tolist()
                sides = [round(side * move.placement.scale) for side in numbers[2:]]
                overwrite(out, details, code, [*centre, *sides[:: 1 if move.matrix[0, 0] else -1]])
    out[root.link : root.link + 4] = bytes(4)
    if old and spans:
        _add_thumbnail(out, root, old, spans, thumbnail)
    return bytes(out), blanked


def resolution(exif: bytes | None) -> tuple[float, float] | None:
    """In dots an inch."""
    with suppress(ValueError, struct.error):
        return ifd.resolution(ifd.parse(exif or b""))
    return None


def with_resolution(exif: bytes | None, dpi: tuple[float, float]) -> bytes:
    stated = ifd.Directory(ifd.parse(exif).order if exif else ">")
    ifd.set_resolution(stated, dpi)
    return exif_tags.with_tags(exif, stated.tags) if exif else ifd.serialise(stated)


def in_srgb(exif: bytes) -> bytes:
    """Return `exif` with nothing that names another colour space."""
    root = ifd.parse(exif)
    out = bytearray(exif)
    details = root.children.get(ifd.EXIF, root)
    overwrite(out, details, _COLOUR_SPACE, [1])
    index = details.children[ifd.INTEROPERABILITY].tags.get(1) if ifd.INTEROPERABILITY in details.children else None
    if index and index.value.startswith(b"R03"):
        out[index.position : index.position + 3] = b"R98"
    return exif_tags.without(bytes(out), _COLORIMETRY)


def _add_thumbnail(
    out: bytearray, root: ifd.Directory, old: ifd.Directory, spans: list[tuple[int, int]], thumbnail: Thumbnailer
) -> None:
    # Reclaim the old thumbnail's room, and its directory's, when they end the block: edits must not grow it.
    ends = [t.position + len(t.value) for d in root.walk() for t in d.tags.values()] + [d.link + 4 for d in root.walk()]
    first = min(start for start, _ in spans)
    if max(ends) <= first and not any(out[first:]):
        del out[root.following if max(ends) <= root.following <= first <= old.link + 64 else first :]
    out += bytes(len(out) % 2)
    new = ifd.Directory(root.order, {code: old.tags[code] for code in (282, 283, 296) if code in old.tags})
    if ifd.ORIENTATION in old.tags:
        new.set(ifd.ORIENTATION, ifd.SHORT, orientation(bytes(out)))
    new.set(259, ifd.SHORT, 6)  # compression: JPEG
    for side in (160, 96, 48):
        picture = thumbnail(side)
        new.set(ifd.THUMBNAIL_LENGTH, ifd.LONG, len(picture))
        new.set(ifd.THUMBNAIL_OFFSET, ifd.LONG, 0)
        start = len(out) + len(new.pack(0))
        if start + len(picture) <= MOST_BYTES or len(out) > MOST_BYTES:
            new.set(ifd.THUMBNAIL_OFFSET, ifd.LONG, start)
            out[root.link : root.link + 4] = struct.pack(root.order + "I", len(out))
            out += new.pack(len(out)) + picture
            return
