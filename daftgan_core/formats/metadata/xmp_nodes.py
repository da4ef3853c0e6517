"""XMP's properties, which it writes as either attributes or elements."""

from collections.abc import Iterator
from xml.dom import minidom
from xml.dom.minidom import Attr, Document, Element

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

Property = Element | Attr


def properties(root: Document | Element) -> Iterator[Property]:
    for element in [*([root] if isinstance(root, Element) else []), *root.getElementsByTagName("*")]:
        yield element
        yield from (a for a in element.attributes.values() if isinstance(a, Attr) and not a.name.startswith("xmlns"))


def descriptions(document: Document) -> list[Element]:
    roots = document.getElementsByTagNameNS(RDF, "RDF")
    return [child for root in roots for child in root.childNodes if isinstance(child, Element)]


def top_level(document: Document) -> list[Property]:
    """The picture's own properties, without the fields and members inside them."""
    items = [item for each in descriptions(document) for item in (*each.attributes.values(), *each.childNodes)]
    return [
        i for i in items if isinstance(i, Property) and i.namespaceURI != RDF and not i.nodeName.startswith("xmlns")
    ]


def text_of(item: Property) -> str:
    if isinstance(item, Attr):
        return item.value
    return "".join(node.data for node in item.childNodes if isinstance(node, minidom.Text))


def set_text(item: Property, text: str) -> None:
    if isinstance(item, Attr):
        item.value = text
    elif item.ownerDocument and text_of(item) != text:
        item.childNodes.clear()
        item.appendChild(item.ownerDocument.createTextNode(text))


def remove(item: Property) -> None:
    if isinstance(item, Attr):
        if item.ownerElement:
            item.ownerElement.removeAttributeNode(item)
    elif item.parentNode:
        item.parentNode.removeChild(item)
