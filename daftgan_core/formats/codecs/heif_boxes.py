"""The container that AVIF and HEIC share: just enough to describe a file, and to add metadata to a new one."""

import struct
from collections.abc import Iterator

from daftgan_core.formats import extras

Boxes = list[tuple[bytes, bytes]]
_CREDENTIALS = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")


def boxes(data: bytes) -> Boxes:
    found = []
    at = 0
    while at + 8 <= len(data):
        (size, name) = struct.unpack_from(">I4s", data, at)
        header = 8
        if size == 1:
            size = struct.unpack_from(">Q", data, at + 8)[0]
            header = 16
        size = size or len(data) - at
        if size < header or at + size > len(data):
            raise ValueError("the data stops before its end")
        found.append((name, data[at + header : at + size]))
        at += size
    return found


def pack(items: Boxes) -> bytes:
    return b"".join(struct.pack(">I4s", 8 + len(body), name) + body for name, body in items)


def holds_credentials(box: tuple[bytes, bytes]) -> bool:
    name, body = box
    return name == b"jumb" or (name == b"uuid" and body.startswith(_CREDENTIALS))


class Container:
    def __init__(self, data: bytes) -> None:
        self.top = boxes(data)
        self.meta = dict(boxes(dict(self.top)[b"meta"][4:]))
        parts = dict(boxes(self.meta[b"iprp"]))
        self.properties = boxes(parts[b"ipco"])
        self.associations = dict(_associations(parts[b"ipma"]))
        self.primary = int.from_bytes(self.meta[b"pitm"][4:])

    def primary_properties(self, name: bytes) -> list[bytes]:
        owned = (self.properties[index - 1] for index, _ in self.associations[self.primary] if index)
        return [body for kind, body in owned if kind == name]

    def largest_size(self) -> tuple[int, int]:
        sizes = [struct.unpack_from(">II", body, 4) for name, body in self.properties if name == b"ispe"]
        return max(sizes, key=lambda size: size[0] * size[1])

    def code_points(self) -> tuple[int, ...]:
        """Primaries, transfer and matrix."""
        found = (struct.unpack_from(">3H", b, 4) for b in self.primary_properties(b"colr") if b.startswith(b"nclx"))
        return next(found, (1, 13, 6))

    def extras(self) -> tuple[str, ...]:
        references = {name for name, _ in boxes(self.meta.get(b"iref", b"")[4:])}
        kinds = [body for name, body in self.properties if name == b"auxC"]
        maps = b"tmap" in self.meta[b"iinf"] or any(b"alpha" not in k and b"auxid:1" not in k for k in kinds)
        video = b"mpvd" in dict(self.top)
        held = {
            "thumbnails": b"thmb" in references,
            "depth or HDR gain maps": maps,
            "video": video,
            extras.CREDENTIALS: any(map(holds_credentials, self.top)),
        }
        return tuple(name for name, present in held.items() if present)


def with_metadata(data: bytes, icc: bytes | None, exif: bytes | None, xmp: bytes | None) -> bytes:
    """Add to a file fresh from libavif, whose boxes are all version 0 with 16-bit item numbers."""
    file = Container(data)
    meta = file.meta
    count = int.from_bytes(file.meta[b"iloc"][6:8])
    if meta[b"iloc"][:6] != b"\0\0\0\0\x44\0" or len(meta[b"iloc"]) != 8 + 14 * count:
        raise ValueError("the AVIF encoder wrote an unexpected layout")
    items = {
        number: data[start : start + size]
        for number, _, _, start, size in struct.iter_unpack(">3H2I", meta[b"iloc"][8:])
    }
    entries = meta[b"iinf"][6:]
    references = meta.get(b"iref", bytes(4))
    for kind, body in ((b"ExifExif\0", exif and bytes(4) + exif), (b"mimeXMP\0application/rdf+xml\0", xmp)):
        if body:
            items[number := max(items) + 1] = body
            entries += pack([(b"infe", struct.pack(">B3xHH", 2, number, 0) + kind)])
            references += pack([(b"cdsc", struct.pack(">3H", number, 1, file.primary))])
    meta[b"iinf"] = struct.pack(">4xH", len(items)) + entries
    if len(references) > 4:
        meta[b"iref"] = references
    if icc:
        file.properties.append((b"colr", b"prof" + icc))
        file.associations[file.primary].append((len(file.properties), False))
    table = b"".join(
        struct.pack(">HB", number, len(links)) + bytes(index | essential << 7 for index, essential in links)
        for number, links in file.associations.items()
    )
    table = struct.pack(">4xI", len(file.associations)) + table
    meta[b"iprp"] = pack([(b"ipco", pack(file.properties)), (b"ipma", table)])

    def head(start: int) -> bytes:
        meta[b"iloc"] = meta[b"iloc"][:6] + len(items).to_bytes(2)
        for number, body in items.items():
            meta[b"iloc"] += struct.pack(">3H2I", number, 0, 1, start, len(body))
            start += len(body)
        return pack([file.top[0], (b"meta", bytes(4) + pack(list(meta.items())))])

    return head(len(head(0)) + 8) + pack([(b"mdat", b"".join(items.values()))])


def _associations(ipma: bytes) -> Iterator[tuple[int, list[tuple[int, bool]]]]:
    """Yield each item's number and its properties: an index from 1, and whether it is essential."""
    id_size = 4 if ipma[0] else 2
    link_size = 1 + (ipma[3] & 1)
    at = 8
    flag = 1 << (8 * link_size - 1)
    for _ in range(int.from_bytes(ipma[4:8])):
        first = at + id_size + 1
        end = first + ipma[first - 1] * link_size
        links = [int.from_bytes(ipma[n : n + link_size]) for n in range(first, end, link_size)]
        yield int.from_bytes(ipma[at : at + id_size]), [(link & ~flag, bool(link & flag)) for link in links]
        at = end
