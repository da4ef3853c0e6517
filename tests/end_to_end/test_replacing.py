"""The editor replaces none of the user's files unasked, or for good."""

import os

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QToolBar

from daftgan_core.formats.projects.documents import open_document
from daftgan_editor.workspace import replaced
from tests.end_to_end.conftest import naming
from tests.helpers import save, scene


def reading(texts, button):
    """An answer that notes the question."""

    def reply(box):
        texts.append(box.text())
        next(each for each in box.buttons() if each.text() == button).click()

    return reply


def test_save_and_return_asks_then_replaces_the_file_keeps_the_old_one_and_quits(launch, qtbot):
    editor = launch()
    editor.open(scene(300, 400), "handed over.tif", dpi=(240, 240))
    command, before = (
        editor.window.commands["save_and_return"],
        (path := editor.window.workspace.document.path).read_bytes(),
    )
    assert not any(command in bar.actions() for bar in editor.window.findChildren(QToolBar))
    editor.fill()
    editor.answering("Cancel", "Replace")
    command.trigger()
    editor.settle()
    assert path.read_bytes() == before and editor.window.isVisible()
    command.trigger()
    qtbot.waitUntil(lambda: not editor.window.isVisible())
    saved = Image.open(path)
    assert np.array_equal(saved, editor.pixels) and not np.array_equal(saved, editor.photo)
    assert saved.info["dpi"] == (240, 240)
    (kept,) = replaced.folder().glob("*/handed over.tif")
    replaced.clear_old()
    assert kept.read_bytes() == before
    os.utime(kept.parent, (1e9, 1e9))
    replaced.clear_old()
    assert not kept.exists()


@pytest.mark.parametrize(
    ("command", "name"), [("save_and_return", "photo.png"), ("export", "out.png"), ("save", "work.ora")]
)
def test_every_save_waits_for_the_fill_in_hand(editor, gate, qtbot, command, name):
    editor.drag((150, 150), (200, 160))
    editor.keys("Ctrl+Return")
    editor.answering("Replace" if name == "photo.png" else naming(name, []))
    editor.window.commands[command].trigger()
    qtbot.wait(100)
    gate.set()
    editor.settle()
    written = open_document(editor.folder / name).state.flattened().pixels
    assert np.array_equal(written, editor.pixels) and not np.array_equal(written, editor.photo)


def test_nothing_is_saved_if_that_fill_is_cancelled(editor, gate):
    editor.drag((150, 150), (200, 160))
    editor.keys("Ctrl+Return")
    editor.window.commands["save_and_return"].trigger()
    editor.keys("Escape")
    editor.settle()
    assert editor.window.isVisible() and not any(replaced.folder().iterdir())


def test_a_photo_that_another_program_changed_is_named(editor):
    editor.fill()
    theirs, asked = save(editor.folder / "photo.png", scene(seed=7)).read_bytes(), []
    editor.answering(reading(asked, "Save a Copy…"), naming("mine.png", []))
    editor.window.commands["save_and_return"].trigger()
    editor.settle()
    assert "Another program" in asked[0] and (editor.folder / "photo.png").read_bytes() == theirs
    assert np.array_equal(Image.open(editor.folder / "mine.png"), editor.pixels)


def test_a_project_that_another_program_changed_is_not_saved_over_unasked(editor):
    editor.answering(naming("work.ora", []))
    for _ in range(2):  # our own change is no reason to ask
        editor.window.commands["save"].trigger()
        editor.settle()
    (editor.folder / "work.ora").write_text("theirs")
    editor.answering(reading(asked := [], "Cancel"))
    editor.window.commands["save"].trigger()
    editor.settle()
    assert "Another program" in asked[0] and (editor.folder / "work.ora").read_text() == "theirs"


def test_what_replacing_would_lose_is_said_first(launch):
    editor = launch()
    editor.open(name="photo.webp")
    editor.answering(reading(asked := [], "Cancel"))
    editor.window.commands["save_and_return"].trigger()
    editor.settle()
    assert "compressed again" in asked[0]
