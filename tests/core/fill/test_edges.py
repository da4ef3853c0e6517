"""Holes at the photo's edge: panoramas and tiles, which wrap, and extensions."""

import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.photo import Photo
from tests.helpers import disc, noisy, save

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"
GPano:CroppedAreaImageWidthPixels="400" GPano:FullPanoWidthPixels="{}"/></rdf:RDF></x:xmpmeta>"""


def tile():
    y, x = np.indices((200, 400)) * 2 * np.pi
    return (128 + 55 * np.sin(x / 400) + 55 * np.sin(y / 200))[..., None].repeat(3, 2).astype(np.uint8)


def step(filled, axis):
    return np.abs(filled.take(0, axis).astype(int) - filled.take(-1, axis)).max()


HOLES = {
    "side": np.roll(disc((200, 400), radius=45), 200, 1),
    "corner": np.roll(disc((200, 400), radius=45), (100, 200), (0, 1)),
    "all the way round": (np.abs(np.arange(200) - 60) < 20)[:, None] | (np.abs(np.arange(400) - 90) < 18),
}


@pytest.mark.parametrize("name", HOLES)
def test_a_tile_has_no_seam(inpainter, name):
    hole = HOLES[name]
    filled = inpainter.fill(np.where(hole[..., None], np.uint8(0), tile()), hole, wrap=True)
    assert max(step(filled, 0), step(filled, 1)) < 8
    assert np.array_equal(filled[~hole], tile()[~hole]) and np.abs(filled.astype(int) - tile()).max() < 30


@pytest.mark.parametrize(("full_width", "wraps"), [(400, True), (900, False)])
def test_a_whole_panorama_wraps_unasked(inpainter, daftgan, tmp_path, full_width, wraps):
    (shoot := tmp_path / "shoot").mkdir()
    path = save(shoot / "a.webp", tile(), xmp=XMP.format(full_width).encode(), lossless=True)
    mask = save(tmp_path / "mask.png", HOLES["side"])
    assert daftgan("fill", path, "--mask", mask, "-o", tmp_path / "out.png")[0] == 0
    assert daftgan("batch", "--image", shoot, "--mask", mask, "--output", tmp_path)[0] == 0
    results = (
        Image.open(tmp_path / "out.png"),
        Image.open(tmp_path / "a.webp"),
        inpainter.fill(Image.open(path), HOLES["side"]),
    )
    wrapped, plain = (inpainter.fill(tile(), HOLES["side"], wrap=wrap) for wrap in ("horizontal", False))
    assert step(wrapped, 1) < 4 and not np.array_equal(wrapped, plain)
    assert all(np.array_equal(result, wrapped if wraps else plain) for result in results)


def test_the_wrap_option(daftgan, tmp_path):
    path, mask = save(tmp_path / "a.png", tile()), save(tmp_path / "mask.png", HOLES["corner"])
    assert daftgan("fill", path, "--mask", mask, "--wrap", "-o", tmp_path / "out.png")[0] == 0
    assert step(np.asarray(Image.open(tmp_path / "out.png")), 0) < 8


def test_a_tint_along_the_edge_is_not_drawn_out_into_a_band(inpainter):
    sky = np.full((500, 600, 3), (150, 176, 210), np.float32)
    sky += np.exp(-np.arange(600) / 8)[:, None] * (12, -9, 4)
    wider = inpainter.extend(Photo(noisy(sky, 1.5)), Margins(0, 0, 0, 160)).pixels
    assert np.abs(wider[:, :110].mean(0) - (150, 176, 210)).max() < 3


def test_a_horizon_that_must_climb_has_no_haze_above_it(inpainter):
    y, x = np.indices((400, 600))
    ground = y > np.where(x < 300, 150 + 12 * np.sin(x / 25), 235 + 12 * np.sin(x / 25))
    photo = noisy(cv2.GaussianBlur(np.where(ground[..., None], (50.0, 100, 40), (170.0, 200, 240)), (0, 0), 0.7))
    hole = disc(photo.shape, radius=85)
    blue = inpainter.fill(photo, hole)[hole][:, 2]
    assert np.mean((blue > 70) & (blue < 210)) < 0.03
