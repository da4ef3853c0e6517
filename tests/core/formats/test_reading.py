"""Ordinary files that are easy to misread."""

import io
import struct
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from daftgan_core import InputError
from daftgan_core.formats.codecs.jxl_header import read_header
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.photos import encode_photo, plain_source, read_photo, write_photo
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.colour import LINEAR, PQ, ColourSpace, adobe_rgb_profile, srgb_profile, to_unit
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo
from tests.helpers import save, save_dng, scene

ADOBE_RGB = ColourSpace("rgb", adobe_rgb_profile())


def shown(path):
    return read_photo(path).photo.preview(10_000).astype(int)


@pytest.mark.parametrize(("index", "profile"), [(b"R03\0", adobe_rgb_profile()), (b"R98\0", None)], ids=["R03", "R98"])
def test_a_cameras_adobe_rgb_is_known_without_a_profile(tmp_path, index, profile):
    details = ifd.Directory("<", children={ifd.INTEROPERABILITY: ifd.Directory("<", {1: ifd.Tag(2, index)})})
    details.set(40961, ifd.SHORT, 65535)
    exif = b"Exif\0\0" + ifd.serialise(ifd.Directory("<", children={ifd.EXIF: details}))
    source = read_photo(save(tmp_path / "in.jpg", scene(), exif=exif))
    assert source.photo.space.icc == profile
    for name, embedded in (("JPEG", None), ("PNG", profile)):
        assert Image.open(io.BytesIO(encode_photo(source.photo, source, name)[0])).info.get("icc_profile") == embedded


def test_the_adobe_rgb_profile_has_the_published_colours():
    profile = ImageCms.ImageCmsProfile(io.BytesIO(adobe_rgb_profile())).profile
    assert profile.green_colorant[0] == pytest.approx((0.20528, 0.62567, 0.06087), abs=3e-4)


def test_a_pngs_code_points_outrank_its_profile_and_both_are_kept(tmp_path):
    (info := PngImagePlugin.PngInfo()).add(b"cICP", bytes([9, PQ, 0, 1]))
    source = read_photo(save(tmp_path / "in.png", scene(), pnginfo=info, icc_profile=srgb_profile()))
    assert source.photo.space == ColourSpace("rgb", None, 9, PQ)
    written = encode_photo(source.photo, source, "PNG")[0]
    assert b"cICP" in written and b"iCCP" in written


def test_a_tiffs_alpha_may_be_its_second_extra_sample(tmp_path):
    samples = scene(channels=5)
    tifffile.imwrite(
        path := tmp_path / "in.tif", samples, photometric="rgb", extrasamples=[0, 2], planarconfig="contig"
    )
    assert np.array_equal(read_photo(path).photo.pixels, samples[..., [0, 1, 2, 4]])


@pytest.mark.parametrize("mode", ["LAB", "YCbCr"])
def test_lab_and_ycbcr_show_their_colours(tmp_path, mode):
    Image.fromarray(scene()).convert(mode).save(path := tmp_path / "in.tif")
    assert np.abs(shown(path) - scene()).mean() < 1


@pytest.mark.parametrize("turn", range(1, 9))
def test_subsampled_ycbcr_shows_its_colours(tmp_path, turn):
    ycc = np.asarray(Image.fromarray(scene()).convert("YCbCr"))
    units = np.dstack([*(ycc[y::2, x::2, 0] for y, x in np.ndindex(2, 2)), ycc[::2, ::2, 1:]])
    root = ifd.Directory("<")
    for code, numbers in {256: [128], 257: [96], 258: [8] * 3, 259: [1], 262: [6], 277: [3], 278: [96]}.items():
        root.set(code, ifd.SHORT, *numbers)
    root.set(ifd.ORIENTATION, ifd.SHORT, turn)
    (path := tmp_path / "in.tif").write_bytes(ifd.serialise(root, [units.tobytes()]))
    source = read_photo(path)
    write_photo(out := tmp_path / "out.tif", source.photo, source)
    assert np.abs(shown(path) - upright(scene(), turn)).mean() < 3 and np.array_equal(shown(out), shown(path))


