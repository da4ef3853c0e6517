"""Print versions and the device, and run a small fill."""

import argparse
import platform
import time
from importlib import metadata

from daftgan_core import __version__, resources
from daftgan_core.cli import common
from daftgan_core.cli.common import add_device, printable
from daftgan_core.system import window_problem

LIBRARIES = "torch numpy opencv-python-headless pillow imagecodecs tifffile pi-heif"
LIBRARIES += " psd-tools PySide6-Essentials rawpy distributed"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=common.path, metavar="WEIGHTS")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    import numpy as np

    from daftgan_core.fill.inpainter import Inpainter
    from daftgan_core.formats.photos import read_photo
    from daftgan_core.networks.devices import why_chosen
    from daftgan_core.networks.header import read_header
    from daftgan_core.tasks import cores

    print(f"daftgan {__version__}, Python {platform.python_version()}, {platform.platform()}, {cores()} cores")
    for name in LIBRARIES.split():
        print(f"  {name} {next((found.version for found in metadata.distributions(name=name)), 'is not installed')}")
    print(f"window: {window_problem() or 'ready'}")
    config, vocabulary, samples = read_header(weights := options.model or resources.WEIGHTS)
    print(
        printable(
            f"model: {weights} ({config.preset}, {config.size} px, {len(vocabulary.words)} words, {samples} samples)"
        )
    )
    inpainter = Inpainter(weights, options.device)
    print(f"device: {inpainter.device}, because {why_chosen(options.device)}")

    photo, hole = read_photo(resources.samples()[0]).photo.pixels[-400:, :400].copy(), np.zeros((400, 400), bool)
    hole[120:280, 120:280] = True
    photo[hole], start = 0, time.perf_counter()
    filled = inpainter.fill(photo, hole, " ".join((vocabulary.subjects or vocabulary.words)[:1]))
    worked = np.array_equal(filled[~hole], photo[~hole]) and filled[hole].any(1).mean() > 0.9
    print(f"test fill: {'passed' if worked else 'FAILED'} in {time.perf_counter() - start:.2f} s")
    return int(not worked)
