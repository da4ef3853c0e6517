"""A recolouring changes the paint, and nothing else."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from daftgan_core import DaftganWarning
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.colour import LINEAR, PQ, ColourSpace, adobe_rgb_profile
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.recolouring.recolour import Recolouring, is_blank
from tests.helpers import disc, noisy

SHAPE = 240, 320
THING, LOOSE = disc(SHAPE, radius=90), disc(SHAPE, radius=98)
WINDOW, LETTER, SKIN = (disc(SHAPE, centre, 14) for centre in ((90, 130), (150, 130), (120, 205)))
PAINT = disc(SHAPE, radius=86) & ~sum(disc(SHAPE, centre, 19) for centre in ((90, 130), (150, 130), (120, 205))).astype(
    bool
)
OTHERS = sum(disc(SHAPE, centre, 10) for centre in ((90, 130), (150, 130), (120, 205))).astype(bool)
YELLOW, NAVY, RED = (232, 190, 30), (18, 30, 90), (196, 24, 28)


def picture(paint, background=(70, 110, 60)):
    """A ball with folds, a window, a letter and a hand on it. Something white shows how strong the light is."""
    folds = 0.9 + 0.1 * np.sin(np.arange(SHAPE[1]) / 7)[:, None]
    pixels = np.where(THING[..., None], folds * paint, background)
    pixels[WINDOW], pixels[SKIN] = (24, 28, 32) if max(paint) > 90 else (170, 180, 190), (214, 160, 130)
    pixels[LETTER] = (250, 250, 250) if min(paint) < 150 else (20, 20, 20)
    pixels[:55, :85] = pixels[-55:, -85:] = 245
    return noisy(cv2.GaussianBlur(pixels, (0, 0), 0.7), 1.5)


def recoloured(photo, colour, seed=0, hole=LOOSE, keep=None, threads=1):
    photo = photo if isinstance(photo, Photo) else Photo.from_array(photo)
    pixels = photo.pixels.copy()
    for patch in Recolouring(photo, hole, keep, False).patches(colour, seed, Control(threads=threads)):
        patch.lay_on(pixels, photo.box, photo.has_alpha)
    return pixels


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (YELLOW, NAVY),
        (RED, (238, 238, 238)),
        ((40, 90, 200), (30, 30, 30)),
        ((235, 235, 235), RED),
        ((140, 140, 142), YELLOW),
        ((34, 34, 36), RED),
    ],
)
def test_the_paint_takes_the_colour_and_keeps_its_folds_and_the_rest_stays(old, new):
    before = picture(old)
    after = recoloured(before, new)
    assert np.percentile(after[PAINT], 70, 0) == pytest.approx(new, abs=0.28 * max(new) + 4)
    assert np.corrcoef(before[PAINT].mean(1), after[PAINT].mean(1))[0, 1] > 0.85
    assert cv2.absdiff(before, after)[OTHERS | (LOOSE & ~disc(SHAPE, radius=93))].mean() < 1
    assert np.array_equal(before[~LOOSE], after[~LOOSE])


@pytest.mark.parametrize("old", [YELLOW, (235, 235, 235)])
@pytest.mark.parametrize("background", [(70, 110, 60), (20, 20, 20), (90, 130, 200)])
def test_no_rim_of_the_old_colour_is_left(old, background):
    after = recoloured(picture(old, background), NAVY)
    rim = disc(SHAPE, radius=93) & ~disc(SHAPE, radius=87) & (np.abs(np.arange(SHAPE[0]) - 120) < 55)[:, None]
    assert np.percentile(after[rim][:, 0], 98) < max(background[0], NAVY[0]) + 22


def test_a_background_of_the_same_hue_under_a_loose_mask_stays():
    before = picture(RED, (120, 45, 40))
    assert cv2.absdiff(before, recoloured(before, NAVY))[LOOSE & ~disc(SHAPE, radius=94)].mean() < 1


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        (ColourSpace(), np.uint16),
        (ColourSpace(transfer=LINEAR), np.float32),
        (ColourSpace(icc=adobe_rgb_profile()), np.uint16),
        (ColourSpace(primaries=9, transfer=PQ), np.uint16),
        (ColourSpace("cmyk"), np.uint8),
    ],
)
def test_the_result_looks_the_same_at_any_depth_and_in_any_colour_space(space, dtype):
    plain = Photo(picture(YELLOW))
    after = Photo(recoloured(plain.converted(space, dtype), RED), space)
    assert after.pixels.dtype == dtype
    assert after.preview(320)[PAINT].mean(0) == pytest.approx(recoloured(plain, RED)[PAINT].mean(0), abs=14)


def test_alpha_missing_values_and_what_is_kept_stay():
    before = np.dstack([picture(YELLOW), np.full(SHAPE, 200)]).astype(np.float32) / 255
    before[120, 160, :3] = np.nan
    after = recoloured(before, NAVY, keep=(keep := disc(SHAPE, (180, 160), 12)))
    assert np.array_equal(after[..., 3], before[..., 3]) and np.array_equal(after[keep], before[keep])
    assert np.isnan(after).sum() == 3 and after[60, 160, 0] < 0.2


def test_a_greyscale_photo_changes_in_lightness_and_says_so():
    with pytest.warns(DaftganWarning, match="greyscale"):
        assert recoloured(picture((235, 235, 235))[..., 1], NAVY)[PAINT].mean() < 60


def test_separate_things_each_lose_their_own_colour():
    before = np.hstack([picture(YELLOW), picture(RED)])
    after = recoloured(before, NAVY, hole=np.hstack([LOOSE, LOOSE]))
    assert (after[np.hstack([PAINT, PAINT])].argmax(1) == 2).all()


def test_variants_are_other_shades_whatever_the_threads():
    before = picture(YELLOW)
    shades = np.array([recoloured(before, RED, seed)[PAINT].mean(0) for seed in range(4)])
    assert (shades.argmax(1) == 0).all() and np.abs(np.diff(shades, axis=0)).max(1).min() > 10
    assert np.array_equal(recoloured(before, RED, 1), recoloured(before, RED, 1, threads=3))


@pytest.mark.parametrize("hole", [np.ones(SHAPE, bool), disc(SHAPE, (0, 0), 1), np.eye(*SHAPE, dtype=bool)])
def test_any_mask_will_do(hole):
    before = picture(YELLOW)
    changed = (recoloured(before, NAVY, hole=hole) != before).any(2)
    assert changed.any() and not changed[~hole].any()


def test_only_a_hole_that_was_painted_out_is_blank():
    photo = picture((34, 34, 36))
    assert not is_blank(Photo(photo), THING) and is_blank(Photo(photo * ~THING[..., None]), THING)
    assert is_blank(Photo(np.dstack([photo, 255 * ~THING]).astype(np.uint8)), THING)
    assert not is_blank(Photo(np.where(THING[..., None], np.uint8(RED), photo)), THING)


def test_a_prompt_recolours_through_the_library_without_torch(tmp_path):
    np.savez(tmp_path / "a.npz", picture(YELLOW), LOOSE)
    script = (
        "import sys, numpy; from daftgan_core import Inpainter; photo, mask = numpy.load(sys.argv[1]).values();"
        "print(Inpainter().fill(photo, mask, 'make it blue')[60, 160].argmax(), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.npz"], text=True) == "2 False\n"


def test_hue_turns_colours_and_leaves_greys():
    pixels = np.uint8([[[200, 30, 30], [90, 90, 90]]])
    assert Adjustment(hue=120).apply(pixels, ColourSpace()).tolist() == [[[30, 200, 30], [90, 90, 90]]]
