"""The built-in model, where the photo has no subject to complete."""

import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core import resources
from daftgan_core.engines.daftgan.adding import unwoven
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo
from tests.helpers import FORMATS, disc, grain, needs_formats, noisy, scene


@pytest.mark.parametrize(
    ("prompt", "hues"), [("a red flower", (-25, 20)), ("Yellow flower!", (35, 70)), ("purple flower", (-120, -40))]
)
def test_a_prompt_sets_the_colour(inpainter, prompt, hues):
    photo, hole = scene(256, 256, seed=3) // 2, disc((256, 256), radius=96)
    middle = np.median(
        [inpainter.fill(photo, hole, prompt, seed)[disc(hole.shape, radius=50)] for seed in range(3)], (0, 1)
    )
    hue, saturation, _ = cv2.cvtColor(np.float32([[middle / 255]]), cv2.COLOR_RGB2HSV)[0, 0]
    assert saturation > 0.2 and hues[0] < (hue + 180) % 360 - 180 < hues[1]


@pytest.mark.parametrize(
    ("prompt", "brightness"),
    [("black bird", (0, 70)), ("black flower", (0, 70)), ("white bird", (170, 255)), ("sunflower", (170, 255))],
)
def test_a_prompt_sets_the_brightness(inpainter, prompt, brightness):
    photo, hole = np.full((256, 256, 3), (0, 255, 255), np.uint8), disc((256, 256), radius=96)
    for seed in range(2):
        filled = inpainter.fill(photo, hole, prompt, seed)
        subject = filled[np.abs(filled.astype(int) - photo).max(2) > 80]
        assert brightness[0] <= np.median(subject.max(1)) <= brightness[1]


def test_the_backdrops_colour_does_not_tint_a_subject(inpainter):
    hole, middle = disc((256, 256), radius=96), disc((256, 256), radius=30)
    on_cyan, on_yellow = (
        inpainter.fill(np.full((256, 256, 3), colour, np.uint8), hole, "black flower")[middle].mean(0)
        for colour in ((0, 255, 255), (255, 255, 0))
    )
    assert on_cyan == pytest.approx(on_yellow, abs=3)


@pytest.mark.parametrize(("prompt", "strongest"), [("grass", 1), ("Trees", 1), ("water", 2), ("sky", 2), ("sand", 0)])
def test_stuff_takes_the_whole_hole_and_fades_at_its_border(inpainter, prompt, strongest):
    photo, hole = np.full((300, 300, 3), (255, 0, 255), np.uint8), disc((300, 300), radius=110)
    filled = inpainter.fill(photo, hole, prompt).astype(int)
    change, middle = np.abs(filled - photo).max(2), disc(hole.shape, radius=90)
    assert filled[middle].mean(0).argmax() == strongest and change[middle].min() > 40
    assert change[hole & ~disc(hole.shape, radius=109)].max() < 20


def test_enlarged_stuff_has_detail_at_the_photos_own_size(inpainter):
    photo, hole = np.full((1400, 1400, 3), 128, np.uint8), disc((1400, 1400), radius=550)
    grass, sky = (grain(inpainter.fill(photo, hole, p), disc(hole.shape, radius=400)) for p in ("grass", "sky"))
    assert grass > 2 > 2 * sky


def test_seeds_give_birds_of_different_shapes_that_fit_the_hole(inpainter):
    photo, hole = np.full((256, 256, 3), (0, 0, 255), np.uint8), disc((256, 256), radius=96)
    birds = [np.abs(inpainter.fill(photo, hole, "yellow bird", n).astype(int) - photo).max(2) > 80 for n in range(4)]
    assert all(0.2 < bird[hole].mean() < 0.7 for bird in birds)
    assert max((birds[0] ^ other).sum() for other in birds) > 0.4 * birds[0].sum()


@pytest.mark.parametrize(
    "points", [[(40, 128), (216, 128)], [(50, 200), (200, 60)], [(60, 60), (60, 190), (200, 190)], [(0, 30), (255, 30)]]
)
def test_a_subject_is_drawn_whole_in_a_stroke_of_any_shape(inpainter, points):
    photo = np.full((256, 256, 3), (60, 140, 230), np.uint8)
    hole = cv2.polylines(np.zeros((256, 256), np.uint8), [np.array(points)], False, 1, 70) > 0
    red, _, blue = inpainter.fill(photo, hole, "red flower").astype(int).transpose(2, 0, 1)
    flower = red > blue + 60
    assert flower.sum() > 1_500 and max(cv2.boundingRect(flower.view(np.uint8))[2:]) < 125
    assert not flower[0].any()


