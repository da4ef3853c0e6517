"""Getting the models that a command's options ask for."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

from daftgan_core.cli.common import say
from daftgan_core.engines import catalogue
from daftgan_core.job import Settings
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


def settings_for(options: argparse.Namespace) -> Settings:
    """Each setting comes from the option of its name, if the command has one. The models are fetched or refused."""
    with progress_bar() as control:
        model = catalogue.resolve(options.model, options.model_dir, options.download, control)
    given = {field.name: getattr(options, field.name) for field in fields(Settings) if field.name in options}
    paths = {"model": model and str(model), "model_dir": options.model_dir and str(options.model_dir)}
    settings = Settings(**given | paths)
    if settings.remove:
        finder_for(settings.remove, options)
    return settings


@contextmanager
def progress_bar() -> Iterator[Control]:
    """On a terminal, and only once the work has taken some seconds."""
    if not sys.stderr.isatty():
        yield Control(notify=say)
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", delay=3, leave=False) as bar:
        yield Control(lambda share: bar.update(share - bar.n), notify=say)
