"""Write a mask of the people, things, wires, text or damage in a photo."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=common.path, metavar="PHOTO")
    parser.add_argument("words", nargs="+", metavar="WORDS", help='such as "background people" or "dust and scratches"')
    common.add_mask_output(parser)
    common.add_damage_limits(parser)
    common.add_model_store(parser)
    common.add_device(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.cli.models import finder_for, progress_bar
    from daftgan_core.formats.atomic import write_bytes
    from daftgan_core.formats.photos import encode_mask, read_photo
    from daftgan_core.selection.marks import DamageLimits

    common.check_mask_output(options)
    source = read_photo(options.photo)
    words = " ".join(options.words)
    finder = finder_for(words, options)
    limits = DamageLimits(options.strength, options.largest)
    with progress_bar() as control:
        mask = finder.masks(source.photo, words, control, limits, source.infrared).remove
    write_bytes(options.output, encode_mask(mask))
    print(printable(f"{options.output}: {mask.mean():.2%} of the photo"))
    return 0
