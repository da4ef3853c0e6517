import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pytest

from daftgan_core import resources
from daftgan_core.errors import InputError
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.colour import convert_depth
from daftgan_core.imaging.masks import grown
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage import dust
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.damage.judging import judged
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.marker import STEPS
from daftgan_core.selection.marks import DamageLimits
from tests.core.selection.test_selection import dusty
from tests.helpers import SHARED, needs_cases, save, scene

SHAPE = 224, 800
CASES = SHARED / "cases" / "0.6.0"
SPECKS = [(560, 40, 2), (704, 60, 3), (420, 90, 4), (330, 40, 8)]


def polygon(x, y, radius):
    corners = np.array([(-1, -0.7), (0.3, -1.1), (1.3, 0.2), (0.2, 1), (-0.9, 0.8)]) * radius + (x, y)
    return cv2.fillPoly(np.zeros(SHAPE, np.uint8), [corners.round().astype(np.int32)], 1).view(bool)


MARKS = [polygon(*speck) for speck in SPECKS]
SCRATCH = cv2.line(np.zeros(SHAPE, np.uint8), (0, 160), (799, 166), 1, 2).view(bool)
ALL = np.any([*MARKS, SCRATCH], 0)


@cache
def film():
    photo = cv2.resize(read_photo(resources.samples()[1]).photo.preview(600), (1200, 800))[:224, :800]
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 9, SHAPE), (0, 0), 0.7)
    return (0.6 * photo + 30 + grain[..., None]).clip(0, 255).astype(np.uint8)


def damaged(level=250):
    opacity = 0.9 * cv2.GaussianBlur(ALL.astype(np.float32), (0, 0), 0.6)[..., None]
    return (film() * (1 - opacity) + level * opacity).astype(np.uint8)


def find(pixels, words="dust and scratches", infrared=None, said=None, **limits):
    control = Control(notify=[].append if said is None else said.append)
    return Finder().masks(Photo.from_array(pixels), words, control, DamageLimits(**limits), infrared).remove


def taken(mask):
    return [bool(mask[mark].mean() > 0.9) for mark in (*MARKS, SCRATCH)]


SCANS = {
    "negative, inverted": damaged,
    "slide": lambda: damaged(5),
    "grey": lambda: damaged()[..., 1],
    "12 bits in 16": lambda: convert_depth(damaged(), np.uint16) >> 4,
    "linear floats": lambda: (damaged() / np.float32(255)) ** np.float32(2.2),
}


@pytest.mark.parametrize("scan", SCANS)
def test_damage_is_masked_at_its_own_width(scan):
    mask = find(SCANS[scan]())
    assert all(taken(mask))
    assert (mask & ~grown(ALL, 4)).mean() < 0.0005


def test_words_and_the_largest_size_choose_among_the_marks():
    assert taken(find(damaged(), "dust")) == [True, True, True, True, False]
    assert taken(find(damaged(), "scratches")) == [False, False, False, False, True]
    assert taken(find(damaged(), largest=12)) == [True, True, True, False, True]


def test_more_strength_takes_more():
    weak, usual, strong = (find(damaged(170), strength=strength) for strength in (0, 50, 100))
    assert (weak <= usual).all() and (usual <= strong).all() and weak.sum() < strong.sum()


@pytest.mark.parametrize("limits", [{"strength": 101}, {"strength": "high"}, {"strength": np.nan}, {"largest": 0}])
def test_bad_limits_are_refused(limits):
    with pytest.raises(InputError, match="must be a number"):
        DamageLimits(**limits)


def test_grain_and_stars_are_left():
    random = np.random.default_rng(1)
    stars = np.zeros(SHAPE, np.float32)
    stars[tuple(random.integers(SHAPE, size=(400, 2)).T)] = 150 + random.exponential(300, 400)
    night = (cv2.GaussianBlur(stars, (0, 0), 0.9) + random.normal(0, 2, SHAPE))[..., None] + (12, 16, 30)
    assert find(night.clip(0, 255).astype(np.uint8))[stars > 0].mean() < 0.02
    assert find(film()).mean() < 0.0005


def test_doubtful_lines_are_taken_only_on_a_print_with_several_crooked_cracks():
    def takes_doubtful_line(*paths):
        odds = np.full(SHAPE, -8 * STEPS, np.int8)
        odds[20:23, 100:300] = -STEPS // 4
        for path in paths:
            odds[cv2.polylines(np.zeros(SHAPE, np.uint8), [np.array(path)], False, 1, 2) > 0] = 5 * STEPS
        marks = judged(odds, np.where(odds > -STEPS, 220, 90).astype(np.uint8)[..., None])
        return marks.mask(marks.chosen(DamageLimits()))[21, 200]

    crooked = [[(left, 60), (left + 30, 120), (left, 200)] for left in (100, 250, 400, 550)]
    assert takes_doubtful_line(*crooked)
    assert not takes_doubtful_line(crooked[0]) and not takes_doubtful_line(*(path[::2] for path in crooked))


