"""JPEG XL. The library here writes only sRGB."""

from dataclasses import replace

import imagecodecs
import numpy as np

from daftgan_core.formats import extras
from daftgan_core.formats.codecs.heif_boxes import boxes, pack
from daftgan_core.formats.codecs.jxl_header import Header, labelled_12_bits, labelled_srgb, read_header
from daftgan_core.formats.codecs.jxl_profile import read_profile
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, narrow, widen
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import LINEAR, ColourSpace
from daftgan_core.imaging.photo import Photo, check_size
from daftgan_core.inference.control import cores

CODESTREAM = b"\xff\x0a"
_KNOWN = (b"JXL ", b"ftyp", b"jxll", b"jxli", b"jxlc", b"jxlp", b"jbrd", b"brob", b"Exif", b"xml ", b"jhgm", b"jumb")
MOST_METADATA = 1 << 26


def read(data: bytes) -> Source:
    top = [(b"jxlc", data)] if data.startswith(CODESTREAM) else boxes(data)
    header = read_header(stream := _codestream(top))
    check_size(header.width, header.height)
    named = dict(top) | {body[:4]: _unpacked(body[4:]) for name, body in top if name == b"brob"}
    photo, further = _decode(stream, header)
    exif = named.get(b"Exif", b"")
    found = [extras.CHANNELS] if further else []
    found += [extra for name, extra in ((b"jhgm", extras.GAIN_MAP), (b"jumb", extras.CREDENTIALS)) if name in named]
    found += extras.private_parts({name: body for name, body in named.items() if name not in _KNOWN}, "box")
    return Source(
        photo,
        "JPEG XL",
        metadata=Metadata(exif[4 + int.from_bytes(exif[:4]) :] or None, named.get(b"xml ")),
        bits=header.bits,
        lossless=not header.lossy and b"jbrd" not in named,
        frames=2 if header.animated else 1,
        extras=tuple(found),
    )


def _decode(stream: bytes, header: Header) -> tuple[Photo, bool]:
    """Return the picture, and whether there are channels besides."""
    linear, bits = header.lossy and header.has_profile, header.bits  # the decoder then gives linear sRGB
    if linear and bits == 8:  # which would band
        stream = labelled_12_bits(stream)
        bits = 12
    samples = np.atleast_3d(imagecodecs.jpegxl_decode(stream, 0, numthreads=cores()))
    if samples.shape[0] < 8 and samples.shape[1:] in ((header.height, header.width), (header.width, header.height)):
        samples = np.moveaxis(samples, 0, 2)  # grey with further channels comes as planes
    used = samples.shape[2] - len(header.channels) + (header.channels[:1] == (0,))
    pixels = samples[..., :used].astype(np.float32) if samples.dtype.kind == "f" else widen(samples[..., :used], bits)
    model = model_of(pixels)
    if linear:
        dtype = np.uint8 if header.bits == 8 else pixels.dtype
        photo = Photo(pixels, ColourSpace(model, transfer=LINEAR)).converted(ColourSpace(model), dtype)
    else:
        photo = Photo(pixels, ColourSpace(model, *((read_profile(stream),) if header.has_profile else header.colours)))
    return photo, used < samples.shape[2]


def write(output: Output) -> bytes:
    metadata = output.metadata().with_resolution_in_exif()
    bits = output.bits
    pixels = output.stored
    deep = output.stored.dtype != np.uint8
    if deep and not output.lossless:  # the library takes all but bytes for linear light
        pixels = (
            Photo(pixels, output.photo.space).converted(replace(output.photo.space, transfer=LINEAR), np.uint16).pixels
        )
        bits = 16
    samples = np.ascontiguousarray(narrow(pixels, bits))
    coded = imagecodecs.jpegxl_encode(
        samples[..., 0] if samples.shape[2] == 1 else samples,
        None if output.lossless else output.edit.quality or 95,
        lossless=output.lossless,
        effort=4,
        bitspersample=bits,
        usecontainer=True,
        numthreads=cores(),
    )
    top = boxes(bytes(coded))
    stream = labelled_srgb(_codestream(top)) if deep else _codestream(top)
    notes = [(b"Exif", metadata.exif and bytes(4) + metadata.exif), (b"xml ", metadata.xmp)]
    front = [box for box in top if box[0] not in (b"jxlc", b"jxlp")]
    return pack([*front, *((name, body) for name, body in notes if body), (b"jxlc", stream)])


def _codestream(top: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join(body[4 * (name == b"jxlp") :] for name, body in top if name in (b"jxlc", b"jxlp"))


def _unpacked(data: bytes) -> bytes:
    return bytes(imagecodecs.brotli_decode(data, out=MOST_METADATA))
