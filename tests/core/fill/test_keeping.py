"""What is kept, and what has no value, stays out of the fill."""

import cv2
import numpy as np
import pytest

from daftgan_core import InputError
from daftgan_core.fill import pipeline
from daftgan_core.fill.options import Options
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from tests.fakes import FakeEngine
from tests.helpers import disc, noisy, rectangle, scene

SHAPE = 300, 400
SKY, JACKET, HAIR = (150, 180, 230), (220, 30, 30), (50, 35, 20)
HEAD, PASSER_BY = disc(SHAPE, (150, 150), 70), rectangle(SHAPE, 80, 170, 230, 280)


def portrait(behind, softness):
    opacity = cv2.GaussianBlur(HEAD.astype(np.float32), (0, 0), softness)[..., None]
    return noisy(opacity * HAIR + (1 - opacity) * np.where(PASSER_BY[..., None], behind, SKY), 1.5)


@pytest.mark.parametrize("softness", [0.3, 1.2])
@pytest.mark.parametrize("mask", [PASSER_BY & ~HEAD, rectangle(SHAPE, 70, 130, 240, 290)], ids=["tight", "sloppy"])
def test_a_subject_is_not_changed_or_spread_and_has_no_halo(inpainter, mask, softness):
    photo = portrait(JACKET, softness)
    filled = inpainter.fill(photo, mask, keep=HEAD)
    solid = disc(SHAPE, (150, 150), 67)
    assert np.array_equal(filled[solid], photo[solid])
    error = np.abs(filled.astype(int) - portrait(SKY, softness)).max(2)
    assert error[PASSER_BY & ~disc(SHAPE, (150, 150), 76)].max() < 15
    redness = filled[..., 0].astype(int) - filled[..., 2]
    assert np.mean(redness[PASSER_BY & ~solid & disc(SHAPE, (150, 150), 73)] > 45) < 0.01


def test_a_mask_that_is_all_kept_is_refused(inpainter):
    with pytest.raises(InputError, match="all of the mask is to be kept"):
        inpainter.fill(portrait(JACKET, 1), disc(SHAPE, (150, 150), 20), keep=HEAD)


@pytest.mark.parametrize("missing", [np.nan, np.inf, -9999])
@pytest.mark.parametrize("radius", [5, 40])
def test_missing_values_beside_the_mask_stay_out_of_the_fill(missing, radius):
    truth, hole = scene(*SHAPE, 1, np.float32), disc(SHAPE, radius=radius)
    photo = Photo.from_array(np.where(rectangle(SHAPE, 0, 200, 300, 260)[..., None], np.float32(missing), truth))
    (result,) = pipeline.fill(FakeEngine(), photo, hole, "", [0], Options(grow=0, no_data=-9999), Control())
    (patch,) = result.patches
    assert np.array_equal(result.hole, hole)
    assert np.abs(patch.pixels - truth[patch.box.slices])[patch.coverage > 0].max() < 0.15


def test_a_photo_with_no_values_outside_the_mask_is_refused(inpainter):
    with pytest.raises(InputError, match="nothing to fill it from"):
        inpainter.fill(np.full((60, 60), np.nan, np.float32), disc((60, 60)))
