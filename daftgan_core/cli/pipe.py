"""Fill for another program, over standard input and output."""

import argparse

from daftgan_core.cli.common import add_device


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="WEIGHTS")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    import os
    import sys

    from daftgan_core.pipe import Server

    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # whatever a library prints must not land among the answers
        Server(sys.stdin.buffer, answers, options.model, options.device).serve()
    return 0
