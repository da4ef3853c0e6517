"""Faces and other regions in XMP, as MWG, ACDSee, Microsoft and IPTC write them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.dom.minidom import Document, Element

import numpy as np

from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.xmp_nodes import RDF, Property, properties, remove, set_text, text_of

_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_LISTS = (
    ("http://www.metadataworkinggroup.com/schemas/regions/", "RegionList"),
    ("http://ns.acdsee.com/regions/", "RegionList"),
    ("http://ns.microsoft.com/photo/1.2/t/RegionInfo#", "Regions"),
    (_IPTC, "ImageRegion"),
)
_NAMES = ("Name", "PersonDisplayName", "PersonInImage", "PersonName")


class _Shape(NamedTuple):
    """How one kind of region stores its box."""

    names: tuple[str, ...]
    """Of x, y, width and height."""
    centred: bool


_BOXES = _Shape(("x", "y", "w", "h"), True), _Shape(("rbX", "rbY", "rbW", "rbH"), False)


def update(document: Document, move: Move) -> set[str]:
    """Drop the regions that were filled over, and move the others. Return the names that are now nowhere."""
    gone, kept = set[str](), set[str]()
    for region in _regions(document):
        names = {text for item in properties(region) if item.localName in _NAMES for text in _texts(item)}
        with suppress(ValueError):  # one that has no readable box stays as it is
            if _is_gone(region, move):
                remove(region)
                gone |= names
                continue
        kept |= names
    gone -= kept
    for item in list(properties(document)):
        if item.localName == "AppliedToDimensions" and isinstance(item, Element) and move.moves:
            for field in properties(item):
                if field.localName in ("w", "h"):
                    set_text(field, str(move.new_size[int(field.localName == "h")]))
    return gone


def _regions(document: Document) -> Iterator[Element]:
    for space, name in _LISTS:
        for listed in document.getElementsByTagNameNS(space, name):
            for bag in listed.childNodes:
                yield from [child for child in bag.childNodes if isinstance(child, Element)]


def _texts(item: Property) -> list[str]:
    items = [item, *item.getElementsByTagNameNS(RDF, "li")] if isinstance(item, Element) else [item]
    return [text for each in items if (text := text_of(each).strip())]


def _is_gone(region: Element, move: Move) -> bool:
    """Move the region, and return whether it was filled over."""
    fields: dict[str, list[Property]] = {}
    for item in properties(region):
        fields.setdefault(item.localName or "", []).append(item)
    units = [text_of(item).strip() for name in ("unit", "rbUnit") for item in fields.get(name, ())]
    old, new = (move.old_size, move.new_size) if "pixel" in units else (np.ones(2), np.ones(2))
    gone = False

    def moved(x: float, y: float, width: float, height: float, centred: bool) -> list[str]:
        nonlocal gone
        corners = (np.array([[x, y], [x + width, y + height]]) - centred * np.array([width, height]) / 2) / old
        if not np.isfinite(corners).all():
            raise ValueError("not a place")
        gone |= move.filled_over(corners)
        corners = move.shares(corners) * new
        return [f"{n:.7g}" for n in (*(corners.mean(0) if centred else corners.min(0)), *np.ptp(corners, axis=0))]

    changes: list[tuple[Property, str]] = []
    for item in fields.get("Rectangle", ()):
        x, y, width, height = map(float, text_of(item).split(","))
        changes.append((item, ", ".join(moved(x, y, width, height, False))))
    for names, centred in _BOXES:
        boxes = (
            list(zip(*(fields[name] for name in names if name in fields), strict=True)) if names[0] in fields else []
        )
        for items in boxes:
            x, y, width, height = [*(float(text_of(item)) for item in items), 0, 0][:4]
            changes += zip(items, moved(x, y, width, height, centred), strict=False)
        if len(boxes) > 1 and len(boxes[0]) == 2:  # the corners of a polygon
            points = np.array([[float(text_of(item)) for item in items] for items in boxes]) / old
            gone = move.filled_over(np.array([points.min(0), points.max(0)]))
    if "pixel" not in units:  # a circle's radius is a share of the width
        scale = move.placement.scale * move.old_size[0] / move.new_size[0]
        changes += [(item, f"{float(text_of(item)) * scale:.7g}") for item in fields.get("rbRx", ())]
    for item, text in changes if move.moves else ():
        set_text(item, text)
    return gone
