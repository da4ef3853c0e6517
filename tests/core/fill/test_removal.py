"""What removals look like, on pictures whose right answer is known."""

import cv2
import numpy as np
import pytest

from daftgan_core import InputError
from daftgan_core.fill.scene import Scene
from daftgan_core.fill.windows import cut_windows
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from tests.helpers import disc, grain, noisy, scene


@pytest.mark.parametrize("slope", [0, 0.4])
def test_an_edge_continues_through_the_hole(inpainter, slope):
    y, x = np.indices((400, 500))
    truth = np.where((y > 200 + slope * (x - 250))[..., None], (50, 110, 40), (140, 180, 240))
    hole = disc(truth.shape, radius=70)
    assert (np.abs(inpainter.fill(noisy(truth), hole) - truth).max(2) > 40)[hole].mean() < 0.03


def test_a_neighbours_legs_are_not_copied_along_its_shadow(inpainter):
    truth = np.full((300, 400, 3), (150, 150, 60), np.uint8)
    truth[200:210] = 30
    for x in (*range(10, 130, 22), *range(274, 400, 22)):
        truth[120:200, x : x + 7] = 30
    hole = disc(truth.shape, (170, 200), 60)
    assert (np.abs(inpainter.fill(noisy(truth), hole).astype(int) - truth).max(2) > 40)[hole].mean() < 0.01


def test_a_regular_pattern_continues(inpainter):
    y, x = np.indices((360, 360))
    truth = np.where(((y % 24 < 4) | (x % 30 < 4))[..., None], (220, 220, 210), (150, 70, 50))
    hole = disc(truth.shape, radius=50)
    assert (np.abs(inpainter.fill(noisy(truth), hole) - truth).max(2) > 40)[hole].mean() < 0.05


