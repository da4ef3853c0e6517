"""Coding a JPEG's pixels, and changing some of them without touching the rest."""

import io

import cv2
import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from daftgan_core.formats.codecs.jpeg_scans import HUFFMAN, PROGRESSIVE, SEQUENTIAL, Coefficients, samplings
from daftgan_core.formats.metadata import segments
from daftgan_core.formats.metadata.segments import Segment
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import check_size

_DCT = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
_ZIGZAG = sorted(range(64), key=lambda n: (n // 8 + n % 8, n // 8 if (n // 8 + n % 8) % 2 else n % 8))
_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32)


def decode(data: bytes) -> np.ndarray:
    image = JpegImageFile(io.BytesIO(data))
    check_size(*image.size)
    image.decodermaxblock = len(data)  # the arithmetic decoder cannot wait for more
    return np.atleast_3d(np.asarray(image))


def encode(pixels: np.ndarray, quality: int = 95) -> list[Segment]:
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[pixels.shape[2]]
    image = Image.new(mode, pixels.shape[1::-1], None)
    for top in range(0, len(pixels), 128):  # Pillow holds the GIL while it copies
        strip = pixels[top : top + 128]
        image.paste(Image.frombytes(mode, strip.shape[1::-1], strip.tobytes()), (0, top))
    image.save(out := io.BytesIO(), "JPEG", quality=quality, subsampling=0)
    return segments.split(out.getvalue())[0]


def can_rewrite(parts: list[Segment]) -> bool:
    """False for the rare arithmetic-coded and lossless JPEGs."""
    return next(part.marker for part in parts if part.is_frame) in (*SEQUENTIAL, PROGRESSIVE)


def unit(parts: list[Segment]) -> np.ndarray:
    """The height and width of the grid that its blocks lie on."""
    return np.asarray(8 * np.max(samplings(next(part for part in parts if part.is_frame)), 0))


def rewrite(
    parts: list[Segment], old: np.ndarray, new: np.ndarray, ycc: bool | None = None, part: Box | None = None
) -> list[Segment]:
    """Return the tables and scans of `parts`, which decode to `old`, with new blocks where `new` differs.

    `ycc` is for a stream whose container says whether it holds luma and chroma. If `new` shows only a `part`, that must
    start on the grid.
    """
    whole = Box.of(old)
    part = part or whole
    old = old[part.slices]
    changed = Box.around((old != new).reshape(len(old), -1))
    channels = old.shape[2]
    touched = Box(changed.top, changed.left // channels, changed.bottom, -(-changed.right // channels))
    if not touched.area and part == whole:
        return [each for each in parts if not each.is_metadata]
    coefficients = _coefficients(parts)
    if part != whole:
        coefficients.crop(part)
    luma_and_chroma = _is_ycc(parts, coefficients) if ycc is None else ycc
    _recode_area(coefficients, old, new, touched, luma_and_chroma)
    # Blocks that a crop cuts through still hold what was cropped off, past the picture's edge.
    height, width = part.shape
    if part.bottom < whole.bottom:
        _recode_area(coefficients, old, new, Box(height - 1, 0, height, width), luma_and_chroma, padding=True)
    if part.right < whole.right:
        _recode_area(coefficients, old, new, Box(0, width - 1, height, width), luma_and_chroma, padding=True)
    return coefficients.segments()


def _recode_area(
    coefficients: Coefficients,
    old: np.ndarray,
    new: np.ndarray,
    area: Box,
    luma_and_chroma: bool,
    padding: bool = False,
) -> None:
    """Code again the blocks in `area` where `new` differs from `old`; with `padding`, all that reach past the edge."""
    unit = coefficients.unit
    left = area.left // unit[1] * unit[1]
    right, bottom = -(-area.right // unit[1]) * unit[1], -(-area.bottom // unit[0]) * unit[0]
    for top in range(area.top // unit[0] * unit[0], area.bottom, 16 * unit[0]):
        box = Box(top, left, min(top + 16 * unit[0], bottom), right)
        inside = box & Box.of(old)
        beyond = ((0, box.height - inside.height), (0, box.width - inside.width))
        differs = (old[inside.slices] != new[inside.slices]).any(2)
        differs = np.pad(differs, beyond, constant_values=True) if padding else np.pad(differs, beyond, "edge")
        values = np.pad(new[inside.slices], (*beyond, (0, 0)), "edge").astype(np.float32)
        planes = (255 - values if new.shape[2] == 4 else values) - 128  # Adobe stores inks inverted
        if luma_and_chroma:
            planes[..., :3] = values[..., :3] @ _TO_YCC.T - [128, 0, 0]
        for n, plane in enumerate(coefficients.planes):
            step = unit // plane.sampling  # pixels that one block spans
            _recode(plane.blocks[top // step[0] :, left // step[1] :], planes[..., n], differs, step, plane.quantiser)


def check_complete(parts: list[Segment]) -> None:
    if can_rewrite(parts):
        _coefficients(parts)


def _coefficients(parts: list[Segment]) -> Coefficients:
    # Frames from video cameras leave out the standard Huffman tables.
    standard = [part for part in encode(np.zeros((1, 1, 3), np.uint8)) if part.marker == HUFFMAN]
    return Coefficients([*standard, *parts])


def _is_ycc(parts: list[Segment], coefficients: Coefficients) -> bool:
    """Decide as libjpeg does."""
    adobe = [part.payload[11] for part in parts if part.marker == segments.APP14 and part.payload.startswith(b"Adobe")]
    if len(coefficients.planes) != 3:
        return len(coefficients.planes) == 4 and any(adobe[-1:])
    if any(part.marker == segments.APP0 and part.payload.startswith(b"JFIF\0") for part in parts):
        return True
    return adobe[-1] != 0 if adobe else bytes(plane.identifier for plane in coefficients.planes) != b"RGB"


def _recode(blocks: np.ndarray, plane: np.ndarray, differs: np.ndarray, step: np.ndarray, table: np.ndarray) -> None:
    rows, columns = differs.shape // step
    stale = np.nonzero(differs.reshape(rows, step[0], columns, step[1]).any((1, 3)))
    sampled = cv2.resize(plane, (columns * 8, rows * 8), interpolation=cv2.INTER_AREA)
    spectra = _DCT @ sampled.reshape(rows, 8, columns, 8).swapaxes(1, 2)[stale] @ _DCT.T
    blocks[stale] = np.rint(spectra.reshape(-1, 64)[:, _ZIGZAG] / np.maximum(table, 1)).clip(-1023, 1023)
