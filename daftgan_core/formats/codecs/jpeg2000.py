"""JPEG 2000, as a JP2 file or a bare codestream."""

import struct
from contextlib import suppress

import imagecodecs
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats import extras
from daftgan_core.formats.codecs.heif_boxes import boxes, holds_credentials, pack
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, narrow, widen
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size
from daftgan_core.inference.control import cores

CODESTREAM = b"\xff\x4f\xff\x51"
EXIF = b"JpgTiffExif->JP2"
XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
INCH = 0.0254
_CMYK = b"\1\0\0\0\0\0\x0c"
_DESCRIPTIVE = (b"xml ", b"uuid", b"uinf", b"jp2i", b"asoc")


def read(data: bytes) -> Source:
    top = [(b"jp2c", data)] if data.startswith(CODESTREAM) else boxes(data)
    stream = dict(top[::-1])[b"jp2c"]
    header = dict(boxes(dict(top).get(b"jp2h", b""))[::-1])
    right, bottom, left, upper = struct.unpack_from(">4I", stream, 8)
    check_size(right - left, bottom - upper)
    if not stream.rstrip(b"\0").endswith(b"\xff\xd9"):
        raise ValueError("the JPEG 2000 data stops before its end")
    samples = np.atleast_3d(imagecodecs.jpeg2k_decode(data, numthreads=cores()))
    colour = header.get(b"colr", b"")
    if samples.dtype not in (np.uint8, np.uint16) or samples.shape[2] > 4 or colour == _CMYK:
        raise InputError("only grey and RGB JPEG 2000 of up to 16 unsigned bits is supported")
    bits = 8 if b"pclr" in header else stream[42] + 1
    pixels = widen(samples, bits)
    private = {body[:16]: body[16:] for name, body in top if name == b"uuid"}
    others = [(name, body) for name, body in top if name in _DESCRIPTIVE and body[:16] not in (EXIF, XMP)]
    return Source(
        Photo(pixels, ColourSpace(model_of(pixels), colour[3:] if colour[:1] in (b"\2", b"\3") else None)),
        "JPEG 2000",
        pack(
            [box for box in others if not holds_credentials(box)] + [box for box in header.items() if box[0] == b"res "]
        ),
        Metadata(private.get(EXIF, b"").removeprefix(b"Exif\0\0") or None, private.get(XMP), dpi=_resolution(header)),
        bits=bits,
        # The reversible wavelet can be cut short too, but no header says so.
        lossless=stream[stream.index(b"\xff\x52", 42) + 13] == 1,
        extras=(extras.CREDENTIALS,) if any(map(holds_credentials, top)) else (),
    )


def write(output: Output) -> bytes:
    source = output.source
    icc = output.photo.space.icc
    metadata = output.metadata()
    samples = np.ascontiguousarray(narrow(output.stored, output.bits))
    coded = imagecodecs.jpeg2k_encode(
        samples[..., 0] if samples.shape[2] == 1 else samples,
        0 if output.lossless else round(20 + 0.3 * (output.edit.quality or 92)),  # in decibels
        codecformat="jp2",
        colorspace=imagecodecs.JPEG2K.CLRSPC["GRAY" if samples.shape[2] < 3 else "SRGB"],
        bitspersample=output.bits,
        reversible=output.lossless,
        numthreads=cores(),
    )
    *front, (_, header), stream = boxes(bytes(coded))
    kept = boxes(source.data) if source.format == "JPEG 2000" else []
    described = [(name, b"\2\0\0" + icc if name == b"colr" and icc else body) for name, body in boxes(header)]
    resolution = [box for box in kept if box[0] == b"res " and not output.edit.ppi]
    described += resolution or ([_resolution_box(metadata.dpi)] if metadata.dpi else [])
    notes = [(b"uuid", name + body) for name, body in ((EXIF, metadata.exif), (XMP, metadata.xmp)) if body]
    notes += [box for box in kept if box[0] != b"res " and output.edit.keeps_unknown]
    return pack([*front, (b"jp2h", pack(described)), *notes, stream])


def _resolution(header: dict[bytes, bytes]) -> tuple[float, float] | None:
    """In dots an inch. The file has dots a metre, down and then across, each as a fraction and a power of ten."""
    with suppress(ValueError, KeyError, ZeroDivisionError, struct.error):
        stated = dict(boxes(header[b"res "]))
        down, per_down, across, per_across, *powers = struct.unpack(">4H2b", stated.get(b"resd") or stated[b"resc"])
        dots = across / per_across * 10.0 ** powers[1], down / per_down * 10.0 ** powers[0]
        return (round(dots[0] * INCH, 1), round(dots[1] * INCH, 1)) if all(1 <= n * INCH < 1e6 for n in dots) else None
    return None


def _resolution_box(dpi: tuple[float, float]) -> tuple[bytes, bytes]:
    across, down = (min(max(round(dots), 1), 65_535) for dots in dpi)
    stated = struct.pack(">4H2b", down, 254, across, 254, 4, 4)
    return b"res ", pack([(b"resc", stated), (b"resd", stated)])
