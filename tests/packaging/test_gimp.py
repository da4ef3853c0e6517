"""The plug-in in the real GIMP 3, without a screen. `sudo scripts/gimp-folder` sets one up."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from daftgan_core import system
from daftgan_core.cli import hosts
from daftgan_core.imaging.colour import ColourSpace, rgb_profile
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from tests.helpers import scene
from tests.packaging.pictures import WIDE_CORNERS, WIDE_WHITE, sky_with_wire

ROOT = Path(__file__).parents[2]
ENTER = Path(os.environ.get("GIMP_FOLDER", ROOT / "build" / "gimp"), "enter")
pytestmark = pytest.mark.skipif(
    not (ENTER.exists() or (sys.platform == "linux" and shutil.which("gimp-console-3"))),
    reason="needs GIMP 3: sudo scripts/gimp-folder sets one up",
)

WIDE, WIDE_LINEAR = (rgb_profile(WIDE_WHITE, WIDE_CORNERS, gamma) for gamma in (1.8, 1))
SELECTION, SECOND_SELECTION = Box(80, 100, 150, 190), Box(120, 170, 170, 230)
OFFSET = 37, 21
"""Right and down."""


def picture(pixels, precision, profile=None, stored=None, offset=(0, 0), **arguments):
    """`stored` is a profile of the numbers themselves, where that is not the image's."""
    space = ColourSpace("rgb" if pixels.shape[2] > 2 else "gray", stored or profile)
    return SimpleNamespace(pixels=pixels, precision=precision, profile=profile, space=space, offset=offset, **arguments)


PICTURES = {
    "8 bits": picture(scene(260, 330), "U8_NON_LINEAR"),
    "16 bits": picture(scene(260, 330, 3, "u2"), "U16_NON_LINEAR", WIDE),
    "floats": picture(scene(260, 330, 3, "f4"), "FLOAT_NON_LINEAR", WIDE),
    "bright linear floats": picture(scene(260, 330, 3, "f4") * 3, "FLOAT_LINEAR", WIDE, WIDE_LINEAR),
    "half floats": picture(scene(260, 330, 3, "f2"), "HALF_NON_LINEAR"),
    "grey": picture(scene(260, 330, 1, "u2"), "U16_NON_LINEAR"),
    "alpha": picture(np.dstack([scene(260, 330), np.full((260, 330), 255, np.uint8)]), "U8_NON_LINEAR"),
    "offset": picture(scene(200, 250), "U8_NON_LINEAR", offset=OFFSET),
    "prompt": picture(scene(260, 330, 3, "u2"), "U16_LINEAR", WIDE, WIDE_LINEAR, prompt="plain orange background"),
    "wires": picture(sky_with_wire()[0], "U8_NON_LINEAR"),
}
DYING = """echo '{"type": "hello"}'; read request; echo '{"type": "read", "box": [0, 0, 9, 9], "size": 0}'
echo 'out of luck' >&2; kill -9 $$"""
BROKEN = {"missing": ["/absent/daftgan"], "dying": ["/bin/sh", "-c", DYING], "another program": ["/bin/echo"]}


def canvas_of(case):
    return [side + 2 * margin for side, margin in zip(case.pixels.shape[1::-1], case.offset, strict=True)]


@pytest.fixture(scope="module")
def gimp(tmp_path_factory):
    """One run of GIMP does everything. Returns what it wrote down, and a way to read what each image showed."""
    folder = tmp_path_factory.mktemp("gimp")
    plan = {"pictures": {}, "selection": SELECTION, "second selection": SECOND_SELECTION, "broken programs": BROKEN}
    for name, case in PICTURES.items():
        case.pixels.tofile(folder / f"{name}.in")
        plan["pictures"][name] = {
            "base": case.space.model.upper(),
            "kind": ["GRAY", "GRAYA", "RGB", "RGBA"][case.pixels.shape[2] - 1] + "_IMAGE",
            "precision": case.precision,
            "profile": case.profile and case.profile.hex(),
            "size": case.pixels.shape[1::-1],
            "canvas": canvas_of(case),
            "offset": case.offset,
            "arguments": {"seed": 4, "prompt": getattr(case, "prompt", "")},
        }
    (folder / "plan.json").write_text(json.dumps(plan))
    driver = shutil.copy(Path(__file__).with_name("gimp_driver.py"), folder)

    enter, leave = ([ENTER], ["/usr/sbin/chroot", "/host"]) if ENTER.exists() else ([], [])
    command = [*leave, "/usr/bin/env", f"PYTHONPATH={ROOT}", *system.own_command()]
    with mock.patch.object(hosts, "own_command", return_value=command):
        hosts.Gimp().install(folder / "profile" / "plug-ins")
    environment = {"HOME": folder, "DRIVER_FOLDER": folder, "GIMP3_DIRECTORY": "profile", "PATH": "/usr/bin:/bin"}
    script = ["--batch-interpreter=python-fu-eval", f"--batch=import runpy; runpy.run_path({driver!r})", "--quit"]
    run = [*enter, "gimp-console-3", "--no-data", "--no-fonts", *script]
    said = subprocess.run(run, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600).stdout
    assert (folder / "seen.json").exists() and b"Traceback" not in said, said.decode()

    def shown(file, case):
        """Without its alpha."""
        width, height = canvas_of(case)
        return np.fromfile(folder / file, case.pixels.dtype).reshape(height, width, -1)[..., :-1]

    return json.loads((folder / "seen.json").read_text()), shown


