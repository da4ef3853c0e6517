"""Getting the models that a command's options ask for."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from daftgan_core.cli.common import say
from daftgan_core.engines import catalogue
from daftgan_core.fill.inpainter import Inpainter
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.words import read_words
from daftgan_core.tasks import Control


def finder_for(words: str, options: argparse.Namespace) -> Finder:
    """Refuses the words, or the lack of a model, before any work."""
    finder = Finder(options.model_dir, options.device)
    wanted = read_words(words)
    if options.download:
        with progress_bar() as control:
            finder.download(wanted, control)
    finder.check(wanted)
    return finder


def model_for(options: argparse.Namespace) -> str | None:
    """Its file or folder, or None for the built-in one."""
    with progress_bar() as control:
        path = catalogue.resolve(options.model, options.model_dir, options.download, control)
    return str(path) if path else None


def inpainter_for(options: argparse.Namespace) -> Inpainter:
    sampling = {name: getattr(options, name) for name in ("steps", "guidance", "negative_prompt")}
    return Inpainter(model_for(options), options.device, **sampling)


@contextmanager
def progress_bar() -> Iterator[Control]:
    """On a terminal, and only once the work has taken some seconds."""
    if not sys.stderr.isatty():
        yield Control(notify=say)
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", delay=3, leave=False) as bar:
        yield Control(lambda share: bar.update(share - bar.n), notify=say)
