"""The HDR gain map that phones append to a JPEG. It is a picture of the scene too, so it is filled along with it."""

import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np

from daftgan_core.formats import companions, extras
from daftgan_core.formats.codecs import jpeg_blocks, jpeg_metadata
from daftgan_core.formats.metadata import ifd, segments
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.record import UNREADABLE
from daftgan_core.formats.metadata.segments import APP2, Segment
from daftgan_core.formats.source import Output
from daftgan_core.imaging.filters import dilate, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import UNMOVED, Placement

LARGE_THUMBNAIL = 1
BLUR = 2
"""Pixels of the map that a thing reaches past its outline, since the map was blurred when it was shrunk."""
_SIGNS = (b"hdr-gain-map/1.0", b"hdrgainmap", b"HDRGainMap", jpeg_metadata.ISO_GAIN_MAP)


def find(data: bytes, primary: list[Segment], end: int) -> tuple[list[Segment] | None, list[str]]:
    """Return the gain map among the streams that follow offset `end`, and the names of whatever else follows."""
    found = None
    others = set[str]()
    between = b""
    count = 0
    kinds = _kinds(primary)
    while (start := data.find(segments.START + b"\xff", end)) >= 0 and b"ftyp" not in data[end:start]:
        try:
            parts, after = segments.split(data, start)
        except ValueError:
            break
        between = between + data[end:start]
        end = after
        count = count + 1
        if found is None and any(sign in part.payload for part in parts if part.is_metadata for sign in _SIGNS):
            found = parts
        else:
            preview = count < len(kinds) and kinds[count] >> 16 & 0xFF == LARGE_THUMBNAIL
            others.add(extras.PREVIEWS if preview else extras.FURTHER_PICTURES)
    if b"ftyp" in (between := between + data[end:]):
        others.add(extras.VIDEO)
    elif rest := between.strip(b"\0\xff\r\n"):
        others.add(extras.TRAILER if extras.holds_no_picture(rest) else extras.UNKNOWN_TRAILER)
    return found, sorted(others)


def _kinds(primary: list[Segment]) -> list[int]:
    """What the multi-picture index says that each picture is."""
    with suppress(*UNREADABLE):
        index = ifd.parse(jpeg_metadata.bodies(primary, jpeg_metadata.MPF)[0])
        return [kind for (kind,) in struct.iter_unpack(index.order + "I12x", index.tags[0xB002].value)]
    return []


def refill(parts: list[Segment], output: Output) -> bytes:
    """Return the gain map `parts` for the result: moved with the picture, and filled where that was."""
    old = jpeg_blocks.decode(segments.join(parts))
    move = output.move
    placement, canvas = _placement(move, Box.of(old))
    gain = companions.placed(old, placement, canvas)
    hole = resize(as_stored(output.hole, output.orientation).astype(np.float32), canvas.shape) > 0
    hole = companions.reach(dilate(hole, BLUR), placement)
    if hole.any():
        box = Box.around(hole).grown(32) & canvas
        colours = np.ascontiguousarray(output.stored)
        light = resize(colours, canvas.shape)[box.slices].mean(2, dtype=np.float32) / 255
        gain[box.slices][hole[box.slices]] = _predict(gain[box.slices], light, hole[box.slices])
    if (placement, canvas) == (UNMOVED, Box.of(old)) and jpeg_blocks.can_rewrite(parts):
        tables, coded = parts, jpeg_blocks.rewrite(parts, old, gain)
    else:
        tables = jpeg_blocks.encode(gain)
        coded = [part for part in tables if not part.is_metadata]
    metadata, icc = jpeg_metadata.read(parts)
    kept = metadata.without_private() if output.edit.strip_private else metadata
    turn = output.orientation if metadata.orientation == move.old_orientation else metadata.orientation
    exif = kept.exif and kept.refreshed(Photo.from_array(gain), turn)[0].exif
    header = jpeg_metadata.write(replace(kept, exif=exif, photoshop=None), icc, tables, fresh=False)
    return segments.join([*header, *signature(parts), *coded])


def _placement(move: Move, gain: Box) -> tuple[Placement, Box]:
    """Where the old map lies on the new one, and the new one's size. It keeps its scale against the picture."""
    old_scale = np.array([gain.width, gain.height]) / move.old_size
    swapped = abs(move.matrix[0, 1]) > abs(move.matrix[0, 0])
    size = np.maximum(np.rint(move.new_size * old_scale[:: -1 if swapped else 1]), 1)
    matrix = np.diag([*size / move.new_size, 1]) @ move.matrix @ np.diag([*1 / old_scale, 1])
    return Placement.of(matrix), Box(0, 0, int(size[1]), int(size[0]))


def _predict(gain: np.ndarray, light: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Gain mostly follows brightness: fit that around the hole, and carry what is left across it."""
    terms = np.dstack([np.ones_like(light), light, light**2])
    known = terms[~hole]
    wanted = gain[~hole].astype(np.float32)
    expected = terms @ np.linalg.solve(
        known.T @ known + 1e-3 * (len(known) + 1) * np.diag([1e-3, 1, 1]), known.T @ wanted
    )
    return np.asarray(np.rint(expected + spread(gain - expected, ~hole)).clip(0, 255)[hole])


def signature(parts: list[Segment]) -> list[Segment]:
    return [part for part in parts if part.payload.startswith(jpeg_metadata.ISO_GAIN_MAP)]


def attach(header: list[Segment], coded: list[Segment], gain_map: bytes, original: list[Segment]) -> bytes:
    """Return the primary picture with a multi-picture index, followed by the gain map."""
    kinds = listed if len(listed := _kinds(original)) == 2 else [0x030000, 0]

    def primary(length: int) -> bytes:
        origin = len(segments.join(header)) - len(segments.END) + 4 + len(jpeg_metadata.MPF)
        index = ifd.Directory(">", {0xB000: ifd.Tag(ifd.UNDEFINED, b"0100")})
        index.set(0xB001, ifd.LONG, 2)
        entries = struct.pack(">8I", kinds[0], length, 0, 0, kinds[1], len(gain_map), max(0, length - origin), 0)
        index.tags[0xB002] = ifd.Tag(ifd.UNDEFINED, entries)
        return segments.join([*header, Segment(APP2, jpeg_metadata.MPF + ifd.serialise(index)), *coded])

    return primary(len(primary(0))) + gain_map
