"""Getting the models that a command's options ask for."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path

from daftgan_core.cli.common import say
from daftgan_core.engines import catalogue
from daftgan_core.errors import InputError
from daftgan_core.formats.capabilities import READABLE_SUFFIXES
from daftgan_core.inference.control import Control
from daftgan_core.job import Settings
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.words import read_words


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
    """Each setting comes from the option of its name, if the command has one. The models are fetched or refused.

    Under IOPaint's name for the batch, `run`, a missing model and a mask of another size are put up with, as there.
    """
    like_iopaint = options.command == "run"
    with progress_bar() as control:
        model = catalogue.resolve(options.model, options.model_dir, options.download, control, substitute=like_iopaint)
    settings = replace(
        Settings(**{field.name: getattr(options, field.name) for field in fields(Settings) if field.name in options}),
        model=str(model) if model else None,
        model_dir=str(options.model_dir) if options.model_dir else None,
        resize_mask=like_iopaint,
        keep_words=options.keep if "keep" in options and not keep_path(options) else None,
    )
    prompt = "" if settings.remove or getattr(options, "mask", None) else getattr(options, "prompt", None)
    for words in filter(None, [*settings.words, thing_to_recolour(prompt or "")]):
        finder_for(words, options)
    return settings


def keep_path(options: argparse.Namespace) -> Path | None:
    """The file or folder that `--keep` names, if it does not give words. `./dogs` is a folder, and `dogs` is not."""
    if not options.keep:
        return None
    path = Path(options.keep)
    if path.name != options.keep or path.suffix.lower() in READABLE_SUFFIXES:
        return path
    try:
        read_words(options.keep)
    except InputError:
        return path if os.path.exists(path) else None
    return None


@contextmanager
def progress_bar() -> Iterator[Control]:
    """On a terminal, and only once the work has taken some seconds."""
    if not sys.stderr.isatty():
        yield Control(notify=say)
        return
    from tqdm import tqdm

    with tqdm(total=1, bar_format="{l_bar}{bar}| {remaining}", delay=3, leave=False) as bar:
        yield Control(lambda share: bar.update(share - bar.n), notify=say)
