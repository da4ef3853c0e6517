import csv
import errno
import html
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from daftgan_core.batch import pools
from daftgan_core.batch.jobs import Item, Status
from daftgan_core.batch.plan import BatchRequest, make_plan
from daftgan_core.batch.review import as_document
from daftgan_core.batch.run import run_plan
from daftgan_core.formats.photos import read_photo
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.orientation import as_stored
from daftgan_core.job import Settings
from tests.helpers import KILL, disc, posix_only, save, scene

BATCH = "batch", "--image", "p", "--mask", "m", "--output", "o", "--device", "cpu", "--workers", "1"
HOLE = disc((96, 128), (30, 40))


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("p")
    os.mkdir("m")


def shoot(count, shape=(96, 128)):
    for n in range(count):
        save(f"p/{n:02}.png", scene(*shape, seed=n))
        save(f"m/{n:02}.png", disc(shape, radius=shape[0] // 4))


def planned(**options):
    return make_plan(BatchRequest(Path("p"), Path("m"), Path("o"), **options))


def statuses(plan):
    return [result.status for result in plan.results]


def leftovers():
    return {name for name in os.listdir("o") if name.startswith(".")} - {".daftgan-batch.jsonl"}


def test_a_mixed_folder_is_filled_as_fill_does_and_reported_as_text(daftgan):
    markup = "&amp;" if sys.platform == "win32" else "<img src=x>"  # Windows has no < in names
    names = [f"=1+1 {markup}.jpg", "bad.jpg", "empty.jpg", "small.png"]
    for name, hole in zip(names, (HOLE, HOLE, HOLE & False, HOLE[::2]), strict=True):
        save(f"p/{name}", scene())
        save(f"m/{Path(name).stem}.png", hole)
    Path("p/bad.jpg").write_bytes(Path("p/bad.jpg").read_bytes()[:900])
    options = "--prompt=-remove the <script>flower", "--seed", "3", "--feather", "2"
    status, said = daftgan(*BATCH, *options, "--dry-run", "--report", "r.csv")
    assert status == 1 and "small.png: the mask is 128 x 48" in said and sorted(os.listdir()) == ["m", "p"]
    status, said = daftgan(*BATCH, *options, "--workers", "2", "--report", "r.json")
    assert status == 1 and "128 x 48, but the photo is 128 x 96" in said
    rows = json.loads(Path("r.json").read_text())["files"]
    assert [(row["file"], row["status"], bool(row["error"])) for row in rows] == list(
        zip(names, ("filled", "failed", "copied", "failed"), (False, True) * 2, strict=True)
    )
    daftgan(
        "fill", f"p/{names[0]}", "--mask", f"m/{Path(names[0]).stem}.png", "-o", "one.jpg", "--device", "cpu", *options
    )
    assert Path("o", names[0]).read_bytes() == Path("one.jpg").read_bytes()
    assert Path("o/empty.jpg").read_bytes() == Path("p/empty.jpg").read_bytes() and not leftovers()

    for name in ("bad.jpg", "small.png"):
        os.remove(f"p/{name}")
    for report in ("r.csv", "r.csv", "r.html"):
        assert daftgan(*BATCH, *options, "--report", report)[0] == 0
    row = next(csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    assert (row["file"], row["status"], row["prompt"]) == (
        f"'{names[0]}",
        "already done",
        "'-remove the <script>flower",
    )
    page = Path("r.html").read_text()
    assert "<script>" not in page and html.escape(markup) in page and page.count("<img ") == 4
    Path("mine.csv").write_text("precious")
    assert daftgan(*BATCH, *options, "--report", "mine.csv")[0] == 1 and Path("mine.csv").read_text() == "precious"


def test_a_prompt_that_cannot_be_drawn_fails_its_own_row_before_any_work(faked):
    shoot(3)
    Path("p/00.txt").write_text("a dog")
    Path("p/01.txt").write_text("a red flower xyzzy")
    plan = planned()
    assert statuses(plan) == [Status.FAILED, Status.WAITING, Status.WAITING] and '"dog"' in plan.results[0].error
    run_plan(plan, workers=1)
    assert not Path("o/00.png").exists() and '"xyzzy"' in plan.results[1].notes[0]


def test_only_what_changed_is_redone_and_a_corrected_result_is_kept(faked):
    shoot(6)
    run_plan(planned(), workers=1)
    save("p/00.png", scene(seed=9))
    save("m/01.png", HOLE)
    Path("p/02.txt").write_text("red flower")
    os.remove("o/03.png")
    save("o/04.png", scene(seed=8))
    assert statuses(planned()) == [Status.WAITING] * 4 + [Status.KEPT, Status.FINISHED]
    assert statuses(planned(seed=1)) == [Status.WAITING] * 4 + [Status.KEPT, Status.WAITING]
    assert statuses(planned(seed=1, overwrite=True)) == [Status.WAITING] * 6


def test_in_place_a_photo_is_filled_once(daftgan):
    shoot(1)
    command = "run", "--image=p", "--mask=m", "--output=p", "--device=cpu", "--model=lama", "--overwrite"
    before = Path("p/00.png").read_bytes()
    assert daftgan(*command)[0] == 0
    once = os.stat("p/00.png")
    assert (
        daftgan(*command)[0] == 0
        and os.stat("p/00.png").st_ino == once.st_ino
        and Path("p/00.png").read_bytes() != before
    )


EXTEND_IN_PLACE = "batch", "--image=p", "--output=p", "--extend=8", "--overwrite", "--workers=1"


def test_an_extended_photo_is_known_by_its_content(daftgan):
    shoot(1)
    assert daftgan(*EXTEND_IN_PLACE)[0] == 0
    once = Path("p/00.png").read_bytes()
    os.utime("p/00.png", (1e9, 1e9))
    assert daftgan(*EXTEND_IN_PLACE)[0] == 0 and Path("p/00.png").read_bytes() == once
    save("p/00.png", scene(112, 144, seed=4))  # the result, corrected in another program
    assert daftgan(*EXTEND_IN_PLACE)[0] == 0 and Image.open("p/00.png").size == (144, 112)
    save("p/00.png", scene(seed=5))  # another photo of that name
    assert daftgan(*EXTEND_IN_PLACE)[0] == 0 and Image.open("p/00.png").size == (144, 112)


def test_a_record_of_format_1_still_knows_its_results_after_a_copy(daftgan):
    stored = Path(__file__).parent / "stored"
    Path("p/a.png").write_bytes(result := (stored / "extended.png").read_bytes())
    Path("p/.daftgan-batch.jsonl").write_bytes((stored / "record-1.jsonl").read_bytes())
    assert daftgan(*EXTEND_IN_PLACE)[0] == 0 and Path("p/a.png").read_bytes() == result


@pytest.mark.parametrize("dry", [(), ("--dry-run",)])
def test_in_place_a_lossy_file_needs_a_quality(daftgan, dry):
    before = save(Path("p/a.webp"), scene()).read_bytes()
    command = "batch", "--image=p", "--mask", save("m/a.png", HOLE), "--output=p", "--overwrite", "--workers=1"
    status, said = daftgan(*command, *dry)
    assert status == 1 and "--quality" in said and Path("p/a.webp").read_bytes() == before
    assert daftgan(*command, "--quality=90")[0] == 0 and Path("p/a.webp").read_bytes() != before


def test_one_mask_over_mixed_orientations_needs_an_anchor(daftgan):
    for orientation, suffix in ((1, "png"), (3, "tif"), (6, "png"), (8, "webp")):
        exif = Image.Exif()
        exif[274] = orientation
        save(f"p/{orientation}.{suffix}", scene(), exif=exif, lossless=True)
    command = *BATCH, "--mask", save("dust.png", HOLE)
    status, said = daftgan(*command)
    assert status == 1 and "--anchor" in said and not os.path.exists("o")
    assert daftgan(*command, "--anchor", "sensor")[0] == 0
    for name in os.listdir("p"):
        changed = (read_photo(Path("p", name)).photo.pixels != read_photo(Path("o", name)).photo.pixels).any(2)
        assert changed.any() and not as_stored(changed, int(name[0]))[~HOLE].any()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "avif"])
def test_the_sensor_orientation_is_read_from_headers(orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    assert sensor_orientation(save(f"a.{suffix}", scene(16, 24), exif=exif)) == orientation


@pytest.mark.parametrize("stop", [pytest.param(signal.SIGINT, marks=posix_only), KILL])
def test_a_stopped_batch_resumes(daftgan, inpainter, stop):
    shoot(12, (300, 400))
    command, heed = (
        [sys.executable, "-m", "daftgan_core.cli.main", *BATCH],
        partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    )
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=heed if stop == signal.SIGINT else None
    ) as process:  # background items ignore Ctrl+C
        while process.poll() is None and not list(Path().glob("o/*.png")):
            time.sleep(0.005)
        os.kill(process.pid, stop)
        assert b"Traceback" not in process.stderr.read()  # this returns only once its worker has gone too
    done = {path: path.stat().st_ino for path in Path("o").glob("*.png")}
    assert 0 < len(done) < 12
    assert daftgan(*BATCH) == (0, "") and not leftovers()
    assert all(path.stat().st_ino == inode for path, inode in done.items())
    assert np.array_equal(Image.open("o/11.png"), inpainter.fill(scene(300, 400, seed=11), disc((300, 400), radius=75)))


def test_a_full_disk_leaves_nothing_partial_and_resumes(monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    shoot(2)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        run_plan(plan := planned(), workers=1)
    assert all("No space left" in result.error for result in plan.results) and not leftovers()
    with open("o/.daftgan-batch.jsonl", "a") as ledger:
        ledger.write('\n{"version": 1, "outp')
    run_plan(planned(), workers=1)
    assert statuses(planned()) == [Status.FINISHED] * 2


def test_a_photo_that_kills_its_worker_fails_alone(monkeypatch):
    send = pools._Process.send

    def poisoned(worker, message):
        if message.get("name") == "01.png":
            worker.popen.kill()
        send(worker, message)

    shoot(4)
    monkeypatch.setattr(pools._Process, "send", poisoned)
    run_plan(plan := planned(), workers=1)
    assert statuses(plan) == [Status.FILLED, Status.FAILED, Status.FILLED, Status.FILLED] and not leftovers()


def test_a_dask_cluster_finishes_though_a_worker_is_killed(inpainter):
    distributed = pytest.importorskip("distributed")
    shoot(12)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        victims = [cluster.workers[0].pid]
        plan = planned(prompt="red flower")
        run_plan(plan, lambda _: victims and os.kill(victims.pop(), KILL), scheduler=cluster.scheduler_address)
    assert not victims and statuses(plan) == [Status.FILLED] * 12 and not leftovers()
    for n in range(12):
        assert np.array_equal(
            Image.open(f"o/{n:02}.png"), inpainter.fill(scene(seed=n), disc((96, 128), radius=24), "red flower")
        )


def test_a_result_opens_as_the_original_with_the_fill_as_a_layer(daftgan, tmp_path):
    (shoot := tmp_path / "shoot").mkdir()
    photo, hole = scene(120, 160), disc((120, 160), radius=25)
    path, mask = save(shoot / "a.png", photo), save(tmp_path / "mask.png", hole)
    assert daftgan("batch", "--image", shoot, "--mask", mask, "--output", tmp_path, "--extend", 10)[0] == 0
    state = as_document(Item("a.png", str(path), str(mask), str(tmp_path / "a.png")), Settings(extend="10")).state
    assert np.array_equal(state.flattened().pixels, read_photo(tmp_path / "a.png").photo.pixels)
    assert np.array_equal(state.layers[0].pixels.read()[10:-10, 10:-10], photo)
    assert np.array_equal(state.layers[1].fill.mask.read()[10:-10, 10:-10] > 0, hole)
