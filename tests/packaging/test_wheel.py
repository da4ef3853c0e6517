import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_an_install_outside_the_checkout_has_both_programs_and_their_files(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.so", "*.egg-info", "build", "dist", "docs"))
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target", target, source],
        check=True,
    )
    shutil.rmtree(source)

    def run(program, *arguments):
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.run(
            [target / "bin" / program, *arguments],
            cwd=tmp_path,
            env=environment,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    report = run("daftgan", "doctor")
    assert f"model: {target}" in report and "test fill: passed" in report and ", because " in report
    assert run("daftgan-editor", "--version").startswith("daftgan-editor 0")
    run("daftgan", "plug-in", "gimp", "--folder", tmp_path / "gimp")
    assert (tmp_path / "gimp" / "daftgan-fill" / "daftgan_plugins" / "gimp" / "procedures.py").exists()
    assert (target / "daftgan_plugins" / "krita" / "docker.py").exists()
    assert (target / "daftgan_core" / "data" / "samples" / "CREDITS.txt").exists()
