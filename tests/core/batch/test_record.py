"""What counts as finished, and what the output folder holds."""

import base64
import io
import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

from daftgan_core import DaftganError
from daftgan_core.batch import run, work
from daftgan_core.batch.jobs import Status
from daftgan_core.batch.plan import BatchRequest, make_plan
from daftgan_core.batch.previews import mask_of
from daftgan_core.batch.review import as_document
from daftgan_core.batch.run import run_plan
from daftgan_core.engines.sampling import Sampling
from daftgan_core.formats.stamps import digest, stamp
from daftgan_core.imaging.geometry import Box
from daftgan_core.job import Settings
from daftgan_core.selection.finder import Finder, Masks
from daftgan_editor.dialogs.batch_form import BatchForm
from tests.helpers import disc, save, scene

SHAPE = 96, 128
HOLE = disc(SHAPE, radius=20)
RECORD = ".daftgan-batch.jsonl"
BATCH = "batch", "--image", "p", "--output", "o"


class InProcess:
    """A pool that starts no process, so that it is quick and sees what the test has patched."""

    def __init__(self, settings, folder, workers):
        self.arguments = settings, folder

    def poll(self, take):
        return [work.process(take(), *self.arguments)]

    def close(self):
        pass


@pytest.fixture(autouse=True)
def shoot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "LocalPool", InProcess)
    for folder in "pmo":
        os.mkdir(folder)
    save("p/a.png", scene())
    save("m/a.png", HOLE)


@pytest.fixture
def finds_the_hole(monkeypatch):
    monkeypatch.setattr(Finder, "masks", lambda *arguments: Masks(HOLE))


@pytest.fixture
def window(qtbot):
    """Returns the plan that the batch window makes with these texts typed."""

    def plan(**texts):
        qtbot.addWidget(form := BatchForm())
        for name, text in ({"photos": "p", "masks": "m", "output": "o"} | texts).items():
            getattr(form, name).setText(text)
        return make_plan(form.request(None, "cpu", Sampling(), 0))

    return plan


def planned(masks="m", **settings):
    return make_plan(BatchRequest(Path("p"), masks and Path(masks), Path("o"), settings=Settings(**settings)))


def status(plan):
    (result,) = plan.results
    return result.status


def test_the_command_and_the_window_write_one_record(daftgan, window):
    assert daftgan(*BATCH, "--mask", "m", "--anchor", "upright")[0] == 0
    assert status(window()) == Status.FINISHED
    shutil.rmtree("o")
    run_plan(window())
    written = stamp("o/a.png")
    assert daftgan(*BATCH, "--mask", "m", "--steps", 20) == (0, "") and stamp("o/a.png") == written
    assert status(planned(feather=1)) == Status.WAITING


def test_words_are_the_same_however_they_are_typed(daftgan, window, finds_the_hole):
    assert daftgan(*BATCH, "--remove", " Wires")[0] == 0
    assert status(window(masks="", remove="wires")) == Status.FINISHED
    assert status(window(masks="", remove="dust")) == Status.WAITING


OPTIONS = {"grow": 2, "feather": 1, "strip_metadata": True, "extend": "4"}
RELEASED = {
    "0.4.1": ("d67d2f9a84a03baab7598f29", {}),
    "0.4.1 with options": ("e27a889f31efdedcac952082", OPTIONS),
    "0.5.0": ("6d4f5f03a0964c3a41b062c1", {}),
    "0.6.0 command": ("d60203ff10701f930b6ff4ce", {}),
    "0.6.0 window": ("8330830f81be27e1335e5842", {}),
    "0.6.0 with options": ("3de62729c4116123aed83c82", OPTIONS),
}
"""The recipes that those versions recorded for a.png, with a mask of the size and time that the test gives it."""


