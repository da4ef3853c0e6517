"""Propose a mask of one photo's sensor dust, or of the dust and hot pixels that stay fixed across a folder."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import printable, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=common.path, metavar="PHOTO|DIR")
    common.add_mask_output(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core.formats.atomic import write_bytes
    from daftgan_core.formats.photos import encode_mask, read_photo
    from daftgan_core.inference.control import Control
    from daftgan_core.selection.damage import dust

    out = options.output
    folder = options.photo.is_dir()
    common.check_mask_output(options)
    if folder:
        spots, shape = dust.find_fixed_spots(dust.sample_folder(options.photo), Control(notify=say))
    else:
        photo = read_photo(options.photo).photo
        spots = dust.find_spots(photo)
        shape = photo.box.shape
    write_bytes(out, encode_mask(dust.to_mask(spots, shape)))
    print(
        printable(
            f"{out}: {len(spots)} spots" + ("; give it to `daftgan batch` with --anchor sensor" if folder else "")
        )
    )
    return 0
