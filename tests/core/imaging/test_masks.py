import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from daftgan_core import InputError
from daftgan_core.formats.photos import read_mask
from daftgan_core.imaging.masks import feathered, to_hole
from daftgan_core.imaging.orientation import as_stored, upright
from tests.helpers import disc, save, scene

HOLE = disc((96, 128), (40, 50), 20) | disc((96, 128), (70, 105), 9)
GREY = HOLE.astype(np.uint8) * 255


def painted(paint, ground):
    return np.where(HOLE[..., None], paint, ground).astype(np.uint8)


def palette(path):
    image = Image.fromarray((~HOLE).astype(np.uint8))
    image.putpalette([128, 0, 0, 0, 0, 0])
    image.save(path)


EXACT = {
    "1-bit.png": lambda p: Image.fromarray(HOLE).save(p),
    "1-bit.tif": lambda p: Image.fromarray(HOLE).save(p, compression="group4"),
    "1-bit.bmp": lambda p: Image.fromarray(HOLE).save(p),
    "16-bit.png": lambda p: save(p, HOLE * np.uint16(65535)),
    "16-bit with 255.png": lambda p: save(p, HOLE * np.uint16(255)),
    "float.tif": lambda p: save(p, HOLE.astype(np.float32)),
    "float to 255.tif": lambda p: save(p, GREY.astype(np.float32)),
    "float to 3.tif": lambda p: save(p, HOLE * np.float32(3.5)),
    "zero and one.png": lambda p: save(p, HOLE.astype(np.uint8)),
    "numbered.png": lambda p: save(p, (HOLE * (1 + 4 * (np.arange(128) > 80))).astype(np.uint8)),
    "two strengths.png": lambda p: save(p, (HOLE * np.where(np.arange(128) > 80, 90, 255)).astype(np.uint8)),
    "palette.png": palette,
    "red on black.png": lambda p: save(p, painted((255, 0, 0), (0, 0, 0))),
    "red on white.png": lambda p: save(p, painted((255, 0, 0), (255, 255, 255))),
    "opaque rgba.png": lambda p: save(p, painted((255, 255, 255, 255), (0, 0, 0, 255))),
    "black on a layer.png": lambda p: save(p, painted((0, 0, 0, 255), (255, 255, 255, 0))),
    "faint yellow on a layer.png": lambda p: save(p, painted((255, 204, 0, 100), (0, 0, 0, 0))),
    "cmyk.tif": lambda p: Image.fromarray(GREY).convert("CMYK").save(p),
    "noisy.jpg": lambda p: save(p, GREY, quality=60),
    "noisy rgb.jpg": lambda p: save(p, painted((255, 255, 255), (0, 0, 0)), quality=40),
}


@pytest.mark.parametrize("name", EXACT)
def test_masks_as_people_make_them_give_the_same_hole(tmp_path, name):
    EXACT[name](tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), HOLE)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 255), ("f4", 2.5)])
@pytest.mark.parametrize("blur", [0.6, 2])
def test_a_soft_edge_is_cut_halfway(dtype, white, blur):
    soft = (cv2.GaussianBlur(HOLE.astype(np.float32), (0, 0), blur) * white).astype(dtype)
    assert (to_hole(soft) != HOLE).sum() < 0.03 * HOLE.sum()


@pytest.mark.parametrize("quality", [10, 20, 30, 50, 75, 90, 98])
@pytest.mark.parametrize("ground", [0, 3, 16])
def test_a_jpegs_ringing_is_not_taken_for_numbers(tmp_path, quality, ground):
    hole = read_mask(save(tmp_path / "m.jpg", np.maximum(GREY, ground), quality=quality))
    assert (hole != HOLE).sum() < 0.05 * HOLE.sum()


@pytest.mark.parametrize(("count", "dtype"), [(17, "u1"), (255, "u1"), (256, "u2"), (65535, "u2"), (300, "f4")])
@pytest.mark.parametrize("gap", [0, 2])
def test_every_numbered_object_is_in_the_hole(tmp_path, count, dtype, gap):
    side = int(count**0.5) + 1
    numbers = np.arange(side * side).reshape(side, side)
    mask = np.kron(np.where(numbers <= count, numbers, 0), np.pad(np.ones((4, 4)), (0, gap))).astype(dtype)
    assert np.array_equal(read_mask(save(tmp_path / "m.tif", mask)), mask > 0)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (scene(), "like a photo"),
        (painted((0, 0, 0, 0), (0, 0, 0, 255)), "transparent gap"),
        (np.dstack([GREY, disc((96, 128), radius=40) * np.uint8(255)]), "black, white and transparent"),
    ],
)
def test_an_ambiguous_mask_is_refused_with_the_reason(tmp_path, pixels, cause):
    with pytest.raises(InputError, match=rf"m\.png: .*{cause}"):
        read_mask(save(tmp_path / "m.png", pixels))


def test_inverting_fills_the_gap_erased_from_a_photo(tmp_path):
    assert np.array_equal(read_mask(save(tmp_path / "m.png", np.dstack([scene(), 255 - GREY])), invert=True), HOLE)


def test_feathering_goes_outward_only():
    row = np.arange(12)[None] < 2
    assert feathered(row, 2, 3)[0].tolist() == [255, 255, 255, 255, 216, 128, 40, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_agree_with_pillow(orientation):
    image = Image.fromarray(stored := scene(5, 7))
    image.getexif()[274] = orientation
    assert np.array_equal(upright(stored, orientation), ImageOps.exif_transpose(image))
    assert np.array_equal(as_stored(upright(stored, orientation), orientation), stored)
