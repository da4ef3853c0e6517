import numpy as np
from PySide6.QtCore import QPointF, Qt

from daftgan_core.formats.projects.documents import open_document, save_document
from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.core.selection.test_selection import BALL, PHOTO, dusty
from tests.helpers import fingerprint, save


def test_box_an_object_then_click_to_take_away_and_undo(launch):
    editor = launch()
    editor.open(PHOTO)
    editor.keys("W")
    editor.answering("Not Now")
    editor.drag((110, 40), (250, 180))
    editor.settle()
    boxed = editor.mask
    assert boxed[BALL].all() and boxed.sum() < 1.45 * BALL.sum()
    editor.drag((222, 110), modifier=Qt.KeyboardModifier.AltModifier)  # it asks only once
    editor.settle()
    assert editor.mask.sum() < boxed.sum()
    editor.activate()
    editor.keys("Ctrl+Z")
    assert np.array_equal(editor.mask, boxed)


def test_a_failed_download_leaves_the_editor_working(editor, hub):
    editor.answering("Download")
    editor.window.commands["set_up_selection"].trigger()
    assert "could not be downloaded: Not Found" in editor.notice()
    editor.fill()
    assert len(editor.state.layers) == 2


def test_dragging_an_edge_extends_in_one_step_and_the_project_keeps_it(editor, inpainter):
    editor.fill()
    before, filled = fingerprint(editor.state), editor.pixels
    editor.keys("C")
    editor.drag((2, 2), (-38, -18))
    editor.keys("Return")
    editor.settle()
    assert np.array_equal(editor.pixels, inpainter.extend(Photo(filled), Margins(20, 0, 0, 40)).pixels)
    editor.keys("Ctrl+1")
    assert np.array_equal(editor.shown(10, 10), editor.pixels[10, 10]) and len(editor.state.layers) == 3
    save_document(path := editor.folder / "work.ora", editor.window.workspace.document.source, editor.state)
    opened = open_document(path)
    assert (fingerprint(opened.state), opened.state.placement) == (fingerprint(editor.state), Placement.shift(20, 40))
    assert np.array_equal(opened.source.photo.pixels, editor.photo)
    editor.canvas.split = 0.02  # only the new margin is to its left
    editor.canvas.zoom_to(4, QPointF(editor.at(0, 0)))
    editor.canvas.pan(-QPointF(editor.at(0, 0)))
    assert np.array_equal(editor.shown(30, 30), editor.pixels[30, 30])
    editor.keys("Ctrl+Z")
    assert fingerprint(editor.state) == before and editor.window.workspace.filler.variants is None


def test_dust_becomes_a_mask_and_is_handed_to_the_batch(launch, qtbot):
    editor = launch()
    save(editor.folder / "other.png", dusty([(200, 150, 10)], 1))
    editor.open(dusty([(200, 150, 10), (500, 400, 10)]))
    for command, both in (("find_dust", True), ("find_dust_in_folder", False)):
        editor.window.workspace.document.go_to(0)
        editor.window.commands[command].trigger()
        editor.settle()
        assert editor.mask[150, 200] and editor.mask[400, 500] == both
    editor.window.commands["batch_with_mask"].trigger()
    qtbot.waitUntil(lambda: editor.window.files.batch_window.plan is not None)
    assert (
        len(editor.window.files.batch_window.plan.waiting) == 2
        and editor.window.files.batch_window.plan.request.settings.anchor == "sensor"
    )
