"""The inner loops: Python that Cython compiles when the package is built. They release the GIL.

On x86-64 each module is built twice, and the build in avx2/ is imported if the processor can run it. Both give the same
results. After editing one, run `scripts/setup dev`.

A kernel that takes `first` and `last` works on that band of rows, and writes nothing that another band reads. So bands
can run on any number of threads, in any order.
"""

import os

import cv2

_AVX2 = 11
"""OpenCV's number for it."""

if cv2.checkHardwareSupport(_AVX2):
    __path__.insert(0, os.path.join(__path__[0], "avx2"))
