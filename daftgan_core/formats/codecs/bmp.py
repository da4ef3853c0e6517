"""BMP. It is written here because Pillow's header can name neither alpha nor a profile."""

import io
import struct

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, pack_bits, to_indices
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size


def read(data: bytes) -> Source:
    image = BmpImageFile(io.BytesIO(data))
    check_size(*image.size)
    header = int.from_bytes(data[14:18], "little")
    palette = None
    icc = None
    bits = data[24 if header == 12 else 28]
    if image.mode == "P":
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        pixels = palette.take(np.asarray(image), 0, mode="clip")
    else:
        pixels = np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))
        palette = np.array([[0], [255]], np.uint8) if image.mode == "1" else None
    if header >= 124 and data[70:74] == b"DEBM":
        start, size = struct.unpack_from("<II", data, 126)
        icc = data[14 + start : 14 + start + size]
    dpi = image.info.get("dpi", (0, 0))
    metadata = Metadata(dpi=dpi if all(dpi) else None)
    return Source(Photo(pixels, ColourSpace(model_of(pixels), icc)), "BMP", b"", metadata, 1, min(bits, 8), palette)


def write(output: Output) -> bytes:
    pixels = output.stored
    icc = output.photo.space.icc or b""
    source = output.source
    (height, width, channels) = pixels.shape
    palette = np.zeros((0, 3), np.uint8)
    if output.same_kind and source.palette is not None:
        bits, palette = source.bits, source.palette
        rows = pack_bits(to_indices(pixels, palette), bits)
    elif channels == 1:
        bits = 8
        palette = np.arange(256, dtype=np.uint8)[:, None]
        rows = pixels[..., 0]
    else:
        bits = 32 if output.photo.has_alpha else 24
        rows = pixels[..., [2, 1, 0, 3][:channels]].reshape(height, -1)
    table = np.pad(np.broadcast_to(palette[:, ::-1], (len(palette), 3)), ((0, 0), (0, 1))).tobytes()
    body = np.pad(rows[::-1], ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    dots = [round(d / 0.0254) for d in source.metadata.dpi or (0, 0)]
    header = struct.pack("<iiHHIIiiII", width, height, 1, bits, 3 * (bits == 32), len(body), *dots, len(palette), 0)
    if bits == 32 or icc:
        header += struct.pack(
            "<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000 * (bits == 32), b"DEBM" if icc else b"BGRs"
        )
        header += struct.pack("<4I", 4, 124 + len(table) + len(body) if icc else 0, len(icc), 0)
    start = 18 + len(header) + len(table)
    return (
        b"BM"
        + struct.pack("<4I", start + len(body) + len(icc), 0, start, 4 + len(header))
        + header
        + table
        + body
        + icc
    )
