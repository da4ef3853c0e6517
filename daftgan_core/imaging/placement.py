"""Where a picture lies on a canvas: shifted, turned, flipped or scaled. (0, 0) is the first pixel's corner."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box

Reader = Callable[[Box], np.ndarray]
CUBIC_REACH = 2


class Placement(NamedTuple):
    """The picture's x, y is at `a x + b y + left`, `c x + d y + top` on the canvas."""

    a: float = 1
    b: float = 0
    left: float = 0
    c: float = 0
    d: float = 1
    top: float = 0

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Placement":
        """Numbers that are all but whole are made so, so that a change and its reverse cancel exactly."""
        values = np.asarray(matrix, float)[:2].ravel()
        return cls(*np.where(np.abs(values - np.rint(values)) < 1e-6, np.rint(values) + 0.0, values).tolist())

    @classmethod
    def shift(cls, down: float, right: float) -> "Placement":
        return cls(left=right, top=down)

    @classmethod
    def around(cls, x: float, y: float, degrees: float = 0, across: float = 1, down: float = 1) -> "Placement":
        """Scale, and then turn clockwise, about a point."""
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turn = cls(cosine * across, -sine * down, 0, sine * across, cosine * down, 0)
        return cls.shift(-y, -x).then(turn).then(cls.shift(y, x))

    @property
    def matrix(self) -> np.ndarray:
        return np.array([self[:3], self[3:], (0, 0, 1)], float)

    @property
    def inverse(self) -> "Placement":
        return Placement.of(np.linalg.inv(self.matrix))

    @property
    def is_exact(self) -> bool:
        """Whether pixels land on pixels, so that none is interpolated."""
        square = sorted((abs(self.a) + abs(self.d), abs(self.b) + abs(self.c))) == [0, 2] and self.scale == 1
        return square and all(float(value).is_integer() for value in self)

    @property
    def is_shift(self) -> bool:
        return self == Placement.shift(self.top, self.left)

    @property
    def scale(self) -> float:
        return math.sqrt(abs(self.a * self.d - self.b * self.c))

    def then(self, other: "Placement") -> "Placement":
        return Placement.of(other.matrix @ self.matrix)

    def points(self, points: np.ndarray) -> np.ndarray:
        """Move N x 2 points, as x and y."""
        return np.asarray(points @ self.matrix[:2, :2].T + (self.left, self.top))

    def corners(self, box: Box) -> np.ndarray:
        """Clockwise from its top left."""
        return self.points(np.array(box, float)[[1, 0, 3, 0, 3, 2, 1, 2]].reshape(4, 2))

    def bounds(self, box: Box) -> Box:
        corners = self.corners(box).round(6)
        (left, top), (right, bottom) = np.floor(corners.min(0)), np.ceil(corners.max(0))
        return Box(int(top), int(left), int(bottom), int(right))

    def covers(self, picture: Box, box: Box) -> np.ndarray:
        """Which pixels of the canvas's `box` have their centres on the `picture`."""
        ys, xs = np.ogrid[box.slices]
        a, b, left, c, d, top = np.array(self.inverse, np.float32)
        xs, ys = (xs + 0.5).astype(np.float32), (ys + 0.5).astype(np.float32)
        x, y = a * xs + (b * ys + left), c * xs + (d * ys + top)
        return np.asarray((x >= picture.left) & (x < picture.right) & (y >= picture.top) & (y < picture.bottom))

    def turned(self, array: np.ndarray) -> np.ndarray:
        """A view of `array`, flipped and turned as an exact placement does it."""
        view = array if self.a else array.swapaxes(0, 1)
        return view[:: int(self.c + self.d), :: int(self.a + self.b)]

    def sample(self, read: Reader, picture: Box, box: Box) -> np.ndarray:
        """Return the canvas's `box`, which the `picture` must touch. Past its edge, the edge continues."""
        if self.is_exact:
            placed = self.bounds(picture) & box
            pixels = self.turned(read(self.inverse.bounds(placed)))
            before, after = np.subtract(placed[:2], box[:2]), np.subtract(box[2:], placed[2:])
            return np.pad(pixels, [*zip(before, after, strict=True), *[(0, 0)] * (pixels.ndim - 2)], "edge")
        sigmas, radii = self._blur
        needed, matrix = self._lookup(picture, box)
        pixels = read(needed)
        planes = []
        for part in np.array_split(np.atleast_3d(pixels), -(-np.atleast_3d(pixels).shape[2] // 4), 2):
            part = np.ascontiguousarray(part)
            if any(radii):
                part = cv2.GaussianBlur(part, [2 * radius + 1 for radius in radii], sigmas[0], sigmaY=sigmas[1])
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            planes.append(cv2.warpAffine(part, matrix, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE))
        return np.dstack(planes).reshape(*box.shape, *pixels.shape[2:])

    @property
    def reach(self) -> int:
        """How far `sample` looks around a place, in the picture's pixels."""
        return 0 if self.is_exact else CUBIC_REACH + max(self._blur[1])

    def touched(self, read: Reader, picture: Box, box: Box) -> np.ndarray:
        """Which pixels of the canvas's `box` `sample` makes, even in part, from those where `read` is true."""
        needed, matrix = self._lookup(picture, box)
        across, down = (2 * (CUBIC_REACH + radius) + 1 for radius in self._blur[1])
        near = cv2.dilate(read(needed).astype(np.uint8), np.ones((down, across), np.uint8))
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(near, matrix, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE).view(bool)

    @property
    def _blur(self) -> tuple[list[float], list[int]]:
        """Shrinking without a blur would alias. Its sigmas and radii, across and down."""
        sigmas = [0.42 * max(float(np.dot(row, row)) - 1, 0) ** 0.5 for row in self.inverse.matrix[:2, :2]]
        return sigmas, [math.ceil(3 * sigma) if sigma > 0.2 else 0 for sigma in sigmas]

    def _lookup(self, picture: Box, box: Box) -> tuple[Box, np.ndarray]:
        """The part of the `picture` that the canvas's `box` is made from, and the matrix from the one to the other."""
        needed = self.inverse.bounds(box).grown(self.reach + 1) & picture
        back = Placement.shift(box.top + 0.5, box.left + 0.5).then(self.inverse)
        return needed, back.then(Placement.shift(-needed.top - 0.5, -needed.left - 0.5)).matrix[:2]


UNMOVED = Placement()
