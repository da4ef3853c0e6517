"""Fill the masked part of one photo."""

import argparse
import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from daftgan_core.cli import common
from daftgan_core.cli.common import add_fill_options, printable, require_work, say, whole_number
from daftgan_core.errors import InputError
from daftgan_core.limits import MOST_SEED

if TYPE_CHECKING:
    from daftgan_core.job import JobFiles


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=common.path, metavar="IMAGE").required = False  # --source may have taken it; see _check_usage
    add("--mask", type=common.path, help="the photo's size; white is filled")
    add("-o", "--output", type=common.path, required=True, metavar="OUT", help="its extension picks the format")
    add(
        "--variants",
        type=whole_number(1, 64),
        default=1,
        metavar="N",
        help="write OUT-1 to OUT-N, from successive seeds",
    )
    add(
        "--source-mask",
        dest="texture_mask",
        type=common.path,
        metavar="MASK",
        help="take texture only from its white part",
    )
    add(
        "--source",
        dest="other_shots",
        type=common.path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PHOTO",
        help="other shots of the scene, which show what is behind the mask",
    )
    add(
        "--guide",
        type=common.path,
        metavar="PICTURE",
        help="the whole result, at any size: its shapes and colours are kept",
    )
    add("--overwrite", action="store_true", help="replace OUT if it exists")
    add_fill_options(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.cli.models import progress_bar, settings_for
    from daftgan_core.fill.request import read_request
    from daftgan_core.formats.atomic import write_bytes
    from daftgan_core.formats.photos import blaming_input
    from daftgan_core.formats.stamps import stamp
    from daftgan_core.inference.control import Control
    from daftgan_core.job import check_destination, encode_result, is_same_file, read_job

    seeds = range(options.seed, options.seed + options.variants)
    _check_usage(options, seeds)
    settings = settings_for(options)
    engine = settings.open_engine()
    prompt = options.prompt or ""
    outputs = _outputs(options)
    stamps = list(map(stamp, outputs))
    draws = read_request(prompt, engine).text
    control = Control(notify=lambda text: say(f"warning: {text}"))
    files = _files(options)
    with control.meanwhile(partial(read_job, files, settings, prompt, control)) as reading:
        if draws:
            engine.load()
        original, job = reading()
    in_place = any(is_same_file(path, options.image) for path in outputs)
    for warning in check_destination(original, settings, options.output, in_place):
        say(f"warning: {options.image if warning in original.notices else options.output}: {warning}")

    with progress_bar() if job.words or engine.slow else nullcontext(control) as bar:
        control = replace(control, progress=bar.progress)
        job = job.find(control)
        if options.mask and not job.mask.any():
            raise InputError(f"{options.mask}: the mask is empty: paint what to fill in white")
        results = job.retouch(engine, seeds, control)
        for path, before in zip(outputs, stamps, strict=True):
            with blaming_input(", ".join(files.other_shots) or options.mask or options.image):
                result = next(results)
            data = encode_result(original, result, settings, path, Control(notify=partial(_say_of, path)))
            if stamp(path) != before:
                raise InputError(f"{path}: not overwritten, because another program changed it during the fill")
            write_bytes(path, data)
            print(printable(str(path)))
    return 0


def _say_of(path: Path, text: str) -> None:
    say(f"{path}: {text}")


def _check_usage(options: argparse.Namespace, seeds: range) -> None:
    if options.image is None and len(options.other_shots) == 2:  # --source PHOTO IMAGE
        options.image = options.other_shots.pop()
    if options.image is None:
        options.parser.error("name the IMAGE to fill first")
    require_work(options)
    if sum(map(bool, (options.prompt, options.guide, options.other_shots))) > 1:
        options.parser.error("--prompt, --guide and --source each say what to put there: give only one")
    if options.other_shots and not (options.mask or options.remove):
        options.parser.error("--source shows what is behind the mask, so it needs --mask")
    if seeds[-1] > MOST_SEED:
        options.parser.error(f"the last variant's seed would be past {MOST_SEED}")


def _files(options: argparse.Namespace) -> "JobFiles":
    from daftgan_core.cli.models import keep_path
    from daftgan_core.job import JobFiles, is_same_file

    # A pattern such as *.jpg takes in the photo itself, which shows nothing new.
    others = [shot for shot in options.other_shots if not is_same_file(shot, options.image)]
    return JobFiles(
        str(options.image),
        str(options.mask or ""),
        keep=str(keep_path(options) or ""),
        texture_mask=str(options.texture_mask or ""),
        guide=str(options.guide or ""),
        other_shots=list(map(str, others or options.other_shots)),
    )


def _outputs(options: argparse.Namespace) -> list[Path]:
    """Return their names, once it is clear that each may be written."""
    from daftgan_core.formats.atomic import check_writable

    out, count = options.output, options.variants
    outputs = [out.with_stem(f"{out.stem}-{n + 1}") for n in range(count)] if count > 1 and out.name else [out]
    for path in outputs:
        check_writable(path)
        if os.path.lexists(path) and not options.overwrite:
            raise InputError(f"{path}: exists; choose another output, or add --overwrite")
    return outputs
