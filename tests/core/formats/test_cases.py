"""Outside files that each stand for a kind of fault."""

import io

import numpy as np
import pytest
from PIL import Image

from daftgan_core.formats.capabilities import default_suffix
from daftgan_core.formats.photos import read_mask, read_photo
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import dilate, resize
from tests.helpers import SHARED, exiftool, needs_cases, needs_exiftool, tags

pytestmark = [needs_cases, needs_exiftool]
CASES = SHARED / "cases"


@pytest.fixture
def filled(daftgan, tmp_path):
    """Returns the output, the hole and what was said."""

    def fill(name, suffix=None):
        path = CASES / name
        mask = own if (own := path.with_suffix(".mask.png")).exists() else CASES / "small.mask.png"
        out = tmp_path / f"out{suffix or default_suffix(path.suffix)}"
        status, said = daftgan("fill", path, "--mask", mask, "-o", out)
        assert status == 0
        return out, read_mask(mask), said

    return fill


@pytest.mark.parametrize(
    "name", ["arithmetic.jpg", "stale_exif_pointer.tif", "ycbcr.tif", "lab.tif", "small.gif", "small.jxl", "small.psd"]
)
def test_it_is_filled(filled, name):
    out, hole, said = filled(name)
    change = np.abs(to_unit(read_photo(out).photo.pixels) - to_unit(read_photo(CASES / name).photo.pixels))
    assert change[hole].any() and change[~hole].mean() <= (0.004 if name.endswith(".jpg") else 0)
    assert ("EXIF" in said) == name.startswith("stale")


def test_lettering_in_the_gain_map_is_gone(filled):
    out, hole, _ = filled("gain_map.jpg")
    files = (CASES / "gain_map.jpg").read_bytes(), out.read_bytes()
    old, new = (Image.open(io.BytesIO(data[data.rindex(b"\xff\xd8\xff") :])) for data in files)
    inside = resize(hole.astype(np.float32), old.size[::-1]) > 0.5
    assert np.asarray(new)[inside].std() < 0.1 * np.asarray(old)[inside].std()


def test_all_the_numbered_objects_are_gone(filled):
    out, hole, _ = filled("numbered.jpg")
    numbers, pixels = np.asarray(Image.open(CASES / "numbered.mask.png")), np.asarray(Image.open(out), float)
    assert np.array_equal(hole, numbers > 0)
    for spot in (numbers == number for number in range(1, 41)):
        assert np.abs(pixels[spot].mean(0) - pixels[dilate(spot, 8) & ~hole].mean(0)).max() < 30


def test_the_iptc_digest_is_current(filled):
    found = tags(filled("iptc_digest.tif")[0])
    assert found["Photoshop:IPTCDigest"] == found["File:CurrentIPTCDigest"]


def test_a_maker_note_that_overruns_its_end_is_whole(filled):
    assert (
        exiftool("-b", "-NikonCaptureVersion", filled("makernote_overrun.jpg", ".tif")[0]) == b"Example Editor 1.0 test"
    )
