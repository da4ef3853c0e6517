import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core import DaftganWarning, Inpainter
from daftgan_core.downloads.published import FOR_FINDING, SEGMENT_ANYTHING
from daftgan_core.formats.photos import read_mask
from daftgan_core.imaging.filters import blur
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.objects import SIDE, Fit
from daftgan_core.selection.things import enclosures, outlines, poles, scraps, shadows, subjects, tiles
from daftgan_core.selection.things.found import Detection, Found, mask_of
from daftgan_core.selection.things.networks import Outliner
from tests.helpers import FORMATS, noisy, published, save, scene

PEOPLE = FORMATS.parent / "quality" / "people"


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


def detected_among(places):
    """By a detector that is sure of what is at least 20 pixels tall, and suspects the rest. And where it looked."""
    views = []

    def detect(picture, view):
        views.append(view)
        confidence = 0.99 if 70 * len(picture) / view.height > 20 else 0.05
        return [Detection("person", box & view, confidence) for box in places]

    found = tiles.detect_all(np.zeros((4000, 6000, 3), np.uint8), detect, {"person"}, Control())
    return sorted(thing.box for thing in found), views


def test_small_things_are_found_once_in_tiles():
    places = [Box(y, x, y + 70, x + 30) for y in range(0, 3900, 431) for x in range(0, 5900, 617)]
    assert detected_among(places)[0] == places


@pytest.mark.parametrize(("lefts", "looks"), [((), 1), ((1500, 2000, 2900), 2), ((100, 5800), 3)])
def test_tiles_are_looked_at_only_where_something_may_be(lefts, looks):
    places = [Box(1400, x, 1470, x + 30) for x in lefts]
    found, views = detected_among(places)
    assert found == places and len(views) == looks


def test_several_doubtful_guesses_at_one_thing_add_up():
    guesses = [Detection("person", Box(10, x, 90, x + 40), 0.55) for x in (10, 12, 14, 200)]
    found = tiles.detect_all(np.zeros((300, 400, 3), np.uint8), lambda *_: guesses, {"person"}, Control())
    assert [(thing.box.left, thing.is_sure) for thing in found] == [(10, True), (200, False)]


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
    found = outlines.outline_all(photo, {Detection("car", box, 1): Fit.LOOSE for box in boxes}, Brightness, Control())
    assert len(found) == len(boxes) and len(looks) <= 2 and max(map(max, looks)) <= SIDE
    for thing, box in ((outline, thing.box) for thing, outline in found.items()):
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


def person(*sides, confidence=1):
    return Detection("person", Box(*sides), confidence)


def solid(thing):
    return Found(thing.kind, thing.box, np.ones(thing.box.shape, bool))


