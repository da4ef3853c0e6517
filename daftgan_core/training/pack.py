"""Photos packed for training: small JPEGs with their outlines and captions, in a few safetensors files.

A pack is made once, from a folder of photos. It can be copied to another machine, and trained on there.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from tqdm import tqdm

from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.imaging.filters import resize
from daftgan_core.training.corpus import Entry
from daftgan_core.training.cutouts import cut_out, given

SHARDS = "shard-*.safetensors"
SHARD_BYTES = 55_000_000
QUALITY = 88
DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False)])


@dataclass(frozen=True, eq=False)
class Packed:
    group: str
    captions: tuple[str, ...]
    stuff: bool
    paste: float
    aspect: float
    """Width over height."""
    jpeg: np.ndarray
    outline: np.ndarray
    """A PNG of the subject's matte. Empty if there is none."""
    hull: np.ndarray
    """The subject's farthest point in each of DIRECTIONS, as x and y from -1 to 1 across the photo."""

    def decode(self, side: int) -> np.ndarray:
        """Return the photo squashed to a square, with its matte as a fourth channel."""
        rgb = cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB)
        matte = cv2.imdecode(self.outline, cv2.IMREAD_GRAYSCALE) if self.outline.size else np.zeros((1, 1), np.uint8)
        if rgb is None or matte is None:
            raise InputError("a packed photo is damaged: delete the pack, and it is made again")
        return cv2.merge([cv2.resize(rgb, (side, side), interpolation=cv2.INTER_CUBIC), resize(matte, (side, side))])


def is_pack(folder: Path) -> bool:
    return any(folder.glob(SHARDS))


def read_pack(folder: Path) -> list[Packed]:
    return list(chain.from_iterable(map(_read_shard, sorted(folder.glob(SHARDS)))))


def write_pack(entries: Sequence[Entry], side: int, folder: Path, report: Callable[[str], None]) -> None:
    """Pack the readable photos, with a short side of at most `side`, unless `folder` already holds just those."""
    stamp = folder / "fingerprint"
    fingerprint = _fingerprint(entries, side)
    if stamp.exists() and stamp.read_bytes() == fingerprint and is_pack(folder):
        return
    for old in (stamp, *folder.glob(SHARDS)):
        old.unlink(missing_ok=True)
    outlined = {entry.group for entry in entries if entry.outline}

    def packed(entry: Entry) -> Packed | None:
        try:
            return _packed(entry, side, guess=bool(entry.captions) and not entry.stuff and entry.group not in outlined)
        except InputError as error:
            report(f"skipped {error}")
            return None

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        photos = filter(None, tqdm(pool.map(packed, entries), "photos", len(entries), disable=None))
        for number, shard in enumerate(_shards(photos)):
            write_bytes(folder / SHARDS.replace("*", f"{number:04}"), _serialized(shard))
    write_bytes(stamp, fingerprint)


def _packed(entry: Entry, side: int, guess: bool) -> Packed:
    rgb = entry.read()
    shape = [max(1, round(length * min(1, side / min(rgb.shape[:2])))) for length in rgb.shape[:2]]
    jpeg = cv2.imencode(".jpg", resize(rgb, tuple(shape))[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1]
    outline = np.zeros(0, np.uint8)
    hull = np.zeros((len(DIRECTIONS), 2))
    matte = given(entry.outline) if entry.outline else cut_out(rgb) if guess else None
    if matte is not None and (small := resize(matte.view(np.uint8) * np.uint8(255), (side, side)) > 127).any():
        outline = cv2.imencode(".png", small.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
        points = (cv2.convexHull(cv2.findNonZero(small.view(np.uint8))).reshape(-1, 2) + 0.5) * 2 / side - 1
        hull = points[(points @ DIRECTIONS.T).argmax(0)]
    return Packed(entry.group, entry.captions, entry.stuff, entry.paste, shape[1] / shape[0], jpeg, outline, hull)


def _shards(photos: Iterator[Packed]) -> Iterator[list[Packed]]:
    shard = list[Packed]()
    size = 0
    for photo in photos:
        shard.append(photo)
        size += photo.jpeg.size + photo.outline.size + sum(map(len, photo.captions))
        if size > SHARD_BYTES:
            yield shard
            shard = []
            size = 0
    if shard:
        yield shard


def _serialized(shard: list[Packed]) -> bytes:
    files = [file.ravel() for photo in shard for file in (photo.jpeg, photo.outline)]
    tensors = {
        "files": np.concatenate(files),
        "ends": np.cumsum([file.size for file in files]),
        "hulls": np.stack([photo.hull for photo in shard]).astype(np.float32),
    }
    rows = [(photo.group, photo.captions, photo.stuff, photo.paste, photo.aspect) for photo in shard]
    return save(tensors, {"photos": json.dumps(rows)})


def _read_shard(path: Path) -> list[Packed]:
    try:
        with safe_open(path, "numpy") as file:
            rows, hulls = json.loads(file.metadata()["photos"]), file.get_tensor("hulls")
            files = np.split(file.get_tensor("files"), file.get_tensor("ends"))
        return [
            Packed(group, tuple(captions), stuff, paste, aspect, files[2 * n], files[2 * n + 1], hulls[n])
            for n, (group, captions, stuff, paste, aspect) in enumerate(rows)
        ]
    except (SafetensorError, OSError, KeyError, ValueError, TypeError, IndexError) as error:
        raise InputError(f"{path}: damaged, or not part of a pack of photos") from error


def _fingerprint(entries: Sequence[Entry], side: int) -> bytes:
    digest = hashlib.sha256(str(side).encode())
    for entry in entries:
        stats = [path.stat() for path in (entry.path, entry.outline) if path and path.exists()]
        stamps = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        digest.update(ascii((entry.name, entry.captions, entry.stuff, entry.paste, stamps)).encode())
    return digest.hexdigest().encode()
