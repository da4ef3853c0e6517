"""Times the recolouring of a 1 MP thing, vivid or pale, in a 24 MP photo."""

import statistics
import sys
import time

import cv2
import numpy as np

from daftgan_core import Inpainter, resources

RADIUS = 564


def main() -> None:
    scene = cv2.resize(cv2.imread(str(resources.samples()[0]), cv2.IMREAD_COLOR_RGB), (6000, 4000))
    thing, mask = (
        cv2.circle(np.zeros((4000, 6000), np.uint8), (3000, 2000), r, 1, -1) > 0 for r in (RADIUS, RADIUS + 12)
    )
    shading = 0.8 + scene[thing][:, 1:2] / 1275
    inpainter = Inpainter()
    for name, paint in (("vivid", (230, 180, 30)), ("pale", (235, 235, 235))):
        scene[thing] = shading * paint
        times = []
        for _ in range(5):
            start = time.perf_counter()
            inpainter.fill(scene, mask, "make it blue")
            times.append(time.perf_counter() - start)
        print(f"{name}: first {times[0]:.2f} s, median {statistics.median(times):.2f} s")
    print("torch was imported" if "torch" in sys.modules else "torch was not imported")


if __name__ == "__main__":
    main()
