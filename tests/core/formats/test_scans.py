"""What scanners write: infrared, DNGs that need no demosaicing, and TIFFs of several pages."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from daftgan_core.document import canvas_edits
from daftgan_core.document.state import State
from daftgan_core.formats import extras
from daftgan_core.formats.capabilities import losses
from daftgan_core.formats.photos import read_photo, write_photo
from daftgan_core.formats.projects.exchange import edit_of
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.colour import convert_depth, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import upright
from tests.helpers import clutter, disc, save, scene

SHAPE = 96, 128
RANDOM = np.random.default_rng(0)
DUST = np.any([disc(SHAPE, centre, 1.5) for centre in RANDOM.integers(0, SHAPE, (25, 2)).tolist()], 0)
SHADE = np.where(DUST, 0.3, 1)
FILM = from_unit(to_unit(scene(*SHAPE, dtype=np.uint16)) * SHADE[..., None], np.uint16)
INFRARED = from_unit(0.8 * SHADE + RANDOM.normal(0, 0.004, SHAPE), np.uint16)
RGBI = np.dstack([FILM, INFRARED])
CLEAN = convert_depth(clutter()[:96, :128], np.uint16)
DNG = [(50706, 1, 4, b"\1\4\0\0")]


def as_channel(kind, pixels=RGBI, **options):
    photometric = "rgb" if pixels.shape[2] > 2 else "minisblack"
    return lambda path: tifffile.imwrite(path, pixels, photometric=photometric, extrasamples=[kind], **options)


def as_page(subfile):
    def write(path):
        with tifffile.TiffWriter(path) as file:
            file.write(FILM)
            file.write(FILM[::4, ::4], subfiletype=1)
            file.write(INFRARED, extratags=[(65000, 4, 1, subfile)])
        path.write_bytes(path.read_bytes().replace(b"\xe8\xfd\4\0", b"\xfe\0\4\0"))  # tifffile refuses a deep mask

    return write


LAYOUTS = {
    "unspecified": as_channel(0),
    "premultiplied": as_channel(1),
    "alpha": as_channel(2, compression="lzw"),
    "big-endian": as_channel(2, byteorder=">"),
    "page": as_page(0),
    "mask page": as_page(4),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_infrared_is_read_apart_and_written_back_without_what_was_filled(tmp_path, layout):
    LAYOUTS[layout](path := tmp_path / "in.tif")
    source = read_photo(path)
    assert np.array_equal(source.photo.pixels, FILM) and np.array_equal(source.infrared, INFRARED)
    assert losses(source.photo, source, "TIFF") == []
    out, jpeg = tmp_path / "out.tif", tmp_path / "out.jpg"
    assert extras.INFRARED not in write_photo(out, source.photo, source, Edit(mask=DUST))
    with tifffile.TiffFile(out) as file:
        written = file.pages[1].asarray() if "page" in layout else file.pages[0].asarray()[..., 3]
    assert np.array_equal(written[~DUST], INFRARED[~DUST]) and written[DUST].min() > 0.78 * 65535
    assert np.array_equal(read_photo(out).infrared, written) and np.array_equal(read_photo(out).photo.pixels, FILM)
    assert extras.INFRARED in write_photo(jpeg, source.photo, source)
    assert np.abs(np.asarray(Image.open(jpeg)) - FILM / 257).mean() < 2.5


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (convert_depth(RGBI, np.uint8), {}),
        (RGBI[..., [0, 3]], {}),
        (np.dstack([FILM, FILM[..., 0]]), {"software": "VueScan 9"}),
        (
            np.dstack(
                [CLEAN, from_unit(0.7 + 0.2 * to_unit(CLEAN[..., 0]) + RANDOM.normal(0, 0.004, SHAPE), np.uint16)]
            ),
            {},
        ),
    ],
    ids=["8 bits", "grey", "silver film", "no dust"],
)
def test_other_scans_have_infrared_too(tmp_path, pixels, options):
    as_channel(2, pixels, **options)(path := tmp_path / "in.tif")
    source = read_photo(path)
    assert np.array_equal(source.infrared, pixels[..., -1]) and not source.photo.has_alpha


RAMP = np.broadcast_to(np.linspace(0.7, 0.9, SHAPE[1]), SHAPE)
TRANSPARENCY = {
    "opaque": np.ones(SHAPE),
    "cut out": cv2.GaussianBlur(disc(SHAPE, radius=25) * 1.0, (0, 0), 2),
    "pinholes": ~DUST * 1.0,
    "faded": np.full(SHAPE, 0.8),
    "faded with holes": 0.8 * ~DUST,
    "gradient": RAMP,
    "dithered": RAMP + RANDOM.normal(0, 0.004, SHAPE),
    "smoke": to_unit(scene(*SHAPE, 1, seed=5)[..., 0]),
    "from brightness": to_unit(FILM).mean(2) * 2 - 0.3,
}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("kind", TRANSPARENCY)
def test_transparency_is_not_taken_for_infrared(tmp_path, kind, dtype):
    pixels = np.dstack([convert_depth(FILM, dtype), from_unit(TRANSPARENCY[kind], dtype)])
    as_channel(2, pixels)(path := tmp_path / "in.tif")
    source = read_photo(path)
    assert source.infrared is None and np.array_equal(source.photo.pixels, pixels)


def test_infrared_moves_with_the_picture(tmp_path):
    as_channel(2, extratags=[(274, 3, 1, 6)])(path := tmp_path / "in.tif")
    source = read_photo(path)
    state = canvas_edits.turning(source.photo.box, degrees=-90).apply(State.of(source.photo))
    state = canvas_edits.cropping(Box(5, 9, 85, 109)).apply(state)
    write_photo(out := tmp_path / "out.tif", state.flattened(), source, edit_of(state))
    assert np.array_equal(read_photo(out).infrared, INFRARED[5:85, 9:109])
    write_photo(out, source.photo, source, Edit(long_side=64, depth=8))
    small = cv2.resize(upright(INFRARED, 6) / 257, (48, 64), interpolation=cv2.INTER_AREA)
    assert np.abs(tifffile.imread(out)[..., 3] - small).mean() < 2


def scanner_dng(path, pixels, infrared_page=False):
    tags = [*DNG, (274, 3, 1, 6)]
    with tifffile.TiffWriter(path) as file:
        file.write(convert_depth(FILM[::4, ::4], np.uint8), subfiletype=1, subifds=1, extratags=tags)
        levels = [(50717, 3, pixels.shape[2], (65535,) * pixels.shape[2])]
        layout = "contig" if pixels.shape[2] > 1 else None
        file.write(pixels.squeeze(), photometric="minisblack", planarconfig=layout, extratags=levels)
        if infrared_page:
            file.write(INFRARED)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].pages[0].tags[262].overwrite(34892)
    return read_photo(path)


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("layout", ["none", "channel", "page"])
def test_a_scanners_dng_is_developed_in_its_own_colours(tmp_path, colours, layout):
    pytest.importorskip("rawpy")
    film = FILM[..., :colours]
    source = scanner_dng(
        tmp_path / "a.dng", np.dstack([film, INFRARED]) if layout == "channel" else film, layout == "page"
    )
    expected = 1.055 * to_unit(upright(film, 6)) ** (1 / 2.4) - 0.055
    assert source.photo.pixels.shape == expected.shape and np.abs(to_unit(source.photo.pixels) - expected).max() < 0.01
    assert source.infrared is None if layout == "none" else np.array_equal(source.infrared, upright(INFRARED, 6))
    write_photo(out := tmp_path / "out.tif", source.photo, source)
    assert np.array_equal(read_photo(out).infrared, source.infrared)


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ({"bigtiff": True}, []),
        ({}, ["--strip-metadata"]),
        ({"byteorder": ">"}, ["--strip-metadata"]),
        ({"byteorder": ">"}, ["--ppi", 300, "--long-side", 64]),
    ],
)
def test_further_pages_come_back_and_reduced_copies_do_not(daftgan, tmp_path, layout, options):
    paper = from_unit(0.9 * SHADE + RANDOM.normal(0, 0.01, SHAPE), np.uint8)
    with tifffile.TiffWriter(path := tmp_path / "in.tif", **layout) as file:
        file.write(FILM, metadata=None)
        file.write(cv2.resize(FILM, (64, 48), interpolation=cv2.INTER_AREA), metadata=None)  # not marked as a copy
        file.write(paper, compression="lzw", description="second", metadata=None)
        file.write(scene(48, 64, dtype=np.uint16, seed=3), tile=(32, 32), metadata=None)
    mask, out = save(tmp_path / "m.png", disc(SHAPE)), tmp_path / "out.tif"
    status, said = daftgan("fill", path, "--mask", mask, "-o", out, *options)
    assert status == 0 and "previews" in said and "its pages" not in said
    with tifffile.TiffFile(out) as file:
        _, second, third = file.pages
        assert np.array_equal(second.asarray(), paper)
        assert np.array_equal(third.asarray(), scene(48, 64, dtype=np.uint16, seed=3))
        assert (second.description == "second") != ("--strip-metadata" in options)
        assert (third.resolution == (300, 300)) == ("--ppi" in options)
    assert len(list(ImageSequence.Iterator(Image.open(out)))) == 3
    assert "first of its pages" in daftgan("fill", path, "--mask", mask, "-o", tmp_path / "out.png")[1]


@pytest.mark.parametrize(
    ("dtype", "text", "expected"),
    [
        (np.float32, "-9999", -9999),
        (np.float32, "-3.4028235e+38", float(np.finfo(np.float32).min)),
        (np.uint16, "65535", 65535),
        (np.uint8, "-9999", None),
        (np.uint8, "none", None),
    ],
)
def test_a_geotiffs_no_data_value_is_known(tmp_path, dtype, text, expected):
    tifffile.imwrite(path := tmp_path / "in.tif", scene(dtype=dtype)[..., 0], extratags=[(42113, 2, 0, text)])
    assert read_photo(path).no_data == expected


def test_a_stacks_pixels_still_follow_one_another(tmp_path):
    stack = scene(33, 47).transpose(2, 0, 1)
    tifffile.imwrite(path := tmp_path / "in.tif", stack, imagej=True)
    source = read_photo(path)
    write_photo(out := tmp_path / "out.tif", source.photo, source)
    assert stack.tobytes() in out.read_bytes() and np.array_equal(tifffile.imread(out), stack)
