import json
import os
import subprocess
import sys

import pytest

from daftgan_core import system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the user's folders as Linux does")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("GIMP3_DIRECTORY", raising=False)


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_each_gimp_3_gets_it_and_removing_leaves_other_plug_ins(daftgan, tmp_path):
    gimp = tmp_path / "config" / "GIMP"
    for version in ("2.10", "3.0", "3.2"):
        (gimp / version / "plug-ins").mkdir(parents=True)
        (gimp / version / "plug-ins" / "theirs.py").touch()
    before = files_in(gimp)
    assert daftgan("plug-in", "GIMP") == (0, "")
    assert {name.split("/")[0] for name in files_in(gimp) - before} == {"3.0", "3.2"}
    ours = gimp / "3.2" / "plug-ins" / "daftgan-fill"
    assert os.access(ours / "daftgan-fill.py", os.X_OK)

    # With no site packages there is no NumPy and no Qt.
    script = "import json, daftgan_plugins.fill, daftgan_plugins.program as p; print(json.dumps(p.find_command()))"
    assert json.loads(subprocess.check_output([sys.executable, "-SEBc", script], cwd=ours)) == system.own_command()

    assert daftgan("plug-in", "gimp", "--remove") == (0, "") and files_in(gimp) == before


def test_no_folder_is_made_for_a_gimp_that_has_never_run(daftgan, tmp_path):
    status, said = daftgan("plug-in", "gimp")
    assert status == 1 and "start it once" in said and not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_made_is_named(daftgan, tmp_path):
    (tmp_path / "file").touch()
    status, said = daftgan("plug-in", "gimp", "--folder", tmp_path / "file")
    assert status == 1 and "file: cannot be written" in said


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[python]\nenable_daftgan_fill=false\nother=é\n", "[python]\nenable_daftgan_fill=true\nother=é\n"),
        ("[tools]\nsize=3\n", "[tools]\nsize=3\n\n[python]\nenable_daftgan_fill=true\n"),
    ],
)
def test_krita_gets_it_enabled_in_place_of_an_older_one(daftgan, tmp_path, before, after):
    moved = f"ResourceDirectory={tmp_path / 'my brushes'}\n"
    older = tmp_path / "my brushes" / "pykrita" / "daftgan_fill" / "child.py"
    settings = tmp_path / "config" / "kritarc"
    for path, text in ((older, ""), (settings, moved + before)):
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")
    assert daftgan("plug-in", "krita") == (0, "")
    assert settings.read_text(encoding="utf-8") == moved + after
    assert not older.exists() and older.with_name("program.json").exists()
