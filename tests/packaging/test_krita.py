import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from daftgan_core.formats.photos import plain_source, write_photo
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo
from tests.helpers import scene

IMPORTER = Path("/usr/share/krita/pykrita/plugin_importer/plugin_importer.py")
pytestmark = pytest.mark.skipif(not (IMPORTER.exists() and shutil.which("xvfb-run")), reason="needs Krita and Xvfb")


def test_the_plug_in_inside_krita(tmp_path, inpainter):
    plugin = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "build.py"))["krita_plugin"](tmp_path)
    (resources := tmp_path / ".local" / "share" / "krita").mkdir(parents=True)
    importer = runpy.run_path(str(IMPORTER), {"i18n": str})["PluginImporter"](
        str(plugin), str(resources), lambda _: True
    )
    assert [entry["name"] for entry in importer.import_all()] == ["daftgan_fill"]

    plugins = resources / "pykrita"
    (plugins / "driver").mkdir()
    shutil.copy(Path(__file__).with_name("krita_driver.py"), plugins / "driver" / "__init__.py")
    (plugins / "driver.desktop").write_text(
        (plugins / "daftgan_fill.desktop").read_text().replace("daftgan_fill", "driver")
    )
    (tmp_path / ".config").mkdir()
    (tmp_path / ".config" / "kritarc").write_text("[python]\nenable_daftgan_fill=true\nenable_driver=true\n")
    wide = imagecodecs.cms_profile(
        "rgb", whitepoint=[0.3457, 0.3585, 1], primaries=[0.73, 0.27, 1, 0.16, 0.84, 1, 0.04, 0.01, 1], gamma=1.8
    )
    photos = {bits: Photo(scene(260, 330, 3, f"u{bits // 8}"), ColourSpace("rgb", bytes(wide))) for bits in (8, 16)}
    for bits, photo in photos.items():
        write_photo(tmp_path / f"{bits}.png", photo, plain_source(photo))

    environment = {
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "DRIVER_FOLDER": str(tmp_path),
        "PATH": f"/usr/bin:/bin:{Path(sys.executable).parent}",
    }
    with subprocess.Popen(["xvfb-run", "-a", "krita", "--nosplash"], env=environment, start_new_session=True) as krita:
        deadline = time.monotonic() + 120
        while krita.poll() is None and time.monotonic() < deadline and not (tmp_path / "seen.json").exists():
            time.sleep(0.2)
        time.sleep(0.2)
        os.killpg(krita.pid, signal.SIGTERM)
    seen = json.loads((tmp_path / "seen.json").read_text())

    assert seen.get("error") is None
    assert seen["no selection"] == "Select what to fill first." and "CMYKA" in seen["cmyk"]
    hole = np.zeros((260, 330), bool)
    hole[80:190, 100:220] = True
    for bits, photo in photos.items():
        assert seen[str(bits)]["layers"] == [["red flower (seed 5)", True, True], ["red flower (seed 6)", False, True]]
        shown = np.fromfile(tmp_path / f"{bits}.raw", photo.pixels.dtype).reshape(260, 330, 4)[..., 2::-1]
        assert np.array_equal(shown, next(inpainter.variants(photo, hole, "red flower", [5])).pixels)
    assert seen["8"]["child"] == seen["16"]["child"]
    assert (
        seen["cancel"] == ["Cancelled.", 0]
        and "stopped unexpectedly" in seen["crash"][0]
        and seen["after the crash"] == 2
    )