@pytest.mark.parametrize("colour", [(255, 255, 255), (200, 30, 30), (120, 160, 220), (0, 0, 0)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_plain_backdrop_comes_back_exactly(inpainter, colour, dtype):
    photo = np.full((400, 400, 3), colour, dtype) * dtype(np.iinfo(dtype).max // 255)
    assert np.array_equal(inpainter.fill(photo, disc(photo.shape, radius=120)), photo)


@pytest.mark.parametrize("across", [2, 20])
def test_a_16_bit_sky_stays_smooth(inpainter, across):
    y, x = np.indices((600, 700))
    sky = ((15_000 + 9 * y + across * x)[..., None] * np.array([1, 1.3, 1.8])).astype(np.uint16)
    hole = disc(sky.shape, radius=120)
    error = inpainter.fill(sky, hole).astype(float) - sky
    assert np.abs(error).max() < 2 * 257
    assert max(np.abs(np.diff(error, axis=axis)).max() for axis in (0, 1)) < 257 / 4  # no 8-bit steps


@pytest.mark.parametrize("seed", range(3))
def test_an_out_of_focus_photo_gets_no_hard_edge_where_a_colour_has_no_source(inpainter, seed):
    tiles = np.random.default_rng(seed).uniform(60, 200, (10, 10, 1)).repeat(3, 2)
    tiles[5, 3] = 200, 190, 20
    photo = np.rint(cv2.GaussianBlur(tiles.repeat(60, 0).repeat(60, 1), (0, 0), 14)).astype(np.uint8)
    filled = inpainter.fill(photo, disc(photo.shape, radius=110))
    before, after = (np.abs(np.gradient(x.astype(float), axis=(0, 1))).max() for x in (photo, filled))
    assert after < 2 * before


@pytest.mark.parametrize("centre", [(400, 450), (0, 450), (799, 899)])
def test_the_fill_has_the_photos_grain(inpainter, centre):
    photo, hole = noisy(cv2.blur(scene(800, 900), (9, 9)), 6), disc((800, 900), centre, 230)
    assert grain(inpainter.fill(photo, hole), hole) / grain(photo, hole) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("shape", ["dust", "wire"])
def test_scattered_and_thin_holes_cost_their_area_and_are_all_filled(inpainter, shape):
    photo, hole = scene(1500, 2000), np.zeros((1500, 2000), np.uint8)
    if shape == "wire":
        cv2.line(hole, (0, 10), (1999, 1480), 1, 5)
    for x, y in np.random.default_rng(0).integers(0, 1500, (60 * (shape == "dust"), 2)).tolist():
        cv2.circle(hole, (x, y), 5, 1, -1)
    hole = hole.view(bool)
    windows = cut_windows(Scene(Photo(photo), hole))
    assert sum(window.box.area for window in windows) < 0.4 * hole.size
    assert sum(np.count_nonzero(window.coverage) for window in windows) == hole.sum()
    assert np.abs(inpainter.fill(photo, hole).astype(int) - photo).max() < 35


def test_dust_keeps_the_grain_on_any_number_of_threads(inpainter):
    photo, spots, shares = noisy(np.full((700, 700, 3), 128), 6), np.zeros((700, 700), np.uint8), []
    spots[40::100, 40::100] = 1
    hole = cv2.dilate(spots, np.ones((17, 17))) > 0
    one, three = (inpainter.fill(photo, hole, control=Control(shares.append, threads=n)) for n in (1, 3))
    assert np.array_equal(one, three) and grain(one, hole) / grain(photo, hole) == pytest.approx(1, abs=0.1)
    assert shares == sorted(shares[: len(shares) // 2]) * 2 and 0 < shares[0] <= shares[-1] == 1


def test_a_hole_over_most_of_the_photo(inpainter):
    photo, hole = scene(300, 400), np.zeros((300, 400), bool)
    hole[:, 130:] = True
    filled = inpainter.fill(photo, hole)
    assert filled.min() > 40 and grain(filled, hole) / grain(photo, hole) == pytest.approx(1, abs=0.3)


def test_texture_comes_only_from_the_source_mask(inpainter):
    photo, source, hole = (
        np.full((200, 900, 3), 128, np.uint8),
        np.zeros((200, 900), bool),
        disc((200, 900), (100, 100), 30),
    )
    photo[:, 700:], source[:, 720:] = noisy(photo[:, 700:], 20), True
    assert grain(inpainter.fill(photo, hole), hole) == pytest.approx(0, abs=0.01)
    assert grain(inpainter.fill(photo, hole, source=source), hole) > 0.5 * grain(photo, source)
    with pytest.raises(InputError, match="source mask"):
        inpainter.fill(photo, hole, source=hole)


def test_transparent_pixels_are_never_a_source_and_alpha_continues(inpainter):
    photo = np.dstack([scene(160, 200), np.full((160, 200), 255, np.uint8)])
    photo[:, 100:] = (255, 0, 255, 0)
    hole = disc(photo.shape, radius=30)
    filled = inpainter.fill(photo, hole)
    assert filled[hole & (filled[..., 3] > 0)][:, 1].min() > 60
    assert filled[80, 75:92, 3].min() == 255 and filled[80, 108:125, 3].max() == 0


@pytest.mark.parametrize("shape", ["fence", "speckle", "crowded spots", "a spot at each edge"])
def test_crowded_holes_are_shared_out_among_few_windows_and_all_filled(inpainter, shape):
    photo, hole, random = scene(700, 900), np.zeros((700, 900), np.uint8), np.random.default_rng(0)
    for x in range(-700, 1600, 120 if shape == "fence" else 9_999):
        for lean in (-700, 700):
            cv2.line(hole, (x, 0), (x + lean, 700), 1, 8)
    spots = {
        "crowded spots": random.integers(700, size=(400, 2)),
        "a spot at each edge": [[0, 0], [899, 350], [450, 699]],
    }
    for centre in np.array(spots.get(shape, []), int).tolist():
        cv2.circle(hole, centre, 5, 1, -1)
    hole = hole.view(bool) | (random.random(hole.shape) < 0.01 * (shape == "speckle"))
    windows = cut_windows(Scene(Photo(photo), hole))
    assert len(windows) < 60 and sum(window.box.area for window in windows) < 2 * hole.size
    assert sum(np.count_nonzero(window.coverage) for window in windows) == hole.sum()
    filled = inpainter.fill(np.where(hole[..., None], np.uint8(255), photo), hole, grow=0)
    assert np.abs(filled.astype(int) - photo).max() < 35


def test_a_mask_may_be_a_turned_view(inpainter):
    photo, hole = scene(200, 300), disc((300, 200), (100, 60), 30).T
    assert np.array_equal(inpainter.fill(photo, hole), inpainter.fill(photo, hole.copy()))


def test_a_long_wire_leaves_a_plain_ground_exactly(inpainter):
    photo = np.full((400, 2400, 3), (110, 160, 220), np.uint8)
    wire = cv2.line(np.zeros((400, 2400), np.uint8), (0, 60), (2400, 300), 1, 9) > 0
    assert np.array_equal(inpainter.fill(photo, wire), photo)