def test_marks_keep_their_places_when_enlarged():
    marks = Candidates.in_mask(ALL, 0).enlarged(3, (674, 2401))
    assert np.array_equal(
        marks.mask(marks.chosen(DamageLimits())), np.pad(ALL.repeat(3, 0).repeat(3, 1), ((0, 2), (0, 1)))
    )


def test_a_fine_scans_wide_soft_marks_are_found():
    fine = cv2.resize(damaged()[:120], None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    mask = find(fine)[2::5, 2::5]
    assert all(mask[mark[:120]].mean() > 0.9 for mark in MARKS) and not (mask & ~grown(ALL, 4)[:120]).any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (17, 5)])
def test_any_size_can_be_searched(shape):
    assert not find(scene(*shape)).any()
    assert not find(scene(*shape), infrared=scene(*shape, 1)[..., 0] // 8 + 180).any()


def infrared_of(visible, shift=(0, 0), picture=0.08):
    """`picture` is how strongly the image shows in it."""
    noise = np.random.default_rng(2).normal(1, 0.004, SHAPE)
    light = 0.8 * (visible[..., 0] / 255) ** picture * noise * np.linspace(1, 0.85, SHAPE[1])
    shade = 1 - 0.6 * cv2.GaussianBlur(ALL.astype(np.float32), (0, 0), 0.8)
    return np.roll(65535 * light * shade, shift, (0, 1)).astype(np.uint16)


@pytest.mark.parametrize("shift", [(0, 0), (4, -3)])
def test_infrared_tells_dust_from_its_double_in_the_picture(shift):
    visible = damaged(5)
    visible[polygon(620, 90, 4)] = 5
    mask = find(visible, infrared=infrared_of(film(), shift))
    assert all(taken(mask)) and not (mask & ~grown(ALL, 4))[:, 4:-4].any()  # the roll wraps


def test_a_slides_mount_is_not_damage():
    visible, infrared = damaged(5), infrared_of(film())
    visible[-30:], infrared[-30:] = 2, 300
    mask = find(visible, infrared=infrared)
    assert all(taken(mask)) and not mask[175:].any()


@pytest.mark.parametrize(("picture", "reason"), [(1, "silver film"), (None, "blank")])
def test_useless_infrared_is_reported_and_the_picture_is_searched(picture, reason):
    infrared = infrared_of(film(), picture=picture) if picture else np.full(SHAPE, 65535, np.uint16)
    said = []
    assert np.array_equal(find(damaged(), infrared=infrared, said=said), find(damaged()))
    assert len(said) == 1 and reason in said[0]


def test_dust_takes_in_the_shadows_on_a_sensor():
    photo = dusty([(200, 150, 10), (500, 400, 20)])
    assert find(photo, "dust")[dust.to_mask(dust.find_spots(Photo(photo)), photo.shape[:2])].mean() > 0.99
    assert not find(photo, "scratches").any()


def test_only_the_hot_pixels_that_stay_in_place_are_masked(daftgan, tmp_path):
    for number in range(4):
        photo = scene(200, 300, seed=number) // 2
        photo[50, 70, 0] = photo[120:122, 200:202] = photo[20 + 30 * number, 250] = 230
        save(tmp_path / f"{number}.jpg", photo, quality=95)
    assert daftgan("dust", tmp_path, "-o", tmp_path / "mask.png")[0] == 0
    mask = read_photo(tmp_path / "mask.png").photo.pixels[..., 0] > 0
    assert mask[49:52, 69:72].all() and mask[119:123, 199:203].all() and mask.sum() < 80


def test_the_command_cleans_a_scan_without_torch(tmp_path):
    scan, out = save(tmp_path / "scan.png", damaged()), tmp_path / "out.png"
    code = "import sys; from daftgan_core.cli.main import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, "fill", scan, "--remove", "dust and scratches", "-o", out], check=True)
    errors = [cv2.norm(each, film(), cv2.NORM_L2SQR) for each in (damaged(), read_photo(out).photo.pixels)]
    assert errors[1] < 0.05 * errors[0]


@needs_cases
@pytest.mark.parametrize(
    ("name", "words", "truth"),
    [("ir_rgbi.tif", "dust", "scan"), ("ir_alpha.tif", "dust", "scan"), ("scratch.png", "scratches", "scratch")],
)
def test_outside_scans(daftgan, tmp_path, name, words, truth):
    assert daftgan("find", CASES / name, words, "-o", tmp_path / "mask.png") == (0, "")
    mask, true = (read_photo(p).photo.pixels[..., 0] > 0 for p in (tmp_path / "mask.png", CASES / f"{truth}.mask.png"))
    core = ~grown(~true, 2) if words == "scratches" else true  # the scratches' mask has a wide margin
    count, labels = cv2.connectedComponents(core.view(np.uint8))
    found = np.array([mask[labels == number].mean() for number in range(1, count)])
    assert mask.sum() < 2 * true.sum()
    assert found.min() > 0.9 if words == "scratches" else np.mean(found > 0.75) >= 0.9
