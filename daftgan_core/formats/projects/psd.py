"""Layered Photoshop files. psd-tools reads them; they are written here, since it takes new layers only at 8 bits."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from daftgan_core.document.state import Layer, State, strips, with_channels
from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import replacing
from daftgan_core.formats.codecs import psd as codec
from daftgan_core.formats.metadata import photoshop
from daftgan_core.formats.photos import blaming_input
from daftgan_core.formats.projects.exchange import Importer, Opened, check_layers, edit_of, layer_box, layer_strips
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.geometry import Box

_LONGEST_SIDE = 30_000
_KEYS = {
    "normal": b"norm",
    "darken": b"dark",
    "multiply": b"mul ",
    "lighten": b"lite",
    "screen": b"scrn",
    "overlay": b"over",
    "soft light": b"sLit",
    "hard light": b"hLit",
    "difference": b"diff",
    "colour": b"colr",
    "luminosity": b"lum ",
}
_BLENDS = {key: mode for mode, key in _KEYS.items()}


def losses(state: State) -> list[str]:
    lost = ["PSD keeps the layers' pixels, but not the mask, the prompts or what was erased or cropped"]
    if any(any(layer.adjustment) for layer in state.layers):
        lost.append("in a PSD, adjustments become part of their layers' pixels")
    if any(layer.coverage and layer.pixels.shape[2] > state.space.channels for layer in state.layers):
        lost.append("in a PSD, a fill cannot make the layers below it transparent")
    return lost


def check_holds(state: State) -> None:
    if max(state.box.shape) > _LONGEST_SIDE:
        raise InputError(f"PSD cannot be more than {_LONGEST_SIDE} pixels on a side; save it as OpenRaster")
    if state.space.model == "cmyk" and state.dtype.kind == "f":
        raise InputError("PSD cannot hold CMYK in floats; save it as OpenRaster")


def save(path: Path, source: Source, state: State) -> None:
    with blaming_input(path):
        check_holds(state)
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
    mode = next(number for number, model in codec.MODES.items() if model == state.space.model)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(struct.pack(">4sH6xHIIHHI", b"8BPS", 1, channels, *state.box.shape, bits, mode, 0))
        file.write(len(resources := _resources(source, state)).to_bytes(4) + resources)
        file.writelines(
            [(len(before) + 4 + size + len(after)).to_bytes(4), before, size.to_bytes(4), *info, after, bytes(2)]
        )
        start = file.tell()
        row = state.box.width * bits // 8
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
    short = layer.name.encode("ascii", "replace")[:255]
    long = layer.name.encode("utf-16-be", "replace")
    unicode = (len(long) // 2).to_bytes(4) + long + bytes(-len(long) % 4)
    extra = bytes(8) + bytes([len(short)]) + short + bytes(-(len(short) + 1) % 4)
    extra += b"8BIMluni" + len(unicode).to_bytes(4) + unicode
    record = struct.pack(">4iH", *layer_box(layer), len(planes))
    record += b"".join(struct.pack(">hI", n, len(p)) for n, p in zip([*range(space.channels), -1], planes, strict=True))
    record += (
        b"8BIM"
        + _KEYS[layer.blend]
        + struct.pack(">BBBxI", round(255 * layer.opacity), 0, 8 | 2 * (not layer.visible), len(extra))
    )
    return record + extra, planes


def _resources(source: Source, state: State) -> bytes:
    edit = edit_of(state)
    move = edit.move(source, state.box, 1, cache(lambda: edit.hole(source, state.flattened())))
    metadata = source.metadata.refreshed(state.preview(state.box, 512), 1, move=move)[0]
    if edit.generated or edit.mask is not None:
        metadata = metadata.retouched(edit.generated)
    blocks = {
        photoshop.RESOLUTION: photoshop.resolution(*metadata.dpi or (72, 72)),
        codec.ICC: state.space.icc,
        codec.EXIF: metadata.exif,
        codec.XMP: metadata.xmp,
    }
    own = photoshop.pack([(number, b"\0\0", data) for number, data in blocks.items() if data])
    return own + (photoshop.portable(metadata.photoshop or b"") or b"")


def load(path: Path) -> Opened:
    with codec.opened(path.read_bytes()) as psd:
        layers = list(psd.document.descendants())
        check_layers(len(layers), sum(layer.width * layer.height for layer in layers if not layer.is_group()))
        importer = Importer(Box(0, 0, psd.document.height, psd.document.width), psd.space, psd.dtype)
        _import(psd.document, psd, importer, True, 1)
        if importer.looks_different and psd.document.has_preview():
            importer.show_merged(psd.merged())
    opened = importer.finish()
    return replace(opened, source=replace(opened.source, metadata=psd.metadata))


def _import(group: Iterable[Any], psd: codec.Psd, importer: Importer, visible: bool, opacity: float) -> None:
    for layer in group:
        shown = visible and layer.visible
        own = layer.opacity / 255 * layer.fill_opacity / 255
        features = {
            f"the blend mode {layer.blend_mode.name.lower()}": layer.blend_mode.value
            not in ((b"norm", b"pass") if layer.is_group() else _BLENDS),
            "layer effects": layer.has_effects(),
            "layer masks": layer.has_mask() or layer.has_vector_mask(),
            "clipping masks": layer.clipping,
        }
        for feature in (name for name, present in features.items() if present):
            importer.note(feature, shown)
        if layer.is_group():
            blends = any(child.blend_mode.value not in (b"norm", b"pass") for child in layer.descendants())
            isolated = blends and layer.blend_mode.value != b"pass"
            importer.note("layer groups", shown and (isolated or (own < 1 and len(layer) > 1)))
            _import(layer, psd, importer, shown, opacity * own)
            continue
        if layer.kind != "pixel":
            importer.note(f"editable {layer.kind} layers", shown and not layer.has_pixels())
        if layer.has_pixels():
            picture = psd.picture(layer.numpy("color"), layer.numpy("shape"))
            importer.add(
                layer.name,
                picture,
                layer.top,
                layer.left,
                shown,
                opacity * own,
                _BLENDS.get(layer.blend_mode.value, "normal"),
            )
