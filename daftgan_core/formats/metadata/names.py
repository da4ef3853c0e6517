"""Deleting the names of people who are no longer in the picture from keywords, categories and titles.

A name is deleted where it stands alone, or is one step of a path such as People|Family|Anna. A caption that only
mentions it is the user's own writing, and stays. So does the photographer's credit.
"""

import re
import unicodedata
from collections.abc import Iterable
from xml.dom import minidom
from xml.dom.minidom import Attr, Document, Element
from xml.parsers.expat import ExpatError

from daftgan_core.formats.metadata import exif_tags, ifd, photoshop
from daftgan_core.formats.metadata.xmp_nodes import RDF, Property, properties, remove, set_text, text_of, top_level

_LISTS = re.compile(r"keyword|subject$|tag|categor|catalog|people|person", re.IGNORECASE)
"""The names of XMP's lists: of Adobe, ACDSee, digiKam, Getty, IDimager, IPTC, Media Pro, Microsoft and MWG."""
_TITLES = re.compile(r"title|description|headline|caption|notes|comment", re.IGNORECASE)
_STEP = re.compile(r"[|/\\>]")

_WINDOWS_LISTS = (40094, 40095)
"""XPKeywords and XPSubject, which are UTF-16 with semicolons."""
_EXIF_TITLES = {270: ("utf-8", 0), 37510: ("utf-8", 8), 40091: ("utf-16-le", 0), 40092: ("utf-16-le", 0)}
"""The coding of each, and the bytes before its text."""
_IPTC_LISTS = (20, 25, 255)
_IPTC_TITLES = (5, 105, 120)


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self.spelt = set(names)
        self._folded = {_folded(name) for name in self.spelt}

    def is_one(self, text: str) -> bool:
        return _folded(text) in self._folded

    def in_path(self, keyword: str) -> bool:
        return self.is_one(keyword) or any(map(self.is_one, _STEP.split(keyword)))

    def taken_from(self, listed: str) -> str:
        """Return a list of keywords, which semicolons or commas divide, without these."""
        divider = re.search(r";\s*", listed) or re.search(r",\s*", listed)
        surname_first = ";" not in listed and any("," in step and self.is_one(step) for step in _STEP.split(listed))
        if not divider or surname_first:
            return "" if self.in_path(listed) else listed
        keywords = listed.split(divider[0].strip())
        kept = [keyword.strip() for keyword in keywords if not self.in_path(keyword)]
        return listed if len(kept) == len(keywords) else divider[0].join(kept)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip("\0 \t\r\n")).casefold()


def delete_from_xmp(document: Document, names: Names) -> None:
    for top in top_level(document):
        is_list = _LISTS.search(top.localName or "")
        if not (is_list or _TITLES.search(top.localName or "")):
            continue
        for item in list(properties(top)) if isinstance(top, Element) else [top]:
            text = text_of(item)
            if not is_list:
                kept = "" if names.is_one(text) else text
            elif text.lstrip().startswith("<"):
                kept = _without_categories(text, names)
            else:
                kept = names.taken_from(text)
            if kept and kept != text:
                set_text(item, kept)
            elif kept != text:
                remove(_entry(item, top))


def _entry(item: Property, top: Property) -> Property:
    """The member of a list that `item` is part of. Translations of one text are not a list."""
    node = item.ownerElement if isinstance(item, Attr) else item
    while isinstance(node, Element) and top not in (node, item):
        parent = node.parentNode
        if isinstance(parent, Element) and parent.namespaceURI == RDF and parent.localName in ("Bag", "Seq"):
            return node
        node = parent if isinstance(parent, Element) else None
    return top


def _without_categories(text: str, names: Names) -> str:
    """ACDSee, and digiKam after it, write a tree of categories as XML inside the XMP."""
    try:
        root = None if "<!DOCTYPE" in text else minidom.parseString(text).documentElement
    except ExpatError:
        root = None
    if root is None:
        return "" if any(_folded(name) in _folded(text) for name in names.spelt) else text
    named = [category for category in root.getElementsByTagName("*") if names.is_one(text_of(category))]
    for category in named:
        remove(category)
    return root.toxml() if named else text


def delete_from_exif(exif: bytes, names: Names) -> bytes:
    root = ifd.parse(exif)
    tags = {code: tag for directory in root.walk() for code, tag in directory.tags.items()}
    doomed = {
        code
        for code, (coding, start) in _EXIF_TITLES.items()
        if code in tags and names.is_one(tags[code].value[start:].decode(coding, "replace"))
    }
    for code in root.tags.keys() & _WINDOWS_LISTS:
        listed = tags[code].value.decode("utf-16-le", "replace").rstrip("\0")
        if not (kept := names.taken_from(listed)):
            doomed.add(code)
        elif kept != listed:
            exif = exif_tags.with_tags(exif, {code: ifd.Tag(tags[code].kind, (kept + "\0").encode("utf-16-le"))})
    if note := tags.get(ifd.MAKER_NOTE):  # some cameras name the faces that they have been taught
        blanked = note.value
        for name in (name.encode() + b"\0" for name in names.spelt if len(name) > 2):
            blanked = blanked.replace(name, bytes(len(name)))
        exif = exif[: note.position] + blanked + exif[note.position + len(blanked) :]
    return exif_tags.without(exif, doomed)


def delete_from_iptc(resources: bytes, names: Names) -> bytes:
    def is_name(number: int, value: bytes) -> bool:
        texts = [value.decode(coding, "replace") for coding in ("utf-8", "cp1252", "mac-roman")]
        if number in _IPTC_LISTS:
            return any(names.taken_from(text) != text for text in texts)
        return number in _IPTC_TITLES and any(map(names.is_one, texts))

    return photoshop.without_iptc_fields(resources, is_name)
