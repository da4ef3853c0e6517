"""A subject that is kept stays as it is, and stays out of the hole."""

import numpy as np
import pytest

from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.found import Found
from daftgan_editor.places import model_folder, set_model_folder
from tests.end_to_end.test_retouching import BLUE, RED, place_of, with_discs
from tests.helpers import disc, scene

SUBJECT = disc((150, 240), (75, 100), 30)
CORE = disc((150, 240), (75, 100), 26)


@pytest.fixture
def editor(launch):
    """A red subject, with a blue passer-by behind it on the right."""
    driver = launch()
    driver.open(with_discs(scene(150, 240), ((75, 136), 13, BLUE), ((75, 100), 30, RED)))
    return driver


def keep_subject(editor):
    options = editor.window.tool_options
    options.on_keep.click()
    options.diameter.setValue(62)
    editor.drag((100.5, 75.5))
    options.on_keep.click()
    options.diameter.setValue(40)


def only_the_subject_is_left(editor):
    pixels = editor.pixels
    around = pixels[~disc(pixels.shape, (75, 100), 34)][None]
    return (pixels[CORE] == RED).all() and place_of(RED, around) is None and place_of(BLUE, around) is None


def test_a_brush_keeps_a_subject_under_a_sloppy_mask_and_the_fill_remembers_it(editor):
    keep_subject(editor)
    assert not editor.mask.any() and editor.shown(90, 75)[2] > RED[2] + 50
    editor.fill((136, 75))
    assert only_the_subject_is_left(editor)
    editor.window.commands["clear_keep"].trigger()
    editor.keys("Ctrl+R")
    editor.settle()
    assert editor.state.keep.empty and editor.state.layers[1].fill.seed == 1 and only_the_subject_is_left(editor)
    editor.keys("Ctrl+Z", "Ctrl+Z")
    kept = editor.state.keep.read()
    editor.window.commands["rotate_right"].trigger()
    editor.settle()
    assert kept[SUBJECT].all() and np.array_equal(editor.state.keep.read(), np.rot90(kept, -1))


def test_select_object_keeps_what_it_outlines(editor):
    set_model_folder(model_folder())  # as if the download had been declined
    editor.keys("W")
    editor.window.tool_options.on_keep.click()
    editor.drag((62, 37), (132, 113))
    editor.settle()
    assert not editor.mask.any() and editor.state.keep.read()[CORE].all()
    editor.keys("Ctrl+Z")
    assert editor.state.keep.empty


def test_a_mask_on_what_is_kept_is_explained_but_a_blemish_there_is_healed(editor):
    keep_subject(editor)
    editor.window.tool_options.diameter.setValue(12)
    editor.fill((100, 75))
    assert "Clear Kept Area" in editor.panel.notice.text() and len(editor.state.layers) == 1
    editor.keys("J")
    editor.drag((100, 75))
    editor.settle()
    assert editor.state.layers[1].coverage.read()[75, 100] == 255


def test_a_grazed_subject_is_offered_only_once_the_models_are_there(editor, monkeypatch):
    def grazed(finder, rgb, canvas, mask, control):
        red = (rgb == RED).all(2)
        return [Found("person", box := Box.around(red), red[box.slices])]

    monkeypatch.setattr(Finder, "grazed", grazed)
    offer = editor.panel.keep_offer
    editor.fill((136, 75))
    assert not offer.isVisible() and not only_the_subject_is_left(editor)
    editor.keys("Ctrl+Z", "Ctrl+Z")
    monkeypatch.setattr(Finder, "missing", lambda finder, wanted: [])
    editor.fill((136, 75))
    assert offer.isVisible()
    offer.button.click()
    editor.settle()
    assert not offer.isVisible() and len(editor.state.layers) == 2 and only_the_subject_is_left(editor)
