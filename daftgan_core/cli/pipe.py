"""Fill for another program, over standard input and output."""

import argparse

from daftgan_core.cli.common import add_engine_options
from daftgan_core.system import take_standard_streams


def configure(parser: argparse.ArgumentParser) -> None:
    add_engine_options(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.job import Settings
    from daftgan_core.pipe import Server

    # The model is looked up at each request, so that a plug-in can show why it is missing.
    settings = Settings(
        model=options.model,
        model_dir=options.model_dir and str(options.model_dir),
        device=options.device,
        steps=options.steps,
        guidance=options.guidance,
        negative_prompt=options.negative_prompt,
    )
    Server(*take_standard_streams(), settings, options.download).serve()
    return 0
