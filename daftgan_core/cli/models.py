"""Getting the models that a command's options ask for."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from daftgan_core.cli.common import say
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.words import read_words
from daftgan_core.tasks import Control


def finder_for(words: str, options: argparse.Namespace) -> Finder:
    """Refuses the words, or the lack of a model, before any work."""
    finder, wanted = Finder(options.model_dir, options.device), read_words(words)
    if options.download:
        with progress_bar() as control:
            finder.download(wanted, control)
    finder.check(wanted)
    return finder


@contextmanager
def progress_bar() -> Iterator[Control]:
    """On a terminal, and only once the work has taken some seconds."""
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", delay=3, leave=False, disable=None) as bar:
        yield Control(lambda share: bar.update(share - bar.n), notify=say)
