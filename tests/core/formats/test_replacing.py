"""A file that is replaced keeps what is the user's, or is not replaced."""

import os
import stat
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from daftgan_core.formats.atomic import replacing, write_bytes
from daftgan_core.imaging.filters import dilate
from tests.helpers import disc, save, scene

SHAPE = 64, 80
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses links, owners and modes")


def with_pillow(mode, **options):
    return lambda path, seed: Image.fromarray(scene(*SHAPE, 4, seed=seed)).convert(mode).save(path, **options)


def with_tifffile(channels, dtype=np.uint8, **options):
    return lambda path, seed: tifffile.imwrite(path, scene(*SHAPE, channels, dtype, seed).squeeze(), **options)


def with_imagecodecs(channels, dtype, **options):
    return lambda path, seed: imagecodecs.imwrite(path, scene(*SHAPE, channels, dtype, seed).squeeze(), **options)


PAGES = {"save_all": True, "append_images": [Image.fromarray(scene(*SHAPE, seed=9))]}
KEPT = {
    "rgba.png": with_pillow("RGBA"),
    "palette.gif": with_pillow("P"),
    "grey.gif": with_pillow("L"),
    "rgba.tga": with_pillow("RGBA", rle=True),
    "grey.tga": with_pillow("L"),
    "rgb.bmp": with_pillow("RGB"),
    "rgb.jpg": with_pillow("RGB"),
    "lossless.webp": with_pillow("RGBA", lossless=True),
    "lossless.jp2": with_imagecodecs(3, np.uint16),
    "lossless.jxl": with_imagecodecs(4, np.uint8, lossless=True),
    "pages.tif": with_pillow("RGB", **PAGES),
    "fax.tif": with_pillow("1", compression="group4"),
    "jpeg.tif": with_pillow("RGB", compression="jpeg"),
    "jpeg tiles.tif": with_tifffile(3, compression="jpeg", tile=(32, 32)),
    "ycbcr.tif": with_pillow("YCbCr"),
    "lab.tif": with_tifffile(3, photometric="cielab"),
    "lab 16.tif": with_tifffile(3, np.uint16, photometric="cielab"),
    "spot colour.tif": with_tifffile(5, photometric="separated", extrasamples=[0], planarconfig="contig"),
    "alpha second.tif": with_tifffile(5, np.uint16, photometric="rgb", extrasamples=[0, 2], planarconfig="contig"),
    "premultiplied.tif": with_tifffile(4, np.float32, photometric="rgb", extrasamples=[1]),
}
NOT_IN_PLACE = {
    "frames.gif": with_pillow("P", **PAGES),
    "frames.png": with_pillow("RGB", **PAGES),
    "frames.webp": with_pillow("RGB", lossless=True, **PAGES),
    "lossy.webp": with_pillow("RGB"),
    "lossy.avif": with_pillow("RGB", speed=10),
    "lossy.jxl": with_imagecodecs(3, np.uint8, level=90),
    "linear.jxl": with_imagecodecs(3, np.uint16, lossless=True),
    "lossy.jp2": with_pillow("RGB", irreversible=True),
    "layers.tif": with_tifffile(3, extratags=[(37724, 7, 8, b"8BIMLayr")]),
    "motion.jpg": lambda path, seed: path.write_bytes(save(path, scene(*SHAPE)).read_bytes() + b"\0\0\0\x18ftypmp42"),
}


def stored(path):
    """Every page's samples, by a reader that is not ours."""
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            return np.stack([page.asarray() for page in file.pages])
    if path.suffix in (".jxl", ".jp2"):
        return imagecodecs.imread(path)[None]
    with Image.open(path) as image:
        return np.stack([np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)])


@pytest.mark.parametrize("name", KEPT | NOT_IN_PLACE)
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 99), in_place=st.booleans(), y=st.integers(0, 63), x=st.integers(0, 79))
def test_a_write_keeps_all_outside_the_mask_or_is_refused(daftgan, faked, tmp_path, name, seed, in_place, y, x):
    (KEPT | NOT_IN_PLACE)[name](path := tmp_path / name, seed)
    data, old, hole = path.read_bytes(), stored(path), disc(SHAPE, (y, x), 9)
    out = path if in_place else path.with_stem("out")
    status, said = daftgan("fill", path, "--mask", save(tmp_path / "m.png", hole), "-o", out, "--overwrite")
    if name in NOT_IN_PLACE:
        assert path.read_bytes() == data and status == in_place
        assert any(words in said for words in (["not overwritten"] if in_place else ["warning", "left out"]))
        return
    new, outside = stored(out), ~dilate(hole, 24) if "jp" in name and "jp2" not in name else ~hole
    assert (status, said, new.shape, new.dtype) == (0, "", old.shape, old.dtype)
    assert np.array_equal(new[:, outside], old[:, outside]) and not np.array_equal(new, old)
    assert out.stat().st_size < 1.5 * len(data) + 1024  # the XMP that says it was retouched


@posix
def test_links_are_kept(tmp_path):
    (photo := tmp_path / "photo").write_text("the old and longer content")
    (soft := tmp_path / "soft").symlink_to("photo")
    write_bytes(soft, b"first")
    assert soft.is_symlink() and photo.read_text() == "first"
    (hard := tmp_path / "hard").hardlink_to(photo)
    for content in (b"second, and longer", b"third"):
        write_bytes(hard, content)
        assert photo.read_bytes() == content and len(list(tmp_path.iterdir())) == 3


@posix
def test_the_mode_and_owner_are_kept_and_the_partial_file_is_private(tmp_path):
    (photo := tmp_path / "photo").touch(0o640)
    if os.geteuid() == 0:
        os.chown(photo, 1234, 5678)
    before = photo.stat()
    with replacing(photo) as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    after = photo.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


def test_extended_attributes_are_kept(tmp_path):
    (photo := tmp_path / "photo").touch()
    try:
        os.setxattr(photo, "user.xdg.tags", b"holiday")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    write_bytes(photo, b"new")
    assert os.getxattr(photo, "user.xdg.tags") == b"holiday"
