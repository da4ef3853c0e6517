"""XMP packets. One that needs no change is kept byte for byte."""

import base64
import hashlib
import io
import re
from collections.abc import Callable
from contextlib import suppress
from xml.dom import minidom
from xml.dom.minidom import Attr, Document, Element

from PIL import Image

from daftgan_core.formats.metadata import regions
from daftgan_core.formats.metadata.exif import Thumbnailer
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.xmp_nodes import RDF, Property, properties, remove, set_text, text_of

NOTE = "http://ns.adobe.com/xmp/note/"
_THUMBNAIL = "http://ns.adobe.com/xap/1.0/g/img/"
_TIFF = "http://ns.adobe.com/tiff/1.0/"
_GOOGLE = "http://ns.google.com/photos/"
_CONTAINER = _GOOGLE + "1.0/container/"
_ITEM = _GOOGLE + "1.0/container/item/"
_PANORAMA = _GOOGLE + "1.0/panorama/"
_GAIN_MAP = "http://ns.adobe.com/hdr-gain-map/1.0/"
_EMBEDDED = tuple(_GOOGLE + name for name in ("1.0/depthmap/", "1.0/image/", "1.0/audio/", "1.0/focus/", "dd/"))
_CAMERA_LOGS = {
    (_GOOGLE + "1.0/camera/", name)
    for name in ("HDRPMakerNote", "HdrPlusMakernote", "hdrp_makernote", "ShotLogData", "shot_log_data")
}
_BLOB = re.compile(r"[A-Za-z0-9+/=]{200,}")


def parse(packet: bytes) -> Document:
    if b"<!DOCTYPE" in packet:
        raise ValueError("XMP cannot have a DOCTYPE")
    return minidom.parseString(packet.strip(b"\0 \r\n"))


def serialise(document: Document) -> bytes:
    return "\n".join(node.toxml() for node in document.childNodes).encode()


def descriptions(document: Document) -> list[Element]:
    roots = document.getElementsByTagNameNS(RDF, "RDF")
    return [child for root in roots for child in root.childNodes if isinstance(child, Element)]


def merged(packet: bytes, extension: bytes) -> bytes:
    """Fold a JPEG's extended XMP into its main packet."""
    document = parse(packet)
    for item in list(properties(document)):
        if (item.namespaceURI, item.localName) == (NOTE, "HasExtendedXMP"):
            remove(item)
    for root in document.getElementsByTagNameNS(RDF, "RDF")[:1]:
        for description in descriptions(parse(extension)):
            root.appendChild(_self_contained(document, description))
    return serialise(document)


def refreshed(
    packet: bytes, turn: int, thumbnail: Thumbnailer, gain_map: int | None, move: Move | None
) -> tuple[bytes, bool, set[str]]:
    """Return `packet` with a new thumbnail and without embedded pictures, whether there were any, and who has gone.

    `gain_map` is the length of the gain map that will follow the picture, if one will.
    """
    document = parse(packet)
    dropped = False
    before = serialise(document)
    for item in list(properties(document)):
        space, name = item.namespaceURI or "", item.localName or ""
        if space == _THUMBNAIL and name in ("image", "width", "height"):
            picture = thumbnail(160)
            width, height = Image.open(io.BytesIO(picture)).size
            set_text(
                item, {"image": base64.b64encode(picture).decode(), "width": str(width), "height": str(height)}[name]
            )
        elif (space, name) == (_TIFF, "Orientation") and (turn == 1 or (move and move.old_orientation != turn)):
            set_text(item, str(turn))
        elif space.startswith(_EMBEDDED) or (_is_blob(text_of(item)) and (space, name) not in _CAMERA_LOGS):
            remove(item)
            dropped = True
        elif (space.startswith(_GOOGLE) and name.startswith(("MotionPhoto", "MicroVideo"))) or (
            gain_map is None and space in (_GAIN_MAP, _CONTAINER)
        ):
            remove(item)
    for entry in document.getElementsByTagNameNS(_CONTAINER, "Item"):
        fields = {p.localName: p for p in properties(entry) if p.namespaceURI == _ITEM}
        semantic = text_of(fields["Semantic"]) if "Semantic" in fields else ""
        if semantic == "GainMap" and "Length" in fields:
            set_text(fields["Length"], str(gain_map))
        elif semantic != "Primary" and isinstance(entry.parentNode, Element):
            remove(entry.parentNode)
        if "Padding" in fields:
            set_text(fields["Padding"], "0")
    names = regions.update(document, move) if move else set()
    if move and move.moves:
        _move_panorama(document, move)
    after = serialise(document)
    return (packet if after == before else after), dropped, names


