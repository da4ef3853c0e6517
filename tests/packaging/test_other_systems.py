"""What other systems need, tested by imitating them."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

from daftgan_core import DaftganError, resources
from daftgan_core.formats.atomic import check_writable
from daftgan_core.networks.model import load_model
from daftgan_core.networks.pooling import pooled
from daftgan_core.networks.prior import describe
from tests.helpers import FORMATS, needs_formats

ROOT = Path(__file__).parents[2]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="imitates with Linux's tools")


def test_the_macos_bundle_starts_the_editor_and_holds_the_plug_ins(monkeypatch):
    hooks = mock.MagicMock()
    monkeypatch.setitem(sys.modules, "PyInstaller.utils.hooks", hooks)
    steps = {name: mock.MagicMock() for name in ("Analysis", "PYZ", "EXE", "COLLECT", "BUNDLE")}
    with mock.patch("sys.platform", "darwin"):
        runpy.run_path(str(ROOT / "packaging" / "pyinstaller" / "daftgan.spec"), steps)
    assert steps["BUNDLE"].call_args.kwargs["info_plist"]["CFBundleExecutable"] == "daftgan-editor"
    assert (str(ROOT / "daftgan_plugins"), "daftgan_plugins") in steps["Analysis"].call_args.kwargs["datas"]


def test_a_frozen_helper_process_does_not_start_the_program():
    with (
        mock.patch("multiprocessing.freeze_support", side_effect=SystemExit("helper")),
        pytest.raises(SystemExit) as end,
    ):
        runpy.run_path(str(ROOT / "packaging" / "pyinstaller" / "launch.py"))
    assert end.value.code == "helper"


def test_on_macos_windows_are_tagged_as_srgb(tmp_path):
    script = """
import sys
from PySide6.QtWidgets import QApplication
from daftgan_editor import app, main_window
def report():
    print(QApplication.topLevelWindows()[0].requestedFormat().colorSpace().description(), flush=True)
    __import__("os")._exit(0)
QApplication.exec = staticmethod(report)
app.sys = type("Mac", (), {"platform": "darwin", "argv": sys.argv})
app.main([])
"""
    homes = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | homes, text=True).strip() == "sRGB"


@pytest.mark.parametrize("size", [(24, 24), (5, 7), (64, 32), (300, 3)])
def test_pooling_needs_nothing_that_mps_lacks(monkeypatch, size):
    x, original = torch.rand(2, 3, 256, 256), torch.nn.functional.adaptive_avg_pool2d

    def as_on_mps(x, size):
        assert x.shape[2] % size[0] == x.shape[3] % size[1] == 0
        return original(x, size)

    monkeypatch.setattr("torch.nn.functional.adaptive_avg_pool2d", as_on_mps)
    torch.testing.assert_close(pooled(x, *size), original(x, size))
    assert describe(x, x[:, :1]).isfinite().all()


def test_a_folder_that_refuses_files_is_asked_once(tmp_path):
    refusal = PermissionError(13, "Access is denied")
    with mock.patch("os.open", side_effect=refusal) as opened, pytest.raises(DaftganError, match="Access is denied"):
        check_writable(tmp_path / "a.png")
    assert opened.call_count == 1


@linux_only
def test_loaded_weights_are_not_mapped(tmp_path):
    model = load_model(path := Path(shutil.copy(resources.WEIGHTS, tmp_path)))
    assert str(path) not in Path("/proc/self/maps").read_text() and model.samples


def test_a_library_cannot_reach_the_streams_that_carry_messages():
    script = """
import os
from daftgan_core.system import take_standard_streams
incoming, outgoing = take_standard_streams()
os.write(1, b"noise")
outgoing.write(b"[" + os.read(0, 9) + b"]" + incoming.read())
outgoing.flush()
"""
    assert (
        subprocess.run([sys.executable, "-c", script], input=b"a\r\n\x1a", capture_output=True).stdout == b"[]a\r\n\x1a"
    )


@linux_only
@pytest.mark.parametrize(("card", "reachable"), [(False, True), (False, False), (True, True)])
def test_setting_up_fetches_cuda_only_for_an_nvidia_card(tmp_path, card, reachable):
    pip = f'echo "$*" >>asked; case "$*" in show*) exit 1;; *+cpu*) exit {int(not reachable)};; esac'
    programs = {".venv/bin/pip": pip, "nvidia-smi": f"exit {int(not card)}", "scripts/system-packages": ""}
    programs |= {"scripts/setup": (ROOT / "scripts" / "setup").read_text()}
    for name, text in programs.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}")
        (tmp_path / name).chmod(0o755)
    subprocess.run([tmp_path / "scripts" / "setup"], env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, capture_output=True)
    asked = (tmp_path / "asked").read_text()
    assert ("+cpu" in asked, "--editable" in asked) == (not card, reachable)


@linux_only
@needs_formats
def test_heic_is_read_without_the_gpl_encoder(tmp_path):
    import pillow_heif

    for part in Path(pillow_heif.__file__).parents[1].glob("*pillow_heif*"):
        (shutil.copytree if part.is_dir() else shutil.copy)(part, tmp_path / part.name)
    (library,) = runpy.run_path(str(ROOT / "packaging" / "no_x265.py"))["replace_encoder"](tmp_path)
    script = "import sys, pillow_heif as h; print(h.__file__, len(h.open_heif(sys.argv[1]).data) > 0)"
    heic = min(FORMATS.rglob("*.hei[cf]"), key=lambda path: path.stat().st_size)
    said = subprocess.check_output([sys.executable, "-c", script, heic], cwd=tmp_path, text=True)
    assert said.startswith(str(tmp_path)) and said.endswith("True\n") and library.stat().st_size < 100_000


@pytest.mark.skipif(not Path("/usr/lib/python3/dist-packages/PyQt6").exists(), reason="needs Debian's python3-pyqt6")
def test_the_plug_in_loads_as_under_krita_6(tmp_path):
    plugin = runpy.run_path(str(ROOT / "packaging" / "build.py"))["krita_plugin"](tmp_path)
    shutil.unpack_archive(plugin, tmp_path)
    environment = {"PYTHONPATH": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
    command = ["/usr/bin/python3", "-B", Path(__file__).with_name("krita6_driver.py")]
    first, second = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert first == "Open a picture first." and "could not be started" in second
