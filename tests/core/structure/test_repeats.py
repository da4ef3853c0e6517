"""Removal in front of things that repeat, on pictures whose right answer is known."""

import itertools

import cv2
import numpy as np
import pytest

from daftgan_core.inference.control import Control
from daftgan_core.kernels import aligning, cutting
from daftgan_core.structure import step
from daftgan_core.structure.straightness import Straightness
from tests.helpers import disc, facade, grain, noisy


def wrong(filled, truth, hole):
    return (np.abs(filled.astype(float) - truth).max(2) > 50)[hole].mean()


@pytest.mark.parametrize("lean", [0.4, 1])
def test_a_facade_continues_in_perspective_with_the_photos_grain(inpainter, lean):
    truth, hole = facade(lean), disc((480, 640), (250, 290), 70)
    photo = noisy(truth)
    filled = inpainter.fill(photo, hole)
    assert wrong(filled, truth, hole) < 0.02
    assert grain(filled, hole) / grain(photo, hole) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint16), (4, np.uint8), (3, np.float32)])
def test_every_kind_of_pixel_gets_it_on_any_number_of_threads(inpainter, channels, dtype):
    white, hole = {np.uint8: 255, np.uint16: 65_535, np.float32: 1}[dtype], disc((480, 640), radius=60)
    photo = (np.dstack([facade(), np.full((480, 640), 255)])[..., :channels] * (white / 255)).astype(dtype)
    one, three = (inpainter.fill(photo, hole, control=Control(threads=n)) for n in (1, 3))
    assert np.array_equal(one, three) and np.array_equal(one[~hole], photo[~hole])
    assert wrong(one * (255 / white), photo * (255 / white), hole) < 0.02


def test_the_hidden_half_of_a_symmetric_front_is_its_mirror_image(inpainter):
    half, random = np.full((400, 300, 3), 200, np.uint8), np.random.default_rng(3)
    for x, y, width, height, shade in random.integers((0, 0, 10, 10, 0), (290, 390, 70, 70, 180), (70, 5)).tolist():
        cv2.rectangle(half, (x, y), (x + width, y + height), (shade, shade + 30, 255 - shade), 3)
    truth = cv2.GaussianBlur(np.hstack([half, half[:, ::-1]]), (0, 0), 0.8)
    hole = disc(truth.shape, (200, 180), 50)
    assert wrong(inpainter.fill(noisy(truth), hole), truth, hole) < 0.03


def test_pieces_keep_to_the_source_mask(inpainter):
    photo, hole, source = noisy(facade()), disc((480, 640), radius=60), np.zeros((480, 640), bool)
    photo[:, :130], source[:, :120] = noisy(np.full((480, 130, 3), 150)), True
    assert (inpainter.fill(photo, hole, source=source)[disc((480, 640), radius=40)] < 70).all(1).mean() < 0.02


def test_variants_are_other_solutions_and_the_first_is_the_best(inpainter):
    truth, hole = facade(), disc((480, 640), radius=70)
    first, second = (inpainter.fill(noisy(truth), hole, seed=seed) for seed in (0, 2))
    assert wrong(first, truth, hole) <= wrong(second, truth, hole)
    assert (first != second).any(2)[hole].mean() > 0.8


@pytest.mark.parametrize("width", [3, 8, 13])
def test_a_wire_joins_every_edge_that_crosses_it(inpainter, width):
    truth, wire = np.full((200, 900, 3), 210, np.uint8), np.zeros((200, 900), np.uint8)
    for n, x in enumerate(range(60, 860, 66)):
        lean = (0, 30, -25, 45)[n % 4]
        cv2.line(truth, (x - lean, 0), (x + lean, 200), (40, 50 + 10 * n, 60), 3 + n % 3 * 3, cv2.LINE_AA)
    cv2.line(wire, (0, 85), (900, 115), 255, width)
    hole, dark = wire > 0, truth[..., 0] < 70
    filled = inpainter.fill(noisy(truth), hole)
    assert (filled[hole & dark][:, 0] < 130).mean() > 0.93
    assert (filled[hole & (truth[..., 0] > 200)][:, 0] < 130).mean() < 0.01


def test_the_search_is_given_up_where_nothing_repeats(inpainter, monkeypatch):
    found, find = [], step.find_warps
    monkeypatch.setattr("daftgan_core.fill.plan.straightness", lambda window: Straightness(0.09, 0))
    monkeypatch.setattr(step, "find_warps", lambda *given: found.append(find(*given)) or found[-1])
    grown = cv2.resize(np.random.default_rng(0).integers(0, 256, (80, 106, 3), np.uint8), (640, 480))
    for photo in (grown, facade()):
        inpainter.fill(noisy(photo), disc((480, 640), radius=60))
    assert [len(warps) > 0 for warps in found] == [False, True]


@pytest.mark.parametrize("width", [3, 256, 300])
def test_a_scan_finds_the_shift_of_its_samples(width):
    random = np.random.default_rng(0)
    grey, places = (
        random.uniform(0, 255, (30, width + 20)).astype(np.float32),
        random.integers(0, 20, (42, 2), np.int32),
    )
    values, costs = grey[places[:, 1] + 7, places[:, 0] + width - 2], np.full((10, width), np.nan, np.float32)
    aligning.scan(grey, np.ones_like(grey), places, values, places[:4], 0.4, costs)
    assert np.argwhere(~(costs > 0.3)).tolist() == [[7, width - 2]] and costs.min() == 0


@pytest.mark.parametrize("seed", range(12))
def test_an_expansion_is_the_best_of_all_its_moves(seed):
    random = np.random.default_rng(seed)
    costs, colours = (
        random.integers(0, top, shape).astype(np.float32) for top, shape in ((60, (3, 9)), (14, (3, 9, 1)))
    )
    grid = np.pad(np.arange(9).reshape(3, 3), 1, constant_values=-1)
    sides = np.column_stack([x.ravel() for x in (grid[1:-1, 2:], grid[1:-1, :-2], grid[2:, 1:-1], grid[:-2, 1:-1])])
    pairs = [(node, other) for node in range(9) for other in sides[node, ::2] if other >= 0]

    def energy(labels):
        seams = sum(np.abs(colours[labels[a], [a, b]] - colours[labels[b], [a, b]]).sum() for a, b in pairs)
        return costs[labels, range(9)].sum() + seams

    labels = random.integers(0, 2, 9).astype(np.int32)
    least = min(energy(np.where(takes, 2, labels)) for takes in itertools.product((False, True), repeat=9))
    cutting.Labeller(costs, colours, sides.astype(np.int32), labels).expand(2)
    assert energy(labels) == least