def record(recipe):
    entry = {"output": "a.png", "written": stamp("o/a.png"), "photo": stamp("p/a.png"), "name": "a.png"}
    Path("o", RECORD).write_text(
        "\n" + json.dumps({"version": 1, "recipe": recipe, "digest": digest("o/a.png")} | entry)
    )


@pytest.mark.parametrize(("recipe", "options"), RELEASED.values(), ids=RELEASED)
def test_what_a_released_version_finished_stays_finished(window, recipe, options):
    Path("m/a.png").write_bytes(bytes(112))
    os.utime("m/a.png", (1e9, 1e9))
    save("o/a.png", scene(seed=1))
    record(recipe)
    request = replace(planned(**options).request, seed=3 if options else 0)
    assert status(make_plan(request)) == Status.FINISHED
    assert status(window()) == (Status.WAITING if options else Status.FINISHED)
    for change in ({"feather": 5}, {"strip_private": True}, {"long_side": 50}):
        assert status(make_plan(replace(request, settings=replace(request.settings, **change)))) == Status.WAITING


@pytest.mark.parametrize("change", [(), ("--seed", 4), ("--grow", 3)])
def test_a_corrected_result_is_left_alone_whatever_else_changed(daftgan, change):
    daftgan(*BATCH, "--mask", "m")
    corrected = save(Path("o/a.png"), scene(seed=7)).read_bytes()
    code, said = daftgan(*BATCH, "--mask", "m", *change)
    assert code == 0 and "kept" in said and "overwrite" not in said and Path("o/a.png").read_bytes() == corrected


def test_a_result_that_is_corrected_during_a_run_is_left_alone():
    run_plan(planned())
    plan = planned(grow=3)
    corrected = save(Path("o/a.png"), scene(seed=7)).read_bytes()
    run_plan(plan)
    assert status(plan) == Status.KEPT and Path("o/a.png").read_bytes() == corrected
    assert sorted(os.listdir("o")) == [RECORD, "a.png"]


def test_only_results_and_the_record_are_delivered(daftgan, finds_the_hole):
    assert daftgan(*BATCH, "--remove", "wires", "--report", "o/report.html") == (0, "")
    assert sorted(os.listdir("o")) == [RECORD, "a.png", "report.html"]
    page = Path("o/report.html").read_text()
    (embedded,) = re.findall(r'base64,([^"]+)', page)
    shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(embedded))), int)
    from_result, from_original = (np.abs(shown - Image.open(path))[HOLE].mean() for path in ("o/a.png", "p/a.png"))
    assert from_result < from_original
    assert Path("o", unquote(re.search(r'alt="before".*? src="([^"]+)', page)[1])).samefile("p/a.png")

    os.rename("o", "moved")
    plan = make_plan(replace(planned(None, remove="wires").request, output=Path("moved")))
    assert np.array_equal(mask_of(plan.results[0].item, Box(0, 0, *SHAPE), plan.request.settings), HOLE)


def test_the_masks_and_the_lock_of_0_6_leave_the_output(daftgan, finds_the_hole, data_folder):
    daftgan(*BATCH, "--remove", "wires")
    shutil.rmtree(data_folder)
    os.mkdir("o/.daftgan-found")
    save("o/.daftgan-found/a.png.png", HOLE)
    Path("o/.daftgan-batch.lock").touch()
    assert daftgan(*BATCH, "--remove", "wires", "--dry-run")[0] == 0 and len(os.listdir("o")) == 4
    assert daftgan(*BATCH, "--remove", "wires")[0] == 0 and sorted(os.listdir("o")) == [RECORD, "a.png"]
    plan = planned(None, remove="wires")
    state = as_document(plan.results[0].item, plan.request.settings).state
    assert np.array_equal(state.layers[1].fill.mask.read() > 0, HOLE)
    assert np.array_equal(state.flattened().pixels, Image.open("o/a.png"))


def test_one_batch_at_a_time_writes_to_a_folder():
    def meanwhile(result):
        with pytest.raises(DaftganError, match="another batch"):
            run_plan(planned(grow=1))

    run_plan(plan := planned(), meanwhile)
    assert status(plan) == Status.FILLED


