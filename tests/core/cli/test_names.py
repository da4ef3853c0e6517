"""Names, consoles and open files, which differ most between systems."""

import os
import subprocess
import sys

import numpy as np
import pytest

from daftgan_core import system
from daftgan_core.formats.photos import read_photo
from tests.helpers import disc, save, scene

NAME = "été 写真 😀"
# A path on Windows has at most 260 characters, unless a system setting is changed.
DEPTH = 2 if sys.platform == "win32" else 5


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "utf-8"])
def test_long_and_foreign_names_on_any_console(tmp_path, inpainter, encoding):
    (folder := tmp_path.joinpath(*[f"{NAME} {'x' * 50}"] * DEPTH)).mkdir(parents=True)
    photo, mask = save(folder / f"{NAME}.png", scene()), save(tmp_path / f"{NAME}.png", disc((96, 128)))
    for command in (
        ("fill", photo, "--mask", mask, "-o", folder / f"out {NAME}.tif"),
        ("batch", "--image", photo, "--mask", mask, "--output", folder / NAME, "--report", folder / f"{NAME}.csv"),
    ):
        subprocess.run([*system.own_command(), *command], env=os.environ | {"PYTHONIOENCODING": encoding}, check=True)
    for result in (folder / f"out {NAME}.tif", folder / NAME / f"{NAME}.png"):
        assert np.array_equal(read_photo(result).photo.pixels, inpainter.fill(scene(), disc((96, 128))))


@pytest.mark.skipif(sys.platform != "win32", reason="other systems can replace an open file")
def test_a_file_that_is_open_elsewhere_is_left_whole(daftgan, tmp_path):
    photo, mask = save(tmp_path / "a.png", scene()), save(tmp_path / "m.png", disc((96, 128)))
    with photo.open("rb") as held:
        before = held.read()
        status, said = daftgan("fill", photo, "--mask", mask, "-o", photo, "--overwrite")
    assert status == 1 and "open in another program" in said
    assert photo.read_bytes() == before and len(list(tmp_path.iterdir())) == 2
