"""The entry point: parse, dispatch, and turn errors into one line."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from daftgan_core import __version__
from daftgan_core.cli import batch, doctor, dust, evaluate, fill, find, pipe, plug_in, train
from daftgan_core.cli.common import say
from daftgan_core.errors import DaftganError

COMMANDS = {
    "fill": fill,
    "batch": batch,
    "find": find,
    "dust": dust,
    "train": train,
    "evaluate": evaluate,
    "doctor": doctor,
    "pipe": pipe,
    "plug-in": plug_in,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 some work failed, 2 bad usage."""
    if (sys.argv[1:] if arguments is None else arguments) == ["--batch-worker"]:
        from daftgan_core.batch.worker import serve

        return serve()
    parser = argparse.ArgumentParser(prog="daftgan", description="Fill masked parts of photos, offline.")
    parser.add_argument("--version", action="version", version=f"daftgan {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        aliases = ["run"] if module is batch else []  # IOPaint's name for it
        command = commands.add_parser(name, aliases=aliases, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run, parser=command)
        module.configure(command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not stop the work
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except DaftganError as error:
        say(f"error: {error}")
    except MemoryError:
        say("error: not enough memory")
    except KeyboardInterrupt:
        say("stopped")
        return 130
    return 1


def program() -> int:
    """`main`, for a process of its own. That collects cycles seldom, and need not tidy its memory before it ends."""
    gc.set_threshold(200_000, 50, 50)
    status = main()
    if sys.argv[1:2] in (
        ["fill"],
        ["find"],
    ):  # its files are closed, and unloading torch would take a tenth of its time
        sys.stdout.flush()
        os._exit(status)
    return status


if __name__ == "__main__":
    sys.exit(program())
