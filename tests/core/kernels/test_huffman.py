"""The Huffman kernel, on sound and on damaged scans."""

import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from daftgan_core.formats.codecs import jpeg_blocks
from daftgan_core.formats.codecs.jpeg_scans import HUFFMAN, Coefficients
from daftgan_core.formats.metadata import segments
from daftgan_core.kernels import huffman
from tests.helpers import noisy, scene

KINDS = [
    ("RGB", {}),
    ("RGB", {"progressive": True}),
    ("RGB", {"subsampling": 0, "restart_marker_blocks": 3, "quality": 100}),
    ("L", {"progressive": True, "restart_marker_rows": 1}),
    ("CMYK", {"progressive": True}),
]


def coded(mode, options):
    Image.fromarray(noisy(scene(45, 70), 20)).convert(mode).save(out := io.BytesIO(), "JPEG", **options)
    return out.getvalue()


@pytest.mark.parametrize(("mode", "options"), KINDS)
def test_coefficients_are_written_back_without_loss(mode, options):
    parts = segments.split(data := coded(mode, options))[0]
    again = segments.join([*(part for part in parts if part.is_metadata), *Coefficients(parts).segments()])
    assert np.array_equal(jpeg_blocks.decode(again), jpeg_blocks.decode(data))


@pytest.mark.parametrize(("mode", "options"), KINDS)
def test_a_damaged_scan_is_read_or_refused_and_no_index_strays(mode, options):
    """The kernel checks every index, and would raise IndexError."""
    parts, random, outcomes = segments.split(coded(mode, options))[0], np.random.default_rng(0), Counter()
    scans = [n for n, part in enumerate(parts) if part.marker in (segments.SCAN, HUFFMAN)]
    for _ in range(300):
        damaged, part = list(parts), parts[n := random.choice(scans)]
        field = "coded" if part.coded and random.random() < 0.7 else "payload"
        data = np.frombuffer(getattr(part, field), np.uint8).copy()
        count = random.integers(1, 4)
        data[random.integers(len(data), size=count)] = random.integers(256, size=count)
        length = random.integers(len(data)) if field == "coded" and random.random() < 0.2 else len(data)
        damaged[n] = part._replace(**{field: data[:length].tobytes()})
        try:
            Coefficients(damaged).segments()
            outcomes["read"] += 1
        except ValueError:
            outcomes["refused"] += 1
    assert outcomes["read"] > 10 and outcomes["refused"] > 10


def test_the_bounds_checks_are_compiled_in():
    blocks, tables = np.zeros((1, 64), np.int16), np.full((1, 1 << 16), 1 << 8, np.int32)
    reader = huffman.Reader(blocks, np.array([[0, 1, 1, 0, 0, 0]], np.int32), tables, 1, 0, 63)
    assert reader.read(bytes(8), 0, 1, 0, 0)
    with pytest.raises(IndexError):
        reader.read(bytes(8), 0, 2, 0, 0)
