"""Size, colour space, depth and resolution on the way out; and JPEGs that are cropped or turned without loss."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from daftgan_core.document import canvas_edits
from daftgan_core.document.state import State
from daftgan_core.formats.capabilities import losses
from daftgan_core.formats.codecs import jpeg_blocks
from daftgan_core.formats.estimate import estimate_bytes
from daftgan_core.formats.photos import encode_photo, read_photo, write_photo
from daftgan_core.formats.projects.exchange import edit_of, lossless_crop
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.colour import adobe_rgb_profile, srgb_profile
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored
from tests.helpers import clutter, disc, exiftool, needs_exiftool, noisy, save, scene, tags


@pytest.mark.parametrize("orientation", [None, 1, 6, 7])
@pytest.mark.parametrize("options", [{"subsampling": 0}, {"progressive": True}])
@pytest.mark.parametrize("turn", [{}, {"degrees": 90}, {"across": -1}, {"degrees": -90, "down": -1}])
def test_a_jpeg_that_is_turned_or_cropped_on_its_grid_keeps_its_pixels(tmp_path, orientation, options, turn):
    exif = Image.Exif()
    exif.update({274: orientation} if orientation else {271: "Camera"} if turn.get("degrees") else {})
    source = read_photo(save(tmp_path / "a.jpg", noisy(scene(101, 150), 12), exif=exif, **options))
    state = canvas_edits.turning(source.photo.box, **turn).apply(State.of(source.photo))
    box = lossless_crop(source, state, Box(19, 21, 80, 77))
    state = canvas_edits.cropping(box).apply(state)
    assert box.shape == (61, 56) and losses(state.flattened(), source, "JPEG", edit_of(state)) == []
    write_photo(tmp_path / "b.jpg", state.flattened(), source, edit_of(state))
    back = read_photo(tmp_path / "b.jpg")
    errors = as_stored(np.abs(back.photo.pixels - state.flattened().pixels.astype(int)), back.orientation)
    height, width = np.array(errors.shape[:2]) // 16 * 16  # the blocks that the crop cuts through are coded again
    assert not errors[1 : height - 1, 1 : width - 1].any() and errors.mean() < 1  # halved chroma has new neighbours


def test_a_crop_off_the_grid_says_that_it_is_compressed_again(tmp_path):
    source = read_photo(save(tmp_path / "a.jpg", scene(101, 150)))
    state = canvas_edits.cropping(Box(3, 5, 80, 77)).apply(State.of(source.photo))
    assert "compressed again" in losses(state.flattened(), source, "JPEG", edit_of(state))[0]
    assert jpeg_blocks.decode(encode_photo(state.flattened(), source, "JPEG", edit_of(state))[0]).shape == (77, 72, 3)


def test_fill_and_batch_take_the_same_options(daftgan, tmp_path):
    (shoot := tmp_path / "shoot").mkdir()
    red = np.full((200, 300, 3), (46_000, 12_000, 12_000), np.uint16)
    tifffile.imwrite(shoot / "a.tif", red, iccprofile=adobe_rgb_profile(), resolution=(72, 72))
    options = [
        "--mask",
        save(tmp_path / "m.png", disc(red.shape)),
        "--long-side",
        120,
        "--srgb",
        "--depth",
        8,
        "--ppi",
        300,
    ]
    assert daftgan("fill", shoot / "a.tif", "-o", tmp_path / "one.tif", *options) == (0, "")
    assert daftgan("batch", "--image", shoot, "--output", tmp_path, *options)[0] == 0
    assert (tmp_path / "one.tif").read_bytes() == (tmp_path / "a.tif").read_bytes()
    result = read_photo(tmp_path / "one.tif")
    assert result.photo.pixels.shape == (80, 120, 3) and result.photo.pixels.dtype == np.uint8
    assert result.photo.space.icc == srgb_profile() and result.metadata.dpi == (300, 300)
    assert np.abs(result.photo.pixels[0, 0].astype(int) - (208, 43, 43)).max() <= 2
    status, said = daftgan("fill", shoot / "a.tif", "-o", shoot / "a.tif", "--overwrite", *options)
    assert status == 1 and "smaller" in said


@needs_exiftool
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_every_stated_resolution_follows(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", scene(), dpi=(72, 72))
    exiftool("-EXIF:XResolution=72", "-EXIF:YResolution=72", "-XMP-tiff:XResolution=72", path)
    source = read_photo(path)
    write_photo(out := tmp_path / f"b{suffix}", source.photo, source, Edit(ppi=240))
    assert {value for name, value in tags(out).items() if name.endswith(":XResolution")} == {240}
    back = read_photo(out)
    assert round(back.metadata.dpi[0]) == 240 and np.array_equal(back.photo.pixels, source.photo.pixels)


@pytest.mark.parametrize(
    ("name", "edit"), [("JPEG", Edit()), ("JPEG", Edit(quality=60)), ("JPEG", Edit(long_side=700)), ("PNG", Edit())]
)
def test_the_estimate_is_near_the_size(tmp_path, name, edit):
    source = read_photo(save(tmp_path / "a.jpg", noisy(np.tile(clutter(), (3, 3, 1)), 3), quality=92))
    size = len(encode_photo(source.photo, source, name, edit)[0])
    assert estimate_bytes(source.photo, source.photo.box, source, name, edit) == pytest.approx(size, rel=0.25)
