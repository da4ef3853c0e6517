"""PNG. The library codes the pixels; the chunks around them are carried over here."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import photoshop, private
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, pack_bits, to_indices, widen
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import LINEAR, ColourSpace, understands
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo, check_size

SIGNATURE = b"\x89PNG\r\n\x1a\n"
Chunk = tuple[bytes, bytes]

_COLOUR = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")
_LAYOUT = (b"sBIT", b"PLTE", b"tRNS", b"bKGD", b"hIST")
_HARMLESS = (b"tIME", b"oFFs", b"sCAL", b"pCAL", b"sPLT", b"sTER", b"vpAg", b"caNv", b"orNT")
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_HANDLED = (b"IHDR", b"IDAT", b"IEND", b"iCCP", b"eXIf", b"pHYs", b"acTL", b"fcTL", b"fdAT", b"iDOT")
_OF_THE_SPACE = re.compile(r"icc:|.*:(ColorSpace|ICCProfile|InteroperabilityIndex)")
_XMP = b"XML:com.adobe.xmp"
_RAW = b"Raw profile type "


def read(data: bytes) -> Source:
    width, height, bits, kind = struct.unpack_from(">IIBB", data, 16)
    check_size(width, height)
    chunks = [(name, bytes(body)) for name, body in _chunks(data) if name not in (b"IDAT", b"fdAT")]
    named = dict(chunks)
    palette = None
    if kind == 3 or bits < 8:
        palette = _palette(named, bits, kind)
        image = PngImageFile(io.BytesIO(data))
        indices = np.asarray(image if kind == 3 else image.convert("L"))
        pixels = palette.take(indices if kind == 3 else indices >> (8 - bits), 0, mode="clip")
    else:
        pixels = np.atleast_3d(imagecodecs.png_decode(data))
    metadata = _metadata(chunks)
    icc = _inflate(named[b"iCCP"].split(b"\0", 1)[1][1:]) if b"iCCP" in named else None
    space = ColourSpace(model_of(pixels), icc, *(points := named.get(b"cICP", b"")[:2]))
    if points and understands(*points):  # they outrank a profile
        space = replace(space, icc=None)
    if named.get(b"gAMA") == (100_000).to_bytes(4) and not named.keys() & {b"cICP", b"sRGB"}:
        space = ColourSpace(space.model, icc, transfer=LINEAR)
    unknown = sorted(named.keys() - {*_COLOUR, *_LAYOUT, *_TEXT, *_HANDLED} - _harmless(chunks))
    return Source(
        Photo(upright(pixels, metadata.orientation), space),
        "PNG",
        _join(chunks),
        metadata,
        metadata.orientation,
        bits,
        palette,
        frames=int.from_bytes(named.get(b"acTL", b"\1")[:4]),
        extras=tuple(
            extras.CREDENTIALS if name == b"caBX" else f"the private {name.decode('latin-1')} chunk" for name in unknown
        ),
    )


def write(output: Output) -> bytes:
    source = output.source
    space = output.photo.space
    pixels = output.stored
    metadata = output.metadata()
    old = [(name, bytes(body)) for name, body in _chunks(source.data)] if source.format == "PNG" else []
    header, *coded = _pixel_chunks(pixels, source, dict(old)) if output.same_kind else _coded(pixels)
    chunks = [header, *(c for c in old if c[0] in _COLOUR and space == source.photo.space)]
    if b"iCCP" in dict(old) and not space.icc and space == source.photo.space:  # for readers that know no code points
        chunks.append((b"iCCP", dict(old)[b"iCCP"]))
    elif space.icc:
        name = dict(old).get(b"iCCP", b"ICC profile").split(b"\0")[0]
        chunks.append((b"iCCP", name + b"\0\0" + zlib.compress(space.icc)))
    elif space.needs_code_points and len(chunks) == 1:
        chunks.append((b"cICP", bytes([space.primaries, space.transfer, 0, 1])))
    chunks += [c for c in old if c[0] in _LAYOUT and output.same_kind]
    if b"pHYs" in dict(old) and not output.edit.ppi:
        chunks.append((b"pHYs", dict(old)[b"pHYs"]))
    elif metadata.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(d / 0.0254) for d in metadata.dpi), 1)))
    if not output.edit.strip_metadata:
        harmless = _harmless(old) if output.edit.keeps_unknown else set(_HARMLESS)
        chunks += [c for c in old if c[0] in harmless or (c[0] in _TEXT and _keeps_text(c[1], output))]
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append((b"iTXt", _XMP + bytes(5) + metadata.xmp))
    if metadata.photoshop:  # the form that ImageMagick began, and exiftool reads
        text = f"\nIPTC profile\n{len(metadata.photoshop):8}\n{metadata.photoshop.hex()}\n"
        chunks.append((b"zTXt", _RAW + b"iptc\0\0" + zlib.compress(text.encode())))
    return _join([*chunks, *coded, (b"IEND", b"")])


def _keeps_text(body: bytes, output: Output) -> bool:
    """ImageMagick copies EXIF's tags and the profile's name into texts."""
    keyword = body.partition(b"\0")[0].decode("latin-1")
    if output.edit.strip_private and private.is_private(keyword):
        return False
    if output.photo.space != output.source.photo.space and _OF_THE_SPACE.match(keyword):
        return False
    return not body.startswith((_XMP, _RAW))


def _harmless(chunks: list[Chunk]) -> set[bytes]:
    """The kinds of chunk that hold no picture. A private one's last letter is small if it outlives an edit."""
    unknown = {name for name, _ in chunks if name[3:].islower()} - {*_TEXT, *_HANDLED}
    whole = {kind: b"".join(body for name, body in chunks if name == kind) for kind in unknown}
    return {*_HARMLESS, *(kind for kind, data in whole.items() if extras.holds_no_picture(data))}