def test_each_of_two_close_holes_gets_a_subject(inpainter):
    photo, holes = np.full((420, 640, 3), (60, 140, 230), np.uint8), np.zeros((2, 420, 640), np.uint8)
    cv2.ellipse(holes[0], (300, 210), (200, 60), 45, 0, 360, 1, -1)
    cv2.circle(holes[1], (420, 110), 66, 1, -1)
    red, _, blue = inpainter.fill(photo, holes.any(0), "red flower").astype(int).transpose(2, 0, 1)
    assert all((red > blue + 60)[hole > 0].sum() > 3_000 for hole in holes)


def test_two_holes_of_one_shape_do_not_get_twins(inpainter):
    photo, hole = np.full((256, 512, 3), (60, 140, 230), np.uint8), np.tile(disc((256, 256), radius=80), 2)
    red, _, blue = inpainter.fill(photo, hole, "red bird").astype(int).transpose(2, 0, 1)
    left, right = np.hsplit(red > blue, 2)
    assert (left ^ right).sum() > 0.1 * left.sum() > 100


def test_a_prompted_fill_takes_the_grain_and_leaves_no_edge(inpainter):
    clean, hole, subject = (
        np.full((900, 900, 3), 90, np.uint8),
        disc((900, 900), radius=300),
        disc((900, 900), radius=100),
    )
    smooth, grainy = (inpainter.fill(photo, hole, "purple flower") for photo in (clean, noisy(clean, 6)))
    assert (grainy.astype(float) - smooth)[subject].std() == pytest.approx(6, rel=0.25)
    assert np.abs(smooth[hole & ~disc(hole.shape, radius=298)].astype(int) - 90).max() <= 6


@needs_formats
def test_a_prompted_colour_is_right_under_an_odd_profile(inpainter):
    space = ColourSpace("rgb", Image.open(FORMATS / "icc" / "rgb-to-gbr-test.jpg").info["icc_profile"])
    (filled,) = inpainter.variants(Photo(scene(200, 200), space), disc((200, 200), radius=70), "red flower", [0])
    middle = disc((200, 200), radius=35)
    assert filled.preview(200)[middle].mean(0).argmax() == 0 != filled.pixels[middle].mean(0).argmax()


def meadow():
    return cv2.resize(
        cv2.imread(str(resources.samples()[0]), cv2.IMREAD_COLOR_RGB), (512, 400), interpolation=cv2.INTER_AREA
    )


@pytest.mark.parametrize(("gains", "least", "most"), [((0.5, 0.5, 0.5), 0.45, 0.68), ((1, 0.8, 0.55), 0.7, 0.93)])
def test_a_subject_takes_the_scenes_exposure_and_cast(inpainter, gains, least, most):
    photo, hole = cv2.cvtColor(meadow()[..., 1] // 4 * 3 + 60, cv2.COLOR_GRAY2RGB), disc((400, 512), radius=80)
    plain, lit = (inpainter.fill(np.uint8(photo * np.array(g)), hole, "white flower") for g in ((1, 1, 1), gains))
    petals = disc(hole.shape, radius=35)
    red, _, blue = lit[petals].mean(0) / plain[petals].mean(0)
    assert least < blue < most and (red > 1.08 * blue) == (gains[0] > gains[2])


def test_a_subject_is_no_sharper_than_the_scene(inpainter):
    photo, hole = meadow(), disc((400, 512), radius=80)
    sharp, soft = (inpainter.fill(x, hole, "red flower") for x in (photo, cv2.GaussianBlur(photo, (0, 0), 4)))
    steepest = [np.abs(np.diff(x[..., 0].astype(int)))[disc(hole.shape, radius=75)[:, 1:]].max() for x in (sharp, soft)]
    assert steepest[1] < 0.4 * steepest[0]


@pytest.mark.parametrize("sky", [(205, 218, 236), (226, 228, 230)])
def test_blue_sky_in_a_pale_sky_is_not_a_saturated_patch(inpainter, sky):
    photo, hole = np.full((300, 300, 3), sky, np.uint8), disc((300, 300), radius=90)
    change = np.abs(inpainter.fill(photo, hole, "blue sky").astype(int) - photo).max(2)
    assert change.max() < 60 and change[hole & ~disc(hole.shape, radius=70)].mean() < 12


def test_the_weave_goes_from_a_subject_and_its_edges_do_not_echo():
    petal = np.full((64, 64, 3), 200 / 255, np.float32)
    petal[:, 31] = 40 / 255
    weave = np.tile(np.random.default_rng(0).normal(0, 3 / 255, (4, 4, 3)), (16, 16, 1)).astype(np.float32)
    left = np.abs(unwoven(petal + weave - weave.mean((0, 1)), stuff=False) - petal)[8:-8]
    assert left[:, 8:12].max() < 1 / 255
    assert left[:, 8:-8].max() < np.abs(unwoven(petal, stuff=True) - petal).max() / 3
