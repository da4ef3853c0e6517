"""XMP packets. One that needs no change is kept byte for byte."""

import base64
import hashlib
import io
import re
from xml.dom import minidom
from xml.dom.minidom import Attr, Document, Element

from PIL import Image

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import names, panorama, regions
from daftgan_core.formats.metadata.exif import Thumbnailer
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.xmp_nodes import (
    RDF,
    Property,
    descriptions,
    properties,
    remove,
    set_text,
    text_of,
    top_level,
)

NOTE = "http://ns.adobe.com/xmp/note/"
_THUMBNAIL = "http://ns.adobe.com/xap/1.0/g/img/"
_TIFF = "http://ns.adobe.com/tiff/1.0/"
_GOOGLE = "http://ns.google.com/photos/"
_CONTAINER = _GOOGLE + "1.0/container/"
_ITEM = _GOOGLE + "1.0/container/item/"
_EXIF = "http://ns.adobe.com/exif/1.0/"
_PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
_CREDENTIALS = ("http://purl.org/dc/terms/", "provenance")
"""The link to content credentials, which may be kept on a server."""
_GAIN_MAP = "http://ns.adobe.com/hdr-gain-map/1.0/"
_EMBEDDED = tuple(_GOOGLE + name for name in ("1.0/depthmap/", "1.0/image/", "1.0/audio/", "1.0/focus/", "dd/"))
_CAMERA_LOGS = {
    (_GOOGLE + "1.0/camera/", name)
    for name in ("HDRPMakerNote", "HdrPlusMakernote", "hdrp_makernote", "ShotLogData", "shot_log_data")
}
_WIDE = {b"\0<": "utf-16-be", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16", b"\xff\xfe": "utf-16"}
"""By how a packet begins that is not UTF-8."""
_TAG = re.compile(r"<[^!?][^>]*>")
_BLOB = re.compile(r"[A-Za-z0-9+/=]{200,}")


def parse(packet: bytes) -> Document:
    if coding := _WIDE.get(packet[:2]):
        packet = packet.decode(coding, "ignore").encode()
    if b"<!DOCTYPE" in packet:
        raise ValueError("XMP cannot have a DOCTYPE")
    return minidom.parseString(packet.strip(b"\0 \r\n"))


def serialise(document: Document) -> bytes:
    text = "\n".join(node.toxml() for node in document.childNodes)
    # minidom leaves line breaks in attributes as they are, and a reader would then take them for spaces.
    text = _TAG.sub(lambda tag: tag[0].replace("\n", "&#xA;").replace("\t", "&#x9;"), text)
    return text.replace("\r", "&#xD;").encode()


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
) -> tuple[bytes, list[str], names.Names]:
    """Return `packet` with a new thumbnail and without embedded pictures, what was left out, and who has gone.

    `gain_map` is the length of the gain map that will follow the picture, if one will.
    """
    document = parse(packet)
    dropped = set()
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
            dropped.add(extras.IN_XMP)
        elif (space, name) == _CREDENTIALS:
            remove(item)
            dropped.add(extras.CREDENTIALS)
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
    gone = names.Names(regions.update(document, move) if move else ())
    if gone.spelt:
        names.delete_from_xmp(document, gone)
    if move and move.moves:
        panorama.update(document, move)
    after = serialise(document)
    return (packet if after == before else after), sorted(dropped), gone


def split(packet: bytes, room: int) -> tuple[bytes, bytes]:
    """Return a JPEG's standard packet, of at most `room` bytes, and its extension, if it needs one.

    Many programs read only the first, so just the largest properties leave it.
    """
    if len(packet) <= room:
        return packet, b""
    standard, extension = parse(packet), parse(packet)
    pairs = sorted(zip(top_level(standard), top_level(extension), strict=True), key=lambda pair: _size(pair[0]))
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


def _size(item: Property) -> int:
    return len((item.name + item.value if isinstance(item, Attr) else item.toxml()).encode())


def with_resolution(packet: bytes, ppi: int) -> bytes:
    document = parse(packet)
    texts = {"XResolution": f"{ppi}/1", "YResolution": f"{ppi}/1", "ResolutionUnit": "2"}
    for item in properties(document):
        if item.namespaceURI == _TIFF and item.localName in texts:
            set_text(item, texts[item.localName])
    return serialise(document)


def in_srgb(packet: bytes) -> bytes:
    """Return `packet` with nothing that names another colour space."""
    document = parse(packet)
    texts = {
        (_PHOTOSHOP, "ICCProfile"): "sRGB IEC61966-2.1",
        (_PHOTOSHOP, "ColorMode"): "3",
        (_EXIF, "ColorSpace"): "1",
        (_TIFF, "PhotometricInterpretation"): "2",
    }
    for item in top_level(document):
        if text := texts.get((item.namespaceURI or "", item.localName or "")):
            set_text(item, text)
        elif item.localName in (
            "WhitePoint",
            "PrimaryChromaticities",
            "TransferFunction",
            "Gamma",
            "InteroperabilityIndex",
        ):
            remove(item)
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
