import cv2
import numpy as np
import pytest
from PIL import Image

from daftgan_core import InputError
from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.formats.photos import read_mask, read_photo
from daftgan_core.imaging.extend import parse_margins
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.selection.damage import dust
from daftgan_core.selection.grabcut import GrabCut
from daftgan_core.selection.objects import Hints, select
from tests.helpers import disc, published, save, scene

BALL = disc((240, 320), (110, 180), 50)
PHOTO = np.where(
    BALL[..., None], scene(240, 320, seed=1) // np.uint8([1, 4, 4]) + np.uint8([90, 0, 0]), scene(240, 320)
)


def selected(segmenter, hints):
    """As if the picture were a third of the size of a region in a larger photo."""
    mask = np.zeros((820, 1060), bool)
    box, found = select(segmenter, Box(100, 100, 820, 1060), hints)
    mask[box.slices] = found
    return mask[101::3, 101::3]


def test_a_box_selects_the_object_and_its_fringe():
    mask = selected(GrabCut(PHOTO), Hints(Box(220, 420, 640, 850)))
    assert mask[disc(BALL.shape, (110, 180), 52)].all() and not mask[~disc(BALL.shape, (110, 180), 60)].any()
    with pytest.raises(InputError, match="drag a box"):
        selected(GrabCut(PHOTO), Hints(clicks=((640, 430, True),)))


def test_segment_anything_selects_from_a_click_and_a_box():
    from daftgan_core.selection.sam import SegmentAnything

    segmenter = SegmentAnything(PHOTO, published(SEGMENT_ANYTHING), "cpu")
    for hints in (Hints(clicks=((640, 430, True),)), Hints(Box(270, 480, 590, 800))):
        mask = selected(segmenter, hints)
        assert mask[BALL].all() and not mask[~disc(BALL.shape, (110, 180), 62)].any()


def test_a_box_around_several_things_selects_them_all_and_a_click_drops_one():
    from daftgan_core.selection.sam import SegmentAnything

    photo = scene(240, 320)
    things = [disc((240, 320), centre, 22) for centre in ((70, 70), (160, 150), (90, 250))]
    for thing, colour in zip(things, [(220, 30, 30), (250, 240, 60), (10, 10, 90)], strict=True):
        photo[thing] = colour
    segmenter = SegmentAnything(photo, published(SEGMENT_ANYTHING), "cpu", side=512)
    box = Box(200, 200, 700, 960)
    mask = selected(segmenter, Hints(box))
    assert all(mask[thing].all() for thing in things) and mask.sum() < 2.2 * np.sum(things)
    mask = selected(segmenter, Hints(box, ((550, 580, False),)))
    assert [mask[thing].mean() for thing in things] == [1, 0, 1]


def dusty(spots, seed=0):
    photo, (y, x) = scene(600, 800, seed=seed).astype(float) + 50, np.indices((600, 800))
    for u, v, radius in spots:
        photo *= 1 - 0.1 * np.exp(-0.7 * (np.hypot(x - u, y - v) / radius) ** 3)[..., None]
    return photo.astype(np.uint8)


def test_dust_is_found_and_other_dark_things_are_not():
    photo = dusty(spots := [(100, 100, 6), (400, 300, 12), (650, 450, 25), (20, 500, 8)])
    cv2.circle(photo, (600, 100), 9, (20, 20, 20), -1)
    cv2.circle(photo, (250, 450), 9, (180, 120, 170), -1)
    cv2.line(photo, (200, 50), (300, 200), (140, 140, 140), 5)
    found = sorted(dust.find_spots(Photo(photo)))
    assert np.array(found)[:, :3] == pytest.approx(np.array(sorted(spots)), abs=3)


def test_a_folders_fixed_dust_goes_to_the_batch_whatever_the_orientation(daftgan, tmp_path):
    (photos := tmp_path / "p").mkdir()
    for n, orientation in enumerate((6, 1, 8)):
        exif = Image.Exif()
        exif[274] = orientation
        save(photos / f"{n}.png", dusty([(200, 150, 10), (400 + 100 * n, 400, 10)], n), exif=exif)
    assert daftgan("dust", photos, "-o", mask := tmp_path / "dust.png")[0] == 0
    assert read_mask(mask)[150, 200] and not read_mask(mask)[200:].any()
    assert (
        daftgan(
            "batch", "--image", photos, "--mask", mask, "--anchor", "sensor", "--output", tmp_path / "o", "--workers", 1
        )[0]
        == 0
    )
    assert [len(dust.find_spots(read_photo(folder / "0.png").photo)) for folder in (photos, tmp_path / "o")] == [2, 1]


@pytest.mark.parametrize(
    ("text", "margins"),
    [
        ("2:1", (0, 50, 0, 50)),
        ("1 X 1", (50, 0, 50, 0)),
        ("3:2", (0, 0, 0, 0)),
        ("10%", (20, 30, 20, 30)),
        ("5, 7px", (5, 7, 5, 7)),
        ("1,2,3,4", (1, 2, 3, 4)),
    ],
)
def test_margins(text, margins):
    assert parse_margins(text, Box(0, 0, 200, 300)) == margins


@pytest.mark.parametrize("text", ["", "wide", "16:0", "0:9", "-5", "1,2,3"])
def test_bad_margins(text):
    with pytest.raises(InputError, match="aspect ratio"):
        parse_margins(text, Box(0, 0, 200, 300))


def test_fill_and_batch_extend_alike(daftgan, tmp_path):
    (tmp_path / "p").mkdir()
    exif = Image.Exif()
    exif[34665] = {40962: 128, 40963: 96}
    path, out = save(tmp_path / "p" / "a.png", photo := scene(), exif=exif), tmp_path / "out.png"
    assert daftgan("fill", path, "--extend", "10,0,20,40", "-o", out) == (0, "")
    assert daftgan("batch", "--image", path.parent, "--extend", "10,0,20,40", "--output", tmp_path / "o")[0] == 0
    wide = np.asarray(Image.open(out))
    assert (
        wide.shape == (126, 168, 3) and np.array_equal(wide[10:106, 40:], photo) and 20 < wide.min() < wide.max() < 220
    )
    assert (
        out.read_bytes() == (tmp_path / "o" / "a.png").read_bytes()
        and Image.open(out).getexif().get_ifd(34665)[40962] == 168
    )
    assert "250 megapixels" in daftgan("fill", path, "--extend", "9000", "-o", tmp_path / "huge.png")[1]
