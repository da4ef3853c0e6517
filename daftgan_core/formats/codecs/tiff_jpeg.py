"""A JPEG-compressed TIFF. Each strip or tile is a small JPEG, in which only the changed blocks are coded again."""

import numpy as np

from daftgan_core.formats.codecs import jpeg_blocks
from daftgan_core.formats.codecs.tiff_tags import COMPRESSION, JPEG_TABLES, PHOTOMETRIC, value
from daftgan_core.formats.metadata import ifd, segments
from daftgan_core.formats.metadata.ifd import Directory
from daftgan_core.imaging.geometry import Box

JPEG = 7


def can_rewrite(root: Directory) -> bool:
    interleaved = root.numbers(284) in ((), (1,))
    located = ifd.STRIP_OFFSETS in root.tags or ifd.TILE_OFFSETS in root.tags
    plain = set(root.numbers(258)) == {8} and root.numbers(PHOTOMETRIC) in ((1,), (2,), (6,)) and 338 not in root.tags
    return root.numbers(COMPRESSION) == (JPEG,) and interleaved and located and plain


def rewrite(data: bytes, root: Directory, old: np.ndarray, new: np.ndarray) -> list[bytes]:
    """Return the strips or tiles of the file `data`, which decodes to `old`, changed to show `new`."""
    tiled = ifd.TILE_OFFSETS in root.tags
    whole = Box.of(old)
    width = root.numbers(322)[0] if tiled else whole.width
    height = root.numbers(323)[0] if tiled else min((*root.numbers(278), whole.height)[0], whole.height)
    offsets, lengths = map(root.numbers, (ifd.TILE_OFFSETS, ifd.TILE_LENGTHS) if tiled else (273, 279))
    tables = segments.split(shared)[0] if (shared := value(root, JPEG_TABLES)) else []
    pieces = [data[start : start + length] for start, length in zip(offsets, lengths, strict=True)]
    for number, (row, column) in enumerate(np.ndindex(-(-whole.height // height), -(-whole.width // width))):
        inside = (Box(0, 0, height, width).moved(row * height, column * width) & whole).slices
        if not np.array_equal(old[inside], new[inside]):
            parts = [*tables, *segments.split(pieces[number])[0]]
            before, after = old[inside], new[inside]
            if tiled:  # a tile reaches past the picture's edge, and repeats there what the edge showed
                beyond = (0, height - before.shape[0]), (0, width - before.shape[1]), (0, 0)
                before, after = np.pad(before, beyond, "edge"), np.pad(after, beyond, "edge")
            coded = jpeg_blocks.rewrite(parts, before, after, ycc=root.numbers(PHOTOMETRIC) == (6,))
            pieces[number] = segments.join(coded)
    return pieces
