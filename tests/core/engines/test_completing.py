"""The built-in model, where the hole is part of a subject."""

import cv2
import numpy as np
import pytest

from tests.helpers import SHARED, disc, grain, needs_cases, noisy

PETALS, LEAVES = (235, 200, 30), (40, 75, 35)


def flower():
    """A drawn one, with a dark heart and shaded petals. Returns it, and where its petals are."""
    y, x = np.indices((320, 320)) - 160
    radius, wave = np.hypot(y, x), np.abs(np.cos(6 * np.arctan2(y, x)))
    petals = (radius < 70 + 45 * wave**0.6) & (radius > 24)
    leaves = cv2.resize(np.random.default_rng(0).uniform(0.5, 1.5, (12, 12)), (320, 320), interpolation=cv2.INTER_CUBIC)
    picture = np.where(petals[..., None], PETALS * (0.7 + 0.3 * wave**0.5)[..., None], LEAVES * leaves[..., None])
    picture[radius <= 24] = 110, 60, 15
    return noisy(cv2.GaussianBlur(picture, (0, 0), 0.8), 3), petals


def shows(photo, colour):
    hue, saturation, value = np.moveaxis(cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2HSV), 2, 0)
    middle = {"red": 0, "yellow": 50, "purple": 275}[colour]
    return (np.abs((hue - middle + 180) % 360 - 180) < 22) & (saturation > 0.3) & (value > 0.2)


@pytest.mark.parametrize(
    ("prompt", "colour"),
    [("a yellow flower", "yellow"), ("this flower has purple petals", "purple"), ("red", "red"), ("red petals", "red")],
)
def test_half_a_flower_is_completed_in_the_named_colour(inpainter, prompt, colour):
    (photo, petals), hole = flower(), disc((320, 320), radius=135) & (np.arange(320) > 170)
    made = shows(inpainter.fill(photo * ~hole[..., None], hole, prompt), colour) & hole
    assert (made & petals).sum() / (made | petals & hole).sum() > 0.55


def test_a_prompt_is_used_under_a_web_of_strokes(inpainter):
    (photo, petals), hole = flower(), np.zeros((320, 320), bool)
    for start in range(40, 280, 50):
        hole[start : start + 22, 30:290] = hole[30:290, start : start + 8] = True
    own, other = (inpainter.fill(photo * ~hole[..., None], hole, prompt) for prompt in ("yellow flower", "purple"))
    assert shows(own, "yellow")[hole & petals].mean() > 0.85 and shows(other, "purple")[hole & petals].mean() > 0.4
    assert not shows(own, "yellow")[~disc((320, 320), radius=130)].any()
    described = inpainter.fill(photo, hole, "this flower has long purple petals around a round center")
    assert shows(described, "yellow")[hole & petals].mean() > 0.85


def test_a_hole_beside_a_flower_gets_a_new_one(inpainter):
    photo = np.pad(flower()[0], ((0, 0), (0, 200), (0, 0)), "constant")
    photo[:, 320:] = np.tile(photo[:, :40], (1, 5, 1))
    red = shows(inpainter.fill(photo, disc(photo.shape, (160, 410), 80), "red flower"), "red")
    assert 0.3 < red[disc(photo.shape, (160, 410), 80)].mean() < 0.85


def test_a_colour_for_a_blank_hole_dyes_a_thing_that_the_model_lacks(inpainter):
    cloth, hole = noisy(np.full((300, 300, 3), (70, 90, 160)), 10), disc((300, 300), radius=70)
    filled, middle = inpainter.fill(cloth * ~hole[..., None], hole, "red"), disc((300, 300), radius=50)
    assert shows(filled, "red")[middle].all() and grain(filled, middle) > 0.4 * grain(cloth, middle)


@needs_cases
def test_the_osprey_gets_a_breast_of_red_feathers(inpainter):
    photo = cv2.imread(str(SHARED / "quality/camera/images/perched-osprey.jpg"), cv2.IMREAD_COLOR_RGB)
    hole = cv2.imread(str(SHARED / "cases/osprey-breast.mask.png"), cv2.IMREAD_GRAYSCALE) > 127
    filled, inner = (
        inpainter.fill(photo, hole, "this bird has a red breast"),
        cv2.erode(np.uint8(hole), np.ones((61, 61))) > 0,
    )
    assert shows(filled, "red")[inner].mean() > 0.9
    assert 0.5 < grain(filled, inner) / grain(photo, inner) < 3


def test_a_dye_does_not_end_on_the_masks_straight_side(inpainter):
    cloth, hole = noisy(np.full((300, 300, 3), (70, 90, 160)), 3), np.zeros((300, 300), bool)
    hole[70:230, 70:230] = True
    red = shows(inpainter.fill(cloth * ~hole[..., None], hole, "red"), "red")
    assert np.ptp(red[100:200].argmax(1)) >= 6 and not red[70:76, 70:76].any()
