import json
import os
import runpy
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from daftgan_core import system
from daftgan_core.cli import hosts
from daftgan_core.formats.photos import plain_source, write_photo
from daftgan_core.imaging.colour import ColourSpace, rgb_profile
from daftgan_core.imaging.photo import Photo
from daftgan_plugins.contents import krita_files
from tests.helpers import save, scene
from tests.packaging.pictures import WIDE_CORNERS, WIDE_WHITE, sky_with_wire

ROOT = Path(__file__).parents[2]
SRGB_CORNERS = (0.3127, 0.329), [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)]
IMPORTER = Path("/usr/share/krita/pykrita/plugin_importer/plugin_importer.py")
pytestmark = pytest.mark.skipif(not (IMPORTER.exists() and shutil.which("xvfb-run")), reason="needs Krita and Xvfb")


def test_kritas_importer_takes_the_zip(tmp_path):
    plugin = runpy.run_path(str(ROOT / "packaging" / "build.py"))["krita_plugin"](tmp_path)
    importer = runpy.run_path(str(IMPORTER), {"i18n": str})["PluginImporter"](
        str(plugin), str(tmp_path), lambda _: True
    )
    assert [entry["name"] for entry in importer.import_all()] == ["daftgan_fill"]
    plugins = tmp_path / "pykrita"
    assert {path.relative_to(plugins).as_posix(): path.read_text() for path in plugins.rglob("*.*")} == krita_files(
        None
    )


def with_alpha(pixels, opaque):
    return np.dstack([pixels, np.full(pixels.shape[:2], opaque, pixels.dtype)])


def test_the_plug_in_inside_krita(tmp_path, inpainter, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".local" / "share"))
    monkeypatch.setattr(hosts, "own_command", lambda: ["/usr/bin/env", f"PYTHONPATH={ROOT}", *system.own_command()])
    (tmp_path / ".config").mkdir()
    (tmp_path / ".config" / "kritarc").write_text("[python]\nenable_driver=true\n")
    (plugins,) = hosts.Krita().folders()
    hosts.Krita().install(plugins)

    (plugins / "driver").mkdir()
    shutil.copy(Path(__file__).with_name("krita_driver.py"), plugins / "driver" / "__init__.py")
    (plugins / "driver.desktop").write_text(
        (plugins / "daftgan_fill.desktop").read_text().replace("daftgan_fill", "driver")
    )
    floats = {depth: with_alpha(scene(260, 330, 3, kind) * 3, 1) for depth, kind in (("F32", "f4"), ("F16", "f2"))}
    for depth, pixels in floats.items():
        pixels.tofile(tmp_path / f"{depth}.in")
    sky = with_alpha(sky_with_wire()[0], 255)
    save(tmp_path / "wire.png", sky)
    wide = rgb_profile(WIDE_WHITE, WIDE_CORNERS, 1.8)
    photos = {bits: Photo(scene(260, 330, 3, f"u{bits // 8}"), ColourSpace("rgb", wide)) for bits in (8, 16)}
    for bits, photo in photos.items():
        write_photo(tmp_path / f"{bits}.png", photo, plain_source(photo))

    environment = {
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "DRIVER_FOLDER": str(tmp_path),
        "PATH": "/usr/bin:/bin",
    }
    with subprocess.Popen(["xvfb-run", "-a", "krita", "--nosplash"], env=environment, start_new_session=True) as krita:
        deadline = time.monotonic() + 360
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
        as_in_krita = Photo(with_alpha(photo.pixels, 2**bits - 1), photo.space)
        assert np.array_equal(shown, next(inpainter.variants(as_in_krita, hole, "red flower", [5])).pixels[..., :3])
    for depth, pixels in floats.items():
        shown, grey = (np.fromfile(tmp_path / f"{name}.raw", pixels.dtype) for name in (depth, f"{depth} grey"))
        linear = Photo(pixels.astype(np.float32), ColourSpace("rgb", rgb_profile(*SRGB_CORNERS, 1)))
        expected = next(inpainter.variants(linear, hole, "", [0])).pixels.astype(pixels.dtype)
        np.testing.assert_allclose(shown.reshape(pixels.shape), expected, rtol=1e-6)
        middle = grey.reshape(pixels.shape)[110:160, 130:190, :3]
        assert middle.mean() == pytest.approx(0.216, abs=0.02)  # mid-grey, as linear light
    shown = np.fromfile(tmp_path / "wire.raw", np.uint8).reshape(sky.shape)[..., [2, 1, 0, 3]]
    assert np.array_equal(shown, inpainter.remove(sky, "wires")) and shown.min() > 100
    assert seen["wire"] == ["Without wires (seed 0)", 'Nothing was found for "wires".']
    assert seen["8"]["child"] == seen["16"]["child"]
    assert (
        seen["cancel"] == ["Cancelled.", 0]
        and "stopped unexpectedly" in seen["crash"][0]
        and seen["after the crash"] == 2
    )
