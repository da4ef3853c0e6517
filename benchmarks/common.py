"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())
    return f"{model}, {len(os.sched_getaffinity(0))} cores"


def row(name: str, figure: str, target: str = "", met: bool | None = None) -> None:
    print(f"| {name} | {figure} | {target}{'' if met is None or met else ' (MISSED)'} |", flush=True)


def timed(call, repeats=3):
    """The shortest time, which other work on the machine disturbs least, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def memory(key: str = "VmRSS", process: int | str = "self") -> float:
    """In MB: `VmRSS` is the memory in use now, and `VmHWM` its peak."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6


def read(path: Path | str) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def cases(folder: Path):
    """Yield the name, RGB photo and hole of each case."""
    for path in sorted((folder / "images").iterdir()):
        yield path.stem, read(path), read(folder / "masks" / f"{path.stem}.png")[..., 0] > 127


def tiled(photo: np.ndarray, height: int, width: int) -> np.ndarray:
    """Mirror a photo out to a larger size, which keeps its grain."""
    return cv2.copyMakeBorder(
        photo, 0, max(height - len(photo), 0), 0, max(width - photo.shape[1], 0), cv2.BORDER_REFLECT
    )[:height, :width].copy()


def disc(shape: tuple[int, ...], y: int, x: int, area: float) -> np.ndarray:
    return cv2.circle(np.zeros(shape[:2], np.uint8), (x, y), round((area / np.pi) ** 0.5), 1, -1).view(bool)


def rerun(script: str, *arguments: object, cores: set[int] | None = None) -> str:
    """Run part of a benchmark in a fresh process, on the given cores, and return what it prints."""
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    command = [sys.executable, script, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, preexec_fn=pin).stdout
