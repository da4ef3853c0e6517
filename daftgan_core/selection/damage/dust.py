"""Finding sensor dust: small, round, soft, colourless shadows on smooth parts of a photo."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats.capabilities import READABLE_SUFFIXES
from daftgan_core.formats.photos import read_photo
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection import hot_pixels
from daftgan_core.selection.damage.levels import levels_of

LONGEST_SIDE = 4_200
ROUGHEST = 0.06
"""Of the ground's brightness: a place whose unevenness is above this on average is not looked at more closely."""
BAND = 256
AT_ONCE = 4
"""Photos; more would take much memory."""
SURE = 6.0
"""How many times deeper than its surroundings' unevenness a spot must be in one photo."""
FAINT = 3.5
"""The same, for a spot that recurs in several."""
MANY = 8
SAME_SIZE = 0.25
LIKENESS = 1.5
"""One aperture makes all specks' shadows one size. If many sure spots agree on it, others of that size gain by this."""
HOT_PIXEL_RADIUS = 0.5


class Spot(NamedTuple):
    x: float
    y: float
    radius: float
    clarity: float

    def pixels(self, shape: tuple[int, int]) -> np.ndarray:
        """The flat indices of a disc that takes in its soft edge."""
        x, y, reach = int(self.x), int(self.y), round(1.9 * self.radius + 2)
        rows, columns = np.mgrid[(Box(y, x, y + 1, x + 1).grown(reach) & Box(0, 0, *shape)).slices]
        return (rows * shape[1] + columns)[np.hypot(rows - y, columns - x) <= reach]


