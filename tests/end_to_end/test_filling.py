import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from daftgan_core.engines.catalogue import open_engine
from tests.helpers import scene

LEFT = Qt.MouseButton.LeftButton


def test_paint_type_fill_undo_redo(editor, inpainter):
    editor.drag((150, 150), (200, 160))
    hole = editor.mask
    editor.keys("Ctrl+L")
    QTest.keyClicks(editor.panel.prompt.line, "blue bird")
    editor.keys("Ctrl+Return")
    editor.settle()
    expected = inpainter.fill(editor.photo, hole, "blue bird")
    assert np.array_equal(editor.pixels, expected) and not editor.mask.any()
    assert [layer.name for layer in editor.state.layers] == ["Photo", "blue bird 1"]
    assert np.array_equal(editor.shown(175, 155), expected[155, 175])
    editor.keys("Ctrl+Z")
    assert np.array_equal(editor.pixels, editor.photo) and np.array_equal(editor.mask, hole)
    editor.keys("Ctrl+Shift+Z")
    assert np.array_equal(editor.pixels, expected)
    history = editor.window.history_panel
    QTest.mouseClick(history.viewport(), LEFT, pos=history.visualItemRect(history.item(0)).center())
    assert not editor.window.workspace.document.modified


def test_variants_preview_choose_and_more(editor, inpainter):
    editor.panel.count.setValue(2)
    editor.drag((150, 150), (200, 160))
    second, variants = inpainter.fill(editor.photo, editor.mask, seed=1), editor.panel.variants
    editor.keys("Ctrl+Return")
    editor.settle()
    place = variants.visualItemRect(variants.item(1)).center()
    QTest.mouseMove(variants.viewport(), place)
    assert np.array_equal(editor.window.workspace.document.shown.flattened().pixels, second) and not np.array_equal(
        editor.pixels, second
    )
    QTest.mouseClick(variants.viewport(), LEFT, pos=place)
    QTest.mouseClick(editor.panel.buttons["more_variants"], LEFT)
    editor.settle()
    assert np.array_equal(editor.pixels, second) and len(editor.state.layers) == 2
    assert [variants.item(n).toolTip()[:6] for n in range(variants.count())] == [f"Seed {n}" for n in range(4)]


def test_a_layer_is_filled_again_from_what_is_below_it(editor, inpainter):
    editor.fill()
    hole = editor.state.layers[1].fill.mask.read()
    editor.keys("Ctrl+R")
    editor.settle()
    assert np.array_equal(editor.pixels, inpainter.fill(editor.photo, hole, seed=1)) and len(editor.state.layers) == 2


def test_spot_heals_queue_gather_on_one_layer_and_undo_one_by_one(editor, inpainter, gate):
    holes = []
    for place in ((100, 100), (125, 100)):
        editor.keys("Ctrl+D")
        editor.drag(place)
        holes.append(editor.mask)
    painted = editor.mask
    editor.keys("J")
    editor.drag((100, 100))
    editor.drag((125, 100))
    gate.set()
    editor.settle()
    assert len(editor.state.layers) == 2 and np.array_equal(editor.mask, painted)
    first = inpainter.fill(editor.photo, holes[0])
    for pixels in (inpainter.fill(first, holes[1]), first, editor.photo):
        assert np.array_equal(editor.pixels, pixels)
        editor.keys("Ctrl+Z")


def test_a_result_waits_for_the_stroke_and_keeps_what_was_painted_since(editor, gate, qtbot):
    editor.drag((100, 100))
    editor.keys("Ctrl+Return")
    editor.drag((300, 200), (320, 200), release=False)
    gate.set()
    qtbot.waitUntil(lambda: not editor.window.workspace.filler._worker.pending, timeout=60_000)
    assert len(editor.state.layers) == 1
    QTest.mouseRelease(editor.canvas, LEFT)
    assert len(editor.state.layers) == 2 and editor.mask[200, 310] and not editor.mask[100, 100]


