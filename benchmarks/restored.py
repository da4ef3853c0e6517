"""The manual's picture of a restored scan: a sample photo, toned and damaged by drawing, beside its result.

python benchmarks/restored.py docs/images/restored.jpg
"""

import sys

import cv2
import numpy as np
from common import read

from daftgan_core import Inpainter, resources
from daftgan_core.training.marks import defects

SHAPE = 520, 760
MARGIN = defects.SIDE

random = np.random.default_rng(11)
grey = cv2.resize(read(resources.samples()[0]), SHAPE[::-1], interpolation=cv2.INTER_AREA).mean(2)
grey = cv2.GaussianBlur(grey + random.normal(0, 6, SHAPE), (0, 0), 0.6)
toned = grey[..., None] * (0.8, 0.74, 0.62) + (36, 26, 18)
sheet = np.zeros(np.add(SHAPE, 2 * MARGIN), np.float32)
for draw, count in ((defects.speck, 70), (defects.hair, 5), (defects.scratch, 3), (defects.crack, 6)):
    for _ in range(count):
        shape = draw(random)
        top, left = random.integers(SHAPE) + MARGIN - len(shape) // 2
        part = sheet[top : top + len(shape), left : left + len(shape)]
        np.maximum(part, shape * random.uniform(0.5, 1), out=part)
opacity = sheet[MARGIN:-MARGIN, MARGIN:-MARGIN, None]
before = (toned + opacity * ((250, 244, 228) - toned)).clip(0, 255).astype(np.uint8)
after = Inpainter().remove(before, "dust and scratches")
cv2.imwrite(sys.argv[1], np.hstack([before, after])[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
