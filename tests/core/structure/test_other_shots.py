"""Taking what is behind the mask from another photo of the scene."""

import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core import DaftganWarning, InputError
from tests.helpers import clutter, disc, save

HOLE = disc((360, 480), radius=55)


def later(scene, shift=(14, -9)):
    """Turned by 3 degrees, shifted, and darker."""
    matrix = cv2.getRotationMatrix2D((240, 180), 3, 1) + np.column_stack([np.zeros((2, 2)), shift])
    return (cv2.warpAffine(scene, matrix, (480, 360), flags=cv2.INTER_CUBIC) * 0.85).astype(np.uint8)


def with_tourist(scene):
    return np.where(HOLE[..., None], np.uint8([255, 0, 255]), scene)


def error(filled, where=HOLE):
    return np.abs(filled.astype(float) - clutter())[where].mean()


@pytest.mark.parametrize("kind", ["same", "larger", "16-bit"])
def test_it_is_aligned_and_relit(inpainter, kind):
    other = later(clutter())
    other = {"same": other, "larger": cv2.resize(other, (720, 540)), "16-bit": other * np.uint16(257)}[kind]
    filled = inpainter.fill(with_tourist(clutter()), HOLE, source_photo=other)
    assert error(filled) < 3 and np.array_equal(filled[~HOLE], clutter()[~HOLE])


def test_what_it_does_not_show_is_filled_as_usual_and_the_user_is_told(inpainter):
    with pytest.warns(DaftganWarning, match="does not show all"):
        filled = inpainter.fill(with_tourist(clutter()), HOLE, source_photo=later(clutter())[:, :260])
    assert error(filled, HOLE & (np.arange(480) < 225)) < 4
    assert not (filled == (255, 0, 255)).all(2).any() and (filled.max(2) > 0).all()


def test_someone_who_stands_across_the_border_in_it_is_not_brought_in(inpainter):
    other = clutter()
    other[disc(other.shape, (180, 292), 26)] = 0, 255, 0
    with pytest.warns(DaftganWarning, match="does not show all"):
        filled = inpainter.fill(with_tourist(clutter()), HOLE, source_photo=later(other))
    assert not (np.abs(filled.astype(int) - (0, 255, 0)).max(2) < 60).any()


@pytest.mark.parametrize("other", [clutter(seed=1), np.full((360, 480, 3), 128, np.uint8), np.zeros((1, 1), np.uint8)])
def test_another_scene_is_refused(inpainter, other):
    with pytest.raises(InputError, match="does not align"):
        inpainter.fill(clutter(), HOLE, source_photo=other)


def test_from_the_command_line(daftgan, tmp_path):
    files = {"a": with_tourist(clutter()), "b": later(clutter()), "c": clutter(seed=1), "mask": HOLE}
    a, b, c, mask = (save(tmp_path / f"{name}.png", pixels) for name, pixels in files.items())
    assert daftgan("fill", a, "--mask", mask, "--source", b, "-o", tmp_path / "out.png") == (0, "")
    assert error(np.asarray(Image.open(tmp_path / "out.png"))) < 3
    status, text = daftgan("fill", a, "--mask", mask, "--source", c, "-o", tmp_path / "no.png")
    assert status == 1 and "does not align" in text and "mask.png" not in text and not (tmp_path / "no.png").exists()
    assert daftgan("fill", a, "--mask", mask, "--source", b, "--prompt", "rose", "-o", tmp_path / "no.png")[0] == 2


def test_each_part_comes_from_a_shot_that_shows_it_empty(inpainter):
    shots = []
    for centre, shift in (((180, 215), (14, -9)), ((160, 262), (-8, 5)), ((205, 255), (3, 12))):
        shots.append(later(np.where(disc(HOLE.shape, centre, 16)[..., None], np.uint8([0, 255, 0]), clutter()), shift))
    with pytest.warns(DaftganWarning, match="source photo 4 does not align"):
        filled = inpainter.fill(with_tourist(clutter()), HOLE, source_photo=[*shots, clutter(seed=1)])
    assert error(filled) < 3 and not (np.abs(filled.astype(int) - (0, 255, 0)).max(2) < 60).any()
