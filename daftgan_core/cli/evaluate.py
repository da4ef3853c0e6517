"""Measure a model's FID, KID, PSNR and SSIM on a folder of captioned photos."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import add_device, say, whole_number
from daftgan_core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photos", type=common.path, metavar="PHOTOS", help="laid out as for `daftgan train`")
    add("--only", metavar="SUBFOLDER", help="use only the photos in this subfolder")
    add("--limit", type=whole_number(2, 10**9), metavar="N", help="use only the first N photos")
    add("--no-prompts", action="store_true", help="fill with empty prompts, and not each photo's first caption")
    add("--network-only", action="store_true", help="score the generator's own output, without the patch stage")
    add("--sheet", type=common.path, metavar="PNG", help="write a contact sheet")
    add("--overwrite", action="store_true", help="replace the sheet if it exists")
    add("--model", type=common.path, metavar="WEIGHTS")
    add("--inception", type=common.path, metavar="FILE", help="Inception-v3 as safetensors, in place of a download")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    import cv2

    from daftgan_core import resources
    from daftgan_core.formats.atomic import check_writable, write_bytes
    from daftgan_core.library.inpainter import Inpainter
    from daftgan_core.networks.devices import choose_device, usable
    from daftgan_core.networks.inception import InceptionV3
    from daftgan_core.networks.model import load_model
    from daftgan_core.training.corpus import list_photos
    from daftgan_core.training.evaluation import evaluate, network_alone, through_all_stages

    if options.sheet:
        check_writable(options.sheet)
        if options.sheet.exists() and not options.overwrite:
            raise InputError(f"{options.sheet}: exists; add --overwrite to replace it")
    entries = [e for e in list_photos(options.photos) if e.path.is_relative_to(options.photos / (options.only or ""))]
    entries = entries[: options.limit]
    device = usable(choose_device(options.device)).type
    if options.network_only:
        fill = network_alone(load_model(options.model or resources.WEIGHTS).to(device))
    else:
        fill = through_all_stages(Inpainter(options.model, options.device))
    figures, sheet = evaluate(
        fill, entries, say, device=device, inception=options.inception, prompted=not options.no_prompts
    )
    print(f"{len(entries)} photos at 256 px; Inception weights: {options.inception or InceptionV3.hub_name}")
    for kind, values in figures.items():
        print(f"{kind}: " + ", ".join(f"{name} {value:.3f}" for name, value in values.items()))
    if options.sheet:
        write_bytes(options.sheet, cv2.imencode(".png", sheet)[1].tobytes())
    return 0