def find_spots(photo: Photo, control: Control | None = None, least: float = SURE) -> list[Spot]:
    if photo.pixels.dtype == np.uint8 and photo.space.model == "rgb":  # its profile makes no difference here
        photo = Photo(photo.pixels)
    control = control or Control()
    rgb = photo.preview(LONGEST_SIDE)
    scale = photo.box.width / rgb.shape[1]
    image = rgb
    spots = list[Spot]()
    for octave in range(5):
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32, copy=False)
        for sigma in (2.0, 2.8):
            for x, y, roughness in _dips(grey, sigma):
                control.check()
                if (spot := _examine(image, x, y, sigma, roughness)) and spot.clarity >= FAINT:
                    zoom = scale * 2**octave
                    spots.append(Spot(spot.x * zoom, spot.y * zoom, spot.radius * zoom, spot.clarity))
        control.reached(1 - 0.4 ** (octave + 1))
        if min(image.shape[:2]) < 64:
            break
        height = len(image) // 2
        width = image.shape[1] // 2
        bands = [image[top : min(top + BAND, 2 * height), : 2 * width] for top in range(0, 2 * height, BAND)]
        image = np.vstack([resize(band.astype(np.float32), (len(band) // 2, width)) for band in bands])
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda spot: -spot.clarity):
        if not any(_same(spot, other) for other in kept):
            kept.append(spot)
    shadows = [spot for spot in kept if not _opaque(rgb, *(value / scale for value in spot[:3]))]
    return [spot for spot in _favouring_usual_size(shadows) if spot.clarity >= least]


def _favouring_usual_size(spots: list[Spot]) -> list[Spot]:
    radii = np.array([spot.radius for spot in spots])
    sure = np.array([spot.clarity >= SURE for spot in spots], bool)
    if not sure.any():
        return spots
    usual = np.abs(radii / np.median(radii[sure]) - 1) < SAME_SIZE
    if usual[sure].sum() < max(MANY, 0.75 * sure.sum()):
        return spots
    return [s._replace(clarity=LIKENESS * s.clarity) if alike else s for s, alike in zip(spots, usual, strict=True)]


def _opaque(rgb: np.ndarray, x: float, y: float, radius: float) -> bool:
    """A small black thing, such as a distant bird, looks like a soft shadow once the picture is shrunk."""
    patch = rgb[(Box(int(y), int(x), int(y) + 1, int(x) + 1).grown(round(2.5 * radius)) & Box.of(rgb)).slices].mean(2)
    return bool(np.percentile(patch, 0.5) < 0.4 * np.median(patch))


def find_fixed_spots(paths: Sequence[Path], control: Control | None = None) -> tuple[list[Spot], tuple[int, int]]:
    """Return the dust and hot pixels that stay in place across photos, and the sensor's height and width, unrotated."""
    control = control or Control()
    groups = list[list[Spot]]()
    shape = None
    bright_points = []

    def look(path: Path) -> tuple[tuple[int, int], list[Spot], np.ndarray] | InputError:
        try:
            photo = read_photo(path).photo
        except InputError as error:
            return error
        photo = Photo(as_stored(photo.pixels, sensor_orientation(str(path)) or 1), photo.space)
        points = hot_pixels.bright_points(levels_of(photo, control.alone()))
        return photo.box.shape, find_spots(photo, control.alone(), FAINT), points

    for number, (path, found) in enumerate(zip(paths, control.ahead(look, paths, AT_ONCE), strict=True), 1):
        control.reached(number / len(paths))
        if isinstance(found, InputError):
            control.notify(f"skipped {found}")
            continue
        if found[0] != (shape := shape or found[0]):
            control.notify(f"skipped {path}: it is not {shape[1]} x {shape[0]} like the first")
            continue
        bright_points.append(found[2])
        for spot in found[1]:
            if group := next((group for group in groups if _same(spot, group[0], 0.6)), None):
                group.append(spot)
            else:
                groups.append([spot])
    if shape is None:
        raise InputError("there is no readable photo to look for dust in")
    count = len(bright_points)
    # Dust shows only where a photo is smooth, so it need not be seen in most of them.
    fixed = [g for g in groups if len(g) >= max(2, count / 5) or (count == 1 and g[0].clarity >= SURE)]
    spots = [Spot(*np.median(group, 0).tolist())._replace(radius=max(s.radius for s in group)) for group in fixed]
    hot = [Spot(x + 0.5, y + 0.5, HOT_PIXEL_RADIUS, SURE) for x, y in hot_pixels.fixed_points(bright_points, shape)]
    return spots + hot, shape


def sample_folder(folder: Path, most: int = 24) -> list[Path]:
    """Up to `most` of a folder's photos, spread evenly through it."""
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in READABLE_SUFFIXES and not p.name.startswith("."))
    return paths[:: len(paths) // (most + 1) + 1]


def to_mask(spots: Sequence[Spot], shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for spot in spots:
        mask.ravel()[spot.pixels(shape)] = True
    return mask


def _same(a: Spot, b: Spot, reach: float = 1.5) -> bool:
    return bool((a.x - b.x) ** 2 + (a.y - b.y) ** 2 < (reach * max(a.radius, b.radius)) ** 2)


def _dips(grey: np.ndarray, sigma: float) -> Iterator[tuple[int, int, float]]:
    """Yield the dark blobs of about this size that stand out from the others near them, and how rough it is there."""
    margin = round(18 * sigma)
    for top in range(0, len(grey), BAND):  # a band stays in the processor's cache
        first = max(top - margin, 0)
        band = grey[first : top + BAND + margin]
        wide, narrow = (cv2.GaussianBlur(band, (round(6 * s) | 1,) * 2, s) for s in (1.6 * sigma, sigma))
        dip = cv2.subtract(wide, narrow)
        size = np.abs(dip)
        least = 4 * cv2.blur(size, (round(14 * sigma) | 1,) * 2) + 0.15
        for place in np.flatnonzero(dip >= np.maximum(least, cv2.dilate(dip, np.ones((7, 7), np.uint8)))).tolist():
            y, x = divmod(place, dip.shape[1])
            here = Box(y, x, y + 1, x + 1)
            if top <= first + y < top + BAND and least[y, x] < ROUGHEST * (band[y, x] + 30):
                around = np.sort(size[(here.grown(round(12 * sigma)) & Box.of(dip)).slices][::2, ::2], axis=None)
                if (roughness := float(around[len(around) // 2])) < 0.003 * (band[y, x] + 30):
                    yield x, first + y, roughness


@lru_cache(16)
def _surroundings(box: Box, radius: float) -> tuple[np.ndarray, ...]:
    """For the pixels of a `box` around the origin: where they are, and how a smooth ground is fitted to the ring."""
    down, across = np.mgrid[box.slices].reshape(2, -1) / radius
    away = np.hypot(down, across)
    ring, core = np.flatnonzero((away > 1.8) & (away < 3.3)), np.flatnonzero(away < 0.7)
    terms = np.stack([np.ones_like(away), down, across, down * down, across * across, down * across], 1)
    return down, across, away, ring, core, terms, np.linalg.pinv(terms[ring])


def _examine(image: np.ndarray, x: int, y: int, sigma: float, roughness: float) -> Spot | None:
    """Fit a smooth ground around the place, and ask whether what is left is a round shadow and little else."""
    radius = 1.8 * sigma
    square = Box(y, x, y + 1, x + 1).grown(round(3.2 * radius))
    if (box := square & Box.of(image)).area < 0.6 * square.area:
        return None
    patch = blur(image[box.slices].astype(np.float32), 0.4 * sigma).reshape(-1, 3)
    down, across, away, ring, core, terms, fit = _surroundings(box.moved(-y, -x), radius)
    ground = terms @ (fit @ patch[ring])
    shadow = (ground - patch) @ np.full(3, 1 / 3)
    depth = shadow[core].mean()
    uneven = shadow[ring].std()
    if depth < FAINT * (uneven + 2 * roughness + 0.12):
        return None
    dimming = (ground - patch)[core].mean(0) / (ground[core].mean(0) + 20)
    if not (0.012 < dimming.mean() < 0.55 and np.ptp(dimming) < 0.8 * dimming.mean()):
        return None
    # Whatever does not depend on the distance from the shadow's centre counts against it.
    inside = away <= 1.8
    weights = shadow[inside].clip(0) ** 2
    centre = np.average(np.stack([down, across])[:, inside], 1, weights + 1e-9)
    rings = np.vander(np.hypot(down - centre[0], across - centre[1])[inside], 5)
    lopsided = shadow[inside] - rings @ np.linalg.lstsq(rings, shadow[inside], rcond=None)[0]
    clarity = depth / (max(uneven, 0.8 * lopsided.std()) + 2 * roughness + 0.12)
    size = radius * (np.count_nonzero(shadow[inside] > depth / 2) / np.count_nonzero(away < 1)) ** 0.5
    return Spot(x + 0.5 + centre[1] * radius, y + 0.5 + centre[0] * radius, size, float(clarity))
