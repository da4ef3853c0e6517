"""A black, silver or white car's paint has the colour of its glass, tyres and trim. A small network tells them apart.

corpus/train_car_paint.py makes it. OpenCV runs it, so torch is not loaded.
"""

import threading
from functools import cache

import cv2
import numpy as np

from daftgan_core import resources
from daftgan_core.imaging.filters import resize

SHAPE = 128, 224
SURE = 1.0
"""The log odds from which a picture is taken for a car's."""

_running = threading.Lock()


@cache
def _network() -> cv2.dnn.Net:
    # OpenCV cannot open every path on Windows.
    return cv2.dnn.readNetFromONNX(np.fromfile(resources.FOLDER / "car_paint.onnx", np.uint8))


def car_paint(grey: np.ndarray) -> np.ndarray | None:
    """Return the chance that each pixel is paint, or None unless a car fills the picture."""
    with _running:
        network = _network()
        network.setInput(resize(grey.clip(0, 1), SHAPE)[None, None])
        odds, is_car = network.forward(["paint", "is_car"])
        if is_car.item() < SURE:
            return None
        return np.asarray(0.5 + 0.5 * np.tanh(resize(odds[0, 0], grey.shape) / 2))
