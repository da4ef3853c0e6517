"""Files written by other software go through `daftgan fill` and come back as they came."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from daftgan_core.formats.capabilities import default_suffix
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import dilate
from daftgan_core.imaging.orientation import as_stored
from tests.helpers import FORMATS, disc, needs_exiftool, needs_formats, save, tags

pytestmark = [needs_formats, needs_exiftool]
TOO_SMALL = {"prophoto.png", "cmyk_with_icc.jpg", "s01n3p01.png"}
PHOTOS = [p for p in sorted(FORMATS.glob("*/*")) if p.parent.name not in ("ora", "psd") and p.name not in TOO_SMALL]
CODING_GROUPS = ("SourceFile", "ExifTool", "System", "QuickTime", "Meta", "IFD1", "File:Image", "JFIF:Thumb")
CODING_TAGS = (
    "Strip",
    "Tile",
    "Predictor",
    "Thumbnail",
    "MPImage",
    "ExifByteOrder",
    "Interlace",
    "SubfileType",
    "FillOrder",
    "History",
)


def described(path):
    return {
        k: v for k, v in tags(path).items() if not k.startswith(CODING_GROUPS) and not any(t in k for t in CODING_TAGS)
    }


@pytest.mark.parametrize("path", PHOTOS, ids=lambda path: path.name)
def test_only_the_hole_changes(daftgan, tmp_path, path):
    source, out = read_photo(path), tmp_path / f"out{default_suffix(path.suffix)}"
    old = source.photo.pixels
    hole = disc(old.shape, (len(old) // 3, old.shape[1] // 2), min(60, min(old.shape[:2]) // 5))
    assert (
        daftgan("fill", path, "--mask", save(tmp_path / "mask.png", hole), "-o", out, "--prompt", "red flower")[0] == 0
    )
    result = read_photo(out)
    new = result.photo.pixels
    assert (new.shape, new.dtype, result.photo.space.icc) == (old.shape, old.dtype, source.photo.space.icc)
    assert (new != old)[hole].any()
    if source.format == "JPEG":
        stored, touched = (
            as_stored(hole, source.orientation),
            np.zeros_like(as_stored(hole, source.orientation), order="C"),
        )
        for y, x in np.unique(np.argwhere(stored) // 16, axis=0) * 16:
            touched[y : y + 16, x : x + 16] = True
        assert np.array_equal(*(np.asarray(Image.open(p))[~dilate(touched, 1)] for p in (path, out)))
    elif source.lossless or source.format == "HEIC":
        assert np.array_equal(new[~hole], old[~hole])
    else:
        shown = ~dilate(hole, 2) & (old[..., -1] > 0 if source.photo.has_alpha else True)
        assert np.square(to_unit(new) - to_unit(old))[shown].mean() < 10 ** (-38 / 10)

    before, after = described(path), described(out)
    if source.format == "HEIC":
        before = {
            k: v
            for k, v in before.items()
            if not k.startswith(("File", "ICC"))
            and not k.endswith(("Orientation", "YCbCrPositioning", "ExifImageWidth", "ExifImageHeight", "SubjectArea"))
        }
    else:
        assert (result.format, result.bits) == (source.format, source.bits)
    if "RIFF:WebP_Flags" in before:  # it gains XMP, which says what was done
        before["RIFF:WebP_Flags"] |= 4
    assert {k: v for k, v in before.items() if after.get(k) != v} == {}
    assert tags(out).get("ExifTool:Warning") in (None, tags(path).get("ExifTool:Warning"))


@pytest.mark.parametrize(
    "path", [p for p in PHOTOS if "orientation" in p.parts or "irot" in p.name], ids=lambda p: p.name
)
def test_rotated_files_are_read_upright(path):
    assert np.abs(read_photo(path).photo.pixels - np.asarray(ImageOps.exif_transpose(Image.open(path)), int)).mean() < 1


def test_a_rotated_heic_is_upright_and_its_export_is_not_turned_twice(daftgan, tmp_path):
    mask = save(tmp_path / "mask.png", disc((4032, 3024)))
    assert daftgan("fill", FORMATS / "heic" / "arrow.heic", "--mask", mask, "-o", tmp_path / "out.jpg")[0] == 0
    assert ImageOps.exif_transpose(Image.open(tmp_path / "out.jpg")).size == (3024, 4032)
