"""Where a picture lies on the sphere, as Google's GPano tags in XMP say it."""

from contextlib import suppress
from xml.dom.minidom import Document

from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.xmp_nodes import Property, properties, remove, set_text, text_of

SPACE = "http://ns.google.com/photos/1.0/panorama/"


def is_full(document: Document) -> bool:
    """Whether its left and right edges meet."""
    found = {name: text_of(item).strip().lower() for name, item in _tags(document).items()}
    widths = {float(found[name]) for name in ("CroppedAreaImageWidthPixels", "FullPanoWidthPixels") if name in found}
    return found.get("ProjectionType") in ("equirectangular", "cylindrical") and len(widths) < 2


def update(document: Document, move: Move) -> None:
    """Keep the picture at its place on the sphere. One that is turned or flipped has none."""
    tags = _tags(document)
    across, lean, left, _, down, top = move.placement
    if lean or min(across, down) < 0:
        for item in tags.values():
            remove(item)
        return
    _update_axis(tags, "Width", "Left", move.old.width, move.new.width, across, left)
    _update_axis(tags, "Height", "Top", move.old.height, move.new.height, down, top)


def _update_axis(
    tags: dict[str, Property], side: str, edge: str, old: int, new: int, scale: float, shift: float
) -> None:
    """The tags count the pixels of the first stitched picture, which may since have been reduced to `old`."""
    numbers = {}
    for name, item in tags.items():
        with suppress(ValueError):
            numbers[name] = int(text_of(item).partition(".")[0])
    size, full, start = f"CroppedAreaImage{side}Pixels", f"FullPano{side}Pixels", f"CroppedArea{edge}Pixels"
    scale *= old / (numbers.get(size) or old)
    changed = {size: new, full: numbers.get(full, 0) * scale, start: numbers.get(start, 0) * scale - shift}
    for name in changed.keys() & numbers.keys():
        set_text(tags[name], str(round(changed[name])))


def _tags(document: Document) -> dict[str, Property]:
    return {item.localName or "": item for item in properties(document) if item.namespaceURI == SPACE}
