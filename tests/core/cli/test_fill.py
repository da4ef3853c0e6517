import errno
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from daftgan_core.formats.atomic import replacing, write_bytes
from tests.helpers import disc, posix_only, save, scene

PHOTO, HOLE = scene(), disc((96, 128))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("photo.png", PHOTO)
    save("mask.png", HOLE)


def test_it_gives_the_librarys_pixels_for_each_variant(daftgan, inpainter):
    options = "--prompt", "red flower", "--seed", 7, "--variants", 2, "--grow", 2, "--feather", 3, "--invert-mask"
    assert daftgan(
        "fill", "photo.png", "--mask", save("black.png", ~HOLE), "-o", "out.png", "--device", "cpu", *options
    ) == (0, "")
    for n in (1, 2):
        assert np.array_equal(
            Image.open(f"out-{n}.png"), inpainter.fill(PHOTO, HOLE, "red flower", 6 + n, grow=2, feather=3)
        )


@pytest.mark.parametrize("name", ["my photo [1] (é写真).JPG", "really a jpeg.png", "no extension", "-dash.jpeg"])
def test_odd_names_work_and_keep_the_format(daftgan, tmp_path, name):
    (tmp_path / "été [x]").mkdir()
    assert daftgan(
        "fill", save(tmp_path / name, PHOTO, format="JPEG"), "--mask", "mask.png", "-o", tmp_path / "été [x]" / name
    ) == (0, "")
    assert Image.open(tmp_path / "été [x]" / name).format == "JPEG"


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"image": "gone.png"}, "gone.png: No such file"),
        ({"image": "notes.jpg"}, "notes.jpg: not a JPEG"),
        ({"image": "cut.png"}, "cut.png: damaged or cut short"),
        ({"image": "."}, ".: it is a folder"),
        ({"--mask": "empty.png"}, "empty.png: the mask is empty"),
        ({"--mask": "full.png"}, "full.png: the mask covers the whole photo"),
        ({"--mask": "small.png"}, "small.png: the mask is 64 x 48, but the photo is 128 x 96"),
        ({"--model": "notes.jpg"}, "notes.jpg: damaged"),
        ({"-o": "nowhere/out.png"}, f"nowhere{os.sep}out.png: cannot be written"),
        ({"-o": "out.heic"}, "out.heic: cannot write this format"),
        ({"-o": "photo.png"}, "photo.png: exists"),
        pytest.param({"-o": "link.png"}, "link.png: exists", marks=posix_only),
        ({"-o": "mask.png"}, "mask.png: exists"),
        ({"-o": "small.png"}, "small.png: exists"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(daftgan, tmp_path, change, line):
    (tmp_path / "notes.jpg").write_text("hello")
    (tmp_path / "cut.png").write_bytes((tmp_path / "photo.png").read_bytes()[:2000])
    if "link" in line:
        (tmp_path / "link.png").symlink_to("photo.png")
    for name, mask in (("empty", HOLE & False), ("full", HOLE | True), ("small", HOLE[::2, ::2])):
        save(f"{name}.png", mask)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    options = {"image": "photo.png", "--mask": "mask.png", "-o": "out.png"} | change
    status, errors = daftgan("fill", options.pop("image"), *(word for pair in options.items() for word in pair))
    assert status == 1 and errors.startswith(f"daftgan: error: {line}") and errors.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_leaves_the_old_file_whole(daftgan, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert (
            "No space left" in daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "photo.png", "--overwrite")[1]
        )
    assert np.array_equal(Image.open("photo.png"), PHOTO) and len(list(tmp_path.iterdir())) == 2
    assert daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "photo.png", "--overwrite") == (0, "")
    assert not np.array_equal(Image.open("photo.png"), PHOTO)


def test_unknown_words_and_losses_are_said(daftgan):
    save("clear.png", scene(channels=4))
    status, errors = daftgan(
        "fill", "clear.png", "--mask", "mask.png", "-o", "out.jpg", "--prompt", "red flower by a zeppelin"
    )
    assert status == 0 and "JPEG has no transparency" in errors and '"zeppelin"' in errors


def test_further_pages_are_never_lost_in_place(daftgan):
    save("pages.tif", PHOTO, save_all=True, append_images=[Image.fromarray(PHOTO)])
    status, _ = daftgan("fill", "pages.tif", "--mask", "mask.png", "-o", "pages.tif", "--overwrite")
    assert status == 0 and Image.open("pages.tif").n_frames == 2


def test_no_variant_is_written_if_one_would_replace_a_file(daftgan, tmp_path):
    (tmp_path / "out-2.png").write_text("precious")
    status, errors = daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "out.png", "--variants", 2)
    assert status == 1 and "out-2.png: exists" in errors and not (tmp_path / "out-1.png").exists()


@pytest.mark.parametrize(
    "command",
    [
        ("fill", "photo.png", "--mask", "", "--extend", "8", "-o", "out.png"),
        ("batch", "--image", "", "--mask", "mask.png", "--output", "out"),
        ("batch", "--image", "photo.png", "--mask", "mask.png", "--output", ""),
        ("dust", "", "-o", "out.png"),
    ],
)
def test_an_empty_path_is_not_the_current_folder(daftgan, command):
    status, errors = daftgan(*command)
    assert status == 2 and "empty" in errors and len(os.listdir()) == 2


def test_bad_usage_exits_with_2(daftgan):
    assert daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "out.png", "--grow", "-3")[0] == 2


def test_a_prompt_that_cannot_be_drawn_is_refused_before_the_photo_is_read(daftgan):
    status, errors = daftgan("fill", "missing.png", "--mask", "mask.png", "-o", "out.png", "--prompt", "a woman in red")
    assert status == 1 and errors.startswith('daftgan: error: the model cannot draw "woman"')


def test_neither_program_starts_by_loading_torch():
    code = "import sys, daftgan_core.cli.main, daftgan_editor.main_window; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_next_write_clears_what_a_killed_one_left(daftgan, tmp_path):
    code = "from daftgan_core.formats.atomic import Path, os, replacing\nwith replacing(Path('a')): os._exit(9)"
    subprocess.run([sys.executable, "-c", code])
    (abandoned,) = tmp_path.glob(".*")
    (stale := tmp_path / ".0123456789ab.daftgan-partial").touch()
    os.utime(stale, (1e9, 1e9))
    (elsewhere := tmp_path / ".00000000-999999999-0.daftgan-partial").touch()
    assert daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "out.png") == (0, "")
    assert not abandoned.exists() and list(tmp_path.glob(".*")) == [elsewhere]
    with replacing(tmp_path / "slow") as in_use:
        write_bytes(tmp_path / "quick", b"")
        assert in_use.exists()
