import numpy as np
import pytest
from PIL import Image

from daftgan_core import DaftganWarning, Inpainter, InputError
from daftgan_core.downloads.published import FOR_FINDING
from daftgan_core.formats.photos import read_mask
from daftgan_core.imaging.filters import blur
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.objects import SIDE
from daftgan_core.selection.things import outlines, shadows, subjects, tiles
from daftgan_core.selection.things.found import Detection, Found, mask_of
from daftgan_core.selection.things.words import read_words
from daftgan_core.tasks import Control
from tests.helpers import FORMATS, noisy, published, save, scene

PEOPLE = FORMATS.parent / "quality" / "people"


@pytest.mark.parametrize(
    ("words", "kinds", "in_background"),
    [
        ("People", "person", ""),
        ("cars and bicycles", "car bicycle", ""),
        ("  the DOG. ", "dog", ""),
        ("bikes,buses; puppies & benches", "bicycle bus dog bench", ""),
        ("please remove the tourists from the photo", "person", ""),
        ("background people and power lines", "person wire", "person"),
        ("people in the background, cars", "person car", "person"),
        ("passers-by", "person", "person"),
        ("people and background people", "person", ""),
    ],
)
def test_words(words, kinds, in_background):
    assert read_words(words)[:2] == (set(kinds.split()), set(in_background.split()))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("peple", "nearest: people"),
        ("the red car", '"red" is not'),
        ("people in cars", "says where"),
        ("the", "say what"),
    ],
)
def test_what_cannot_be_found_is_refused(words, message):
    with pytest.raises(InputError, match=message):
        read_words(words)


def test_nothing_is_downloaded_unasked(daftgan, tmp_path, hub):
    photo = save(tmp_path / "a.png", scene())
    for command in (
        ("find", photo, "people", "-o", tmp_path / "m.png"),
        ("fill", photo, "--remove", "people", "-o", tmp_path / "b.png"),
        ("batch", "--image", photo, "--remove", "people", "--output", tmp_path / "out"),
    ):
        status, said = daftgan(*command)
        assert status == 1 and "--download" in said and not hub.requests
    assert "could not be downloaded" in daftgan(*command, "--download")[1] and hub.requests


def test_small_things_are_found_once_in_tiles():
    places = [Box(y, x, y + 70, x + 30) for y in range(0, 3900, 431) for x in range(0, 5900, 617)]

    def detect(picture, view):  # it sees what is at least 20 pixels tall
        seen = [box & view for box in places if 70 * len(picture) / view.height > 20]
        return [Detection("person", box, 0.99) for box in seen]

    found = tiles.detect_all(np.zeros((4000, 6000, 3), np.uint8), detect, Control())
    assert sorted(thing.box for thing in found) == places


def test_large_and_small_things_are_outlined_in_few_looks():
    class Brightness:
        def __init__(self, sheet, control):
            self.sheet = sheet
            looks.append(sheet.shape)

        def score(self, hints):
            return self.sheet[..., 0].astype(np.float32) - 128

    boxes = [Box(100, 100, 1700, 900), *(Box(40, x, 100, x + 25) for x in range(1000, 2900, 90))]
    photo, looks = np.zeros((2000, 3000, 3), np.uint8), []
    for box in boxes:
        photo[box.slices] = 255
    found = outlines.outline_all(photo, [Detection("car", box, 1) for box in boxes], Brightness, Control())
    assert len(looks) <= 2 and max(map(max, looks)) <= SIDE
    for thing, box in zip(found, boxes, strict=True):
        assert np.abs(np.subtract(Box.around(mask_of([thing], Box.of(photo))), box)).max() <= 2


def test_main_subjects_are_large_central_and_sharp():
    photo = np.random.default_rng(0).integers(0, 255, (100, 150, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    couple = [Box(200, 450, 760, 620), Box(250, 630, 760, 780)]
    others = [Box(300, 880, 420, 920), Box(300, 0, 700, 110), blurred := Box(220, 180, 760, 350)]
    photo[blurred.slices] = blur(photo[blurred.slices], 5)
    people = [Detection("person", box, 1) for box in couple + others]
    assert subjects.main_subjects(photo, people) == set(people[:2])
    assert not subjects.main_subjects(photo, people[2:3])
    assert subjects.owner(Detection("handbag", Box(500, 760, 600, 820), 1), people) == people[1]
    assert subjects.owner(Detection("handbag", Box(0, 1100, 60, 1160), 1), people) is None


@pytest.mark.parametrize("kind", ["shadow", "kerb", "lawn"])
def test_a_shadow_is_told_from_other_dark_ground(kind):
    photo, body = np.full((500, 900, 3), (170, 165, 155)), Box(150, 400, 350, 450)
    photo[335:355, slice(0, 900) if kind == "kerb" else slice(420, 600)] = (
        (50, 120, 40) if kind == "lawn" else (80, 84, 90)
    )
    person = Found("person", body, np.ones(body.shape, bool))
    shadow = shadows.shadow_of(noisy(photo, 3), person, [person])
    assert mask_of([shadow], Box.of(photo))[338:352, 456:596].all() if kind == "shadow" else shadow is None


@pytest.mark.skipif(not PEOPLE.is_dir(), reason="needs ../shared/quality")
def test_the_published_models_find_people_and_leave_the_subject():
    list(map(published, FOR_FINDING))
    inpainter, photo = Inpainter(device="cpu"), Image.open(PEOPLE / "images" / "007511.jpg")
    truth = read_mask(PEOPLE / "masks" / "007511.png")
    everyone, behind = (inpainter.find(photo, words) for words in ("people", "background people"))
    assert everyone[truth].mean() > 0.9 and truth[everyone].mean() > 0.5
    assert 0 < behind.sum() < everyone.sum() / 3
    with pytest.warns(DaftganWarning, match='nothing was found for "giraffes"'):
        assert np.array_equal(inpainter.remove(photo, "giraffes"), photo)


def test_the_published_detector_sees_nobody_in_a_plain_scene():
    list(map(published, FOR_FINDING))
    with pytest.warns(DaftganWarning, match="nothing was found"):
        assert not Inpainter(device="cpu").find(scene(40, 60, 1, np.uint16), "people").any()