def test_a_bystander_at_the_side_is_no_subject_but_the_last_of_a_row_is():
    photo = np.random.default_rng(0).integers(0, 255, (100, 150, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    subject, bystander = person(300, 520, 700, 660), person(50, 0, 800, 220)
    assert subjects.main_subjects(photo, [subject, bystander]) == {subject}
    row = [person(100, x, 800, x + 240) for x in range(0, 1200, 240)]
    assert subjects.main_subjects(photo, row) == set(row)
    selfie = person(200, 0, 800, 400)
    assert subjects.main_subjects(photo, [selfie, person(300, 600, 380, 630)]) == {selfie}


def test_a_pushchair_and_a_half_hidden_neighbour_go_with_a_person_and_a_chair_stays():
    walker, hidden = person(100, 100, 400, 200), person(110, 170, 200, 230, confidence=0.4)
    pushchair, chair = (Detection("chair", Box(230, 180, 410, 330), confidence) for confidence in (0.4, 0.95))
    seen = [walker, hidden, pushchair, chair, person(100, 600, 200, 650, confidence=0.4)]
    assert subjects.belongings([walker], seen) == {pushchair: walker}
    assert subjects.glimpses([walker], seen) == {hidden: walker}


def test_a_driver_is_inside_and_people_before_or_beyond_the_car_are_not():
    car = Detection("car", Box(100, 100, 400, 800), 1)
    body = solid(car)
    body.mask[:130, 450:] = False  # over the bonnet
    driver, before, beyond = person(130, 300, 220, 370), person(120, 300, 420, 390), person(110, 650, 230, 700)
    assert [enclosures.may_sit_in(each, car) for each in (driver, before, beyond)] == [True, False, True]
    assert [enclosures.sits_in(solid(each), body) for each in (driver, beyond)] == [True, False]


def test_someone_in_a_window_is_told_from_someone_behind_a_wall():
    bust, photo = Box(220, 270, 300, 330), np.full((500, 600, 3), 190, np.uint8)
    photo[300:] = 120
    photo[bust.slices] = cv2.ellipse(photo[bust.slices].copy(), (30, 80), (28, 80), 0, 0, 360, (200, 40, 40), -1)
    assert not enclosures.is_behind_a_window(photo, bust)
    photo[170:300, 220:400][photo[170:300, 220:400, 1] == 190] = 40
    assert enclosures.is_behind_a_window(photo, bust)


@pytest.mark.parametrize(
    ("start", "end", "is_held"),
    [((338, 250), (400, 440), True), ((338, 250), (480, 330), True), ((344, 0), (344, 440), False)],
    ids=["planted", "swung", "lamp post"],
)
def test_a_pole_in_the_hand_is_taken(start, end, is_held):
    photo, walker = np.full((500, 600, 3), 180, np.uint8), solid(person(140, 260, 440, 340))
    line = cv2.line(np.zeros((500, 600), np.uint8), start, end, 1, 2) > 0
    photo[line] = photo[walker.box.slices] = 50
    pole = poles.poles_of(noisy(photo, 2), walker)
    assert mask_of([walker, pole], Box.of(photo))[line].all() if is_held else pole is None


def test_a_shoe_left_on_the_hole_is_taken_and_a_dark_door_is_not():
    photo, walker = np.full((500, 600, 3), 160, np.uint8), solid(person(100, 200, 400, 320))
    shoe, door = Box(370, 300, 400, 320), Box(0, 150, 250, 200)
    walker.mask[shoe.within(walker.box)] = False
    photo[shoe.slices] = photo[door.slices] = 20
    mask = mask_of([scraps.with_scraps(photo, walker, [walker], [])], Box.of(photo))
    assert mask[shoe.slices].all() and not mask[door.slices].any()


def test_shade_is_followed_out_of_the_first_window_and_a_subjects_own_is_left():
    photo = np.full((1500, 2400, 3), 200, np.uint8)
    walker, subject = solid(person(500, 1100, 700, 1160)), solid(person(560, 900, 760, 960))
    photo[680:700, 1160:1700] = photo[740:760, 800:1050] = 60

    def mark(picture, outlines):  # any dark ground may be anyone's, the more so the nearer to their feet
        feet = [Box.around(outline > 0.5).bottom for outline in outlines]
        apart = np.abs(np.arange(shadows.VIEW)[:, None] - np.reshape(feet, (-1, 1, 1)))
        return ((picture[..., 0] < 130) * (1 - apart / 200)).astype(np.float32)

    mask = mask_of(shadows.shades_of(photo, [walker], [subject], mark, Control()), Box.of(photo))
    assert mask[680:700, 1160:1700].all() and not mask[742:758, 805:1045].any() and mask.sum() < 4 * 20 * 540


@pytest.mark.parametrize("dark", ["shadow", "reflection", "kerb", "nothing"])
def test_the_shipped_network_tells_shade_from_other_dark_ground(dark):
    body = np.zeros((400, 600), np.uint8)
    for start, end, width in [((300, 112), (300, 114), 18), ((300, 138), (300, 170), 28)]:
        cv2.line(body, start, end, 1, width)
    for foot in (288, 312):
        cv2.line(body, (300, 175), (foot, 226), 1, 11)
    darkened = np.zeros_like(body)
    if dark == "kerb":
        darkened[236:250] = 1
    elif dark != "nothing":
        lean, fall = (-1.2, -0.3) if dark == "shadow" else (0, -0.9)
        darkened = cv2.warpAffine(body, np.array([[1, lean, -lean * 230], [0, fall, 230 * (1 - fall)]]), (600, 400))
    photo = np.where(darkened[..., None], (85, 88, 95), (170, 165, 155))
    photo = noisy(blur(np.where(body[..., None], (110, 30, 40), photo).astype(np.uint8), 0.8), 3)
    shade = shadows.shade_of_mask(photo, Outliner(published(SEGMENT_ANYTHING), "cpu").mark_shade, body > 0)
    if dark in ("shadow", "reflection"):
        assert shade[darkened > body].mean() > 0.95
    else:
        assert (shade > body).sum() < body.sum() / 4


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