def test_a_caption_is_no_prompt_for_what_is_removed(finds_the_hole):
    Path("p/a.txt").write_text("a red flower")
    assert [item.prompt for item in planned(None, remove="wires").waiting] == [""]
    assert [item.prompt for item in planned().waiting] == ["a red flower"]


@pytest.mark.parametrize("settings", [{"grow": 20}, {"grow": 20, "concat": True}, {"feather": 9}])
def test_open_result_has_the_whole_hole_and_no_more(inpainter, settings):
    run_plan(plan := planned(**settings))
    state = as_document(plan.results[0].item, plan.request.settings).state
    widening = {name: value for name, value in settings.items() if name != "concat"}
    expected = inpainter.fill(scene(), HOLE, **widening)
    assert np.array_equal(state.flattened().pixels, expected)
    covered = state.layers[1].coverage.read() > 0
    assert covered.sum() < 1.1 * (expected != scene()).any(2).sum()
    if settings.get("concat"):
        assert np.array_equal(np.asarray(Image.open("o/a.png"))[:, 128:256, 0] > 0, covered)


def test_open_result_of_a_jpeg_leaves_out_what_only_compression_changed():
    run_plan(plan := make_plan(replace(planned(grow=0).request, format="jpg")))
    state = as_document(plan.results[0].item, plan.request.settings).state
    assert np.array_equal(state.layers[1].coverage.read() > 0, HOLE)


def test_open_result_shows_a_correction_outside_the_hole():
    run_plan(planned())
    corrected = np.array(Image.open("o/a.png"))
    corrected[:5, :5] = 255
    save("o/a.png", corrected)
    plan = planned()
    assert np.array_equal(as_document(plan.results[0].item, Settings()).state.flattened().pixels, corrected)


def test_only_run_resizes_a_mask(daftgan):
    save("m/a.png", HOLE[::2, ::2])
    options = *BATCH[1:], "--mask", "m", "--grow", 0
    assert daftgan("batch", *options)[0] == 1 and daftgan("run", *options, "--dry-run")[0] == 0
    code, said = daftgan("run", *options)
    changed = (np.asarray(Image.open("o/a.png")) != scene()).any(2)
    assert code == 0 and "resized from 64 x 48" in said and (changed != HOLE).sum() < 0.2 * HOLE.sum()
    save("m/a.png", HOLE.T)
    assert "draw it on the upright photo" in daftgan("run", *options)[1]


def test_only_run_stands_in_for_a_model_that_is_not_installed(daftgan):
    model = "--mask", "m/a.png", "--model", "lama"
    for command in (("fill", "p/a.png", "-o", "o/a.png"), BATCH):
        code, said = daftgan(*command, *model)
        assert code == 1 and "--download" in said and not os.listdir("o")
    code, said = daftgan("run", *BATCH[1:], *model)
    assert code == 0 and "built-in" in said


def test_masks_of_what_to_keep_pair_with_photos_and_count_in_the_record(daftgan):
    os.mkdir("k")
    save("p/b.png", scene(seed=1))
    save("m/b.png", HOLE)
    save("k/A_mask.png", keep := disc(SHAPE, (48, 80), radius=14))
    command = *BATCH, "--mask", "m", "--keep", "k"
    assert daftgan(*command) == (0, "")
    inner = disc(SHAPE, (48, 80), radius=10) & HOLE
    assert np.array_equal(np.asarray(Image.open("o/a.png"))[inner], scene()[inner])
    assert (np.asarray(Image.open("o/b.png")) != scene(seed=1))[inner].any()
    assert [result.status for result in planned().results] == [Status.WAITING, Status.FINISHED]
    save("k/A_mask.png", keep[::2])
    assert "the mask is 128 x 48" in daftgan(*command, "--dry-run")[1]
