"""Print, drawings and dots."""

import cv2
import numpy as np
import pytest

from tests.helpers import disc, grain, noisy, rectangle, table, write


def test_a_cleared_cell_is_blank(inpainter):
    hole = rectangle((400, 620), 166, 164, 197, 307)
    assert (inpainter.fill(table(), hole)[hole] == 250).all()


def test_rules_go_on_through_cleared_cells(inpainter):
    hole = rectangle((400, 620), 166, 164, 234, 457)
    assert (np.abs(inpainter.fill(table(), hole).astype(int) - table(text=False)).max(2) > 60)[hole].mean() < 0.004


@pytest.mark.parametrize("paper", [(250, 250, 250), (228, 215, 180)])
@pytest.mark.parametrize("rows", [(108, 131), (100, 165)])
def test_words_cleared_from_a_scan_leave_paper_with_its_grain(inpainter, paper, rows):
    page, random = np.full((300, 500, 3), paper, np.uint8), np.random.default_rng(0)
    for y in range(20, 300, 26):
        write(page, "".join(random.choice(list("etaoinshrdlucmfwyp    "), 60)), 8, y)
    page, hole = noisy(page, 2), rectangle(page.shape, rows[0], 180, rows[1], 300)
    filled = inpainter.fill(page, hole, grow=0)
    assert np.abs(filled[hole].astype(int) - paper).max() < 25
    assert 0.4 < grain(filled, cv2.erode(hole.view(np.uint8), np.ones((7, 7))) > 0) < 2.5


@pytest.mark.parametrize("regular", [True, False])
def test_pixel_art_gets_only_its_own_colours(inpainter, regular):
    palette, random = np.uint8([[90, 150, 250], [0, 170, 0], [200, 80, 10], [0, 0, 0]]), np.random.default_rng(1)
    cells = np.tile(random.integers(4, size=(5, 7)), (12, 11)) if regular else random.integers(4, size=(60, 77))
    art, hole = palette[cells.repeat(5, 0).repeat(5, 1)], disc((300, 385), radius=45)
    filled = inpainter.fill(art, hole)
    assert len(np.unique(filled.reshape(-1, 3), axis=0)) == 4
    assert np.array_equal(filled, art) == regular


@pytest.mark.parametrize("radius", [9, 50])
def test_screentone_keeps_its_dots_and_its_gradient(inpainter, radius):
    y, x = np.indices((300, 400))
    tone = np.uint8(255) * (np.cos(x * np.pi / 3) * np.cos(y * np.pi / 3) > (y - 150) / 190)
    assert np.array_equal(inpainter.fill(tone, disc(tone.shape, radius=radius)), tone)


def test_a_cut_outs_outline_goes_on_in_flat_colour(inpainter):
    shape = np.zeros((360, 420, 4), np.uint8)
    cv2.circle(shape, (200, 180), 130, (20, 30, 80, 255), -1)
    cv2.circle(shape, (200, 180), 122, (30, 140, 220, 255), -1)
    hole = rectangle(shape.shape, 140, 270, 220, 400)
    filled = inpainter.fill(shape, hole)
    assert (filled != shape).any(2)[hole].mean() < 0.03
    assert len(np.unique(filled[filled[..., 3] > 0], axis=0)) == 2
