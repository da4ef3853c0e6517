"""Which steps a window gets, from what surrounds its hole."""

import cv2
import numpy as np
import pytest

from daftgan_core import Inpainter
from daftgan_core.fill import pipeline
from daftgan_core.fill.options import Options
from daftgan_core.fill.request import read_request
from daftgan_core.fill.scene import Scene
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from tests.fakes import FakeEngine
from tests.helpers import disc, facade, noisy, rectangle, scene, table

GRASS = noisy(cv2.resize(np.random.default_rng(0).integers(0, 256, (80, 106, 3), np.uint8), (640, 480)))
MIDDLE = disc(GRASS.shape, radius=60)
CELL = rectangle((400, 620), 166, 164, 197, 307)
PALETTE = np.uint8([[90, 150, 250], [0, 170, 0], [200, 80, 10], [0, 0, 0]])
PIXEL_ART = PALETTE[np.random.default_rng(1).integers(4, size=(60, 80)).repeat(8, 0).repeat(8, 1)]
STRUCTURE = "edges and repeats"


class Magenta(FakeEngine):
    """Removes, as LaMa does, and shows where it did."""

    removes = slow = True

    def draw(self, window, text, seeds, control):
        return [Guide(window.box, Photo(np.tile(np.float32([1, 0, 1]), (64, 64, 1))), trusted=True)] * len(seeds)


def plans(photo, hole, engine, prompt=""):
    given = Scene(Photo(photo), hole, Options(grow=0))
    return pipeline.Filling(given, engine, read_request(prompt, engine), [0], Control()).plans


@pytest.mark.parametrize(
    ("photo", "hole", "looks", "before", "draws"),
    [
        pytest.param(GRASS, MIDDLE, ("enclosed", "texture"), [], True, id="texture"),
        pytest.param(
            noisy(facade()), MIDDLE, ("enclosed", "straight edges"), ["look further", STRUCTURE], True, id="facade"
        ),
        pytest.param(table(), CELL, ("enclosed", "print"), ["look further", "paper", STRUCTURE], False, id="print"),
        pytest.param(
            PIXEL_ART, MIDDLE, ("enclosed", "flat art"), ["look further", "tiling", STRUCTURE], False, id="pixel art"
        ),
        pytest.param(GRASS, rectangle(GRASS.shape, 200, 100, 205, 260), ("thin", "texture"), [], True, id="wire"),
        pytest.param(GRASS, rectangle(GRASS.shape, 0, 0, 480, 90), ("open", "texture"), [], True, id="extension"),
    ],
)
def test_a_plan_follows_the_surroundings_and_an_engine_is_one_step_in_it(photo, hole, looks, before, draws):
    for engine, drawing in ((FakeEngine(), []), (Magenta(), ["draw"] * draws)):
        (plan,) = plans(photo, hole, engine)
        assert (plan.shape, plan.surroundings) == looks
        names = ["repeats" if drawing and name == STRUCTURE else name for name in before]
        assert (plan.names, plan.by_model) == ([*names, *drawing, "patch search"], bool(drawing))


def test_a_prompt_goes_straight_to_the_engine():
    (plan,) = plans(noisy(facade()), MIDDLE, FakeEngine(), "red flower")
    assert plan.names == ["draw", "patch search"] and plan.by_model


def test_an_engine_is_spared_a_crowd_of_specks():
    specks = np.zeros(GRASS.shape[:2], bool)
    specks[40::150, 40::150] = True
    assert {tuple(plan.names) for plan in plans(GRASS, specks, Magenta())} == {("patch search",)}


def test_with_an_engine_a_cell_still_becomes_paper_and_a_facade_takes_its_repeats():
    inpainter = Inpainter()
    inpainter.engine = Magenta()
    assert (inpainter.fill(table(), CELL)[CELL] == 250).all()
    assert (np.abs(inpainter.fill(noisy(facade()), MIDDLE).astype(int) - facade()).max(2) > 50)[MIDDLE].mean() < 0.02
    assert inpainter.fill(GRASS, MIDDLE)[240, 320, 1] < 60


def test_a_result_has_the_hole_as_it_was_filled_its_parts_and_its_notices():
    photo, told = Photo(scene(200, 300)), []
    mask = disc((200, 300), (60, 60), 20) | disc((200, 300), (140, 230), 10)
    control = Control(notify=told.append)
    (result,) = pipeline.fill(FakeEngine(), photo, mask, "red flower xyzzy", [0], Options(grow=3, feather=2), control)
    assert result.hole[disc((200, 300), (60, 60), 24)].all() and not result.hole[60, 87]
    assert [part.box.shape for part in result.parts] == [(51, 51), (31, 31)]
    assert sum(part.hole.sum() for part in result.parts) == result.hole.sum()
    assert list(result.notices) == told and "xyzzy" in told[0] and result.by_model
