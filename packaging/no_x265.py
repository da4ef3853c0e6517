"""Takes the HEVC encoder out of a bundle.

pillow-heif's libheif is linked to x265, which is under the GPL. HEIC is only ever read here, so a library of the
same name, whose functions do nothing, takes its place.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def replace_encoder(folder: Path, compiler: str = "gcc") -> list[Path]:
    """Return the libraries that were replaced."""
    libraries = [path for path in folder.rglob("libx265*") if not path.is_symlink()]
    for library in libraries:
        names = set(re.findall(rb"x265_api_get_\d+", library.read_bytes())) | {b"x265_cleanup"}
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "nothing.c")
            source.write_bytes(b"".join(b"void *%s() { return 0; }\n" % name for name in sorted(names)))
            library.unlink()
            subprocess.run([compiler, "-shared", "-fPIC", source, "-o", library, *_identity(library)], check=True)
    return libraries


def _identity(library: Path) -> list[str]:
    if sys.platform == "darwin":  # the loader compares versions
        return ["-install_name", f"@rpath/{library.name}", "-compatibility_version", "999", "-current_version", "999"]
    return [f"-Wl,-soname,{library.name}"] if ".so" in library.name else []
