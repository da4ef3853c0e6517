import json

import cv2
import numpy as np
import pytest

from daftgan_core import Inpainter
from daftgan_core.formats.photos import read_mask, read_photo
from daftgan_core.imaging.filters import blur
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.finder import wire_at
from daftgan_core.selection.things.found import mask_of
from tests.helpers import noisy, save

SHAPE = 700, 1100


def sagging(left, right, sag, width, span=(0, 1099)):
    x = np.arange(*span)
    share = (x - span[0]) / (span[1] - span[0])
    points = np.column_stack([x, left + (right - left) * share + 4 * sag * share * (1 - share)])
    drawn = cv2.polylines(np.zeros(SHAPE, np.uint8), [np.int32(16 * points)], False, 255, width, cv2.LINE_AA, 4)
    return drawn / 255, points


def street(*wires):
    """Sky, a building with rows of windows, and the ground."""
    photo = np.linspace((120, 165, 225), (200, 215, 230), SHAPE[0])[:, None].repeat(SHAPE[1], 1)
    photo[180:, 600:850], photo[560:] = (150, 110, 90), (90, 100, 70)
    for y, x in np.ndindex(7, 5):
        photo[195 + 50 * y : 222 + 50 * y, 615 + 46 * x : 640 + 46 * x] = 60, 70, 85
    for wire in wires:
        photo += wire[..., None] * (25 - photo)
    return noisy(blur(photo, 0.7), 3)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("width", "sag"), [(1, 60), (3, 160), (9, 100)])
def test_a_click_follows_the_sag_past_a_crossing_and_a_building(width, sag, turned):
    (wire, points), (other, _) = sagging(80, 220, sag, width), sagging(330, 20, 30, 3)
    photo, click = street(wire, other), points[120] + (0, 3)
    if turned:
        photo, wire, other, click = np.ascontiguousarray(photo.swapaxes(0, 1)), wire.T, other.T, click[::-1]
    mask = mask_of([wire_at(photo, Box.of(photo), tuple(click), 6, Control())], Box.of(photo))
    assert mask[wire > 0.2].mean() > 0.97 and mask[other > 0.5].mean() < 0.1
    assert mask.sum() < 1150 * (1.5 * width + 10)


def test_a_wire_ends_where_it_does_and_empty_sky_has_none():
    wire, points = sagging(100, 140, 30, 2, (150, 520))
    photo = street(wire)
    found = Box.around(mask_of([wire_at(photo, Box.of(photo), tuple(points[200]), 6, Control())], Box.of(photo)))
    assert found.left == pytest.approx(150, abs=15) and found.right == pytest.approx(520, abs=15)
    assert wire_at(photo, Box.of(photo), (300, 400), 6, Control()) is None


def test_wires_are_found_and_removed_by_name_through_every_interface(daftgan, tmp_path, no_models):
    wires = [sagging(60, 120, 70, 2)[0], sagging(250, 40, 40, 4)[0]]
    (folder := tmp_path / "in").mkdir()
    path, clean = save(folder / "a.png", photo := street(*wires)), save(folder / "b.png", street())
    assert daftgan("find", path, "power", "lines", "-o", tmp_path / "m.png") == (0, "")
    mask = read_mask(tmp_path / "m.png")
    assert mask[sum(wires) > 0.2].mean() > 0.97 and mask.mean() < 0.04
    expected = Inpainter().remove(photo, "wires")
    assert np.abs(expected.astype(int) - street())[mask].mean() < 6
    assert daftgan("fill", path, "--remove", "wires", "-o", tmp_path / "out.png") == (0, "")
    report = tmp_path / "report.json"
    status, said = daftgan(
        "batch", "--image", folder, "--remove", "wires", "--output", tmp_path / "out", "--report", report
    )
    for result in ("out.png", "out/a.png"):
        assert np.array_equal(read_photo(tmp_path / result).photo.pixels, expected)
    assert status == 0 and 'b.png: copied: nothing was found for "wires"' in said
    assert (tmp_path / "out" / "b.png").read_bytes() == clean.read_bytes()
    assert [row["status"] for row in json.loads(report.read_text())["files"]] == ["filled", "copied"]
