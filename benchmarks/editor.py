"""The editor on a 50 MP, 16-bit photo with 20 fill layers.

    xvfb-run -s "-noreset -screen 0 1920x1080x24" python benchmarks/editor.py

Needs Linux and xdotool. If Segment Anything is installed, it times click to select too.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import tifffile
from common import hardware, memory, rerun, row, tiled
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from daftgan_core import resources
from daftgan_core.document import mask_edits, transforms
from daftgan_core.document.mask_edits import Dab
from daftgan_core.downloads import store
from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.formats.export import Export
from daftgan_core.imaging.colour import srgb_profile
from daftgan_editor.main_window import MainWindow
from daftgan_editor.places import set_model_folder

HEIGHT = 5_800
WIDTH = 8_700
SAM = store.locate(SEGMENT_ANYTHING)


def launch_time():
    start = time.perf_counter()
    with subprocess.Popen([Path(sys.executable).with_name("daftgan-editor")]) as editor:
        while subprocess.run(
            ["xdotool", "search", "--onlyvisible", "--name", "DAFT-GAN"], capture_output=True
        ).returncode:
            assert editor.poll() is None, "the editor did not start"
            time.sleep(0.03)
        seconds = time.perf_counter() - start
        editor.kill()
    return seconds


def longest_stall(busy):
    """Run the event loop while `busy()`, and return its longest silence in milliseconds."""
    loop = QEventLoop()
    timer = QTimer(interval=2)
    ticks = [time.perf_counter()]
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()) or busy() or loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * np.diff(ticks).max()


def frames(name, act, most=8):
    times = []
    for n in range(200):
        start = time.perf_counter()
        act(n)
        QApplication.processEvents()  # paints what the step made out of date
        times.append(1000 * (time.perf_counter() - start))
    row(f"{name}, 95th percentile", f"{(slow := np.percentile(times, 95)):.1f} ms", f"{most} ms", slow <= most)


def main(folder):
    print(hardware())
    rerun(__file__, folder)
    seconds = np.median([launch_time() for _ in range(3)])
    row("launch to a visible window", f"{seconds:.2f} s", "1.5 s", seconds <= 1.5)
    application = QApplication([])
    window = MainWindow()
    window.resize(1920, 1080)
    window.show()
    canvas = window.canvas
    filler = window.workspace.filler
    selector = window.workspace.selector

    def working():
        return (
            filler.busy
            or filler._loader.pending
            or selector.worker.pending
            or window.workspace.file_thread.pending
            or not canvas.complete
        )

    def job(name, start):
        began = time.perf_counter()
        start()
        stall = max(1000 * (time.perf_counter() - began), longest_stall(working))
        figures = f"{time.perf_counter() - began:.2f} s, {stall:.0f} ms"
        row(f"{name}: time, and longest stall", figures, "stall 50 ms", stall <= 50)

    job("loading the model", filler.warm_up)
    idle = memory()
    job("opening", lambda: window.files.open_path(folder / "photo.tif"))
    window.prompt_panel.count.setValue(1)
    stalls = []
    for x, y in np.random.default_rng(0).uniform(600, (WIDTH - 600, HEIGHT - 600), (20, 2)):
        dabs = Dab(x, y, 200), Dab(x + 250, y + 100, 200)
        window.workspace.document.edit(
            "Mask", lambda s, dabs=dabs: replace(s, mask=mask_edits.stroke(s.mask, *dabs, True))
        )
        window.commands["fill"].trigger()
        stalls.append(longest_stall(working))
    assert len(window.workspace.document.state.layers) == 21
    row("longest stall in 20 fills", f"{max(stalls):.0f} ms", "50 ms", max(stalls) <= 50)
    window.workspace.document.project = folder / "work.ora"
    job("saving the project", window.commands["save"].trigger)
    longest_stall(lambda: window.workspace.autosave._worker.pending)

    for view, zoom in (("fitted", canvas.view.zoom), ("at 100%", 1)):
        canvas.zoom_to(zoom)
        longest_stall(working)
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(200, 500))
        frames(
            f"brush move, {view}",
            lambda n: QTest.mouseMove(canvas, QPoint(200 + 6 * n, 500 + int(250 * np.sin(n / 15)))),
        )
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton)
        frames(f"pan step, {view}", lambda n: canvas.pan(QPointF(30 * np.cos(n / 20), 20 * np.sin(n / 20))))
    frames("zoom step", lambda n: canvas.zoom_to(2 ** (2.5 * math.cos(n / 12) - 0.7), QPointF(700, 500)))
    window.commands["spot_heal"].trigger()
    window.tool_options.diameter.setValue(40)
    canvas.fit()
    canvas.repaint()
    canvas.zoom_to(1, QPointF(700, 500))
    longest_stall(working)
    waits = []
    for n in range(20):
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(200 + 60 * n, 500))
        start = time.perf_counter()
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=QPoint(200 + 60 * n, 500))
        longest_stall(working)
        waits.append(time.perf_counter() - start)
        assert window.workspace.document.history.steps[-1].label != "Mask brush"
    row("the slowest of 20 spot heals, from the pen lifting", f"{max(waits):.3f} s", "0.1 s", max(waits) <= 0.1)
    canvas.fit()
    longest_stall(working)
    for tool, layer, (x, y) in (("transform", 5, (0, 0)), ("transform", 0, (0, 0)), ("crop", 0, (1000, 1000))):
        document = window.workspace.document
        document.activate(document.state.layers[layer].identity)
        window.commands[tool].trigger()
        if tool == "transform":
            box, placement = transforms.outline(document.active)
            x, y = placement.corners(box).mean(0)
        start = canvas.view.transform.map(QPointF(x, y)).toPoint()
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
        name = "the crop" if tool == "crop" else "a fill's layer" if layer else "the photo's layer"
        frames(f"dragging {name}", lambda n, start=start: QTest.mouseMove(canvas, start + QPoint(n, n // 2)), 16)
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton)
        longest_stall(working)
        if not layer:
            document.step(-(tool == "transform"))
    window.commands["brush"].trigger()
    raw = HEIGHT * WIDTH * 6 / 1e6
    peak = memory("VmHWM") - idle
    row(
        "peak memory above idle, with the model loaded",
        f"{peak:.0f} MB, {peak / raw:.1f} x the photo",
        "3 x",
        peak <= 3 * raw,
    )
    job("exporting a JPEG", lambda: window.saving.write(folder / "out.jpg", Export(), lambda _: None))
    if SAM:
        set_model_folder(SAM.parent)
        job("taking up the selection tool", window.commands["select_object"].trigger)
        canvas.fit()
        longest_stall(working)
        job("click to select, the first time", lambda: window.assists.select((4000, 3000, True)))
        job("click to select, again", lambda: window.assists.select((2000, 4000, True)))
    window.workspace.set_document(None)
    window.close()
    application.quit()


if __name__ == "__main__":
    if len(sys.argv) == 2:  # in a process of its own, so that making the photo is not counted as the editor's memory
        photo = cv2.imread(str(resources.samples()[1]), cv2.IMREAD_COLOR_RGB) * np.uint16(257)
        tifffile.imwrite(
            Path(sys.argv[1], "photo.tif"),
            tiled(photo, HEIGHT, WIDTH),
            iccprofile=srgb_profile(),
            compression="zlib",
            compressionargs={"level": 1},
        )
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update(XDG_DATA_HOME=scratch, XDG_CONFIG_HOME=scratch)
            main(Path(scratch))
