import numpy as np

from daftgan_core import Inpainter
from daftgan_core.downloads.published import MIGAN
from daftgan_core.engines.catalogue import open_engine
from tests.small_models import onnx_file


def test_a_model_is_downloaded_used_and_removed(editor, hub, monkeypatch, tmp_path):
    monkeypatch.setattr("daftgan_core.engines.catalogue.open_engine", open_engine)
    hub.repositories = {MIGAN.repository: {MIGAN.file: (model := onnx_file(tmp_path / "a.onnx", "migan")).read_bytes()}}
    editor.window.commands["show_models"].trigger()
    page = editor.window.fills.models
    page.table.setCurrentIndex(page.table.model().index(2, 0))
    states = [page.table.currentItem().text(4)]
    for button, answers in (("Download", ["Download"]), ("Use", []), ("Remove", ["Delete"])):
        editor.answering(*answers)
        page.buttons[button].click()
        editor.settle()
        states.append(page.table.currentItem().text(4))
        if button == "Use":
            editor.activate()
            editor.fill()
            assert np.array_equal(
                editor.pixels, Inpainter(model).fill(editor.photo, editor.state.layers[1].fill.mask.read())
            )
    assert states == ["not installed", "installed", "in use", "not installed"]
    assert editor.panel.model.currentText() == "Built in"


def test_diffusion_shows_its_settings_and_a_failure_loses_nothing(editor, small_pipeline, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("daftgan_core.engines.catalogue.open_engine", open_engine)
    editor.panel.unfold.click()
    assert not editor.panel.sampling.isVisible() and editor.panel.use_model(small_pipeline)
    editor.panel.sampling.steps.setValue(2)
    editor.panel.prompt.line.setText("a bench")
    editor.fill()
    hole = editor.state.layers[1].fill.mask.read()
    assert np.array_equal(editor.pixels, Inpainter(small_pipeline, steps=2).fill(editor.photo, hole, "a bench"))
    monkeypatch.setattr("diffusers.StableDiffusionInpaintPipeline.__call__", exhausted)
    editor.fill((50, 50))
    assert "not enough memory" in editor.notice() and editor.mask[50, 50] and len(editor.state.layers) == 2
