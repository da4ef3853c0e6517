"""OpenRaster, the project format."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from zipfile import ZipFile

import numpy as np

from daftgan_core.document.state import Layer, State, strips
from daftgan_core.formats.atomic import replacing
from daftgan_core.formats.projects import archive as parts
from daftgan_core.formats.projects import native
from daftgan_core.formats.projects.exchange import Importer, Opened, check_layers, layer_box, layer_strips
from daftgan_core.formats.source import Source
from daftgan_core.imaging.blending import MODES, NORMAL
from daftgan_core.imaging.colour import ColourSpace, convert_depth, srgb_profile, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_OPERATIONS = {mode: "svg:" + mode.replace(" ", "-") for mode in MODES} | {
    NORMAL: "svg:src-over",
    "colour": "svg:color",
}
_BLENDS = {operation: mode for mode, operation in _OPERATIONS.items()}


def save(path: Path, source: Source, state: State) -> None:
    dots = [str(round(d)) for d in source.metadata.dpi or (72, 72)]
    root = Element(
        "image", version="0.0.5", w=str(state.box.width), h=str(state.box.height), xres=dots[0], yres=dots[1]
    )
    stack = SubElement(root, "stack")
    files = list[str | None]()
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr("mimetype", "image/openraster")
        for number, layer in enumerate(state.layers):
            if eraser := _eraser(layer, state):
                _write_layer(archive, stack, f"data/erase{number}.png", eraser, state, "svg:dst-out")
            _write_layer(archive, stack, file := f"data/layer{number}.png", layer, state, _OPERATIONS[layer.blend])
            files.append(file)
        archive.writestr("stack.xml", ElementTree.tostring(root, "UTF-8", xml_declaration=True))
        _write_picture(archive, "mergedimage.png", state.box, map(state.read, strips(state.box)), state, np.uint8)
        thumbnail = state.preview(state.box, 512).preview(256)
        parts.write_png(archive, "Thumbnails/thumbnail.png", Box.of(thumbnail), [thumbnail])
        native.Writer(archive, source, state).write(files)


def load(path: Path) -> Opened:
    with ZipFile(path) as archive:
        parts.check_archive(archive)
        if native.MANIFEST not in archive.namelist():
            return _import(archive)
        reader = native.Reader(archive)
        return Opened(source := reader.source(), reader.state(source), ours=True)


def _eraser(layer: Layer, state: State) -> Layer | None:
    """A layer with alpha replaces what is below it. Other programs need that erased first."""
    if layer.coverage is None or layer.blend != NORMAL or layer.pixels.shape[2] == state.space.channels:
        return None
    own = (to_unit(layer.pixels.read(s)[..., -1][layer.coverage.read(s) > 0]) for s in strips(layer.coverage.extent))
    if all((alpha == 1).all() for alpha in own):
        return None
    return layer.twin(name=f"{layer.name} (erase)", pixels=state.layer_of("", []).pixels)


def _write_layer(archive: ZipFile, stack: Element, file: str, layer: Layer, state: State, operation: str) -> None:
    box = layer_box(layer)
    _write_picture(archive, file, box, layer_strips(layer, state.space), state, np.uint16)
    attributes = {
        "name": _NOT_XML.sub("\ufffd", layer.name),
        "src": file,
        "x": str(box.left),
        "y": str(box.top),
        "opacity": f"{layer.opacity:.4f}",
        "visibility": "visible" if layer.visible else "hidden",
        "composite-op": operation,
    }
    stack.insert(0, Element("layer", attributes))


def _write_picture(archive: ZipFile, file: str, box: Box, rows: Iterable[np.ndarray], state: State, most: type) -> None:
    space = state.space
    dtype = min(state.dtype, np.dtype(most), key=lambda d: d.itemsize)
    if native.fits_png(state):
        rows = (convert_depth(strip, dtype) for strip in rows)
    else:
        space = ColourSpace()
        rows = (Photo(strip, state.space).converted(space, dtype).pixels for strip in rows)
    # Krita takes a 16-bit layer with no profile to be linear, or hangs asking about it.
    parts.write_png(archive, file, box, rows, space.icc or _default_profile(space))


def _default_profile(space: ColourSpace) -> bytes:
    import imagecodecs

    return srgb_profile() if space.model == "rgb" else bytes(imagecodecs.cms_profile("gray", gamma=2.2))


def _import(archive: ZipFile) -> Opened:
    text = parts.read_entry(archive, "stack.xml")
    if b"<!DOCTYPE" in text:
        raise ValueError("stack.xml cannot have a DOCTYPE")
    root = ElementTree.fromstring(text)
    box = Box(0, 0, int(root.attrib["h"]), int(root.attrib["w"]))
    check_size(box.width, box.height)
    files = [name for layer in root.iter("layer") if (name := layer.get("src", "")).lower().endswith(".png")]
    check_layers(len(files), 0)
    check_layers(len(files), sum(width * height for width, height in (parts.png_size(archive, name) for name in files)))
    bottom = parts.read_png(archive, files[-1]) if files else Photo(np.zeros((1, 1, 3), np.uint8))
    importer = Importer(box, bottom.space if bottom.space.model == "rgb" else ColourSpace(), bottom.pixels.dtype)
    for element, visible, opacity in _flatten(root, importer, True, 1):
        if (name := element.get("src", "")) in files:
            top, left = (round(float(element.get(axis, 0))) for axis in "yx")
            picture = bottom if name == files[-1] else parts.read_png(archive, name)
            importer.add(
                element.get("name") or "Layer",
                picture,
                top,
                left,
                visible,
                opacity,
                _BLENDS.get(element.get("composite-op", ""), NORMAL),
            )
        else:
            importer.note("text, vector or filter layers", visible)
    merged = "mergedimage.png" in archive.namelist() and parts.png_size(archive, "mergedimage.png") == box.shape[::-1]
    if importer.looks_different and merged:
        importer.show_merged(parts.read_png(archive, "mergedimage.png"))
    return importer.finish()


def _flatten(
    parent: Element, importer: Importer, visible: bool, opacity: float
) -> Iterator[tuple[Element, bool, float]]:
    for child in reversed(parent):
        shown = visible and child.get("visibility") != "hidden"
        own = float(child.get("opacity", 1))
        operation = child.get("composite-op", _OPERATIONS[NORMAL])
        if operation not in (_BLENDS if child.tag != "stack" else [_OPERATIONS[NORMAL]]):
            importer.note(f"the blend mode {operation.split(':')[-1]}", shown)
        if child.tag != "stack":
            yield child, shown, opacity * own
            continue
        if parent.tag == "stack":
            blends = any(x.get("composite-op", "svg:src-over") != "svg:src-over" for x in child.iter("layer"))
            isolated = blends and child.get("isolation") != "auto"
            importer.note("layer groups", shown and (isolated or (own < 1 and len(child) > 1)))
        yield from _flatten(child, importer, shown, opacity * own)
