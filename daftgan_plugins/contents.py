"""The files that make each plug-in, as its host wants them laid out."""

from __future__ import annotations

import json
from pathlib import Path

from .program import RECORDED_COMMAND

SOURCE = Path(__file__).parent
GIMP_NAME = "daftgan-fill"
KRITA_NAME = "daftgan_fill"
_SHARED = ("__init__.py", "program.py", "fill.py")
_GIMP_START = """#!/usr/bin/env python3
from daftgan_plugins.gimp.procedures import main

main()
"""
_KRITA_START = """from .krita.docker import register

register()
"""
_KRITA_ENTRY = f"""[Desktop Entry]
Type=Service
ServiceTypes=Krita/PythonPlugin
X-KDE-Library={KRITA_NAME}
X-Python-2-Compatible=false
Name=DAFT-GAN Fill
Comment=Fills the selection, or finds and removes people, wires, dust and text
"""


def gimp_files(command: list[str]) -> dict[str, str]:
    """Return each file's text, by its path in GIMP's plug-ins folder. `command` starts the program."""
    package = _package("gimp", f"{GIMP_NAME}/daftgan_plugins", command)
    return {**package, f"{GIMP_NAME}/{GIMP_NAME}.py": _GIMP_START}


def krita_files(command: list[str] | None) -> dict[str, str]:
    """The same for Krita's pykrita folder. Without a `command`, the plug-in looks for the program."""
    package = _package("krita", KRITA_NAME, command)
    return {**package, f"{KRITA_NAME}/__init__.py": _KRITA_START, f"{KRITA_NAME}.desktop": _KRITA_ENTRY}


def _package(host: str, folder: str, command: list[str] | None) -> dict[str, str]:
    paths = [*(SOURCE / name for name in _SHARED), *sorted(SOURCE.glob(f"{host}/*.py"))]
    files = {f"{folder}/{path.relative_to(SOURCE).as_posix()}": path.read_text(encoding="utf-8") for path in paths}
    if command:
        files[f"{folder}/{RECORDED_COMMAND}"] = json.dumps(command)
    return files