def split(packet: bytes, room: int) -> tuple[bytes, bytes]:
    """Return a JPEG's standard packet, of at most `room` bytes, and its extension, if it needs one.

    Many programs read only the first, so just the largest properties leave it.
    """
    if len(packet) <= room:
        return packet, b""
    standard, extension = parse(packet), parse(packet)
    pairs = sorted(zip(_top_level(standard), _top_level(extension), strict=True), key=lambda pair: _size(pair[0]))
    excess = len(serialise(standard)) + 160 - room
    if excess <= 0:  # it was only padding
        return serialise(standard), b""
    while excess > 0 and pairs:
        excess -= _size(pairs[-1][0])
        remove(pairs.pop()[0])
    for _, copy in pairs:
        remove(copy)
    extended = serialise(extension)
    for description in descriptions(standard)[:1]:
        description.setAttribute("xmlns:xmpNote", NOTE)
        description.setAttribute("xmpNote:HasExtendedXMP", identifier(extended))
    return serialise(standard), extended


def identifier(extension: bytes) -> str:
    """What the standard packet and the extension's segments both call it."""
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()


def _top_level(document: Document) -> list[Property]:
    items = [item for each in descriptions(document) for item in (*each.attributes.values(), *each.childNodes)]
    return [
        i for i in items if isinstance(i, Property) and i.namespaceURI != RDF and not i.nodeName.startswith("xmlns")
    ]


def _size(item: Property) -> int:
    return len((item.name + item.value if isinstance(item, Attr) else item.toxml()).encode())


def is_full_panorama(packet: bytes) -> bool:
    found = {x.localName: text_of(x).strip().lower() for x in properties(parse(packet)) if x.namespaceURI == _PANORAMA}
    widths = {float(found[name]) for name in ("CroppedAreaImageWidthPixels", "FullPanoWidthPixels") if name in found}
    return found.get("ProjectionType") in ("equirectangular", "cylindrical") and len(widths) < 2


def _move_panorama(document: Document, move: Move) -> None:
    """Keep the picture at its place on the sphere. One that is turned or flipped has none."""
    across, lean, left, _, down, top = move.placement
    changes: dict[str, Callable[[int], float]] = {
        "CroppedAreaLeftPixels": lambda value: value * across - left,
        "CroppedAreaTopPixels": lambda value: value * down - top,
        "CroppedAreaImageWidthPixels": lambda value: (value - move.old.width) * across + move.new.width,
        "CroppedAreaImageHeightPixels": lambda value: (value - move.old.height) * down + move.new.height,
        "FullPanoWidthPixels": lambda value: value * across,
        "FullPanoHeightPixels": lambda value: value * down,
    }
    for item in [item for item in properties(document) if item.namespaceURI == _PANORAMA]:
        if lean or min(across, down) < 0:
            remove(item)
        elif change := changes.get(item.localName or ""):
            with suppress(ValueError):
                set_text(item, str(round(change(int(text_of(item))))))


def with_resolution(packet: bytes, ppi: int) -> bytes:
    document = parse(packet)
    texts = {"XResolution": f"{ppi}/1", "YResolution": f"{ppi}/1", "ResolutionUnit": "2"}
    for item in properties(document):
        if item.namespaceURI == _TIFF and item.localName in texts:
            set_text(item, texts[item.localName])
    return serialise(document)


def _self_contained(document: Document, element: Element) -> Element:
    copy = document.importNode(element, True)
    ancestor = element.parentNode
    while isinstance(ancestor, Element):
        for name, value in ancestor.attributes.items():
            if name.startswith("xmlns:") and not copy.hasAttribute(name):
                copy.setAttribute(name, value)
        ancestor = ancestor.parentNode
    return copy


def _is_blob(text: str) -> bool:
    """Base64 has no short words between its line breaks, as prose and lists have."""
    lines = text.split()
    return all(len(line) >= 60 for line in lines[:-1]) and bool(_BLOB.fullmatch("".join(lines)))
