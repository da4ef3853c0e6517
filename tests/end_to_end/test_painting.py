import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QPointingDevice, QTabletEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QApplication, QComboBox, QSlider

from daftgan_core.imaging.geometry import Box
from tests.helpers import FORMATS, needs_formats, scene

SHIFT, ALT, NONE = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.NoModifier


def test_brush_line_eraser_and_size_keys(editor):
    editor.drag((60, 60))
    editor.drag((300, 60), modifier=SHIFT)
    assert Box.around(editor.mask) == (40, 40, 80, 320) and editor.shown(200, 60)[0] > editor.photo[60, 200, 0] + 40
    editor.keys("E", "[", "[")
    editor.drag((200, 20), (200, 100))
    assert (~editor.mask[60, 60:300]).sum() == pytest.approx(29, abs=1)
    assert np.array_equal(editor.shown(200, 60), editor.photo[60, 200])


def test_pen_pressure_sets_the_width(editor):
    for y, pressure in ((60, 0.25), (160, 1.0)):
        for kind in (QEvent.Type.TabletPress, QEvent.Type.TabletRelease):
            place, left = QPointF(editor.at(100, y)), Qt.MouseButton.LeftButton
            event = QTabletEvent(
                kind, QPointingDevice.primaryPointingDevice(), place, place, pressure, 0, 0, 0, 0, 0, NONE, left, left
            )
            QApplication.sendEvent(editor.canvas, event)
    assert (editor.mask[:100, 100].sum(), editor.mask[100:, 100].sum()) == (10, 40)


def test_shapes_add_and_subtract(editor):
    editor.keys("M")
    editor.drag((20, 30), (220, 230))
    assert Box.around(editor.mask) == (30, 20, 230, 220) and editor.mask.sum() == 200 * 200
    editor.keys("Shift+M")
    editor.drag((70, 80), (170, 180), modifier=ALT)
    assert 200 * 200 - editor.mask.sum() == pytest.approx(np.pi * 50**2, rel=0.03)
    editor.keys("Ctrl+D", "L")
    editor.drag((10, 10), (110, 10), (10, 110))
    assert editor.mask.sum() == pytest.approx(5000, rel=0.04)
    before = editor.mask
    editor.keys("Ctrl+Shift+I")
    assert np.array_equal(editor.mask, ~before)


def test_grow_feather_save_and_load_a_mask(editor, monkeypatch):
    editor.drag((100, 100))
    for command in ("grow_mask", "feather_mask", "save_mask"):
        editor.answering(lambda dialog: dialog.accept())
        editor.window.commands[command].trigger()
    editor.settle()
    assert Box.around(editor.mask).width == 40 + 4 * 8
    monkeypatch.setattr("daftgan_editor.dialogs.messages.pick_file", lambda *_: editor.folder / "photo_mask.png")
    editor.window.commands["load_mask"].trigger()
    editor.settle()
    assert Box.around(editor.mask).width == 40 + 2 * 8


def test_the_source_area_is_painted_apart_from_the_mask(editor, inpainter):
    editor.window.tool_options.on_source.click()
    editor.drag((330, 40), (330, 260))
    editor.window.tool_options.on_source.click()
    editor.drag((100, 100))
    expected = inpainter.fill(editor.photo, editor.mask, source=editor.state.source.read())
    editor.keys("Ctrl+Return")
    editor.settle()
    assert np.array_equal(editor.pixels, expected)


def test_painting_with_the_keyboard_alone(editor):
    QTest.keyPress(editor.canvas, Qt.Key.Key_Return)
    editor.keys(*["Right"] * 5)
    QTest.keyRelease(editor.canvas, Qt.Key.Key_Return)
    assert Box.around(editor.mask).shape == (40, 90)


def test_clone_paints_on_its_own_layer_and_erases(editor):
    editor.keys("S")
    editor.drag((200, 200))
    assert len(editor.state.layers) == 1 and "Alt-click" in editor.window.statusBar().currentMessage()
    editor.drag((50, 60), modifier=ALT)
    editor.drag((200, 200), (230, 200))
    editor.drag((300, 250))
    assert [layer.name for layer in editor.state.layers] == ["Photo", "Retouch 1"]
    assert np.array_equal(editor.pixels[200, 200:230], editor.photo[60, 50:80]) and np.array_equal(
        editor.pixels[250, 300], editor.photo[110, 150]
    )
    editor.keys("Shift+E")
    editor.drag((300, 250))
    assert np.array_equal(editor.pixels[250, 300], editor.photo[250, 300])


