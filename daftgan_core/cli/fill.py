"""Fill the masked part of one photo."""

import argparse
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from daftgan_core.cli import common
from daftgan_core.cli.common import add_fill_options, printable, require_work, say, whole_number
from daftgan_core.errors import InputError
from daftgan_core.limits import MOST_SEED

if TYPE_CHECKING:
    import numpy as np

    from daftgan_core.formats.source import Source
    from daftgan_core.imaging.photo import Photo


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=common.path, metavar="IMAGE")
    add("--mask", type=common.path, help="the photo's size; white is filled")
    add("-o", "--output", type=common.path, required=True, metavar="OUT", help="its extension picks the format")
    add(
        "--variants",
        type=whole_number(1, 64),
        default=1,
        metavar="N",
        help="write OUT-1 to OUT-N, from successive seeds",
    )
    add("--source-mask", type=common.path, metavar="MASK", help="take texture only from its white part")
    add("--source", type=common.path, metavar="PHOTO", help="another photo that shows what is behind the mask")
    add(
        "--guide",
        type=common.path,
        metavar="PICTURE",
        help="the whole result, at any size: its shapes and colours are kept",
    )
    add("--overwrite", action="store_true", help="replace OUT if it exists")
    add_fill_options(parser)


def run(options: argparse.Namespace) -> int:
    with ExitStack() as cleanup:
        return _run(options, cleanup)


def _run(options: argparse.Namespace, cleanup: ExitStack) -> int:
    from daftgan_core.cli.models import finder_for, inpainter_for, progress_bar
    from daftgan_core.fill.options import Options, wrap_of
    from daftgan_core.fill.request import read_request
    from daftgan_core.formats.capabilities import format_for
    from daftgan_core.formats.export import Export
    from daftgan_core.formats.in_place import check_output
    from daftgan_core.formats.photos import blaming_input, write_photo
    from daftgan_core.formats.source import Edit
    from daftgan_core.formats.stamps import stamp
    from daftgan_core.imaging.extend import parse_margins, within_margins
    from daftgan_core.imaging.masks import grown
    from daftgan_core.imaging.placement import Placement
    from daftgan_core.tasks import Control

    require_work(options)
    if sum(map(bool, (options.prompt, options.guide, options.source))) > 1:
        options.parser.error("--prompt, --guide and --source each say what to put there: give only one")
    if options.source and not (options.mask or options.remove):
        options.parser.error("--source shows what is behind the mask, so it needs --mask")
    if (seeds := range(options.seed, options.seed + options.variants))[-1] > MOST_SEED:
        options.parser.error(f"the last variant's seed would be past {MOST_SEED}")
    inpainter = inpainter_for(options)
    prompt = options.prompt or ""
    outputs = _outputs(options)
    stamps = list(map(stamp, outputs))
    drawn = read_request(prompt, inpainter.engine).text
    finder = finder_for(options.remove, options) if options.remove else None
    with Control().meanwhile(partial(_read, options)) as files:
        if drawn:
            inpainter.engine.load()
        source, hole, allowed, guide, other = files()
    margins = parse_margins(options.extend or "0", source.photo.box)
    name = format_for(options.output, source)
    choices = {name: getattr(options, name) for name in Export().choices}
    edit = Edit(placement=Placement.shift(margins.top, margins.left), **choices)
    in_place = any(path.exists() and path.samefile(options.image) for path in outputs)
    with blaming_input(options.output):
        warnings = check_output(source, name, edit, margins.canvas(source.photo.box), in_place)
    for warning in warnings:
        say(f"warning: {options.image if warning in source.notices else options.output}: {warning}")

    control = Control(notify=lambda text: say(f"warning: {text}"))
    variants = None
    if finder or inpainter.engine.slow:
        control = replace(control, progress=cleanup.enter_context(progress_bar()).progress)
    if finder and (found := finder.mask(source.photo, options.remove, control)).any():
        hole = found if hole is None else hole | found
    if hole is not None:
        inner = guide and within_margins(guide, source.photo.box, margins)
        chosen = Options(options.grow, options.feather, allowed, inner, other, wrap_of(source.metadata, options.wrap))
        variants = inpainter.variants(source.photo, hole, prompt, seeds, chosen, control)
        edit = replace(edit, mask=margins.around(grown(hole, chosen.widening)))
    for path, seed, before in zip(outputs, seeds, stamps, strict=True):
        with blaming_input(options.source or options.mask or options.image):
            filled = next(variants) if variants else source.photo
        with blaming_input(options.image):
            filled = inpainter.extend(filled, margins, seed, control, guide)
        if stamp(path) != before:
            raise InputError(f"{path}: not overwritten, because another program changed it during the fill")
        if dropped := write_photo(path, filled, source, edit):
            say(f"{path}: left out, since it could show what was removed: {'; '.join(dropped)}")
        print(printable(str(path)))
    return 0


def _read(
    options: argparse.Namespace,
) -> "tuple[Source, np.ndarray | None, np.ndarray | None, Photo | None, Photo | None]":
    """The photo, its mask, the source mask, the guide and the second photo."""
    from daftgan_core.formats.photos import read_mask, read_photo

    source = read_photo(options.image)
    hole = options.mask and read_mask(options.mask, source.photo.box, options.invert_mask)
    allowed = options.source_mask and read_mask(options.source_mask, source.photo.box)
    guide, other = (path and read_photo(path).photo for path in (options.guide, options.source))
    return source, hole, allowed, guide, other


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
