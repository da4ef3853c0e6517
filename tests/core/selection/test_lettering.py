import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from daftgan_core import resources
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.masks import grown
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.lettering import lines, overlays
from tests.helpers import save, scene

SIZE = 640, 420


@pytest.fixture(autouse=True)
def one_size(monkeypatch):
    """These photos are small, and the larger looks take most of the time."""
    monkeypatch.setattr(lines, "LOOKS", lines.LOOKS[:1])


def lettered(text, place, colour, angle=0, **style):
    layer = Image.new("RGBA", SIZE, (*colour[:3], 0))
    ImageDraw.Draw(layer).text(place, text, colour, ImageFont.load_default(26), "mm", **style)
    return layer.rotate(angle, Image.Resampling.BICUBIC, center=place)


def laid_on_photo(layers):
    photo = Image.fromarray(read_photo(resources.samples()[0]).photo.pixels).resize(SIZE).convert("RGBA")
    for layer in layers:
        photo.alpha_composite(layer)
    return np.array(photo)[..., :3], [np.array(x)[..., 3] > np.array(x)[..., 3].max() // 2 for x in layers]


def find(photo, words):
    return Finder().masks(Photo(photo), words, Control()).remove


def test_letters_are_masked_with_their_outlines_at_any_angle_and_not_their_boxes():
    photo, letters = laid_on_photo(
        [
            lettered("Summer by the lake", (320, 380), (255, 255, 255, 255), stroke_width=2, stroke_fill="black"),
            lettered("Proof copy 2041", (380, 260), (255, 255, 255, 130)),
            lettered("North Harbour", (200, 130), (20, 20, 20, 255), 35),
            lettered("Archive print", (600, 150), (255, 230, 40, 255), 90),
        ]
    )
    mask = find(photo, "text")
    assert all(mask[each].mean() > 0.98 for each in letters)
    assert (mask & ~grown(np.any(letters, 0), 4)).sum() < 0.05 * mask.sum()


def test_a_date_stamp_and_a_caption_are_told_from_a_sign():
    photo, letters = laid_on_photo(
        [
            lettered("2009/11/03", (550, 390), (255, 140, 30, 255)),
            lettered("BAKERY 24", (90, 380), (255, 255, 255, 255)),
            lettered("Since 12.05.1987", (320, 210), (255, 255, 255, 255)),
        ]
    )
    for words, expected in (("date stamp", [1, 0, 0]), ("caption", [1, 1, 0])):
        mask = find(photo, words)
        assert [mask[each].mean() for each in letters] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "reading",
    [
        "'98 7 24",
        "2009/11/03 14:07",
        "2009/11/0314:07",
        "24.12.2004",
        "JUL 4 1996",
        "2011年3月5日",
        "7:45 PM",
        "3 5'01",
    ],
)
def test_dates(reading):
    assert overlays.is_date(reading)


@pytest.mark.parametrize("reading", ["555-0142", "020 7946 0958", "OPEN 9:00-17:30", "1987", "12.99", "Market St 12"])
def test_other_numbers(reading):
    assert not overlays.is_date(reading)


def test_a_photo_without_text_says_so(daftgan, tmp_path):
    status, said = daftgan("find", save(tmp_path / "a.png", laid_on_photo([])[0]), "text", "-o", tmp_path / "m.png")
    assert status == 0 and "nothing was found" in said


def test_without_the_extra_the_command_names_it(daftgan, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "find_spec", lambda name: None)
    status, said = daftgan("fill", save(tmp_path / "a.png", scene()), "--remove", "text", "-o", tmp_path / "b.png")
    assert status != 0 and "pip install rapidocr" in said and not (tmp_path / "b.png").exists()
