"""Print versions and the device, and run a small fill."""

import argparse
import platform
import time
from importlib import metadata

from daftgan_core import __version__, resources
from daftgan_core.cli.common import add_engine_options, printable
from daftgan_core.system import window_problem

LIBRARIES = "torch numpy opencv-python-headless pillow imagecodecs tifffile pillow-heif"
LIBRARIES += " psd-tools PySide6-Essentials transformers rawpy distributed onnxruntime diffusers"


def configure(parser: argparse.ArgumentParser) -> None:
    add_engine_options(parser)


def run(options: argparse.Namespace) -> int:
    import numpy as np

    from daftgan_core.cli.models import settings_for
    from daftgan_core.downloads import published, store
    from daftgan_core.engines.daftgan.engine import DaftGan
    from daftgan_core.formats.photos import read_photo
    from daftgan_core.inference.control import cores
    from daftgan_core.library.inpainter import Inpainter
    from daftgan_core.networks.devices import why_chosen

    print(f"daftgan {__version__}, Python {platform.python_version()}, {platform.platform()}, {cores()} cores")
    for name in LIBRARIES.split():
        print(f"  {name} {next((found.version for found in metadata.distributions(name=name)), 'is not installed')}")
    print(f"window: {window_problem() or 'ready'}")
    for model in (*published.FOR_FINDING, *published.FOR_FILLING):
        print(printable(f"  {model.title}: {store.locate(model, options.model_dir) or 'not installed'}"))
    settings = settings_for(options)
    inpainter = Inpainter(
        settings.model,
        settings.device,
        steps=settings.steps,
        guidance=settings.guidance,
        negative_prompt=settings.negative_prompt,
    )
    prompt = ""
    facts = ""
    if isinstance(inpainter.engine, DaftGan):
        config, vocabulary, samples = inpainter.engine.header
        prompt = " ".join((vocabulary.subjects or vocabulary.words)[:1])
        facts = f" ({config.preset}, {config.size} px, {len(vocabulary.words)} words, {samples} samples)"
    print(printable(f"model: {options.model or resources.WEIGHTS}{facts}"))
    print(f"device: {inpainter.device}, because {why_chosen(options.device)}")

    photo = read_photo(resources.samples()[0]).photo.pixels[-400:, :400].copy()
    hole = np.zeros((400, 400), bool)
    hole[120:280, 120:280] = True
    photo[hole], start = 0, time.perf_counter()
    filled = inpainter.fill(photo, hole, prompt)
    worked = np.array_equal(filled[~hole], photo[~hole]) and filled[hole].any(1).mean() > 0.9
    print(f"test fill: {'passed' if worked else 'FAILED'} in {time.perf_counter() - start:.2f} s")
    return int(not worked)
