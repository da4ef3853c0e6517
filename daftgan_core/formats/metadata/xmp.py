"""XMP packets. One that needs no change is kept byte for byte."""

import base64
import io
import re
from collections.abc import Iterator
from xml.dom import minidom
from xml.dom.minidom import Attr, Document, Element

from PIL import Image

from daftgan_core.formats.metadata.exif import Thumbnailer

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
NOTE = "http://ns.adobe.com/xmp/note/"
_THUMBNAIL = "http://ns.adobe.com/xap/1.0/g/img/"
_TIFF = "http://ns.adobe.com/tiff/1.0/"
_GOOGLE = "http://ns.google.com/photos/"
_CONTAINER, _ITEM = _GOOGLE + "1.0/container/", _GOOGLE + "1.0/container/item/"
_GAIN_MAP = "http://ns.adobe.com/hdr-gain-map/1.0/"
_EMBEDDED = tuple(_GOOGLE + name for name in ("1.0/depthmap/", "1.0/image/", "1.0/audio/", "1.0/focus/", "dd/"))
_CAMERA_LOGS = {
    (_GOOGLE + "1.0/camera/", name)
    for name in ("HDRPMakerNote", "HdrPlusMakernote", "hdrp_makernote", "ShotLogData", "shot_log_data")
}
_BLOB = re.compile(r"[A-Za-z0-9+/=]{200,}")

Property = Element | Attr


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
    for item in list(_properties(document)):
        if (item.namespaceURI, item.localName) == (NOTE, "HasExtendedXMP"):
            _remove(item)
    for root in document.getElementsByTagNameNS(RDF, "RDF")[:1]:
        for description in descriptions(parse(extension)):
            root.appendChild(_self_contained(document, description))
    return serialise(document)


def refreshed(packet: bytes, turn: int, thumbnail: Thumbnailer, gain_map: int | None) -> tuple[bytes, bool]:
    """Return `packet` with a new thumbnail and without embedded pictures, and whether there were any.

    `gain_map` is the length of the gain map that will follow the picture, if one will.
    """
    document, dropped = parse(packet), False
    before = serialise(document)
    for item in list(_properties(document)):
        space, name = item.namespaceURI or "", item.localName or ""
        if space == _THUMBNAIL and name in ("image", "width", "height"):
            picture = thumbnail(160)
            width, height = Image.open(io.BytesIO(picture)).size
            _set(item, {"image": base64.b64encode(picture).decode(), "width": str(width), "height": str(height)}[name])
        elif (space, name) == (_TIFF, "Orientation") and turn == 1:
            _set(item, "1")
        elif space.startswith(_EMBEDDED) or (_is_blob(_text(item)) and (space, name) not in _CAMERA_LOGS):
            _remove(item)
            dropped = True
        elif (space.startswith(_GOOGLE) and name.startswith(("MotionPhoto", "MicroVideo"))) or (
            gain_map is None and space in (_GAIN_MAP, _CONTAINER)
        ):
            _remove(item)
    for entry in document.getElementsByTagNameNS(_CONTAINER, "Item"):
        fields = {p.localName: p for p in _properties(entry) if p.namespaceURI == _ITEM}
        semantic = _text(fields["Semantic"]) if "Semantic" in fields else ""
        if semantic == "GainMap" and "Length" in fields:
            _set(fields["Length"], str(gain_map))
        elif semantic != "Primary" and isinstance(entry.parentNode, Element):
            _remove(entry.parentNode)
        if "Padding" in fields:
            _set(fields["Padding"], "0")
    after = serialise(document)
    return (packet if after == before else after), dropped


def stub(packet: bytes, digest: str) -> bytes:
    """The main packet of a JPEG whose XMP is all in the extension. What readers need to find a gain map stays."""
    document = parse(packet)
    for description in descriptions(document):
        for item in [*description.attributes.values(), *description.childNodes]:
            declaration = isinstance(item, Attr) and item.name.startswith("xmlns")
            if isinstance(item, Property) and not declaration and item.namespaceURI not in (RDF, _GAIN_MAP, _CONTAINER):
                _remove(item)
    for description in descriptions(document)[:1]:
        description.setAttribute("xmlns:xmpNote", NOTE)
        description.setAttribute("xmpNote:HasExtendedXMP", digest)
    return serialise(document)


def _self_contained(document: Document, element: Element) -> Element:
    copy, ancestor = document.importNode(element, True), element.parentNode
    while isinstance(ancestor, Element):
        for name, value in ancestor.attributes.items():
            if name.startswith("xmlns:") and not copy.hasAttribute(name):
                copy.setAttribute(name, value)
        ancestor = ancestor.parentNode
    return copy


def _properties(root: Document | Element) -> Iterator[Property]:
    """XMP writes a property as either an attribute or an element."""
    for element in [*([root] if isinstance(root, Element) else []), *root.getElementsByTagName("*")]:
        yield element
        yield from (a for a in element.attributes.values() if isinstance(a, Attr) and not a.name.startswith("xmlns"))


def _is_blob(text: str) -> bool:
    """Base64 has no short words between its line breaks, as prose and lists have."""
    lines = text.split()
    return all(len(line) >= 60 for line in lines[:-1]) and bool(_BLOB.fullmatch("".join(lines)))


def _text(item: Property) -> str:
    if isinstance(item, Attr):
        return item.value
    return "".join(node.data for node in item.childNodes if isinstance(node, minidom.Text))


def _set(item: Property, text: str) -> None:
    if isinstance(item, Attr):
        item.value = text
    elif item.ownerDocument and _text(item) != text:
        item.childNodes.clear()
        item.appendChild(item.ownerDocument.createTextNode(text))


def _remove(item: Property) -> None:
    if isinstance(item, Attr):
        if item.ownerElement:
            item.ownerElement.removeAttributeNode(item)
    elif item.parentNode:
        item.parentNode.removeChild(item)
