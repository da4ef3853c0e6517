"""The kernels are built twice on x86-64."""

import os
import subprocess
import sys

import pytest

from daftgan_core.kernels import matching

FILL = """
import hashlib, sys, cv2
cv2.checkHardwareSupport = lambda feature: sys.argv[1] == "avx2"
from daftgan_core import Inpainter
from daftgan_core.kernels import matching
from tests.helpers import disc, scene
filled = Inpainter().fill(scene(300, 400), disc((300, 400), radius=70))
print("avx2" in matching.__file__, hashlib.sha256(filled).hexdigest())
"""


@pytest.mark.skipif("avx2" not in matching.__file__, reason="this processor runs only one build")
def test_both_builds_give_the_same_pixels():
    root = os.path.join(os.path.dirname(__file__), "../../..")
    wide, plain = (
        subprocess.check_output([sys.executable, "-c", FILL, build], cwd=root, text=True).split()
        for build in ("avx2", "plain")
    )
    assert (wide[0], plain[0]) == ("True", "False") and wide[1] == plain[1]
