"""Pictures and readers that several test modules use."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from PIL import Image

from daftgan_core.downloads import store
from daftgan_core.imaging.colour import from_unit

FORMATS = Path(__file__).resolve().parents[2] / "shared" / "formats"
SHARED = FORMATS.parent
needs_cases = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="the outside test files are absent")
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses links or signals")
KILL = getattr(signal, "SIGKILL", 9)
"""On Windows, any such number ends a process at once."""
needs_formats = pytest.mark.skipif(not FORMATS.is_dir(), reason="the outside test files are absent")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")


def scene(height=96, width=128, channels=3, dtype=np.uint8, seed=0):
    """Soft blotches with grain, in the middle of the range."""
    random = np.random.default_rng(seed)
    blotches = cv2.resize(random.uniform(0.3, 0.6, (5, 6, channels)), (width, height), interpolation=cv2.INTER_CUBIC)
    return from_unit(np.atleast_3d(blotches) + random.normal(0, 0.012, (height, width, channels)), dtype)


def disc(shape, centre=None, radius=14):
    y, x = np.indices(shape[:2])
    centre = centre or (shape[0] // 2, shape[1] // 2)
    return np.hypot(y - centre[0], x - centre[1]) <= radius


def save(path, array, **options):
    array = array.astype(np.uint8) * 255 if array.dtype == bool else array
    Image.fromarray(array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array).save(path, **options)
    return path


def save_dng(path, samples, *more_tags):
    """A raw file, with red, green, green and blue in each square of four samples."""
    mosaic = [(50706, 1, 4, b"\1\4\0\0"), (33421, 3, 2, (2, 2)), (33422, 1, 4, b"\0\1\1\2")]
    tifffile.imwrite(path, samples, photometric="cfa", extratags=[*mosaic, *more_tags])
    return path


def exiftool(*arguments):
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout


def tags(path):
    return json.loads(exiftool("-j", "-G1", "-a", "-n", "-u", "-e", path))[0]


def fingerprint(state):
    """Everything that a document holds, in a form that compares."""
    layers = [
        (x.name, x.visible, x.opacity, x.fill and (x.fill.prompt, x.fill.seed), x.coverage is None)
        for x in state.layers
    ]
    return state.space, layers, [(r.shape, hash(r.read().tobytes())) for r in state.rasters()]


def grain(image, where):
    grey = image.astype(np.float32).mean(2)
    return np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.5))[where].mean()


def noisy(image, sigma=4):
    return (image + np.random.default_rng(0).normal(0, sigma, (*image.shape[:2], 1))).clip(0, 255).astype(np.uint8)


def clutter(seed=0):
    """Things of all sizes and colours, none of them twice."""
    picture, random = scene(360, 480, seed=seed), np.random.default_rng(seed)
    for x, y, radius, *colour in random.integers(
        (0, 0, 3, 60, 40, 60), (480, 360, 18, 220, 190, 220), (500, 6)
    ).tolist():
        cv2.circle(picture, (x, y), radius, colour, -1)
    return cv2.GaussianBlur(picture, (0, 0), 1)


def published(model):
    """Its file. Only CI downloads it; elsewhere the test is skipped without it."""
    if os.environ.get("CI") and not store.locate(model):
        with suppress(HfHubHTTPError, LocalEntryNotFoundError):  # the hub refuses it, or cannot be reached
            hf_hub_download(model.repository, model.file)
    return store.locate(model) or pytest.skip(f"{model.title} has not been downloaded")


def facade(lean=1.0, height=480, width=640):
    """Windows on a wall that recedes to the right."""
    y, x = np.indices((1400, 2600))
    wall = np.full((*y.shape, 3), (190, 170, 140), np.uint8)
    wall[(y % 230 < 150) & (x % 190 < 120)] = 235
    wall[((y - 12) % 230 < 126) & ((x - 12) % 190 < 96) & (np.abs(x % 190 - 60) > 4)] = 40, 60, 90
    wall[(y - 185) % 230 < 10] = 110
    corners = np.float32([[0, 0], [2600, 0], [2600, 1400], [0, 1400]])
    seen = np.float32([[0, -150 * lean], [width, 0], [width, height], [0, height + 260 * lean]])
    large = cv2.warpPerspective(wall, cv2.getPerspectiveTransform(corners, 2 * seen), (2 * width, 2 * height))
    return cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)


def write(page, text, x, y):
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (20, 20, 20), 1, cv2.LINE_AA)


def rectangle(shape, top, left, bottom, right):
    hole = np.zeros(shape[:2], bool)
    hole[top:bottom, left:right] = True
    return hole


def table(text=True):
    page = np.full((400, 620, 3), 250, np.uint8)
    page[10::38], page[:, 10::150] = 30, 30
    for row, column in np.ndindex(10 * text, 4):
        write(page, f"Part {7 * row + column} of {row * 83}", 20 + 150 * column, 36 + 38 * row)
    return page
