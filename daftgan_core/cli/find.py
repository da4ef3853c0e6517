"""Write a mask of the people, things or wires in a photo."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=common.path, metavar="PHOTO")
    parser.add_argument("words", nargs="+", metavar="WORDS", help='such as "background people" or "cars and wires"')
    common.add_mask_output(parser)
    common.add_model_store(parser)
    common.add_device(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.cli.models import finder_for
    from daftgan_core.formats.atomic import write_bytes
    from daftgan_core.formats.photos import encode_mask, read_photo
    from daftgan_core.tasks import Control

    common.check_mask_output(options)
    photo = read_photo(options.photo).photo
    words = " ".join(options.words)
    mask = finder_for(words, options).mask(photo, words, Control(notify=say))
    write_bytes(options.output, encode_mask(mask))
    print(printable(f"{options.output}: {mask.mean():.1%} of the photo"))
    return 0