def _pixel_chunks(pixels: np.ndarray, source: Source, old: dict[bytes, bytes]) -> list[Chunk]:
    if source.palette is not None:
        rows = np.pad(pack_bits(to_indices(pixels, source.palette), source.bits), ((0, 0), (1, 0)))
        header = struct.pack(">II", *pixels.shape[1::-1]) + old[b"IHDR"][8:10] + bytes(3)
        return [(b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes()))]
    if b"tRNS" in old and old[b"IHDR"][9] in (0, 2):  # one colour stands for "transparent"
        key = np.frombuffer(old[b"tRNS"], ">u2").astype(pixels.dtype)
        colour = pixels[..., :-1].copy()
        clear = pixels[..., -1] <= np.iinfo(pixels.dtype).max // 2
        colour[(colour == key).all(2) & ~clear, 0] ^= 1
        colour[clear] = key
        pixels = colour
    return _coded(pixels)


def _coded(pixels: np.ndarray) -> list[Chunk]:
    plain = np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    encoded = bytes(imagecodecs.png_encode(plain, 4, filter=imagecodecs.PNG.FILTER.PAETH))
    return [(name, bytes(body)) for name, body in _chunks(encoded) if name in (b"IHDR", b"IDAT")]


def _palette(named: dict[bytes, bytes], bits: int, kind: int) -> np.ndarray:
    clear = named.get(b"tRNS")
    if kind == 3:
        colours = np.frombuffer(named[b"PLTE"], np.uint8).reshape(-1, 3)
        alpha = np.frombuffer((clear or b"").ljust(len(colours), b"\xff")[: len(colours)], np.uint8)
    else:
        colours = widen(np.arange(1 << bits), bits)[:, None]
        alpha = np.where(np.arange(1 << bits) == int.from_bytes(clear or b""), 0, 255).astype(np.uint8)
    return np.column_stack([colours, alpha]) if clear else colours


def _metadata(chunks: list[Chunk]) -> Metadata:
    named = dict(chunks)
    raw = {}
    for name, body in chunks:
        keyword, _, rest = body.partition(b"\0")
        if name in _TEXT and keyword.startswith((_XMP, _RAW)):
            text = rest if name == b"tEXt" else rest[1:] if name == b"zTXt" else rest[2:].split(b"\0", 2)[2]
            text = _inflate(text) if name == b"zTXt" or (name == b"iTXt" and rest[0]) else text
            kind = b"xmp" if keyword == _XMP else keyword.removeprefix(_RAW).lower()
            raw[kind] = (
                text
                if keyword == _XMP
                else bytes.fromhex("".join(text.decode("latin-1").lstrip().split("\n", 2)[2].split()))
            )
    exif = named.get(b"eXIf") or raw.get(b"exif") or raw.get(b"app1")
    resources, iptc = raw.get(b"8bim"), raw.get(b"iptc")
    if iptc and iptc.startswith(b"8BIM"):
        resources = resources or iptc
        iptc = photoshop.iptc(iptc)
    across, down, metric = struct.unpack(">IIB", named.get(b"pHYs", bytes(9)))
    dpi = (round(across * 0.0254, 1), round(down * 0.0254, 1)) if metric else None
    return Metadata(exif and exif.removeprefix(b"Exif\0\0"), raw.get(b"xmp"), photoshop.with_iptc(resources, iptc), dpi)


def _inflate(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    out = inflater.decompress(data, 1 << 26)
    if inflater.unconsumed_tail:
        raise ValueError("a metadata chunk unpacks to more than 64 MB")
    return out


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = len(SIGNATURE)
    name = b""
    while name != b"IEND":
        size = int.from_bytes(data[at : at + 4])
        name = data[at + 4 : at + 8]
        if at + 12 + size > len(data):
            raise ValueError("the PNG data stops before its end")
        yield name, memoryview(data)[at + 8 : at + 8 + size]
        at += 12 + size


def _join(chunks: list[Chunk]) -> bytes:
    return b"".join([SIGNATURE, *(chunk(name, body) for name, body in chunks)])


def chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(body, zlib.crc32(name)).to_bytes(4)
