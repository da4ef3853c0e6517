"""Options and output that the commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from daftgan_core.errors import InputError
from daftgan_core.limits import MOST_SEED, MOST_STEPS, MOST_WIDENING
from daftgan_core.selection.marks import USUAL_STRENGTH


def printable(text: str) -> str:
    """Keep control characters in a file's name from reaching the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(f"daftgan: {printable(text)}", file=sys.stderr, flush=True)


def path(text: str) -> Path:
    """An unset shell variable gives an empty name, which would mean the current folder."""
    if not text.strip():
        raise argparse.ArgumentTypeError("is empty; for the current folder, write a full stop")
    return Path(text)


def text_or_path(text: str) -> str:
    path(text)
    return text


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def add_device(parser: argparse.ArgumentParser) -> None:
    choices = ("auto", "cpu", "cuda", "mps")
    parser.add_argument(
        "--device", type=str.lower, choices=choices, default="auto", help="auto: CUDA, else MPS, else CPU"
    )


def add_model_store(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model-dir", type=lambda text: path(text).expanduser().absolute(), metavar="DIR", help="where models are kept"
    )
    add("--download", action="store_true", help="fetch a model that is needed, from huggingface.co")


def add_mask_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=path, required=True, metavar="MASK", help="a .png")
    parser.add_argument("--overwrite", action="store_true", help="replace MASK if it exists")


def check_mask_output(options: argparse.Namespace) -> None:
    from daftgan_core.formats.atomic import check_writable

    if options.output.suffix.lower() != ".png":
        raise InputError(f"{options.output}: a mask's name must end in .png")
    if options.output.exists() and options.output.resolve() == options.photo.resolve():
        raise InputError(f"{options.output}: is the photo itself; give the mask another name")
    if options.output.exists() and not options.overwrite:
        raise InputError(f"{options.output}: exists; add --overwrite to replace it")
    check_writable(options.output)


def require_work(options: argparse.Namespace) -> None:
    from daftgan_core.recolouring.wording import thing_to_recolour

    if thing_to_recolour(options.prompt or ""):  # "make the car red" makes its own mask
        return
    if not (options.mask or options.extend or options.remove):
        options.parser.error("give --mask, --remove or --extend")
    if options.prompt and not (options.mask or options.remove):
        options.parser.error("--prompt says what to put in the mask, so it needs --mask")
    if options.keep and not (options.mask or options.remove):
        options.parser.error("--keep says what a fill must leave alone, so it needs --mask or --remove")


def add_fill_options(parser: argparse.ArgumentParser) -> None:
    pixels = whole_number(0, MOST_WIDENING)
    add = parser.add_argument
    add("--remove", metavar="WORDS", help='find and fill these, such as "background people" or "wires"')
    add("--keep", type=text_or_path, metavar="MASK|WORDS", help='what must not be changed or copied, such as "dogs"')
    add("--prompt", metavar="TEXT", help="what to put there; without it, the background continues")
    add("--seed", type=whole_number(0, MOST_SEED), default=0, metavar="N", help="another seed gives another variant")
    add(
        "--grow",
        type=lambda text: "auto" if text.strip().lower() == "auto" else pixels(text),
        default="auto",
        metavar="PX|auto",
        help="widen the mask; auto, the default, takes in an object's fringe if there is one",
    )
    add("--feather", type=pixels, default=0, metavar="PX", help="fade the fill out over this much more")
    add("--extend", metavar="SIZE", help="enlarge the canvas and fill it: 16:9, 200, 10%% or top,right,bottom,left")
    add("--wrap", action="store_true", help="the photo is a tile: fill across its edges")
    add("--invert-mask", action="store_true", help="fill the black part of the mask")
    add("--strip-metadata", action="store_true", help="keep only the colour profile, resolution and orientation")
    add("--strip-private", action="store_true", help="leave out the place and the camera's serial numbers")
    add("--quality", type=whole_number(1, 100), metavar="N", help="compress a lossy format afresh, at 1 to 100")
    add("--long-side", type=whole_number(1, 10**6), metavar="PX", help="reduce a larger result to this")
    add("--srgb", action="store_true", help="convert the colours to sRGB")
    add("--depth", type=int, choices=(8, 16), help="bits a channel")
    add("--ppi", type=whole_number(1, 30_000), metavar="N", help="the resolution to state, for printing")
    add_damage_limits(parser)
    add_engine_options(parser)


def add_damage_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("dust and scratches").add_argument
    add(
        "--strength",
        type=whole_number(0, 100),
        default=USUAL_STRENGTH,
        metavar="N",
        help=f"how faint a mark still counts, from 0 to 100 (default: {USUAL_STRENGTH})",
    )
    add("--largest", type=whole_number(1, 10**6), metavar="PX", help="leave marks that are wider than this")


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", type=text_or_path, help="lama, migan, a name at the hub, a file or a folder")
    add("--steps", type=whole_number(1, MOST_STEPS), metavar="N", help="of a diffusion model (default: 30)")
    add(
        "--guidance",
        type=float,
        metavar="X",
        help="how closely a diffusion model follows the prompt (default: what is usual for the model)",
    )
    add("--negative-prompt", metavar="TEXT", help="what a diffusion model should not draw")
    add_model_store(parser)
    add_device(parser)
