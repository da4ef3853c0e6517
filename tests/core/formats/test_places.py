"""Metadata that names a place in the picture follows what happened there. exiftool writes it and reads it back."""

import json
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from daftgan_core.formats.metadata import photoshop
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.orientation import upright
from tests.helpers import disc, exiftool, needs_exiftool, save, scene, tags

pytestmark = needs_exiftool
SHAPE, FACES = (100, 200), {"Left": 0.25, "Right": 0.75}
KINDS = {
    "RegionInfo": (
        "{AppliedToDimensions={W=200,H=100,Unit=pixel},RegionList=[%s]}",
        lambda name, x: f"{{Name={name},Type=Face,Area={{X={x},Y=0.3,W=0.1,H=0.2,Unit=normalized}}}}",
    ),
    "RegionInfoMP": (
        "{Regions=[%s]}",
        lambda name, x: f"{{PersonDisplayName={name},Rectangle={x - 0.05:.2f}|, 0.2|, 0.1|, 0.2}}",
    ),
    "ImageRegion": (
        "[%s]",
        lambda name, x: (
            f"{{Name={name},RegionBoundary={{RbShape=rectangle,RbUnit=pixel,RbX={200 * x - 10},RbY=20,RbW=20,RbH=20}}}}"
        ),
    ),
}


def with_faces(path, orientation=1):
    regions = [f"-{tag}={whole % ','.join(map(one, FACES, FACES.values()))}" for tag, (whole, one) in KINDS.items()]
    keywords = [f"-{tag}={name}" for tag in ("Subject", "PersonInImage", "IPTC:Keywords") for name in FACES]
    more = f"-Orientation#={orientation}", "-SubjectArea=150 30 20 10"
    exiftool("-overwrite_original", *regions, *keywords, *more, save(path, scene(*SHAPE)))
    return path


def boxes(path):
    """Each kind's regions, as a name and the left, top, width and height in stored pixels."""
    found = json.loads(exiftool("-j", "-struct", "-n", path))[0]
    size = np.array([found["ImageWidth"], found["ImageHeight"]] * 2)
    assert [found["RegionInfo"]["AppliedToDimensions"][side] for side in "WH"] == size[:2].tolist()
    listed = []
    for region in found["RegionInfo"]["RegionList"]:
        x, y, width, height = (region["Area"][name] for name in "XYWH")
        listed.append((region["Name"], size * [x - width / 2, y - height / 2, width, height]))
    for region in found["RegionInfoMP"]["Regions"]:
        listed.append((region["PersonDisplayName"], size * np.array(region["Rectangle"].split(","), float)))
    for region in found["ImageRegion"]:
        listed.append((region["Name"], [region["RegionBoundary"][f"Rb{name}"] for name in "XYWH"]))
    return [(name, np.rint(box).tolist()) for name, box in listed]


@pytest.mark.parametrize(("suffix", "orientation"), [(".jpg", 1), (".jpg", 6), (".png", 3), (".tif", 1)])
def test_a_removed_persons_name_and_box_go_and_the_others_stay(daftgan, tmp_path, suffix, orientation):
    path, out = with_faces(tmp_path / f"in{suffix}", orientation), tmp_path / f"out{suffix}"
    mask = save(tmp_path / "m.png", upright(disc(SHAPE, (30, 50), 12), orientation))
    assert daftgan("fill", path, "--mask", mask, "-o", out)[0] == 0
    assert boxes(out) == [("Right", [140, 20, 20, 20])] * 3
    assert "Left" not in str(tags(out)) and tags(out)["IPTC:Keywords"] == "Right"


@pytest.mark.parametrize(
    ("orientation", "suffix", "box", "subject"),
    [
        (1, ".jpg", [180, 30], "190 40 20 10"),
        (6, ".jpg", [150, 20], "160 30 20 10"),
        (6, ".tif", [100, 150], "110 160 10 20"),
    ],
)
def test_regions_move_with_the_canvas(daftgan, tmp_path, orientation, suffix, box, subject):
    path, out = with_faces(tmp_path / "in.jpg", orientation), tmp_path / f"out{suffix}"
    assert daftgan("fill", path, "--extend", "10,0,0,40", "-o", out)[0] == 0
    assert [found for name, found in boxes(out) if name == "Right"] == [[*box, 20, 20]] * 3
    assert tags(out)["ExifIFD:SubjectArea"] == subject


def test_a_geotiff_stays_on_the_ground_and_a_path_on_its_subject(daftgan, tmp_path):
    knot = struct.pack(">H6i", 1, *[2**23, 2**22] * 3)  # half way down, and a quarter of the way across
    resources = photoshop.pack([(0x07D0, b"\0\0", knot)])
    extra = [(33922, 12, 6, (0, 0, 0, 500, 900, 0)), (33550, 12, 3, (2, 2, 0)), (34377, 1, len(resources), resources)]
    tifffile.imwrite(path := tmp_path / "in.tif", scene(*SHAPE), extratags=extra)
    out = tmp_path / "out.tif"
    assert daftgan("fill", path, "--extend", "100,0,0,200", "-o", out) == (0, "")
    with Image.open(out) as image:
        assert (image.tag_v2[33922], image.tag_v2[33550]) == ((200, 100, 0, 500, 900, 0), (2, 2, 0))
    ((_, _, moved),) = photoshop.parse(read_photo(out).metadata.photoshop)
    assert np.divide(struct.unpack(">H6i", moved)[1:3], 2**24).tolist() == [0.75, 0.625]
