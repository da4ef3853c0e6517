"""JPEG."""

import numpy as np

from daftgan_core.formats.codecs import gain_map, jpeg_blocks, jpeg_metadata
from daftgan_core.formats.metadata import segments
from daftgan_core.formats.samples import model_of
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.orientation import as_stored, upright
from daftgan_core.imaging.photo import Photo

GAIN_MAP = "the HDR gain map"


def read(data: bytes) -> Source:
    closed = data + bytes(2) + segments.END  # some cameras leave the end marker out
    parts, end = segments.split(closed)
    unended, data = end > len(data), data if end <= len(data) else data + segments.END
    # Only what decoding needs, so that Pillow neither parses nor trips over the rest.
    bare = [p for p in parts if not p.is_metadata or p.marker in (segments.APP0, segments.APP14)]
    pixels = jpeg_blocks.decode(segments.join(bare))
    # The decoder pads missing data with mid-grey and carries on, so a doubtful file's blocks are counted.
    if unended or np.isin(pixels[-4:, -4:], (127, 128)).all():
        jpeg_blocks.check_complete(segments.split(data)[0])
    metadata, icc = jpeg_metadata.read(parts)
    gain, trailer = gain_map.find(data, end)
    extras = [GAIN_MAP] * bool(gain) + ["previews, depth maps or video after the picture"] * trailer
    extras += sorted({f"a private APP{p.marker - segments.APP0} segment" for p in parts if jpeg_metadata.is_foreign(p)})
    space = ColourSpace("cmyk" if pixels.shape[2] == 4 else model_of(pixels), icc)
    photo = Photo(upright(pixels, metadata.orientation), space)
    return Source(photo, "JPEG", data, metadata, metadata.orientation, lossless=False, extras=tuple(extras))


def write(output: Output) -> bytes:
    source, new, icc = output.source, output.stored, output.photo.space.icc
    parts, end = segments.split(source.data) if output.same_kind else ([], 0)
    if not (parts and output.photo.box == source.photo.box and jpeg_blocks.can_rewrite(parts)):
        parts = jpeg_blocks.encode(new)
        header = jpeg_metadata.write(output.metadata(), icc, parts, fresh=True)
        return segments.join([*header, *(part for part in parts if not part.is_metadata)])

    old = as_stored(source.photo.pixels, source.orientation)
    coded = jpeg_blocks.rewrite(parts, old, new)
    gain = None if output.strip_metadata else gain_map.find(source.data, end)[0]  # its settings are metadata
    refilled = gain_map.refill(gain, old, new) if gain else None
    header = jpeg_metadata.write(output.metadata(len(refilled) if refilled else None), icc, parts, fresh=False)
    header += [part for part in parts if jpeg_metadata.is_plain(part) and not output.strip_metadata]
    if refilled is None:
        return segments.join([*header, *coded])
    output.dropped.remove(GAIN_MAP)
    return gain_map.attach([*header, *gain_map.signature(parts)], coded, refilled, parts)