def by_the_library(inpainter, pixels, space, box, seed, prompt=""):
    hole = np.zeros(pixels.shape[:2], bool)
    hole[box.slices] = True
    photo = Photo(pixels.astype(np.float32) if pixels.dtype.kind == "f" else pixels, space)
    return next(inpainter.variants(photo, hole, prompt, [seed])).pixels.astype(pixels.dtype)


@pytest.mark.parametrize("name", [name for name in PICTURES if name != "wires"])
def test_a_fill_has_the_librarys_pixels_and_changes_no_others(gimp, inpainter, name):
    (seen, shown), case = gimp, PICTURES[name]
    prompt = getattr(case, "prompt", "")
    layer = f"{prompt or 'Removal'} (seed 4)"
    assert seen[name] == {
        "error": None,
        "returned": layer,
        "layers": [[layer, True, True], ["photo", True, False]],
        "changed": True,
        "images left over": 0,
        "photo kept": True,
    }
    before, after = shown(f"{name}.before", case), shown(f"{name}.out", case)
    right, down = case.offset
    expected = by_the_library(inpainter, case.pixels, case.space, SELECTION.moved(-down, -right), 4, prompt)
    # A plain colour passes through the profile, which GIMP writes anew for linear numbers.
    tolerance = 20 if prompt else 0
    filled = expected[SELECTION.moved(-down, -right).slices][..., : case.space.channels]
    np.testing.assert_allclose(shown(f"{name}.alone", case)[SELECTION.slices], filled, rtol=0, atol=tolerance)
    assert Box.around((after != before).any(2)) == SELECTION


def test_a_second_fill_sees_the_first_and_neither_sees_a_layer_above(gimp, inpainter):
    (seen, shown), case = gimp, PICTURES["8 bits"]
    assert seen["second of two"]["layers"] == [
        ["note", True, False],
        ["Removal (seed 2)", False, True],
        ["Removal (seed 1)", True, True],
        ["Removal (seed 0)", True, True],
        ["photo", True, False],
    ]
    first = by_the_library(inpainter, case.pixels, case.space, SELECTION, 0)
    assert np.array_equal(
        shown("two fills.out", case), by_the_library(inpainter, first, case.space, SECOND_SELECTION, 1)
    )


def test_an_empty_layer_is_filled_from_what_shows_through_it_with_its_effects(gimp, inpainter):
    shown, case = gimp[1], PICTURES["8 bits"]
    negative = shown("effect.before", case)
    assert np.array_equal(negative, 255 - case.pixels)
    opaque = np.dstack([negative, np.full(negative.shape[:2], 255, np.uint8)])
    assert np.array_equal(
        shown("effect.out", case), by_the_library(inpainter, opaque, case.space, SELECTION, 0)[..., :3]
    )


def test_what_is_named_is_removed(gimp, inpainter):
    (seen, shown), case = gimp, PICTURES["wires"]
    assert seen["all wires"]["returned"] == "Without wires (seed 0)"
    after = shown("all wires.out", case)
    assert np.array_equal(after, inpainter.remove(case.pixels, "wires")) and after.min() > 100 > case.pixels.min()
    assert [seen["no wires left"][key] for key in ("error", "returned", "changed")] == [None, None, False]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("indexed", "Image > Mode > RGB"),
        ("channel", "Select a layer."),
        ("no selection", "Select what to fill first."),
        ("beside the layer", 'does not touch the layer "photo"'),
        ("unknown word", "people"),
        ("missing", "was not found"),
        ("dying", "stopped unexpectedly. out of luck"),
        ("another program", "/bin/echo did not answer"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(gimp, name, cause):
    outcome = gimp[0][name]
    assert cause in outcome["error"] and not outcome["changed"] and outcome["images left over"] == 0
