"""Getting Segment Anything's weights. Nothing here runs unless the user asks."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from safetensors import SafetensorError, safe_open

from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.atomic import PARTIAL_SUFFIX, replacing
from daftgan_core.tasks import Control

REPOSITORY, FILE = "facebook/sam-vit-base", "model.safetensors"
SIZE, SHA256 = 374979480, "892c410e496344e527255ccdcb2cb7244a609acb5389c7c4fdba1288f861c579"


def weights_in(folder: Path) -> Path:
    """Return the weights file in `folder`, having checked from its header that it is the right model."""
    try:
        with safe_open(folder / FILE, "numpy") as file:
            if file.get_slice("vision_encoder.pos_embed").get_shape() == [1, 64, 64, 768]:
                return folder / FILE
    except (OSError, SafetensorError):
        pass
    raise InputError(f"{folder}: does not hold the {FILE} of {REPOSITORY}")


def download(folder: Path, control: Control) -> None:
    """Put the weights in `folder`. If this stops part of the way, nothing is left there."""
    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co')}/{REPOSITORY}/resolve/main/{FILE}"
    for killed in folder.glob(f".*{PARTIAL_SUFFIX}"):
        killed.unlink(missing_ok=True)
    with replacing(folder / FILE) as scratch, scratch.open("wb") as file:
        digest = hashlib.sha256()
        try:
            with urlopen(url, timeout=20) as response:
                while file.tell() <= SIZE and (piece := response.read1(1 << 20)):
                    file.write(piece)
                    digest.update(piece)
                    control.reached(file.tell() / SIZE)
        except (OSError, HTTPException) as error:
            raise DaftganError(
                f"Segment Anything could not be downloaded: {getattr(error, 'reason', error)}"
            ) from error
        if digest.hexdigest() != SHA256:
            raise DaftganError("Segment Anything could not be downloaded: the file arrived incomplete or changed")
