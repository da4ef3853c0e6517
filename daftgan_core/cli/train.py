"""Train a model on a folder of captioned photos. Run the same command again to resume."""

import argparse
import math
from contextlib import suppress
from pathlib import Path

from daftgan_core.cli import common
from daftgan_core.cli.common import add_device, say, whole_number
from daftgan_core.networks.config import PRESETS


def _minutes(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number above 0, such as 20 or 0.5, not {text!r}")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    count = whole_number(1, 10**9)
    add(
        "photos",
        type=common.path,
        metavar="PHOTOS",
        help="a folder with metadata.jsonl, or a .txt beside each photo; or a pack",
    )
    add(
        "-o",
        "--output",
        type=common.path,
        required=True,
        metavar="RUN",
        help="folder for weights, checkpoint and sheets",
    )
    add("--steps", type=count, metavar="N", help="length of the whole run (default 6000, or none with --minutes)")
    add("--minutes", type=_minutes, metavar="M", help="length of the whole run by the clock")
    add("--preset", choices=PRESETS, default="compact")
    add(
        "--from",
        dest="start_from",
        type=common.path,
        metavar="WEIGHTS",
        help="go on from a weights file, or from `shipped`",
    )
    add("--background", action="append", default=[], metavar="SUBFOLDER", help="use only to learn removal; repeatable")
    add("--stuff", action="append", default=[], metavar="SUBFOLDER", help="photos of one material each; repeatable")
    add("--size", type=whole_number(32, 2048), metavar="PX", help="train at this size, and fill at it afterwards")
    add("--batch", type=whole_number(2, 4096), metavar="N")
    add("--rate", type=float, help="the generator's learning rate")
    add("--text-steps", type=count, default=1_500, metavar="N", help="length of the text encoder's stage")
    add(
        "--critic-steps",
        type=whole_number(0, 10**9),
        default=200,
        metavar="N",
        help="with --from: warm-up of the critic",
    )
    add("--save-every", type=count, default=250, metavar="N")
    add("--seed", type=whole_number(0, 2**62), default=0, metavar="N")
    add(
        "--backbone",
        type=common.path,
        metavar="FILE",
        help="ResNet-18 or Inception-v3 as safetensors, in place of a download",
    )
    add("--vgg", type=common.path, metavar="FILE", help="VGG-19 for the paper preset")
    for part in ("smc", "rat", "mcat"):
        add(f"--no-{part}", action="store_true", help=f"leave {part.upper()} out")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    from daftgan_core import resources
    from daftgan_core.training.run import Run, train

    changes: dict[str, object] = {part: False for part in ("smc", "rat", "mcat") if getattr(options, f"no_{part}")}
    start = resources.WEIGHTS if options.start_from == Path("shipped") else options.start_from
    same = "steps minutes preset batch rate text_steps critic_steps save_every seed device backbone vgg".split()
    job = Run(
        photos=options.photos,
        folder=options.output,
        changes=changes | ({"size": options.size} if options.size else {}),
        start_from=start,
        backgrounds=tuple(options.background),
        stuff=tuple(options.stuff),
        **{name: getattr(options, name) for name in same},
    )
    train(job, say)
    print(job.weights)
    return 0
