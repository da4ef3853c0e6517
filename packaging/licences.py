"""Collects the licences of everything in a bundle."""

import ast
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

_LICENCE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)
COMMON = Path("/usr/share/common-licenses")


def collect(work: Path, folder: Path) -> None:
    """`work` is PyInstaller's build folder, whose tables say where each bundled file came from."""
    tables = (ast.literal_eval((work / name).read_text(encoding="utf-8")) for name in ("PYZ-00.toc", "COLLECT-00.toc"))
    sources = {Path(entry[1]) for table in tables for entry in table[-1] if entry[1]}
    listed = [f"Python {sys.version.split()[0]}: PSF-2.0"]
    for path in (Path(sys.base_prefix, "LICENSE.txt"), Path(ast.__file__).with_name("LICENSE.txt")):
        if path.exists():
            _copy(path, folder / "python" / path.name)
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        files = {Path(str(file.locate())): file for file in package.files or ()}
        if package.name != "daftgan" and (files.keys() & sources or package.name == "pyinstaller"):
            terms = (
                package.metadata.get("License-Expression")
                or (package.metadata.get("License") or "see its folder").splitlines()[0]
            )
            listed.append(f"{package.name} {package.version}: {terms}")
            for path, file in files.items():
                if _LICENCE.search(str(file)) and path.suffix not in (".py", ".pyc", ".h") and path.is_file():
                    _copy(path, folder / package.name / "-".join(file.parts[-3:]).lstrip("."))
        sources -= files.keys()
    if shutil.which("dpkg-query"):
        from_system = [path for path in sources if path.is_relative_to("/lib") or path.is_relative_to("/usr")]
        listed += _system_libraries({path.name for path in from_system if ".so" in path.name}, folder)
    listed.append("Icon fonts in QtAwesome: Apache-2.0, OFL-1.1, MIT and CC-BY-4.0, as its README lists them")
    listed.append("x265, which pillow-heif's licence names, is not included: libx265 here is an empty stand-in")
    note = "The LGPL libraries are separate files here and may be replaced. Their source is with their publishers."
    (folder / "README.txt").write_text("\n".join([*listed, "", note, ""]), encoding="utf-8")


def _system_libraries(names: set[str], folder: Path) -> list[str]:
    found = subprocess.run(
        ["dpkg-query", "-S", *(f"*/{name}" for name in names)], capture_output=True, text=True
    ).stdout
    packages = sorted({line.split(":")[0] for line in found.splitlines()})
    for package in packages:
        if (path := Path("/usr/share/doc", package, "copyright")).exists():
            _copy(path, folder / package / "copyright")
    shutil.copytree(COMMON, folder / "common-licenses")  # those files, and Qt, refer to these texts
    return [f"{package}: see its folder" for package in packages]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
