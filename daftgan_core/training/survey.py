"""One pass over the photos before training: which can be read, and where their subjects are."""

import hashlib
import math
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
from daftgan_core.training.cutouts import cut_out, given


def survey(
    entries: list[Entry], cache: Path, report: Callable[[str], None]
) -> tuple[list[Entry], dict[str, np.ndarray]]:
    """Return the readable photos, and the cut-outs of the captioned ones by name. `cache` saves redoing it."""
    known = load_file(cache) if cache.exists() else {}
    outlined = {entry.group for entry in entries if entry.outline}

    def look(entry: Entry) -> np.ndarray | None:
        guess = bool(entry.captions) and not entry.stuff and entry.group not in outlined
        try:
            key = _fingerprint(entry, guess)
            if key not in known:
                rgb = entry.read()
                matte = given(entry.outline) if entry.outline else cut_out(rgb) if guess else None
                known[key] = np.zeros(0, np.uint8) if matte is None else np.packbits(matte)
        except InputError as error:
            report(f"skipped {error}")
            return None
        return known[key]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        looks = list(tqdm(pool.map(look, entries), "photos", len(entries), disable=None))
    write_bytes(cache, save(known))
    readable = [(entry, bits) for entry, bits in zip(entries, looks, strict=True) if bits is not None]
    mattes = {e.name: np.unpackbits(bits).reshape(math.isqrt(8 * bits.size), -1) for e, bits in readable if bits.size}
    return [entry for entry, _ in readable], mattes


def _fingerprint(entry: Entry, guess: bool) -> str:
    try:
        stats = [path.stat() for path in (entry.path, entry.outline) if path]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    stamps = (number for stat in stats for number in (stat.st_size, stat.st_mtime_ns))
    return hashlib.sha256(ascii((entry.name, *stamps, guess)).encode()).hexdigest()
