"""What the tests of both plug-ins and of the pipe share."""

import cv2
import numpy as np

WIDE_WHITE = 0.3457, 0.3585
WIDE_CORNERS = [(0.73, 0.27), (0.16, 0.84), (0.04, 0.01)]
"""A colour space far from sRGB, so that a conversion on the way would show."""


def sky_with_wire():
    """Returns the picture, and where the wire is."""
    sky = np.random.default_rng(0).normal((140, 175, 230), 1.5, (300, 450, 3)).astype(np.uint8)
    picture = cv2.line(sky.copy(), (0, 90), (449, 140), (30, 30, 35), 2, cv2.LINE_AA)
    return picture, (picture != sky).any(2)
