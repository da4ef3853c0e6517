"""JPEG."""

from dataclasses import replace

import numpy as np

from daftgan_core.formats import extras
from daftgan_core.formats.codecs import gain_map, jpeg_blocks, jpeg_metadata
from daftgan_core.formats.metadata import exif, segments
from daftgan_core.formats.samples import model_of
from daftgan_core.formats.source import Edit, Output, Source
from daftgan_core.imaging.colour import ColourSpace, adobe_rgb_profile
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored, upright
from daftgan_core.imaging.photo import Photo


def read(data: bytes) -> Source:
    closed = data + bytes(2) + segments.END  # some cameras leave the end marker out
    parts, end = segments.split(closed)
    unended = end > len(data)
    data = data if end <= len(data) else data + segments.END
    # Only what decoding needs, so that Pillow neither parses nor trips over the rest.
    bare = [p for p in parts if not p.is_metadata or p.marker in (segments.APP0, segments.APP14)]
    pixels = jpeg_blocks.decode(segments.join(bare))
    # The decoder pads missing data with mid-grey and carries on, so a doubtful file's blocks are counted.
    if unended or np.isin(pixels[-4:, -4:], (127, 128)).all():
        jpeg_blocks.check_complete(segments.split(data)[0])
    metadata, icc = jpeg_metadata.read(parts)
    gain, found = gain_map.find(data, parts, end)
    found = ([extras.GAIN_MAP] if gain else []) + found + jpeg_metadata.private(parts)[1]
    if not icc and pixels.shape[2] == 3 and exif.is_adobe_rgb(metadata.exif):
        icc = adobe_rgb_profile()
    space = ColourSpace("cmyk" if pixels.shape[2] == 4 else model_of(pixels), icc)
    photo = Photo(upright(pixels, metadata.orientation), space)
    return Source(photo, "JPEG", data, metadata, metadata.orientation, lossless=False, extras=tuple(found))


def can_rewrite(source: Source, edit: Edit, canvas: Box) -> bool:
    """Whether its untouched blocks can be kept: the canvas must be a part of it that starts on their grid."""
    parts = segments.split(source.data)[0]
    crop = edit.stored_crop(source, canvas)
    if edit.quality is not None or crop is None or not jpeg_blocks.can_rewrite(parts):
        return False
    return not np.any(np.mod(crop[0][:2], jpeg_blocks.unit(parts)))


def write(output: Output) -> bytes:
    source = output.source
    edit = output.edit
    icc = output.photo.space.icc
    old, end = segments.split(source.data) if source.format == "JPEG" else ([], 0)
    parts = old if output.same_kind else []
    private = [] if edit.strip_metadata else jpeg_metadata.private(parts)[0]
    private = [part for part in private if edit.keeps_unknown or part.marker == segments.COMMENT]
    if parts and not edit.strip_metadata and not jpeg_metadata.read(parts)[1]:  # its EXIF names the space
        icc = None
    crop = edit.stored_crop(source, output.photo.box)
    keeps_blocks = bool(parts) and can_rewrite(source, edit, output.photo.box)
    if crop and keeps_blocks:
        output = replace(output, turn=crop[1])  # turning and flipping change only the orientation
        before = as_stored(source.photo.pixels, source.orientation)
        coded = jpeg_blocks.rewrite(parts, before, output.stored, part=crop[0])
    else:
        parts = jpeg_blocks.encode(output.stored, edit.quality or 95)
        coded = [part for part in parts if not part.is_metadata]

    has_gain = extras.GAIN_MAP in source.extras and old and not edit.strip_metadata  # its settings are metadata
    gain = gain_map.find(source.data, old, end)[0] if has_gain else None
    refilled = gain_map.refill(gain, output) if gain else None
    metadata = output.metadata(len(refilled) if refilled else None)
    if not jpeg_metadata.bodies(parts, jpeg_metadata.JFIF):  # as in CMYK, and in most cameras' files
        metadata = metadata.with_resolution_in_exif()
    restated = bool(edit.ppi) or edit.strip_metadata or not keeps_blocks
    header = jpeg_metadata.write(metadata, icc, parts, fresh=restated)
    if refilled is None:
        return segments.join([*header, *private, *coded])
    output.dropped.remove(extras.GAIN_MAP)
    return gain_map.attach([*header, *private, *gain_map.signature(old)], coded, refilled, old)
