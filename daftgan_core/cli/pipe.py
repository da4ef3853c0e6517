"""Fill for another program, over standard input and output."""

import argparse

from daftgan_core.cli.common import add_engine_options
from daftgan_core.system import take_standard_streams


def configure(parser: argparse.ArgumentParser) -> None:
    add_engine_options(parser)


def run(options: argparse.Namespace) -> int:

    from daftgan_core.engines import catalogue
    from daftgan_core.engines.interface import Engine
    from daftgan_core.engines.sampling import Sampling
    from daftgan_core.pipe import Server
    from daftgan_core.tasks import Control

    sampling = Sampling.of(options.steps, options.guidance, options.negative_prompt)

    def open_engine(model: str | None, control: Control) -> Engine:
        path = catalogue.resolve(model or options.model, options.model_dir, options.download, control)
        return catalogue.open_engine(path, options.device, sampling)

    Server(*take_standard_streams(), open_engine).serve()
    return 0
