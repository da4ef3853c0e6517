"""The text part of a weights file. Reading it needs no torch."""

import dataclasses
import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from daftgan_core.errors import InputError
from daftgan_core.networks.config import ModelConfig
from daftgan_core.networks.vocabulary import Vocabulary

FORMAT_VERSION = 3
"""Format 2 lacks `subjects`, `parts` and some fields of the configuration, whose defaults describe them."""


class Header(NamedTuple):
    config: ModelConfig
    vocabulary: Vocabulary
    samples: int
    """How many pictures the generator has been trained on."""

    def metadata(self) -> dict[str, str]:
        return {
            "daftgan_format": str(FORMAT_VERSION),
            "config": json.dumps(dataclasses.asdict(self.config)),
            "vocabulary": json.dumps(self.vocabulary.words),
            "subjects": json.dumps(self.vocabulary.subjects),
            "parts": json.dumps(self.vocabulary.parts),
            "samples": str(self.samples),
        }


def read_header(path: Path) -> Header:
    if not path.is_file():
        raise InputError(f"{path}: no such weights file")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        version = int(metadata["daftgan_format"])
        if 2 <= version <= FORMAT_VERSION:
            fields: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(metadata["config"]).items()
            }
            subjects, parts = (json.loads(metadata.get(key, "[]")) for key in ("subjects", "parts"))
            vocabulary = Vocabulary(json.loads(metadata["vocabulary"]), subjects, parts)
            return Header(ModelConfig(**fields), vocabulary, int(metadata["samples"]))
    except (SafetensorError, OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged, or not a DAFT-GAN weights file") from error
    verdict = "needs a newer version of this program" if version > FORMAT_VERSION else "is too old to be read"
    raise InputError(f"{path}: weights format {version} {verdict}")
