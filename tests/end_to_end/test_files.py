import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from daftgan_core.batch.jobs import Status
from daftgan_editor import actions
from daftgan_editor.places import data_folder, log_file
from tests.end_to_end.conftest import naming
from tests.helpers import fingerprint, save, scene

LEFT = Qt.MouseButton.LeftButton


def test_the_start_screen_opens_a_sample(launch):
    editor = launch()
    assert not editor.window.commands["fill"].isEnabled()
    QTest.mouseClick(next(iter(editor.window.start.samples.values())), LEFT)
    editor.settle()
    assert editor.canvas.isVisible() and editor.window.commands["brush"].isChecked() and editor.state.box.width == 2400


def test_export_flattens_and_says_what_is_lost_first(launch):
    editor, notes = launch(), []
    editor.open(scene(300, 400, 4))
    editor.fill()
    for name in ("out.png", "out.jpg"):
        editor.answering(naming(name, notes))
        editor.window.commands["export"].trigger()
        editor.settle()
    assert np.array_equal(Image.open(editor.folder / "out.png"), editor.pixels)
    assert ["transparency" in note for note in notes] == [False, True] and Image.open(
        editor.folder / "out.jpg"
    ).format == "JPEG"


def test_the_web_preset_keeps_the_copyright_and_drops_the_place(launch):
    editor, exif = launch(), Image.Exif()
    exif[33432] = "Ann Lee"
    exif.get_ifd(34853)[27] = b"SECRET PLACE"
    editor.open(name="trip.jpg", exif=exif)
    editor.fill()

    def choose(dialog):
        dialog.use_preset("For the web")
        naming("web.jpg", [])(dialog)

    editor.answering(choose)
    editor.window.commands["export"].trigger()
    editor.settle()
    before, after = ((editor.folder / name).read_bytes() for name in ("trip.jpg", "web.jpg"))
    assert b"SECRET" in before and b"SECRET" not in after and b"Ann Lee" in after and b"/humanEdits" in after


def test_export_asks_before_replacing_the_original(editor):
    editor.fill()
    editor.answering(naming("photo.png", []), lambda box: (box.reject(), box.parent().reject()))
    editor.keys("Ctrl+Shift+E")
    editor.settle()
    assert len(editor.asked) == 2 and np.array_equal(Image.open(editor.folder / "photo.png"), editor.photo)


def test_closing_unsaved_work_asks_and_the_project_reopens(editor, launch, qtbot):
    editor.fill()
    editor.answering("Cancel")
    assert not editor.window.close()
    state, notes = editor.state, []
    editor.window.docks["History"].hide()
    editor.answering("Save", naming("work.ora", notes))
    editor.window.close()
    qtbot.waitUntil(lambda: not editor.window.isVisible())
    assert "contains the original" in notes[0]
    again = launch()
    again.window.recent.aboutToShow.emit()
    again.window.recent.actions()[0].trigger()
    again.settle()
    assert fingerprint(again.state) == fingerprint(state) and again.window.docks["History"].isHidden()


def test_a_failed_save_keeps_the_window_and_the_work(editor):
    editor.fill()
    editor.answering("Save", naming("nowhere/work.ora", []))
    editor.window.close()
    assert (
        "work.ora: cannot be written" in editor.notice()
        and editor.window.isVisible()
        and editor.window.workspace.document.modified
    )


def test_a_bad_file_is_named_and_the_open_one_stays(editor):
    (editor.folder / "&amp;bad.jpg").write_text("hello")
    editor.window.files.open_path(editor.folder / "&amp;bad.jpg")
    assert "&amp;bad.jpg: not a JPEG" in editor.notice() and editor.window.workspace.document.name == "photo.png"


def test_next_and_previous_photo_go_in_natural_order(editor):
    for name in ("IMG_10.png", "img_9.PNG"):
        save(editor.folder / name, scene())
    seen = []
    for key in ("PgUp", "PgUp", "PgUp", "PgDown"):
        editor.keys(key)
        editor.settle()
        seen.append(editor.window.workspace.document.name)
    assert seen == ["IMG_10.png", "img_9.PNG", "img_9.PNG", "IMG_10.png"]


