"""Small image operations that OpenCV lacks, or spells awkwardly. All keep a channel axis of length 1."""

import cv2
import numpy as np


def resize(image: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Resize to `shape`'s height and width, averaging when that shrinks it."""
    if image.ndim == 3 and image.shape[2] > 4:  # OpenCV's limit
        return np.dstack([resize(part, shape, enlarge) for part in (image[..., :4], image[..., 4:])])
    shrinks = shape[0] <= image.shape[0] and shape[1] <= image.shape[1]
    resized = cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA if shrinks else enlarge)
    return resized.reshape(*shape[:2], *image.shape[2:])


def remapped(image: np.ndarray, places: np.ndarray, how: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Read `image` at H x W x 2 `places`, as x and y. Past its edge, the edge continues."""
    if image.ndim == 3 and image.shape[2] > 4:  # OpenCV's limit
        return np.dstack([remapped(part, places, how) for part in (image[..., :4], image[..., 4:])])
    read = cv2.remap(image, places, None, how, borderMode=cv2.BORDER_REPLICATE)
    return read.reshape(*places.shape[:2], *image.shape[2:])


def reduced_mask(mask: np.ndarray, shape: tuple[int, ...], step: int = 1) -> np.ndarray:
    """Shrink a boolean mask to `shape`, reading every `step`-th pixel. A pixel is set if any of those under it is."""
    return resize(mask[::step, ::step].view(np.uint8) * np.uint8(255), shape) > 0


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma).reshape(image.shape)


def local_mean(values: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """Blur H x W x C `values`, counting each by its `weight`. Where nothing near has any, further ones count."""
    weight = weight.astype(np.float32)[..., None] + np.float32(1e-7)
    weighted = np.dstack([values * weight, weight])
    sums = blur(weighted, sigma) + 0.02 * blur(weighted, 4 * sigma) + 1e-4 * weighted.mean((0, 1))
    return np.asarray(sums[..., :-1] / sums[..., -1:])


def dilate(mask: np.ndarray, pixels: int) -> np.ndarray:
    """Widen a boolean mask by a square."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest one outside a boolean mask."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def spread(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Push-pull: keep H x W x C `values` where H x W `weight` is 1, and continue them smoothly where it is 0."""
    share = weight.astype(np.float32)[..., None]
    return _pull(values.astype(np.float32, copy=False) * share, share)


def _pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if max(weight.shape[:2]) <= 2:
        mean = weighted.sum((0, 1)) / max(float(weight.sum()), 1e-12)
        return np.asarray(weighted + (1 - weight) * mean)
    total, share = (np.atleast_3d(cv2.pyrDown(x)) for x in (weighted, weight))
    boost = np.minimum(2, 1 / np.maximum(share, 1e-12))  # a thin rim keeps its say at every scale
    coarse = cv2.pyrUp(_pull(total * boost, share * boost), dstsize=weight.shape[1::-1])
    return np.asarray(weighted + (1 - weight) * coarse.reshape(weighted.shape))
