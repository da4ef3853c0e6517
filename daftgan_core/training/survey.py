"""One pass over the photos before training: which can be read, and where their subjects are."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from tqdm import tqdm

from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.training.corpus import Entry
from daftgan_core.training.cutouts import SIDE, cut_out


def survey(
    entries: list[Entry], cache: Path, report: Callable[[str], None]
) -> tuple[list[Entry], dict[str, np.ndarray]]:
    """Return the readable photos, and the cut-outs of the captioned ones by name. `cache` saves redoing it."""
    known = load_file(cache) if cache.exists() else {}

    def look(entry: Entry) -> np.ndarray | None:
        try:
            key = _fingerprint(entry)
            if key not in known:
                rgb = entry.read()
                matte = cut_out(rgb) if entry.captions else None
                known[key] = np.zeros(0, np.uint8) if matte is None else np.packbits(matte)
        except InputError as error:
            report(f"skipped {error}")
            return None
        return known[key]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        looks = list(tqdm(pool.map(look, entries), "photos", len(entries), disable=None))
    write_bytes(cache, save(known))
    readable = [(entry, bits) for entry, bits in zip(entries, looks, strict=True) if bits is not None]
    mattes = {entry.name: np.unpackbits(bits).reshape(SIDE, SIDE) for entry, bits in readable if bits.size}
    return [entry for entry, _ in readable], mattes


def _fingerprint(entry: Entry) -> str:
    try:
        stat = entry.path.stat()
    except OSError as error:
        raise InputError(f"{entry.path}: {error.strerror}") from error
    return hashlib.sha256(
        ascii((entry.name, stat.st_size, stat.st_mtime_ns, bool(entry.captions))).encode()
    ).hexdigest()
