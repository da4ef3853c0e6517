"""Changing single tags of an EXIF block while all else stays where it is, as maker notes need."""

import struct

from daftgan_core.formats.metadata import ifd
from daftgan_core.formats.metadata.ifd import Directory, Tag

ENTRY = 12
"""Bytes in a directory's entry: the tag's number, type and count, and then its value or where that lies."""
INLINE = 4


def overwrite(out: bytearray, directory: Directory, code: int, numbers: list[int]) -> None:
    """Change a tag's numbers where they lie, if it is there and has room for them."""
    if (tag := directory.tags.get(code)) and len(directory.numbers(code)) == len(numbers):
        changed = Directory(directory.order)
        try:
            changed.set(code, tag.kind, *numbers)
        except struct.error:
            return
        out[tag.position : tag.position + len(tag.value)] = changed.tags[code].value


def without(exif: bytes, codes: set[int]) -> bytes:
    """Delete these tags from every directory, and overwrite their values with zeros."""
    out = bytearray(exif)
    for directory in ifd.parse(exif).walk():
        if doomed := codes & directory.tags.keys():
            for tag in (directory.tags[code] for code in doomed):
                out[tag.position : tag.position + len(tag.value)] = bytes(len(tag.value))
            entries = [entry for code, entry in _entries(exif, directory).items() if code not in doomed]
            table = _table(directory, entries)
            out[directory.start : directory.link + INLINE] = table.ljust(
                directory.link + INLINE - directory.start, b"\0"
            )
    return bytes(out)


def with_tags(exif: bytes, tags: dict[int, Tag]) -> bytes:
    """Set tags of the first directory. If they do not fit where they are, the directory moves to the block's end."""
    root = ifd.parse(exif)
    if all(_fits(root.tags.get(code), tag) for code, tag in tags.items()):
        out = bytearray(exif)
        for code, tag in tags.items():
            old = root.tags[code]
            out[old.position : old.position + len(old.value)] = tag.value.ljust(len(old.value), b"\0")
        return bytes(out)
    exif = without(exif, set(tags))
    root = ifd.parse(exif)
    entries = _entries(exif, root)
    out = bytearray(exif + bytes(len(exif) % 2))
    out[root.start : root.link] = bytes(root.link - root.start)
    for code, tag in tags.items():
        entries[code] = struct.pack(root.order + "HHI", code, tag.kind, ifd.count(tag))
        if len(tag.value) <= INLINE:
            entries[code] += tag.value.ljust(INLINE, b"\0")
        else:
            entries[code] += struct.pack(root.order + "I", len(out))
            out += tag.value + bytes(len(tag.value) % 2)
    struct.pack_into(root.order + "I", out, 4, len(out))
    return bytes(out + _table(root, [entries[code] for code in sorted(entries)]))


def _fits(old: Tag | None, new: Tag) -> bool:
    """Text may become shorter, since it ends at the first zero."""
    return old is not None and old.kind == new.kind and len(new.value) <= len(old.value)


def _entries(exif: bytes, directory: Directory) -> dict[int, bytes]:
    starts = range(directory.start + 2, directory.link, ENTRY)
    return {struct.unpack_from(directory.order + "H", exif, at)[0]: exif[at : at + ENTRY] for at in starts}


def _table(directory: Directory, entries: list[bytes]) -> bytes:
    count, link = (
        struct.pack(directory.order + "H", len(entries)),
        struct.pack(directory.order + "I", directory.following),
    )
    return count + b"".join(entries) + link
