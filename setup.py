"""What pyproject.toml cannot say: the compiled kernels, and resources/ travelling as daftgan_core/data."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

DIRECTIVES = {
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "infer_types": True,
    "show_performance_hints": False,
}
MSVC = sys.platform == "win32"
# Without fused multiply-adds, both builds round alike.
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-wrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
BUILDS = {"daftgan_core.kernels": FLAGS}
if sysconfig.get_platform().endswith(("x86_64", "amd64")):
    BUILDS["daftgan_core.kernels.avx2"] = [*FLAGS, "/arch:AVX2" if MSVC else "-mavx2"]


def kernels(package: str, flags: list[str]) -> list[Extension]:
    extensions = [
        Extension(
            f"{package}.{source.stem}",
            [source.as_posix()],
            extra_compile_args=flags,
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
        )
        for source in sorted(Path("daftgan_core/kernels").glob("*.py"))
        if "import cython" in source.read_text("utf-8")
    ]
    return cythonize(extensions, compiler_directives=DIRECTIVES, build_dir=f"build/{package}", quiet=True)


setup(
    packages=[*find_packages(include=["daftgan_*"]), "daftgan_core.data", "daftgan_core.data.samples"],
    package_dir={"daftgan_core.data": "resources"},
    package_data={
        "daftgan_core": ["py.typed"],
        "daftgan_core.kernels": ["*.pxd"],
        "daftgan_core.data": ["*.*"],
        "daftgan_core.data.samples": ["*.*"],
    },
    ext_modules=[extension for package, flags in BUILDS.items() for extension in kernels(package, flags)],
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": os.cpu_count()}},
)
