import numpy as np
import pytest
from PySide6.QtGui import QColor

from daftgan_core import Inpainter
from daftgan_core.batch import work
from daftgan_core.batch.plan import BatchRequest, make_plan
from daftgan_core.formats.photos import read_photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.finder import Finder
from daftgan_editor.panels.layers import LayersPanel
from tests.helpers import disc, noisy, save

BALL = disc((300, 400), (150, 180), 22)
PHOTO = noisy(np.where(BALL[..., None], (220, 180, 30), (200, 205, 210)), 2)


def test_a_suggested_colour_makes_a_layer_whose_colour_can_be_changed(editor):
    def pick(dialog):
        dialog.setCurrentColor(QColor("#20a040"))
        dialog.accept()

    editor.open(PHOTO)
    editor.drag((150, 150), (210, 150))
    suggestions = editor.panel.prompt.suggestions
    editor.qtbot.waitUntil(lambda: "make it blue" in suggestions.text())
    suggestions.linkActivated.emit("make it blue")
    editor.keys("Ctrl+Return")
    editor.settle()
    assert editor.pixels[150, 180].argmax() == 2 and np.array_equal(editor.pixels[150, 150], PHOTO[150, 150])
    button = editor.window.findChild(LayersPanel).colour
    assert not button.isHidden()
    editor.answering(pick)
    button.click()
    assert editor.pixels[150, 180].argmax() == 1 and editor.state.layers[1].name == "#20a040"
    editor.window.commands["undo"].trigger()
    assert editor.pixels[150, 180].argmax() == 2


@pytest.fixture
def found(monkeypatch):
    """The words that the finder was given. It finds the ball."""
    asked = []
    monkeypatch.setattr(Finder, "check", lambda *_: None)
    monkeypatch.setattr(Finder, "outlines", lambda _, photo, words, control: asked.append(words) or BALL)
    return asked


def test_a_prompt_that_names_a_thing_needs_no_mask(daftgan, found, tmp_path):
    photo, prompt = save(tmp_path / "a.png", PHOTO), ("--prompt", "make the ball blue")
    assert daftgan("fill", photo, *prompt, "-o", tmp_path / "b.png") == (0, "")
    plan = make_plan(BatchRequest(photo, None, tmp_path / "out", prompt[1]))
    _, data = work._retouch(plan.results[0].item, plan.request.settings, work._Stopwatch(), Control())
    (tmp_path / "c.png").write_bytes(data)
    expected = Inpainter().fill(PHOTO, None, prompt[1])
    assert found == ["the ball"] * 3 and (expected[BALL].argmax(1) == 2).all()
    for path in (tmp_path / "b.png", tmp_path / "c.png"):
        assert np.array_equal(read_photo(path).photo.pixels, expected)


def test_a_thing_that_cannot_be_found_is_refused_before_any_work(daftgan, tmp_path):
    status, said = daftgan("fill", tmp_path / "a.png", "--prompt", "make the wall blue", "-o", tmp_path / "b.png")
    assert status == 1 and '"wall" is not a kind' in said
