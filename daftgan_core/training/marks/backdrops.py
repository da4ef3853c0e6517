"""Crops of ordinary photos, and what a scanner or a camera does to them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize

LONGEST = 800
"""Larger photos are reduced to this as they are read."""
ZOOMS = 0.45, 3.0


class Place(NamedTuple):
    """A square of a photo."""

    folder: int
    photo: int
    top: int
    left: int
    side: int


class Sample(NamedTuple):
    rgb: np.ndarray
    """uint8."""
    marked: np.ndarray
    weight: np.ndarray
    """How much each pixel's answer counts."""


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def noise(random: np.random.Generator, shape: tuple[int, int], cell: float) -> np.ndarray:
    """Smooth noise that changes every `cell` pixels, with a deviation of about 1."""
    coarse = random.standard_normal((int(shape[0] / cell) + 2, int(shape[1] / cell) + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def as_jpeg(rgb: np.ndarray, quality: int) -> np.ndarray:
    encoded = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


class Backdrops:
    """Each folder is drawn from equally often, however many photos it has."""

    def __init__(self, folders: Sequence[Path], random: np.random.Generator) -> None:
        read = {folder: _read_folder(folder) for folder in set(folders)}
        self._folders = [read[folder] for folder in folders]
        self._random = random

    def choose(self, side: int) -> Place:
        """A square that is to be shown `side` pixels wide."""
        random = self._random
        folder = int(random.integers(len(self._folders)))
        photo = int(random.integers(len(self._folders[folder])))
        height, width = self._folders[folder][photo].shape[:2]
        side = min(round(side / log_uniform(random, *ZOOMS)), height, width)
        top, left = random.integers([height - side + 1, width - side + 1]).tolist()
        return Place(folder, photo, top, left, side)

    def crop(self, place: Place, side: int) -> np.ndarray:
        """float32, from 0 to 255, turned and mirrored by chance."""
        photo = self._folders[place.folder][place.photo]
        square = photo[place.top : place.top + place.side, place.left : place.left + place.side]
        square = resize(square, (side, side), cv2.INTER_CUBIC)
        if self._random.random() < 0.5:
            square = cv2.flip(square, 1)
        if self._random.random() < 0.3:
            square = cv2.rotate(square, int(self._random.integers(3)))
        return square.astype(np.float32)


def _read_folder(folder: Path) -> list[np.ndarray]:
    photos = []
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".jpg", ".jpeg", ".png"):
            photo = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            if photo is None:
                raise InputError(f"{path}: cannot be read")
            scale = min(1.0, LONGEST / max(photo.shape))
            photos.append(resize(photo, (round(scale * photo.shape[0]), round(scale * photo.shape[1]))))
    if not photos:
        raise InputError(f"{folder}: has no JPEG or PNG photos")
    return photos
