"""Between an engine's picture, the window, and small copies of the window."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.working import Working
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window


class Grid(NamedTuple):
    """Square cells of `step` pixels of the photo, from its pixel `top`, `left`."""

    top: int
    left: int
    step: float
    shape: tuple[int, ...]

    @classmethod
    def over(cls, box: Box, step: float = 1) -> "Grid":
        return cls(box.top, box.left, step, tuple(int(-(-side // step)) for side in box.shape))

    def sample(self, picture: np.ndarray, box: Box) -> np.ndarray:
        """Return `picture`, which covers `box` of the photo, in these cells. Past its edge, the edge continues."""
        scales = np.divide(picture.shape[:2], box.shape)
        if (scales * self.step).max() > 1.01:  # interpolating alone would alias
            picture = resize(picture, tuple(np.ceil(box.shape * np.minimum(scales, 1 / self.step)).astype(int)))
            scales = np.divide(picture.shape[:2], box.shape)
        if picture.ndim == 3 and picture.shape[2] > 4:  # OpenCV's limit
            return np.dstack([self.sample(part, box) for part in (picture[..., :4], picture[..., 4:])])
        down, across = scales * (np.subtract((self.top, self.left), box[:2]) + self.step / 2) - 0.5
        matrix = np.array([[scales[1] * self.step, 0, across], [0, scales[0] * self.step, down]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(picture, matrix, self.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return warped.reshape(*self.shape, *picture.shape[2:])


def in_working_colours(picture: Photo, window: Window, working: Working) -> np.ndarray:
    """Return its colours, without the texture channel."""
    colours = np.nan_to_num(to_unit(picture.pixels[..., : picture.space.channels]), posinf=1, neginf=0)
    if picture.space != window.space:
        colours = window.space.from_srgb(picture.space.to_srgb(colours))
    return np.ascontiguousarray(working.encode(colours)[..., :-1])


def nearest(wanted: np.ndarray, known: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `wanted`, return the places of the `count` nearest rows of `known`, and their distances."""
    count = min(count, len(known))
    distances, places = cv2.batchDistance(wanted, known, cv2.CV_32F, normType=cv2.NORM_L2, K=count)
    return places, distances
