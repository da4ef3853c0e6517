"""Edges that enter a hole, among surfaces that do not repeat."""

import cv2
import numpy as np
import pytest

from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.poles import PoleCamera
from daftgan_core.inference.control import Control
from tests.helpers import disc, grain, noisy, rectangle, scene

HOLE = disc((420, 520), radius=75)


def painted(*shapes, zoom=1):
    """Polygons with their colours on a wall, with smooth edges."""
    large = np.full((420 * 4, 520 * 4, 3), (205, 195, 175), np.uint8)
    for colour, *corners in shapes:
        cv2.fillPoly(large, [np.int32(corners) * 4], colour)
    small = cv2.resize(large, (520 * zoom, 420 * zoom), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 0.6)


WORKTOP = (
    ((90, 70, 55), (0, 260), (520, 170), (520, 420), (0, 420)),
    ((235, 235, 230), (0, 272), (520, 178), (520, 184), (0, 281)),
)
CUPBOARD = (((60, 90, 120), (0, 0), (275, 0), (280, 225), (0, 200)),)
CIRCLE = 280 * np.column_stack([np.sin(TURNS := np.arange(0, 6.28, 0.01)), np.cos(TURNS)]) + (260, 470)
PANELS = [((150, 140, 125), (x, 0), (x + 4, 0), (x + 4, 420), (x, 420)) for x in (95, 130, 165, 350, 392, 430)]
RIM = *PANELS, ((120, 70, 40), *CIRCLE)


def wrong(filled, truth, hole):
    return (np.abs(filled.astype(float) - truth).max(2) > 45)[hole].mean()


@pytest.mark.parametrize(
    ("shapes", "most"), [(WORKTOP, 0.003), (CUPBOARD, 0.02), (RIM, 0.02)], ids=["line", "corner", "curve"]
)
def test_edges_go_on_and_end_where_they_meet(inpainter, shapes, most):
    truth = painted(*shapes)
    assert wrong(inpainter.fill(noisy(truth, 2), HOLE), truth, HOLE) < most


def test_in_a_large_photo_an_edge_is_as_sharp_and_grainy_as_the_rest(inpainter):
    truth, hole = painted(*WORKTOP, zoom=3), disc((1260, 1560), radius=200)
    photo = noisy(truth, 3)
    one, three = (inpainter.fill(photo, hole, control=Control(threads=n)) for n in (1, 3))
    assert np.array_equal(one, three) and wrong(one, truth, hole) < 0.002
    steps = [np.abs(np.diff(x[450:800, 700:860, 0].astype(int), axis=0)).max(0).mean() for x in (one, photo)]
    assert steps[0] == pytest.approx(steps[1], rel=0.2)
    assert grain(one, hole) == pytest.approx(grain(photo, hole), rel=0.2)


def test_an_edge_goes_on_into_an_extension(inpainter):
    truth = painted(*WORKTOP)
    wider = inpainter.extend(Photo(noisy(truth, 2)[:, 70:].copy()), Margins(0, 0, 0, 70)).pixels
    assert wrong(wider, truth, rectangle(truth.shape, 0, 0, 420, 70)) < 0.01


@pytest.mark.parametrize("down", [True, False])
def test_a_tripod_leaves_the_floor_of_a_panorama_with_its_straight_joints(inpainter, down):
    camera = PoleCamera(Box(0, 0, 400, 800), down, 350)
    y, x = np.indices(camera.view.shape)
    floor = np.where(((y % 44 < 5) | (x % 44 < 5))[..., None], 60, (190, 170, 140)).astype(np.uint8)
    truth = np.full((400, 800, 3), 150, np.uint8)
    truth[camera.band.slices] = camera.unseen(cv2.blur(floor, (2, 2)), camera.view, camera.band, cv2.INTER_LINEAR)
    tripod = rectangle(truth.shape, 350, 0, 400, 800)[:: 1 if down else -1]
    mask = tripod | disc(truth.shape, (200, 0), 20)
    photo = np.where(mask[..., None], np.uint8(0), noisy(truth, 2))
    filled = inpainter.fill(photo, mask, wrap="horizontal", grow=0)
    assert wrong(filled, truth, mask) < 0.02 and np.array_equal(filled[~mask], photo[~mask])


def test_a_height_map_gets_no_steps(inpainter):
    random = np.random.default_rng(0)
    heights = cv2.resize(random.uniform(900, 1100, (5, 5)), (240, 240), interpolation=cv2.INTER_CUBIC)
    hole = np.hypot(*(np.indices(heights.shape) - 120)) + random.uniform(0, 2, heights.shape) < 23
    (filled,) = inpainter.variants(Photo.from_array(heights.astype(np.float32)), hole, "", [0])
    assert np.abs(np.diff(filled.pixels[..., 0] - heights)).max() < 15


def test_a_pole_is_filled_from_no_painted_pixel(inpainter):
    photo = scene(200, 400, 3, np.float32)
    mask = disc(photo.shape, (199, 20), 20) | rectangle(photo.shape, 100, 200, 190, 260)
    one, other = (
        inpainter.fill(photo + mask[..., None] * np.float32(x), mask, wrap="horizontal", grow=0) for x in (0, 0.4)
    )
    assert np.array_equal(one, other)
