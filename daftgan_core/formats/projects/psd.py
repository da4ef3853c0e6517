"""Layered Photoshop files. psd-tools reads them; they are written here, since it takes new layers only at 8 bits."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from daftgan_core.document.state import Layer, State, strips, with_channels
from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import replacing
from daftgan_core.formats.metadata import photoshop
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.projects.exchange import Importer, Opened, check_layers, layer_box, layer_strips
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import LINEAR, SRGB, ColourSpace, Model, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size

_MODES: dict[int, Model] = {1: "gray", 3: "rgb", 4: "cmyk"}
_DTYPES: dict[int, np.dtype] = {8: np.dtype(np.uint8), 16: np.dtype(np.uint16), 32: np.dtype(np.float32)}
_RESOLUTION, _ICC, _EXIF, _XMP = 0x03ED, 0x040F, 0x0422, 0x0424
_LONGEST_SIDE = 30_000


def losses(state: State) -> list[str]:
    lost = ["PSD keeps the layers' pixels, but not the mask, the prompts or what erased parts held"]
    if any(layer.coverage and layer.pixels.shape[2] > state.space.channels for layer in state.layers):
        lost.append("in a PSD, a fill cannot make the layers below it transparent")
    return lost


def save(path: Path, source: Source, state: State) -> None:
    if max(state.box.shape) > _LONGEST_SIDE:
        raise InputError(f"{path}: PSD cannot be more than {_LONGEST_SIDE} pixels on a side; save it as OpenRaster")
    bits, channels = 8 * state.dtype.itemsize, state.space.channels + state.has_alpha
    coded = [_code_layer(layer, state.space) for layer in state.layers]
    count = -len(coded) if state.has_alpha else len(coded)  # negative: the merged picture's extra channel is its alpha
    info = [
        struct.pack(">h", count),
        *(record for record, _ in coded),
        *(plane for _, planes in coded for plane in planes),
    ]
    info.append(bytes(-sum(map(len, info)) % 4))
    size = sum(map(len, info))
    if size + state.box.area * channels * bits // 8 >= 2**31:
        raise InputError(f"{path}: PSD cannot be larger than 2 GB; save it as OpenRaster")
    # Deeper layers go in a tagged block, after empty layer and mask sections.
    before = b"" if bits == 8 else bytes(8) + b"8BIMLr" + str(bits).encode()
    after = bytes(4) if bits == 8 else b""
    mode = next(number for number, model in _MODES.items() if model == state.space.model)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(struct.pack(">4sH6xHIIHHI", b"8BPS", 1, channels, *state.box.shape, bits, mode, 0))
        file.write(len(resources := _resources(source, state)).to_bytes(4) + resources)
        file.writelines(
            [(len(before) + 4 + size + len(after)).to_bytes(4), before, size.to_bytes(4), *info, after, bytes(2)]
        )
        start, row = file.tell(), state.box.width * bits // 8
        for strip in strips(state.box):
            for channel, plane in enumerate(_planes(_over_white(state.read(strip), state), state.space)):
                file.seek(start + row * (channel * state.box.height + strip.top))
                file.write(plane)


def _over_white(pixels: np.ndarray, state: State) -> np.ndarray:
    if state.has_alpha:
        white = float(state.space.model != "cmyk")
        pixels[..., :-1] = from_unit(
            white + (to_unit(pixels[..., :-1]) - white) * to_unit(pixels[..., -1:]), pixels.dtype
        )
    return pixels


def _planes(pixels: np.ndarray, space: ColourSpace) -> Iterator[bytes]:
    for channel in range(pixels.shape[2]):
        plane = pixels[..., channel]
        plane = ~plane if space.model == "cmyk" and channel < 4 else plane  # ink is stored inverted
        yield plane.astype(plane.dtype.newbyteorder(">")).tobytes()


def _code_layer(layer: Layer, space: ColourSpace) -> tuple[bytes, list[bytes]]:
    packers = [zlib.compressobj(1) for _ in range(space.channels + 1)]
    pieces = [[(2).to_bytes(2)] for _ in packers]  # compression 2 is zlib
    for strip in layer_strips(layer, space):
        for packer, piece, plane in zip(
            packers, pieces, _planes(with_channels(strip, len(packers)), space), strict=True
        ):
            piece.append(packer.compress(plane))
    planes = [b"".join([*piece, packer.flush()]) for packer, piece in zip(packers, pieces, strict=True)]
    short, long = layer.name.encode("ascii", "replace")[:255], layer.name.encode("utf-16-be", "replace")
    unicode = (len(long) // 2).to_bytes(4) + long + bytes(-len(long) % 4)
    extra = bytes(8) + bytes([len(short)]) + short + bytes(-(len(short) + 1) % 4)
    extra += b"8BIMluni" + len(unicode).to_bytes(4) + unicode
    record = struct.pack(">4iH", *layer_box(layer), len(planes))
    record += b"".join(struct.pack(">hI", n, len(p)) for n, p in zip([*range(space.channels), -1], planes, strict=True))
    record += b"8BIMnorm" + struct.pack(
        ">BBBxI", round(255 * layer.opacity), 0, 8 | 2 * (not layer.visible), len(extra)
    )
    return record + extra, planes


def _resources(source: Source, state: State) -> bytes:
    metadata = source.metadata.refreshed(state.preview(state.box, 512), 1, size=state.box.shape[::-1])[0]
    dots = [round(65536 * min(d, 30_000)) for d in metadata.dpi or (72, 72)]
    blocks = {
        _RESOLUTION: struct.pack(">IHHIHH", dots[0], 1, 1, dots[1], 1, 1),
        photoshop.IPTC: photoshop.iptc(metadata.photoshop),
        _ICC: state.space.icc,
        _EXIF: metadata.exif,
        _XMP: metadata.xmp,
    }
    return photoshop.pack([(number, b"\0\0", data) for number, data in blocks.items() if data])


def load(path: Path) -> Opened:
    from psd_tools import PSDImage

    with path.open("rb") as file:
        height, width, bits, mode, palette = struct.unpack(">14xIIHHI", file.read(30))
        check_size(width, height)
        if mode not in _MODES or bits not in _DTYPES:
            raise InputError("only grey, RGB and CMYK Photoshop files are supported")
        file.seek(30 + palette)
        resources = {number: data for number, _, data in photoshop.parse(file.read(int.from_bytes(file.read(4))))}
    document, space = (
        PSDImage.open(path),
        ColourSpace(_MODES[mode], resources.get(_ICC), 1, LINEAR if bits == 32 else SRGB),
    )
    everything = list(document.descendants())
    check_layers(len(everything), sum(layer.width * layer.height for layer in everything if not layer.is_group()))
    importer = Importer(Box(0, 0, height, width), space, _DTYPES[bits])
    _import(document, importer, True, 1)
    if importer.looks_different and document.has_preview():
        alpha = document.numpy("shape") if document.channels > space.channels and everything else None
        importer.show_merged(_picture(document.numpy("color"), alpha, importer.state))
    opened = importer.finish()
    dots = struct.unpack(">I4xI4x", resources[_RESOLUTION]) if _RESOLUTION in resources else None
    iptc = photoshop.with_iptc(None, resources.get(photoshop.IPTC))
    metadata = Metadata(resources.get(_EXIF), resources.get(_XMP), iptc, dots and (dots[0] / 65536, dots[1] / 65536))
    return replace(opened, source=replace(opened.source, metadata=metadata))


def _import(group: Iterable[Any], importer: Importer, visible: bool, opacity: float) -> None:
    for layer in group:
        shown, own = visible and layer.visible, layer.opacity / 255 * layer.fill_opacity / 255
        features = {
            f"the blend mode {layer.blend_mode.name.lower()}": layer.blend_mode.name not in ("NORMAL", "PASS_THROUGH"),
            "layer effects": layer.has_effects(),
            "layer masks": layer.has_mask() or layer.has_vector_mask(),
            "clipping masks": layer.clipping,
        }
        for feature in (name for name, present in features.items() if present):
            importer.note(feature, shown)
        if layer.is_group():
            importer.note("layer groups", shown and own < 1 and len(layer) > 1)
            _import(layer, importer, shown, opacity * own)
            continue
        if layer.kind != "pixel":
            importer.note(f"editable {layer.kind} layers", shown and not layer.has_pixels())
        if layer.has_pixels():
            picture = _picture(layer.numpy("color"), layer.numpy("shape"), importer.state)
            importer.add(layer.name, picture, layer.top, layer.left, shown, opacity * own)


def _picture(colour: np.ndarray, alpha: np.ndarray | None, state: State) -> Photo:
    colour = colour[..., : state.space.channels]
    channels = [1 - colour if state.space.model == "cmyk" else colour, *([] if alpha is None else [alpha])]
    return Photo(np.dstack([from_unit(values, state.dtype) for values in channels]), state.space)
