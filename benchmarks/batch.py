"""The batch at scale: 1,000 JPEGs of 0.8 MP, each with a hole of 0.04 MP, and a plan for 100,000 files.

python benchmarks/batch.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import disc, hardware, memory, rerun, row

from daftgan_core import Inpainter, resources
from daftgan_core.batch.jobs import Status
from daftgan_core.batch.plan import BatchRequest, make_plan
from daftgan_core.batch.run import run_plan
from daftgan_core.formats.photos import read_mask, read_photo, write_photo

COUNT = 1_000
BARE = 100


def command(*arguments):
    start = time.perf_counter()
    program = Path(sys.executable).with_name("daftgan")
    subprocess.run(
        [program, "batch", "--image", "p", "--mask", "m", "--output", "o", *arguments],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return time.perf_counter() - start


def memory_of_all():
    children = [pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()]
    return sum(memory("VmHWM", process) for process in ("self", *children))


def bare_rates():
    """Photos a second from a plain loop on all cores: the fills alone, and with reading and writing."""
    inpainter = Inpainter(device="cpu")
    filling = 0.0
    start = time.perf_counter()
    for n in range(BARE):
        source = read_photo(Path(f"p/{n}.jpg"))
        hole = read_mask(Path(f"m/{n}.png"))
        began = time.perf_counter()
        (filled,) = inpainter.variants(source.photo, hole, "", [0])
        filling += time.perf_counter() - began
        write_photo(Path("bare.jpg"), filled, source)
    return BARE / filling, BARE / (time.perf_counter() - start)


def main():
    print(hardware())
    photos = [cv2.imread(str(path)) for path in resources.samples()]
    random = np.random.default_rng(0)
    for folder in ("p", "m", "many/p", "many/m"):
        os.makedirs(folder)
    for n in range(COUNT):
        y, x = random.integers(0, 550, 2).tolist()
        cv2.imwrite(f"p/{n}.jpg", photos[n % len(photos)][y : y + 768, x : x + 1024], [cv2.IMWRITE_JPEG_QUALITY, 90])
        cv2.imwrite(f"m/{n}.png", disc((768, 1024), 100 + y, 200 + x, 4e4).view(np.uint8) * 255)
    alone, looped = map(float, rerun(SCRIPT, "--bare").split())

    peaks = []
    plan = make_plan(BatchRequest(Path("p"), Path("m"), Path("o")))
    start = time.perf_counter()
    run_plan(plan, lambda _: peaks.append(memory_of_all()))
    rate = COUNT / (time.perf_counter() - start)
    assert all(result.status == Status.FILLED for result in plan.results)
    row(
        "peak memory of all processes after 50 and 1,000 photos",
        f"{peaks[49]:.0f} MB, {peaks[-1]:.0f} MB",
        "flat",
        peaks[-1] < 1.1 * peaks[49],
    )
    row("photos a second: the batch, bare fills in memory", f"{rate:.1f}, {alone:.1f}", "80%", rate >= 0.8 * alone)
    row("photos a second: a plain loop that also reads and writes", f"{looped:.1f}")
    row("rechecking the finished run", f"{(seconds := command()):.1f} s", "3 s", seconds <= 3)
    os.chdir("many")
    for n in range(100_000):
        os.link(f"../p/{n % COUNT}.jpg", f"p/{n}.jpg")
        os.link(f"../m/{n % COUNT}.png", f"m/{n}_mask.png")
    row(
        "a dry run, 100,000 photos and their masks", f"{(seconds := command('--dry-run')):.1f} s", "10 s", seconds <= 10
    )
    row(
        "a dry run, 100,000 photos and one mask",
        f"{(seconds := command('--dry-run', '--mask', '../m/0.png')):.1f} s",
        "10 s",
        seconds <= 10,
    )


SCRIPT = Path(__file__).resolve()
if __name__ == "__main__":
    if sys.argv[1:] == ["--bare"]:
        print(*bare_rates())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            main()