def test_files_named_together_are_paged_through_in_their_order(launch):
    editor, seen = launch(), []
    paths = [save(editor.folder / name, scene()) for name in ("z.png", "a.png", "b.png")]
    editor.window.files.begin([paths[0], paths[2]])
    for _ in range(3):
        editor.settle()
        seen.append(editor.window.workspace.document.name)
        editor.keys("PgDown")
    assert seen == ["z.png", "b.png", "b.png"]


def test_copy_paste_and_drop(editor):
    editor.keys("Ctrl+C")
    editor.settle()
    editor.keys("Ctrl+V")
    editor.settle()
    assert len(editor.state.layers) == 2 and np.array_equal(editor.pixels, editor.photo)
    QApplication.clipboard().clear()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(save(editor.folder / "logo.png", logo := scene(20, 40, seed=3)))])
    place = QPointF(editor.canvas.mapTo(editor.window, editor.at(9, 9)))
    editor.window.dropEvent(QDropEvent(place, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier))
    editor.settle()
    assert editor.state.layers[-1].name == "logo" and np.array_equal(editor.pixels[140:160, 180:220], logo)


CRASH = """
import os, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from daftgan_editor import app
from daftgan_editor.main_window import MainWindow
from daftgan_editor.places import data_folder

def act(window):
    if any(data_folder("recovery").glob("*/work.zip")):
        os.kill(os.getpid(), 9)
    if window.workspace.document and not window.workspace.document.modified:
        window.commands["duplicate_layer"].trigger()
    QTimer.singleShot(20, lambda: act(window))

MainWindow.showEvent = lambda window, event: act(window)
app.main(sys.argv[1:])
"""


def test_work_comes_back_after_kill_9(launch, tmp_path, qtbot):
    photo = save(tmp_path / "photo.png", scene())
    done = subprocess.run(
        [sys.executable, "-c", CRASH, photo], env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}, timeout=120
    )
    assert abs(done.returncode) == 9 and log_file().exists()
    editor = launch()
    editor.window.files.begin([save(tmp_path / "other.png", scene())])
    editor.settle()
    assert (
        editor.window.workspace.document.name == "other.png"
        and "unsaved work" in editor.window.statusBar().currentMessage()
    )
    editor.answering("Recover")
    editor.window.files.begin([photo])
    editor.settle()
    document = editor.window.workspace.document
    assert (
        [layer.name for layer in editor.state.layers] == ["Photo", "Photo copy"]
        and document.modified
        and document.path == photo
    )
    assert not launch().window.files.offer_recovery()  # it is open here, so not abandoned
    editor.window.workspace.set_document(None)
    qtbot.waitUntil(lambda: not any(data_folder("recovery").iterdir()))


def test_the_batch_window(editor, qtbot, inpainter):
    (photos := editor.folder / "shoot").mkdir()
    for n in range(5):
        save(photos / f"{n}.png", scene(300, 400, seed=n))
    editor.drag((100, 100))
    expected = inpainter.fill(scene(300, 400), editor.mask)
    editor.keys("Ctrl+B")
    batch = editor.window.files.batch_window
    QTest.keyClicks(batch.form.photos, str(photos))
    QTest.keyClicks(batch.form.output, str(editor.folder / "out"))
    QTest.mouseClick(batch.form.current_mask, LEFT)
    qtbot.waitUntil(lambda: not batch.pictures[0].pixmap().isNull())

    def click(*names):
        for name in names:
            QTest.mouseClick(batch.buttons[name], LEFT)

    def filled():
        qtbot.waitUntil(lambda: not batch.running, timeout=60_000)
        return sum(result.status == Status.FILLED for result in batch.plan.results)

    click("Try a Few")
    assert filled() == 3
    qtbot.waitUntil(lambda: not batch.pictures[2].pixmap().isNull())
    click("Run", "Cancel")
    assert filled() == 3
    click("Run", "Pause")
    assert batch._pause.is_set()
    click("Pause")
    assert filled() == 5
    editor.answering("Discard")
    click("Open Result")
    editor.settle()
    assert np.array_equal(editor.pixels, expected)


def test_the_user_guide_lists_every_shortcut():
    guide = (Path(__file__).parents[2] / "docs" / "editor.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+?) \| (.+?) \|$", guide.split("## Shortcuts")[1], re.MULTILINE)[1:]
    assert [(keys.replace("`", ""), command) for keys, command in rows] == actions.shortcuts()
