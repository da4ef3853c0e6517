"""What the job adds to a fill: what is kept, other shots, and what the file is told."""

import numpy as np
import pytest
from PIL import Image

from daftgan_core import InputError, job
from daftgan_core.document.state import State
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.job import Job, Settings
from daftgan_core.selection.finder import Finder, Masks
from tests.helpers import disc, save, scene

SHAPE = 96, 128
HOLE = disc(SHAPE, (48, 50), radius=20)
SUBJECT = disc(SHAPE, (48, 76), radius=18)
OVERLAP = disc(SHAPE, (48, 76), radius=14) & HOLE
MAGENTA = 255, 0, 255


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Finder, "check", lambda *arguments: None)
    save("photo.png", scene())
    save("mask.png", HOLE)


def is_magenta(pixels):
    return np.abs(np.asarray(pixels, int) - MAGENTA).max(2) < 40


def test_keep_is_a_mask_or_words_in_the_command_and_the_library(daftgan, inpainter, monkeypatch):
    monkeypatch.setattr(Finder, "outlines", lambda *arguments: SUBJECT)
    expected = inpainter.fill(scene(), HOLE, keep=SUBJECT)
    assert np.array_equal(expected[OVERLAP], scene()[OVERLAP]) and (expected != scene()).any()
    assert np.array_equal(inpainter.fill(scene(), HOLE, keep="dogs"), expected)
    for keep in (save("keep.png", SUBJECT), save("no extension", SUBJECT, format="PNG"), "the dog"):
        assert daftgan("fill", "photo.png", "--mask", "mask.png", "--keep", keep, "-o", "o.png", "--overwrite") == (
            0,
            "",
        )
        assert np.array_equal(Image.open("o.png"), expected)
    status, said = daftgan("fill", "photo.png", "--mask", "mask.png", "--keep", "dog.png", "-o", "other.png")
    assert status == 1 and "dog.png: No such file" in said


def test_whoever_is_spared_is_kept_unless_the_users_mask_covers_them(inpainter, monkeypatch):
    monkeypatch.setattr(Finder, "masks", lambda *arguments: Masks(HOLE, SUBJECT))
    assert np.array_equal(inpainter.remove(scene(), "background people"), inpainter.fill(scene(), HOLE, keep=SUBJECT))
    blemish = disc(SHAPE, (48, 84), radius=4)
    layers = State.of(Photo(scene()))
    found = Job(Settings(remove="background people"), layers, blemish * np.uint8(200)).find(Control())
    assert np.array_equal(found.keep, SUBJECT & ~blemish)
    assert np.array_equal(found.mask, HOLE * 255 + blemish * 200)


def test_nothing_is_filled_if_all_that_is_found_is_kept(inpainter, monkeypatch):
    monkeypatch.setattr(Finder, "masks", lambda *arguments: Masks(HOLE))
    assert np.array_equal(inpainter.remove(scene(), "people", keep=HOLE), scene())
    with pytest.raises(InputError):
        inpainter.remove(scene(), "")


@pytest.mark.parametrize("order", ["photo.png --source still.png photo.png", "--source still.png photo.png"])
def test_someone_who_has_not_moved_is_not_put_back(daftgan, monkeypatch, order):
    asked = []

    def masks(finder, photo, words, *others):
        asked.append(words)
        return Masks(disc((300, 400), radius=34))

    monkeypatch.setattr(Finder, "masks", masks)
    street = np.kron(np.random.default_rng(0).integers(60, 200, (38, 50, 1)), np.ones((8, 8, 3)))[:300].astype(np.uint8)
    street[disc((300, 400), radius=30)] = MAGENTA
    for name in ("photo.png", "still.png"):
        save(name, street)
    assert daftgan("fill", *order.split(), "--remove", "background people", "-o", "out.png")[0] == 0
    assert asked == ["background people", "person"] and not is_magenta(Image.open("out.png")).any()


@pytest.mark.parametrize(
    ("prompt", "generated"), [("", False), ("plain white background", False), ("red flower", True)]
)
def test_the_file_is_told_the_real_hole_and_whether_a_model_drew(daftgan, faked, monkeypatch, prompt, generated):
    edits = []
    encode = job.encode_photo
    monkeypatch.setattr(job, "encode_photo", lambda *given: edits.append(given[-1]) or encode(*given))
    options = "--prompt", prompt, "--feather", 4, "--extend", "0,8,0,0"
    assert daftgan("fill", "photo.png", "--mask", "mask.png", "-o", "out.png", *options)[0] == 0
    (edit,) = edits
    changed = (np.asarray(Image.open("out.png"))[:, :128] != scene()).any(2)
    assert edit.generated == generated and edit.mask[:, 128:].all()
    assert edit.mask[:, :128][changed].all() and edit.mask[:, :128].sum() < 2 * HOLE.sum()
