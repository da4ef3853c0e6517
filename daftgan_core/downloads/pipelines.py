"""Which diffusion pipelines can be run. Their index tells, so a download of any other stops at its first file."""

import json
import re
from pathlib import Path

from daftgan_core.downloads.published import PIPELINE_INDEX
from daftgan_core.errors import InputError

LIBRARIES = ("diffusers", "transformers", "stable_diffusion", None)
"""Where a pipeline's parts may come from. diffusers would import any module that the index names."""
FLUX_FILL = "FluxFillPipeline"
_RUNNABLE = re.compile(rf"(StableDiffusion(XL|3)?|Flux|QwenImage|ZImage)(Inpaint|Img2Img)?Pipeline|{FLUX_FILL}")
"""Those that diffusers can inpaint with, from one repository, given only a picture, a mask and a prompt."""


def class_of(folder: Path, called: object = None) -> str:
    """The name of its class in diffusers. Raises `InputError`, which has what it is `called`, if it cannot be run."""
    called = called or folder
    try:
        index = dict(json.loads((folder / PIPELINE_INDEX).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{called}: its {PIPELINE_INDEX} is damaged") from error
    parts = [part for part in index.values() if isinstance(part, list) and len(part) == 2]
    name = str(index.get("_class_name"))
    if not _RUNNABLE.fullmatch(name):
        raise InputError(
            f"{called}: a {name[:80]} cannot be run here; Stable Diffusion, Flux, Qwen-Image and Z-Image can"
        )
    if any(library not in LIBRARIES for library, _ in parts) or any(folder.glob("*/*.py")):
        raise InputError(f"{called}: refused, because it brings code of its own")
    return name


def check_folder(folder: Path) -> None:
    class_of(folder)
    if not any(folder.glob("*/*.safetensors")):
        raise InputError(f"{folder}: refused, because it has no safetensors weights, and other kinds can run code")