def test_zoom_stays_under_the_cursor_and_panning_does_not_paint(editor):
    view, place = editor.canvas.view, QPointF(editor.at(100, 80))
    wheel = QWheelEvent(
        place, place, QPoint(), QPoint(0, 720), Qt.MouseButton.NoButton, NONE, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(editor.canvas, wheel)
    assert view.zoom == 4 and editor.at(100, 80) == place.toPoint()
    editor.drag((100, 80), (110, 85), button=Qt.MouseButton.MiddleButton)
    QTest.keyPress(editor.canvas, Qt.Key.Key_Space)
    editor.drag((100, 80), (110, 85))
    QTest.keyRelease(editor.canvas, Qt.Key.Key_Space)
    assert editor.at(100, 80) == place.toPoint() + QPoint(80, 40) and not editor.window.workspace.document.modified
    assert np.array_equal(editor.shown(100.5, 80.5), editor.photo[80, 100])


def test_the_original_shows_while_a_key_is_held_and_left_of_the_split(editor):
    editor.panel.prompt.line.setText("red flower")
    editor.fill((100, 150), (300, 150))
    assert (editor.pixels[150, 185:215] != editor.photo[150, 185:215]).any(1).all()
    QTest.keyPress(editor.canvas, Qt.Key.Key_Backslash)
    assert np.array_equal(editor.shown(212, 150), editor.photo[150, 212])
    QTest.keyRelease(editor.canvas, Qt.Key.Key_Backslash)
    editor.keys("Y")
    assert np.array_equal(
        [editor.shown(186, 150), editor.shown(214, 150)], [editor.photo[150, 186], editor.pixels[150, 214]]
    )


@needs_formats
def test_the_canvas_obeys_the_profile_and_shows_transparency(launch):
    editor, pixels = launch(), np.full((300, 400, 4), (255, 0, 0, 255), np.uint8)
    pixels[:, 200:, 3] = 0
    editor.open(pixels, icc_profile=Image.open(FORMATS / "icc" / "rgb-to-gbr-test.jpg").info["icc_profile"])
    expected = editor.window.workspace.document.source.photo.preview(400)[100, 100]
    assert expected.argmax() != 0 and np.abs(editor.shown(100, 100) - expected).max() <= 4
    assert {editor.shown(x, 100)[0] for x in (300, 308)} == {204, 255}


EXACT = """
import sys, numpy as np
from pathlib import Path
from PySide6.QtWidgets import QApplication
from daftgan_core.formats.projects.documents import open_document
from daftgan_editor.pictures import from_image
from daftgan_editor.main_window import MainWindow
from daftgan_editor.workspace.document import Document
application, opened = QApplication([]), open_document(Path(sys.argv[1]))
window = MainWindow()
window.show()
window.workspace.set_document(Document(opened.source, opened.state, None))
application.processEvents()
window.canvas.zoom_to(1)
for _ in range(20):
    application.processEvents()
screen, photo = from_image(window.grab().toImage()).pixels, opened.source.photo.pixels
(y, x), *_ = np.argwhere((screen[..., :3] == photo[0, 0]).all(2))
window.close()
sys.exit(not (window.devicePixelRatioF() > 1 and np.array_equal(screen[y : y + 300, x : x + 400, :3], photo)))
"""


@pytest.mark.parametrize("scale", ["1.25", "1.5", "2"])
def test_100_percent_is_exact_under_scaling(tmp_path, scale):
    photo = scene(300, 400)
    photo[0, 0] = (1, 254, 3)
    Image.fromarray(photo).save(tmp_path / "a.png")
    homes = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    assert (
        subprocess.run(
            [sys.executable, "-c", EXACT, tmp_path / "a.png"], env=os.environ | homes | {"QT_SCALE_FACTOR": scale}
        ).returncode
        == 0
    )


def test_every_control_has_a_name_and_no_shortcut_is_taken_twice(editor):
    for kind in (QAbstractSpinBox, QComboBox, QSlider, QAbstractItemView, QAbstractButton):
        for widget in editor.window.findChildren(kind):
            if widget.isVisible() and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
                assert widget.accessibleName() or widget.text()
    keys = [shortcut.toString() for action in editor.window.commands.values() for shortcut in action.shortcuts()]
    assert all(keys) and len(keys) == len(set(keys))
