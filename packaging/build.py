"""Builds this system's installers, and the Krita plug-in, into dist/.

    python packaging/build.py [--cuda | --krita-only] [--torch-index URL]

It makes its own environment under build/, so it needs only Python 3.11 or later and a C compiler. Linux also needs
dpkg-deb, binutils and Qt's system libraries (scripts/setup installs them); Windows needs Inno Setup and MinGW's gcc.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = ROOT / "build" / "installer"
DIST = ROOT / "dist"
VERSION = re.findall(r'VERSION = "(.+)"', (ROOT / "daftgan_core" / "version.py").read_text(encoding="utf-8"))[0]
TORCH = "torch==2.13.0"


def run(*command: object, **options: object) -> None:
    subprocess.run([str(word) for word in command], check=True, **options)


def krita_plugin(folder: Path) -> Path:
    """For Krita's own importer. The program can also install either plug-in by itself."""
    sys.path.insert(0, str(ROOT))
    from daftgan_plugins.contents import KRITA_NAME, krita_files

    path = folder / f"daftgan-krita-{VERSION}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir(KRITA_NAME)  # the importer looks for an entry for the folder itself
        for name, text in krita_files(None).items():
            archive.writestr(name, text)
    return path


def bundle(cuda: bool, index: str | None) -> Path:
    shutil.rmtree(BUILD, ignore_errors=True)
    venv.create(BUILD / "venv", with_pip=True)
    python = BUILD / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(python, "-m", "pip", "install", "--no-compile", TORCH, *(["--index-url", index] if index else []))
    has_cuda = subprocess.run([python, "-c", "import torch; exit(torch.version.cuda is None)"]).returncode == 0
    if has_cuda != cuda:
        sys.exit(
            f"pip chose a {'CUDA' if has_cuda else 'CPU'} build of torch: name the other's index with --torch-index"
        )
    run(python, "-m", "pip", "install", "--no-compile", f"{ROOT}[onnx,raw,text]", "pyinstaller")
    folders = "--distpath", BUILD / "dist", "--workpath", BUILD / "work"
    run(python, "-m", "PyInstaller", "--log-level", "WARN", *folders, HERE / "pyinstaller" / "daftgan.spec", cwd=BUILD)
    folder = BUILD / "dist" / "daftgan"
    run(
        python,
        "-B",
        "-c",
        "import no_x265, pathlib, sys; no_x265.replace_encoder(pathlib.Path(sys.argv[1]))",
        folder.parent,
        cwd=HERE,
    )
    collect = "import licences, pathlib, sys; licences.collect(*map(pathlib.Path, sys.argv[1:]))"
    run(python, "-B", "-c", collect, BUILD / "work" / "daftgan", folder / "licences", cwd=HERE)
    shutil.copy(ROOT / "LICENSE", folder)
    shutil.copytree(ROOT / "docs", folder / "docs")
    krita_plugin(folder)
    return folder


def linux(folder: Path, name: str) -> None:
    # Here the two programs differ only in name, so the packages need hold just one.
    (folder / "daftgan-editor").unlink()
    (folder / "daftgan-editor").hardlink_to(folder / "daftgan")
    stage = BUILD / "deb"
    for path, target in (
        (HERE / "linux" / "daftgan-editor.desktop", "usr/share/applications/daftgan-editor.desktop"),
        (ROOT / "resources" / "icon.png", "usr/share/icons/hicolor/256x256/apps/daftgan-editor.png"),
        (ROOT / "LICENSE", "usr/share/doc/daftgan/copyright"),
    ):
        (stage / target).parent.mkdir(parents=True)
        shutil.copyfile(path, stage / target)
    shutil.copytree(folder, stage / "opt" / "daftgan", symlinks=True, copy_function=os.link)
    for made in ("usr/bin", "DEBIAN"):
        (stage / made).mkdir()
    for program in ("daftgan", "daftgan-editor"):
        (stage / "usr" / "bin" / program).symlink_to(f"/opt/daftgan/{program}")
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    fields = {
        "Package": "daftgan",
        "Version": VERSION,
        "Architecture": architecture,
        "Maintainer": "The DAFT-GAN Editor project",
        "Installed-Size": sum(path.lstat().st_size for path in folder.rglob("*")) // 1024,
        "Depends": f"libc6 (>= {platform.libc_ver()[1]}), libegl1, libgl1, libxcb1, fontconfig-config",
        "Section": "graphics",
        "Priority": "optional",
        "Description": "offline photo retoucher\n Paint over part of a photo and have it filled.",
    }
    (stage / "DEBIAN" / "control").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    run("chmod", "-R", "u+rw,go+rX,go-w", stage)
    run("dpkg-deb", "--root-owner-group", "-Zxz", "-z3", "--build", stage, DIST / f"{name}_{architecture}.deb")
    for extra in ("install.sh", "daftgan-editor.desktop"):
        shutil.copy(HERE / "linux" / extra, folder)
    tarball = DIST / f"{name}-linux-{platform.machine()}.tar.xz"
    run("tar", "--owner=0", "--group=0", "-I", "xz -3 -T0", "-cf", tarball, "-C", folder.parent, folder.name)


def windows(folder: Path, name: str) -> None:
    compiler = shutil.which("iscc") or r"C:\Program Files (x86)\Inno Setup 6\ISCC.exe"
    defines = {"Version": VERSION, "Bundle": folder, "Output": DIST, "Name": f"{name}-windows-setup"}
    run(compiler, *(f"/D{key}={value}" for key, value in defines.items()), HERE / "windows" / "daftgan.iss")


def macos(folder: Path, name: str) -> None:
    stage = BUILD / "dmg"
    application = "DAFT-GAN Editor.app"
    shutil.copytree(folder.parent / application, stage / application, symlinks=True)
    run("codesign", "--force", "--deep", "--sign", "-", stage / application)  # a library in it has been replaced
    for extra in ("licences", "docs", "LICENSE"):
        shutil.move(folder / extra, stage)
    (stage / "Applications").symlink_to("/Applications")
    image = DIST / f"{name}-macos-{platform.machine()}.dmg"
    run("hdiutil", "create", "-volname", "DAFT-GAN Editor", "-srcfolder", stage, "-ov", "-format", "ULFO", image)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cuda", action="store_true", help="bundle a CUDA build of torch")
    parser.add_argument("--krita-only", action="store_true", help="build only the plug-in")
    parser.add_argument("--torch-index", metavar="URL", help="the package index to take torch from")
    options = parser.parse_args()
    DIST.mkdir(exist_ok=True)
    krita_plugin(DIST)
    if not options.krita_only:
        wrap = {"linux": linux, "win32": windows, "darwin": macos}[sys.platform]
        wrap(bundle(options.cuda, options.torch_index), f"daftgan-{VERSION}" + ("-cuda" if options.cuda else ""))
    for path in sorted(DIST.iterdir()):
        print(f"{path.stat().st_size / 1e6:7.1f} MB  {path}")


if __name__ == "__main__":
    main()
