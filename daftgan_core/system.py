"""What the program needs of the system around it."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_MMAP_MAX = -4
_ODD_NAMES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
}


def data_folder() -> Path:
    """For the program's own files, such as downloaded models. It may not exist yet."""
    return user_data_path("daftgan", appauthor=False)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def own_command() -> list[str]:
    """How to start `daftgan` as a child process."""
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("daftgan"))]
    return [sys.executable, "-P", "-m", "daftgan_core.cli.main"]


def is_running(process: int) -> bool:
    """Another user's process counts as running."""
    try:
        if sys.platform == "win32":  # os.kill would end it
            import _winapi

            _winapi.CloseHandle(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process))
        else:
            os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Return standard input and output under other descriptors, out of every library's reach.

    What a library prints would land among the answers. And on Windows, loading a DLL hangs while another thread
    waits on standard input.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def preload_torch() -> None:
    """Load torch's largest library without holding the GIL. Importing torch would hold it, and freeze a window."""
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        library = Path(spec.origin).parent / "lib" / "libtorch_cpu.so"
        ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc gives every large block back as it is freed. A large network then spends a quarter of its time on pages."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for option, value in ((_MMAP_MAX, 0), (_TRIM_THRESHOLD, 2**31 - 1), (_MMAP_THRESHOLD, 32 << 20)):
        libc.mallopt(option, value)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, 65_536)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


def debian_package(library: str) -> str:
    """Debian names a package after its library: libxcb-cursor.so.0 is in libxcb-cursor0."""
    name, _, version = library.lower().partition(".so.")
    return _ODD_NAMES.get(library, f"{name}{'-' * name[-1].isdigit()}{version}")


def window_problem() -> str | None:
    """Say why no window could open. Qt would abort the process."""
    if sys.platform != "linux":
        return None
    chosen = os.environ.get("QT_QPA_PLATFORM", "").partition(":")[0]
    x11 = chosen == "xcb" or not (chosen or os.environ.get("WAYLAND_DISPLAY"))
    spec = find_spec("PySide6")
    qt = Path(spec.origin if spec and spec.origin else "").parent / "Qt"
    for library in (qt / "lib" / "libQt6Gui.so.6", *([qt / "plugins" / "platforms" / "libqxcb.so"] if x11 else [])):
        try:
            ctypes.CDLL(str(library))
        except OSError as error:
            listed = subprocess.run(["/usr/bin/env", "ldd", library], capture_output=True, text=True).stdout
            missing = sorted(set(re.findall(r"(\S+) => not found", listed))) or [str(error).partition(":")[0]]
            packages = " ".join(dict.fromkeys(map(debian_package, missing)))
            return f"the window needs {', '.join(missing)}. On Debian or Ubuntu: sudo apt install {packages}"
    if x11 and not os.environ.get("DISPLAY"):
        return "there is no display to open a window on: DISPLAY is not set"
    return None