@pytest.mark.parametrize("interruption", ["cancel", "undo", "open", "quit"])
def test_interrupting_a_fill(editor, gate, interruption):
    editor.drag((100, 100))
    hole = editor.mask
    editor.keys("Ctrl+Return")
    assert editor.panel.buttons["cancel_fill"].isEnabled()
    if interruption in ("cancel", "undo"):
        editor.keys({"cancel": "Esc", "undo": "Ctrl+Z"}[interruption])
    else:
        editor.answering("Discard")
        if interruption == "quit":
            editor.keys("Ctrl+Q")
            assert not editor.window.isVisible() and editor.window.workspace.filler._worker.isFinished()
            editor.window.workspace.filler.busy = False
            return
        editor.open(scene(120, 90, seed=4), "other.png")
    gate.set()
    editor.settle()
    changed = (editor.pixels != editor.photo).any(2)
    assert changed.any() and not changed[~hole].any() if interruption == "undo" else not changed.any()


def test_a_fill_that_cannot_be_done_says_why(editor):
    editor.keys("Ctrl+Shift+I", "Ctrl+Return")
    assert "covers the whole photo" in editor.notice() and editor.panel.buttons["fill"].isEnabled()


def test_the_prompt_completes_marks_unknown_words_and_is_remembered(editor):
    field = editor.panel.prompt
    field.set_engine(open_engine())
    editor.keys("Ctrl+L")
    QTest.keyClicks(field.line, "red flo")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(field.completer.popup(), key)
    assert field.line.text() == "red flower" and not field.message.isVisible()
    field.line.setText("<i>Yelow</i> flower")
    assert (
        field.message.isVisible()
        and "<i>" not in field.message.text()
        and 'href="yelow yellow"' in field.message.text()
    )
    field.message.linkActivated.emit("yelow yellow")
    assert field.line.text() == "<i>yellow</i> flower"
    field.line.setText("red flower by a zeppelin")
    editor.activate()
    editor.fill()
    field.recent.aboutToShow.emit()
    assert "zeppelin" in field.message.text() and not editor.panel.notice.isVisible()
    assert field.recent.actions()[0].text() == "red flower by a zeppelin"


def test_what_cannot_be_drawn_is_refused_as_it_is_typed_and_fills_nothing(editor):
    field = editor.panel.prompt
    editor.keys("Ctrl+L")
    QTest.keyClicks(field.line, "a <b>dog")
    assert field.message.isVisible() and "cannot draw &quot;dog&quot;" in field.message.text()
    editor.fill()
    assert 'cannot draw "dog"' in editor.notice() and len(editor.state.layers) == 1 and editor.mask.any()
    field.line.setText("remove the dog")
    assert not field.message.isVisible()


def test_layer_commands(editor):
    editor.fill()
    filled, panel = editor.pixels, editor.window.layers_panel
    editor.keys("F2")
    QTest.keyClicks(field := panel.list.focusWidget(), "<b>mine")
    QTest.keyClick(field, Qt.Key.Key_Return)
    editor.settle()
    editor.keys("Ctrl+J", "Ctrl+[")
    assert [layer.name for layer in editor.state.layers] == ["Photo", "<b>mine copy", "<b>mine"]
    editor.keys("Shift+Del")
    editor.settle()
    panel.list.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert np.array_equal(editor.pixels, editor.photo)
    editor.keys("Ctrl+Z")
    steps = editor.window.workspace.document.history.position
    for percent in (80, 50):
        panel.opacity.setValue(percent)
    assert (
        np.abs(editor.pixels - (filled / 2 + editor.photo / 2)).max() <= 0.51
        and editor.window.workspace.document.history.position == steps + 1
    )
    faded = editor.pixels
    editor.keys("Ctrl+E")
    assert len(editor.state.layers) == 1 and np.array_equal(editor.pixels, faded)
