"""A first fill that continues edges: straight lines across the hole, between places that look alike."""

from functools import partial

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, resize, spread
from daftgan_core.inference.control import Control
from daftgan_core.kernels import bridging


def bridged(
    image: np.ndarray, known: np.ndarray, control: Control, favour: float = 0, degrees: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Fill a small `image` in working colours, giving lines at `degrees` the `favour`.

    Also return the variance of each pixel's lines.
    """
    filled = spread(image, known)
    doubt = np.zeros(known.shape, np.float32)
    soft = blur(filled[..., :3], 0.7)
    down, across = (cv2.Sobel(soft, -1, x, 1 - x, ksize=1, scale=0.5) for x in (0, 1))
    inside = (depth(known) > 1.5) + np.float32(1e-4)  # on the border, gradients are partly of the smooth fill
    pairs = (down, down), (down, across), (across, across)
    products = np.dstack([cv2.transform(a * b, np.ones((1, 3))) * inside for a, b in pairs])
    tensor = blur(products, 2) / blur(inside, 2)[..., None]
    smooth = blur(filled, 1)
    deep = depth(~known)
    control.bands(
        partial(bridging.bridge, filled, doubt, smooth, tensor, deep, favour, np.radians(degrees)), len(filled), 16
    )
    return filled, doubt


def shrunk(
    image: np.ndarray, known: np.ndarray, shape: tuple[int, ...], enough: float
) -> tuple[np.ndarray, np.ndarray]:
    """Average only the `known` pixels down to `shape`. A small pixel is known when `enough` of it is."""
    share = resize(known.astype(np.float32), shape)
    small = resize(image.astype(np.float32) * known[..., None], shape) / np.maximum(share, 1e-6)[..., None]
    return small, share >= min(enough, share.max())
