"""Propose a mask of sensor dust, from one photo or from what stays fixed across a folder."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import printable, say
from daftgan_core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=common.path, metavar="PHOTO|DIR")
    parser.add_argument("-o", "--output", type=common.path, required=True, metavar="MASK", help="a .png")
    parser.add_argument("--overwrite", action="store_true", help="replace MASK if it exists")


def run(options: argparse.Namespace) -> int:
    from daftgan_core.formats.atomic import check_writable, write_bytes
    from daftgan_core.formats.photos import encode_mask, read_photo
    from daftgan_core.selection import dust
    from daftgan_core.tasks import Control

    out, folder = options.output, options.photos.is_dir()
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: a mask's name must end in .png")
    if out.exists() and not options.overwrite:
        raise InputError(f"{out}: exists; add --overwrite to replace it")
    check_writable(out)
    if folder:
        spots, shape = dust.find_fixed_spots(dust.sample_folder(options.photos), Control(notify=say))
    else:
        photo = read_photo(options.photos).photo
        spots, shape = dust.find_spots(photo), photo.box.shape
    write_bytes(out, encode_mask(dust.to_mask(spots, shape)))
    print(printable(f"{out}: {len(spots)} spots" + "; give it to `daftgan batch` with --anchor sensor" * folder))
    return 0
