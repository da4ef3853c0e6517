"""Fill the masked part of one photo."""

import argparse
from pathlib import Path

from daftgan_core.cli.common import add_fill_options, printable, require_work, say, whole_number
from daftgan_core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE")
    add("--mask", type=Path, help="the photo's size; white is filled")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="its extension picks the format")
    add(
        "--variants",
        type=whole_number(1, 64),
        default=1,
        metavar="N",
        help="write OUT-1 to OUT-N, from successive seeds",
    )
    add("--source-mask", type=Path, metavar="MASK", help="take texture only from its white part")
    add("--guide", type=Path, metavar="PICTURE", help="the whole result, at any size: its shapes and colours are kept")
    add("--overwrite", action="store_true", help="allow OUT to be one of the input files")
    add_fill_options(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.fill.inpainter import Inpainter
    from daftgan_core.fill.pipeline import Options
    from daftgan_core.fill.request import read_request
    from daftgan_core.formats.atomic import check_writable
    from daftgan_core.formats.capabilities import format_for, losses
    from daftgan_core.formats.photos import blaming_input, read_mask, read_photo, write_photo
    from daftgan_core.imaging.extend import parse_margins, within_margins
    from daftgan_core.tasks import Control

    require_work(options)
    if options.guide and options.prompt:
        options.parser.error("--guide already shows what to put there: give it or --prompt, not both")
    inpainter = Inpainter(options.model, options.device)
    read_request(options.prompt, inpainter.engine)
    source, out = read_photo(options.image), options.output
    margins = parse_margins(options.extend or "0", source.photo.box)
    lost = losses(source.photo, source, format_for(out, source), options.strip_metadata, resized=any(margins))
    outputs = [out.with_stem(f"{out.stem}-{n + 1}") for n in range(options.variants)] if options.variants > 1 else [out]
    named = options.image, options.mask, options.source_mask, options.guide, options.model
    inputs = [path for path in named if path and path.exists()]
    for path in outputs:
        check_writable(path)
        if path.exists() and any(map(path.samefile, inputs)):
            if not options.overwrite:
                raise InputError(f"{path}: is one of the input files; choose another output, or add --overwrite")
            if lost:
                raise InputError(f"{path}: not overwritten, because {lost[0]}; choose another output")
    hole = read_mask(options.mask, source.photo.box, options.invert_mask) if options.mask else None
    allowed = read_mask(options.source_mask, source.photo.box) if options.source_mask else None
    for loss in lost:
        say(f"warning: {out}: {loss}")

    guide = read_photo(options.guide).photo if options.guide else None
    control = Control(notify=lambda text: say(f"warning: {text}"))
    seeds, variants = range(options.seed, options.seed + options.variants), None
    if hole is not None:
        inner = guide and within_margins(guide, source.photo.box, margins)
        chosen = Options(options.grow, options.feather, allowed, inner)
        variants = inpainter.variants(source.photo, hole, options.prompt, seeds, chosen, control)
    for path, seed in zip(outputs, seeds, strict=True):
        with blaming_input(options.mask):
            filled = next(variants) if variants else source.photo
        with blaming_input(options.image):
            filled = inpainter.extend(filled, margins, seed, control, guide)
        if dropped := write_photo(path, filled, source, options.strip_metadata):
            say(f"{path}: left out, since it could show what was removed: {'; '.join(dropped)}")
        print(printable(str(path)))
    return 0
