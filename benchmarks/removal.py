"""Removal beside its peers: quality, time, scaling and memory.

    python benchmarks/removal.py QUALITY OUT

QUALITY holds camera/, freeform/ and objects/, each with images/ and masks/, and the judges score.py and peers.py.
OUT gets every result and objects.jpg. Linux only; nothing else should be running.
"""

import hashlib
import os
import subprocess
import sys
import threading
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

import cv2
import numpy as np
from common import cases, disc, hardware, memory, rerun, row, tiled, timed

from daftgan_core import Inpainter
from daftgan_core.errors import Cancelled
from daftgan_core.fill.windows import cut_windows
from daftgan_core.imaging.photo import Photo
from daftgan_core.tasks import Control


def fill_all(folder, out=None):
    inpainter, total, digest = Inpainter(device="cpu"), 0.0, hashlib.sha256()
    for name, photo, hole in cases(folder):
        seconds, filled = timed(lambda photo=photo, hole=hole: inpainter.fill(photo, hole), 1 if out else 5)
        total += seconds
        digest.update(filled.tobytes())
        if out:
            out.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(out / f"{name}.png"), filled[..., ::-1])
    return total, digest.hexdigest()


def against_peers(quality, out):
    sys.path.insert(0, str(quality))
    import peers
    import score

    judge, times, scores = score.load_model(), {}, {}
    for kind in ("camera", "freeform"):
        times[kind, "ours"] = fill_all(quality / kind, out / kind / "ours")[0]
        with redirect_stdout(sys.stderr):
            for peer in ("gmic", "pypatchmatch"):
                times[kind, peer] = peers.run(peers.PEERS[peer](), quality / kind, out / kind / peer)
        scores[kind] = [
            score.score(judge, quality / kind, out / kind / name) for name in ("ours", "gmic", "pypatchmatch")
        ]
    with redirect_stdout(sys.stderr):
        times["camera", "lama"] = peers.run(peers.lama_time(), quality / "camera", None)
    ours, *others = (times["camera", name] for name in ("ours", "gmic", "pypatchmatch", "lama"))
    row(
        "camera, seconds: ours, G'MIC, PyPatchMatch, LaMa",
        ", ".join(f"{t:.1f}" for t in (ours, *others)),
        "1/10 of the fastest",
        ours <= min(others) / 10,
    )
    migan = score.score(judge, quality / "freeform", quality / "freeform" / "migan")["feature"]
    for kind, name, target, limit in (
        ("camera", "feature", "20% below both", lambda best: 0.8 * best),
        ("camera", "texture", "0.25, and below both", lambda best: min(best, 0.25)),
        ("freeform", "feature", f"below both, and 1.25 x MI-GAN's {migan:.3f}", lambda best: min(best, 1.25 * migan)),
    ):
        mine, *theirs = (figures[name] for figures in scores[kind])
        row(
            f"{kind}, `{name}`: ours, G'MIC, PyPatchMatch",
            ", ".join(f"{v:.3f}" for v in (mine, *theirs)),
            target,
            mine <= limit(min(theirs)),
        )
    row("camera, pixels changed outside a mask", str(leak := scores["camera"][0]["leak"]), "0", leak == 0)


