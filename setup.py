"""What pyproject.toml cannot say: the compiled loops, and resources/ travelling as daftgan_core/data."""

import sys
from glob import glob

from setuptools import Extension, find_packages, setup

LOOPS = {
    "daftgan_core.detail._patches": "daftgan_core/detail/native/*",
    "daftgan_core.formats.codecs._huffman": "daftgan_core/formats/codecs/_huffman",
}

setup(
    packages=[*find_packages(include=["daftgan_*"]), "daftgan_core.data", "daftgan_core.data.samples"],
    package_dir={"daftgan_core.data": "resources"},
    package_data={"daftgan_core": ["py.typed"], "daftgan_core.data": ["*.*"], "daftgan_core.data.samples": ["*.*"]},
    ext_modules=[
        Extension(
            name,
            sorted(glob(f"{files}.c")),
            depends=glob(f"{files}.h"),
            extra_compile_args=["/O2"] if sys.platform == "win32" else ["-O3", "-fno-wrapv", "-ffp-contract=off"],
            py_limited_api=True,
        )
        for name, files in LOOPS.items()
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
