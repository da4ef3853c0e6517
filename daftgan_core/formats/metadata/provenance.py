"""Saying in XMP that a picture was retouched, how, and by which program."""

from xml.dom.minidom import Document, Element

from daftgan_core.formats.metadata import xmp
from daftgan_core.formats.metadata.xmp_nodes import RDF, Property, descriptions, remove, text_of, top_level
from daftgan_core.version import VERSION

PROGRAM = f"DAFT-GAN Editor {VERSION}"
VOCABULARY = "http://cv.iptc.org/newscodes/digitalsourcetype/"
OWN_PIXELS = "humanEdits"
"""IPTC's term for a correction by a person, with tools that are not generative."""
GENERATED = "compositeWithTrainedAlgorithmicMedia"
"""Its term for inpainting or outpainting by a generative model."""
_ALL_GENERATED = "trainedAlgorithmicMedia"
_PHOTOGRAPHIC = (
    *("digitalCapture", "computationalCapture", "negativeFilm", "positiveFilm", "print"),
    *("minorHumanEdits", "algorithmicallyEnhanced"),
)

_SPACES = {
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
}
_EVENT = "http://ns.adobe.com/xap/1.0/sType/ResourceEvent#"
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'
_WRAPPED = f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{_EMPTY}<?xpacket end="w"?>'.encode()


def retouched(packet: bytes | None, generated: bool) -> bytes:
    """Return `packet` with the digital source type and the program's name.

    Nothing in it depends on the time, so that the same edit gives the same file.
    """
    document = xmp.parse(packet or _WRAPPED)
    if not document.getElementsByTagNameNS(RDF, "RDF"):
        document = xmp.parse(_WRAPPED)
    old = _find(document, "Iptc4xmpExt", "DigitalSourceType")
    if term := _term(_stated(old), generated):
        if old is not None:
            remove(old)
        _add(document, "Iptc4xmpExt", "DigitalSourceType").appendChild(document.createTextNode(VOCABULARY + term))
    if _find(document, "xmp", "CreatorTool") is None:  # it names the first program, not the last
        _add(document, "xmp", "CreatorTool").appendChild(document.createTextNode(PROGRAM))
    _add_to_history(document, "filled by a generative model" if generated else "retouched with the photo's own pixels")
    return xmp.serialise(document)


def _stated(item: Property | None) -> str:
    if item is None:
        return ""
    link = item.getAttributeNS(RDF, "resource") if isinstance(item, Element) else ""
    return (link or text_of(item)).strip().replace(":", "/").rpartition("/")[2]


def _term(old: str, generated: bool) -> str | None:
    """The new term, if one is needed. A picture that was synthetic does not become less so by being retouched."""
    if generated:
        return None if old in (GENERATED, _ALL_GENERATED) else GENERATED
    return OWN_PIXELS if not old or old in _PHOTOGRAPHIC else None


def _add_to_history(document: Document, what: str) -> None:
    history = _find(document, "xmpMM", "History") or _add(document, "xmpMM", "History")
    if not isinstance(history, Element):
        return
    events = next((child for child in history.childNodes if isinstance(child, Element)), None)
    if events is None:
        events = history.appendChild(document.createElementNS(RDF, "rdf:Seq"))
        events.setAttribute("xmlns:rdf", RDF)
    event = document.createElementNS(RDF, events.tagName.removesuffix(events.localName or "") + "li")
    event.setAttribute("xmlns:stEvt", _EVENT)
    for name, text in {"action": "edited", "parameters": what, "softwareAgent": PROGRAM}.items():
        event.setAttribute(f"stEvt:{name}", text)
    last = [child for child in events.childNodes if isinstance(child, Element)][-1:]
    if not (last and last[0].toxml() == event.toxml()):  # repeated edits do not grow the file
        events.appendChild(event)


def _find(document: Document, prefix: str, name: str) -> Property | None:
    return next((x for x in top_level(document) if (x.namespaceURI, x.localName) == (_SPACES[prefix], name)), None)


def _add(document: Document, prefix: str, name: str) -> Element:
    """Return a new, empty property. It declares its own prefix, which the packet may use for something else."""
    if not descriptions(document):
        root = document.getElementsByTagNameNS(RDF, "RDF")[0]
        description = root.appendChild(document.createElementNS(RDF, f"{root.prefix}:Description"))
        description.setAttribute(f"{root.prefix}:about", "")
    description = descriptions(document)[-1]
    item = description.appendChild(document.createElementNS(_SPACES[prefix], f"{prefix}:{name}"))
    declarer = item if description.getAttribute(f"xmlns:{prefix}") not in ("", _SPACES[prefix]) else description
    declarer.setAttribute(f"xmlns:{prefix}", _SPACES[prefix])
    return item
