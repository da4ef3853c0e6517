"""Loading a network that the transformers library runs."""

import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers.utils import logging

from daftgan_core.errors import InputError


def prepare_transformers() -> None:
    """Keep it quiet, and stop it from fetching compiled layers from the hub, which it does by default."""
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    logging.disable_progress_bar()
    logging.set_verbosity_error()


def load_network(kind: Any, config: Any, path: Path, rename: Any = str) -> Any:
    """Only the safetensors file is read, and `rename` maps its tensors' names to the library's."""
    prepare_transformers()
    try:
        tensors = {rename(name): tensor for name, tensor in load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: damaged") from error
    network, report = kind.from_pretrained(None, config=config, state_dict=tensors, output_loading_info=True)
    if report["missing_keys"]:
        raise InputError(f"{path}: lacks some of the network's weights, such as {min(report['missing_keys'])}")
    return network.eval().requires_grad_(False)