def objects_sheet(folder, out):
    inpainter, columns = Inpainter(device="cpu"), []
    for name, photo, hole in cases(folder):
        theirs = cv2.imread(str(next((folder / "migan").glob(f"{name}.*"))), cv2.IMREAD_COLOR_RGB)
        masked = np.where(hole[..., None], photo // 2 + np.uint8([127, 0, 0]), photo)
        columns.append(
            np.vstack(
                [
                    cv2.resize(rgb, (384, 384), interpolation=cv2.INTER_AREA)
                    for rgb in (masked, inpainter.fill(photo, hole), theirs)
                ]
            )
        )
    sheet = np.vstack([np.hstack(columns[n : n + 5]) for n in range(0, len(columns), 5)])
    cv2.imwrite(str(out / "objects.jpg"), sheet[..., ::-1])


def scaling(photo):
    inpainter = Inpainter(device="cpu")

    def cost(image, hole):
        return timed(lambda: inpainter.fill(image, hole), 5)[0] - timed(image.copy, 5)[0]

    large = tiled(photo, 8_200, 12_200)
    small, big = (cost(image, disc(image.shape, 1300, 1900, 4e5)) for image in (photo, large))
    row(
        "one 0.4 MP hole at 10 MP and at 100 MP, less the copy",
        f"{small:.2f} s, {big:.2f} s",
        "1.3 x",
        big <= 1.3 * small,
    )
    small, big = (cost(large, disc(large.shape, 4000, 6000, area)) for area in (2e5, 2e6))
    row("holes of 0.2 MP and 2 MP", f"{small:.2f} s, {big:.2f} s", "12 x", big <= 12 * small)
    hole = disc(photo.shape, 1300, 1900, 4e5)
    (window,) = cut_windows(Photo(photo), hole, reach=inpainter.engine.reach, prompted=True)
    seconds = timed(lambda: inpainter.engine.draw(window, "red flower", [0], Control()), 5)[0]
    row("the engine's picture of a flower", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3)
    holes = {
        name: np.zeros(photo.shape[:2], np.uint8)
        for name in ("300 dust spots", "a wire from corner to corner", "half the photo")
    }
    dust, wire, half = holes.values()
    for x, y in np.random.default_rng(0).integers(0, photo.shape[1::-1], (300, 2)).tolist():
        cv2.circle(dust, (x, y), 10, 1, -1)
    cv2.line(wire, (0, 0), photo.shape[1::-1], 1, 8)
    half[:, : photo.shape[1] // 2] = 1
    for name, hole in holes.items():
        row(f"{name}, at 10 MP", f"{timed(lambda hole=hole: inpainter.fill(photo, hole.view(bool)), 1)[0]:.2f} s")
    delays = []
    for wait in np.linspace(0.02, 1.2, 10):
        threading.Timer(wait, (stop := threading.Event()).set).start()
        start = time.perf_counter()
        with suppress(Cancelled):
            inpainter.fill(photo, half.view(bool), control=Control(cancelled=stop.is_set))
        delays.append(time.perf_counter() - start - wait)
    row("longest wait for a cancel, over half the photo", f"{max(delays):.2f} s", "0.2 s", max(delays) <= 0.2)


def whole_process(quality, out):
    image, mask = (
        next((quality / "camera" / "images").glob("tea-gardens.*")),
        quality / "camera" / "masks" / "tea-gardens.png",
    )
    commands = (
        [
            Path(sys.executable).with_name("daftgan"),
            "fill",
            image,
            "--mask",
            mask,
            "-o",
            out / "ours.jpg",
            "--overwrite",
        ],
        ["gmic", "v", "0", image, mask, "inpaint_matchpatch[0]", "[1]", "k[0]", "c", "0,255", "o", out / "gmic.jpg"],
    )
    ours, theirs = (
        timed(lambda c=command: subprocess.run(c, check=True, capture_output=True), 1)[0] for command in commands
    )
    row(
        "whole process on a 10 MP JPEG: `daftgan fill`, `gmic`",
        f"{ours:.1f} s, {theirs:.1f} s",
        "no slower",
        ours <= theirs,
    )


def main(quality, out):
    photo = next(image for name, image, _ in cases(quality / "camera") if name == "tea-gardens")
    if out == Path("--threads"):
        print(*fill_all(quality / "camera"))
    elif out == Path("--memory"):
        deep = tiled(photo * np.uint16(257), 8_200, 12_200)
        Inpainter(device="cpu").fill(deep, disc(deep.shape, 4000, 6000, 1e6))
        print(memory("VmHWM"))
    else:
        out.mkdir(parents=True, exist_ok=True)
        print(hardware())
        whole_process(quality, out)
        first, second = sorted(os.sched_getaffinity(0))[:2]
        runs = [rerun(__file__, quality, "--threads", cores=cores).split() for cores in [{first}, {first, second}] * 3]
        one, two = (min(runs[start::2], key=lambda run: float(run[0])) for start in (0, 1))  # a machine's speed drifts
        gain, same = float(one[0]) / float(two[0]), one[1] == two[1]
        row(
            "camera, two threads against one",
            f"{gain:.2f} x, {'same' if same else 'different'} pixels",
            "1.6 x",
            gain >= 1.6 and same,
        )
        peak = float(rerun(__file__, quality, "--memory"))
        row("peak memory, 1 MP hole in 100 MP at 16 bits", f"{peak / 1000:.1f} GB", "3 GB", peak < 3000)
        scaling(photo)
        objects_sheet(quality / "objects", out)
        against_peers(quality, out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
