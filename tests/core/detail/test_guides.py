"""The detail stage keeps a good guide, and renders it in the photo's own texture."""

import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core import InputError
from daftgan_core.detail.symmetry import TURNS, Symmetry
from daftgan_core.detail.tuning import TUNING
from daftgan_core.fill import pipeline
from daftgan_core.fill.options import Options
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from tests.fakes import FakeEngine
from tests.helpers import disc, grain, noisy, save

SHAPE = 400, 480
HOLE, MIDDLE = disc(SHAPE, radius=90), disc(SHAPE, radius=40)
GROUND = noisy(np.full((*SHAPE, 3), (90, 130, 70)), 8)


def soft(image):
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), 4)


@pytest.mark.parametrize("size", [(120, 100), (480, 400), (200, 200), (1000, 830)])
@pytest.mark.parametrize("colour", [(40, 60, 30), (200, 30, 40)])
def test_a_sketch_of_any_size_is_kept_and_gets_the_photos_texture(inpainter, size, colour):
    sketch = np.where(disc(SHAPE, radius=55)[..., None], colour, (90, 130, 70)).astype(np.uint8)
    filled = inpainter.fill(GROUND, HOLE, guide=cv2.resize(sketch, size, interpolation=cv2.INTER_AREA))
    assert np.abs(soft(filled) - soft(sketch)).max(2)[HOLE].mean() < 6
    assert filled[MIDDLE].mean(0) == pytest.approx(colour, abs=4)
    assert grain(filled, MIDDLE) == pytest.approx(grain(GROUND, MIDDLE), rel=0.3)


def test_a_guide_as_sharp_as_the_photo_is_kept_pixel_for_pixel(inpainter):
    other = np.where(HOLE[..., None], GROUND[::-1], GROUND)
    assert np.abs(inpainter.fill(GROUND, HOLE, guide=other).astype(int) - other).max() <= 1


def test_a_guide_whose_colours_are_off_meets_the_photo_without_a_step(inpainter):
    filled = inpainter.fill(GROUND, HOLE, guide=Image.new("RGB", (60, 50), (115, 155, 95)))
    assert filled[HOLE & ~disc(SHAPE, radius=87)].mean(0) == pytest.approx((90, 130, 70), abs=5)
    assert filled[disc(SHAPE, radius=15)].mean(0) == pytest.approx((115, 155, 95), abs=4)


def test_where_a_guide_is_transparent_the_background_goes_on(inpainter):
    layer = np.full((*SHAPE, 4), (220, 20, 20, 0), np.uint8)
    layer[MIDDLE, 3] = 255
    filled = inpainter.fill(GROUND, HOLE, guide=layer)
    assert filled[disc(SHAPE, radius=25)].mean(0) == pytest.approx((220, 20, 20), abs=8)
    assert filled[HOLE & ~disc(SHAPE, radius=65)].mean(0) == pytest.approx((90, 130, 70), abs=6)


def test_a_guide_and_a_prompt_are_not_both_taken(faked):
    with pytest.raises(InputError, match="only one"):
        faked.fill(GROUND, HOLE, "red flower", guide=GROUND)


def test_the_command_takes_a_guide_of_the_extended_canvas(daftgan, tmp_path):
    sketch = np.full((100, 150, 3), (90, 130, 70), np.uint8)
    sketch[40:60, 50:70], sketch[:, 130:] = (200, 30, 40), (30, 40, 200)
    photo, mask, guide = (save(tmp_path / f"{n}.png", x) for n, x in enumerate((GROUND, HOLE, sketch)))
    out = tmp_path / "out.png"
    assert daftgan("fill", photo, "--mask", mask, "--guide", guide, "--extend", "0,120,0,0", "-o", out) == (0, "")
    filled = np.asarray(Image.open(out))
    assert filled[180:220, 220:260].mean((0, 1)) == pytest.approx((200, 30, 40), abs=5)
    assert filled[:, 550:].mean((0, 1)) == pytest.approx((30, 40, 200), abs=5)


class Rough(FakeEngine):
    """Draws a given flat picture, untrusted."""

    def __init__(self, picture, focus):
        self.guide = Photo(np.float32(picture) / 255), False, np.float32(focus)

    def draw(self, window, text, seeds, control):
        return [Guide(Photo(GROUND).box, *self.guide)] * len(seeds)


def steered(photo, hole, picture, focus):
    (result,) = pipeline.fill(Rough(picture, focus), Photo(photo), hole, "bird", [0], Options(), Control())
    (patch,) = result.patches
    filled = photo.copy()
    patch.lay_on(filled, Photo(photo).box, False)
    return filled


@pytest.mark.parametrize("colour", [(120, 90, 60), (200, 30, 40)])
def test_a_rough_guide_gives_a_subject_its_shape_and_colour_in_its_own_texture(colour):
    """Only the two ends of a bent body show, and a straight bridge between them would miss it."""
    body = (
        cv2.polylines(
            np.zeros(SHAPE, np.uint8),
            [np.array([(20, 300), (130, 300), (240, 170), (350, 300), (460, 300)])],
            False,
            1,
            70,
        )
        > 0
    )
    hole = np.zeros(SHAPE, bool)
    hole[110:360, 140:340] = True
    flat = np.where(body[..., None], (120, 90, 60), (150, 190, 230)).astype(np.uint8)
    photo = np.where(body[..., None], noisy(flat, 14), flat)
    filled = steered(photo, hole, np.where((body & hole)[..., None], colour, flat), body)
    made = filled[..., 2] < 150
    assert (made & body)[hole].sum() / (made | body)[hole].sum() > 0.8
    back = disc(SHAPE, (180, 240), 18)
    assert filled[back].mean(0) == pytest.approx(colour, abs=20)
    assert grain(filled, back) > 0.5 * grain(photo, back) and grain(filled, disc(SHAPE, (320, 240), 18)) < 1


@pytest.mark.parametrize("colour", [(220, 180, 40), (130, 60, 200)])
def test_the_hidden_half_of_a_round_subject_has_the_visible_halfs_petals(colour, monkeypatch):
    y, x = np.indices(SHAPE) - np.array([200, 240])[:, None, None]
    flower, hole = np.hypot(y, x) < 120, (x > 8) & (np.hypot(y, x) < 140)
    flat = np.where(flower[..., None], (220, 180, 40), (30, 60, 30)).astype(np.uint8)
    photo = (flat * np.where(flower & (np.cos(12 * np.arctan2(y, x)) > 0.6), 0.55, 1)[..., None]).astype(np.uint8)
    petals = hole & (np.hypot(y, x) < 105)
    picture = np.where((flower & hole)[..., None], colour, flat)

    def likeness():
        return np.corrcoef(steered(photo, hole, picture, flower)[petals].max(1), photo[petals].max(1))[0, 1]

    mirrored = likeness()
    monkeypatch.setattr(TUNING, "symmetries", 0)
    assert mirrored > 0.6 and mirrored > likeness() + 0.2


@pytest.mark.parametrize("turn", TURNS)
def test_a_copy_puts_each_pixel_where_its_symmetry_says(turn):
    picture, point = np.zeros((30, 40)), np.array([11, 7])
    picture[7, 11] = 1
    assert np.argwhere(Symmetry(turn, np.array([25, 13]) - turn @ point).moved(picture, 1)).tolist() == [[13, 25]]