def test_standard_tiff_tags_are_kept(tmp_path):
    extra = {269: "Document", 285: "Page", 297: (1, 4), 316: "Computer", 42112: "<GDALMetadata/>", 42113: "-9999"}
    source = read_photo(save(tmp_path / "in.tif", scene(), tiffinfo=extra))
    written = Image.open(io.BytesIO(encode_photo(source.photo, source, "TIFF")[0]))
    assert {code: written.tag_v2[code] for code in extra} == extra


@pytest.mark.parametrize("pointer", [3, 10**8])
def test_a_stale_exif_pointer_costs_only_the_exif(tmp_path, pointer):
    data = save(path := tmp_path / "in.tif", scene(), tiffinfo={34664: 7}).read_bytes()
    start = data.index(struct.pack("<H", 34664))
    path.write_bytes(data[:start] + struct.pack("<HHII", 34665, 4, 1, pointer) + data[start + 12 :])
    source = read_photo(path)
    assert np.array_equal(source.photo.pixels, scene()) and "EXIF" in source.notices[0]


@pytest.mark.parametrize("quality", [None, 95])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_deep_jpeg_xl_is_labelled_as_what_it_is(tmp_path, quality, channels):
    photo = Photo.from_array(scene(channels=channels, dtype=np.uint16))
    write_photo(path := tmp_path / "out.jxl", photo, plain_source(photo), Edit(quality=quality))
    back = read_photo(path).photo
    assert back.space == photo.space and np.abs(to_unit(back.pixels) - to_unit(photo.pixels)).mean() < 0.01


HIDDEN_LIBJXL = pytest.mark.xfail(sys.platform == "win32", raises=InputError, strict=True, reason="a stated limit")


@pytest.mark.parametrize("name", [pytest.param("lossless.jxl", marks=HIDDEN_LIBJXL), "lossy.jxl"])
def test_a_jpeg_xl_with_a_profile_shows_its_colours(name):
    """cjxl made both from this picture."""
    picture = Photo(np.tile(np.outer(np.arange(64), (3, 2, 1)).astype(np.uint8), (16, 1, 1)), ADOBE_RGB)
    assert np.abs(shown(Path(__file__).parent / "stored" / name) - picture.preview(64)).max() <= 3


@pytest.mark.parametrize("shape", [(8, 8), (96, 128), (90, 160), (513, 77), (9, 9000)])
def test_a_jpeg_xls_header_agrees_with_its_encoder(shape):
    header = read_header(bytes(imagecodecs.jpegxl_encode(np.zeros((*shape, 4), np.uint8), lossless=True)))
    assert (header.height, header.width, header.bits, header.lossy, header.channels) == (*shape, 8, False, (0,))


def test_a_raw_file_keeps_its_exposure_and_its_highlights(tmp_path):
    pytest.importorskip("rawpy")
    white_balance = 50728, 5, 3, (1, 2, 1, 1, 2, 3)
    greys = []
    for top in (0.1, 1):
        light = np.tile(np.linspace(0, top, 256), (64, 1)) * np.tile([[1 / 2, 1], [1, 2 / 3]], (32, 128))
        path = save_dng(tmp_path / "in.dng", (light * 65535).astype(np.uint16), white_balance)
        greys.append(
            to_unit(read_photo(path).photo.converted(ColourSpace(transfer=LINEAR), np.float32).pixels)[32, :, 1]
        )
    assert greys[0][128] == pytest.approx(0.05, rel=0.1) and greys[1][128] == pytest.approx(0.5, rel=0.1)
    assert (np.diff(greys[1][128:250:8]) > 0).all()


@pytest.mark.parametrize("clear", [None, 7])
def test_an_indexed_psd_shows_its_colours(tmp_path, clear):
    indices, palette = scene()[..., 0] % 16, scene(16, 16).reshape(256, 3)
    resources = photoshop.pack([(0x0417, b"\0\0", clear.to_bytes(2))] if clear else [])
    header = struct.pack(">4sH6xHIIHHI", b"8BPS", 1, 1, *indices.shape, 8, 2, 768) + palette.T.tobytes()
    (path := tmp_path / "in.psd").write_bytes(
        header + len(resources).to_bytes(4) + resources + bytes(6) + indices.tobytes()
    )
    alpha = [np.where(indices == clear, 0, 255)] if clear else []
    assert np.array_equal(read_photo(path).photo.pixels, np.dstack([palette[indices], *alpha]))
