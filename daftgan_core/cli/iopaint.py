"""IOPaint's --config file."""

import argparse
import json
from pathlib import Path

from daftgan_core.cli.common import say
from daftgan_core.engines.catalogue import IOPAINT_ERASERS
from daftgan_core.errors import InputError
from daftgan_core.formats.photos import blaming
from daftgan_core.limits import MOST_SEED

FIELDS = {
    "prompt": ("prompt", str),
    "negative_prompt": ("negative_prompt", str),
    "sd_steps": ("steps", int),
    "sd_guidance_scale": ("guidance", int | float),
    "sd_seed": ("seed", int),
}
"""The option that each sets, and its type."""


def apply_config(path: Path, options: argparse.Namespace) -> None:
    """What the command line gives outranks it."""
    with blaming(path):
        data = path.read_bytes()
    try:
        config = {key.strip().lower(): value for key, value in json.loads(data).items()}
    except (ValueError, AttributeError) as error:
        raise InputError(f"{path}: not a JSON object, as IOPaint's settings are: {error}") from error
    if str(options.model).lower() in IOPAINT_ERASERS or str(options.model).lower().endswith(".onnx"):
        config |= {"prompt": ""}  # IOPaint's erasers take no notice of one
    for field, (option, kind) in FIELDS.items():
        value = config.pop(field, None)
        if value in (None, "") or (field, value) == ("sd_seed", -1):
            continue
        if not isinstance(value, kind) or (field == "sd_seed" and value not in range(MOST_SEED + 1)):
            raise InputError(f"{path}: {field} cannot be {value!r}")
        if getattr(options, option) is None:
            setattr(options, option, value)
    if unused := [field for field, value in config.items() if value]:
        say(f"{path}: these settings have no effect here: {', '.join(unused)}")
