import numpy as np
import pytest

from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.anchors import placed
from daftgan_core.imaging.geometry import Box
from tests.helpers import save, scene

MASK = np.zeros((100, 150), bool)
MASK[80:90, 100:140] = True


@pytest.mark.parametrize(
    ("anchor", "side", "expected"),
    [
        ("bottom-right", None, (280, 150, 290, 190)),
        ("bottom-left", None, (280, 100, 290, 140)),
        ("top-right", None, (80, 150, 90, 190)),
        ("top-left", None, (80, 100, 90, 140)),
        ("centre", None, (180, 125, 190, 165)),
        ("bottom-right", "short", (260, 100, 280, 180)),
        ("bottom-right", "width", (273, 133, 287, 187)),
    ],
)
def test_where_a_mask_lands(anchor, side, expected):
    hole = placed(MASK, Box(0, 0, 300, 200), anchor, side)
    assert Box.around(hole) == expected and hole[Box(*expected).slices].all()


def test_one_mask_serves_photos_of_several_sizes(daftgan, tmp_path):
    (folder := tmp_path / "in").mkdir()
    photos = {"wide.png": scene(120, 260), "tall.png": scene(240, 90), "tiny.png": scene(9, 9)}
    for name, photo in photos.items():
        save(folder / name, photo)
    mask = save(tmp_path / "mask.png", MASK * np.uint8(255))
    command = "batch", "--image", folder, "--mask", mask, "--output", tmp_path / "out", "--anchor", "Bottom Right"
    status, said = daftgan(*command, "--dry-run")
    assert status == 1 and "x 210 to 250 of 260, y 100 to 110 of 120" in said and "lands outside the photo" in said
    daftgan(*command, "--grow", 0, "--workers", 1)
    changed = (read_photo(tmp_path / "out" / "tall.png").photo.pixels != photos["tall.png"]).any(2)
    assert Box.around(changed) == (220, 40, 230, 80) and not (tmp_path / "out" / "tiny.png").exists()
