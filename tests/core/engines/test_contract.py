"""What every engine must do."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from daftgan_core import InputError
from daftgan_core.engines.catalogue import open_engine
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.engines.sampling import Sampling
from daftgan_core.errors import Cancelled
from daftgan_core.fill.scene import Scene
from daftgan_core.fill.windows import cut_windows
from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from tests import small_models
from tests.fakes import FakeEngine
from tests.helpers import disc, scene

STORED = Path(__file__).parents[1] / "networks" / "stored"


@pytest.fixture(scope="module", params=["built-in", "format-2", "fake", "lama", "migan", "diffusion"])
def engine(request, tmp_path_factory):
    if request.param.startswith("format"):
        path = tmp_path_factory.mktemp("weights") / "old.safetensors"
        path.write_bytes(gzip.decompress((STORED / f"{request.param}.safetensors.gz").read_bytes()))
        return open_engine(path, "cpu")
    if request.param in ("lama", "migan"):
        return open_engine(small_models.onnx_file(tmp_path_factory.mktemp("onnx") / "a.onnx", request.param), "cpu")
    if request.param == "diffusion":
        return open_engine(request.getfixturevalue("small_pipeline"), "cpu", Sampling(steps=2))
    return FakeEngine() if request.param == "fake" else open_engine(None, "cpu")


def drawn(engine, photo, hole, seeds, control=None):
    (window,) = cut_windows(Scene(Photo.from_array(photo), hole), reach=engine.reach, prompted=True)
    window.erase()
    before = window.pixels.copy()
    drawings = engine.draw(
        window, "" if engine.removes else engine.read("a red flower").text, seeds, control or Control()
    )
    assert np.array_equal(window.pixels, before)
    return window, drawings


@pytest.mark.parametrize(("channels", "dtype"), [(3, np.uint8), (1, np.uint16), (4, np.float32)])
@pytest.mark.parametrize("centre", [(60, 80), (0, 0)])
def test_each_seed_gets_a_picture_that_reaches_the_hole(engine, channels, dtype, centre):
    window, drawings = drawn(engine, scene(120, 160, channels, dtype), disc((120, 160), centre, 30), [0, 5])
    assert len(drawings) == 2
    for drawing in drawings:
        pixels = drawing.picture.pixels
        assert isinstance(drawing, Guide | Overlay) and (drawing.box & window.target).area > window.target.area / 2
        assert pixels.dtype == np.float32 and pixels.shape[2] == 3 and 0 <= pixels.min() <= pixels.max() <= 1


def test_a_picture_follows_its_own_seed_and_not_the_others(engine):
    photo, hole = scene(120, 160), disc((120, 160), radius=30)
    (first, second), (alone,) = (drawn(engine, photo, hole, seeds)[1] for seeds in ([3, 4], [4]))
    assert np.array_equal(second.picture.pixels, alone.picture.pixels)
    assert not np.array_equal(first.picture.pixels, second.picture.pixels)


def test_drawing_can_be_cancelled(engine):
    with pytest.raises(Cancelled):
        drawn(engine, scene(), disc((96, 128)), [0], Control(cancelled=lambda: True))


def test_it_says_what_it_is_and_what_it_cannot_draw(engine):
    assert engine.fingerprint and engine.load() == "cpu"
    if isinstance(engine, DiffusionEngine):
        assert engine.read("a zeppelin").text == "a zeppelin"
        return
    with pytest.raises(InputError, match=r'cannot draw "zeppelin"|only removes'):
        engine.read("a zeppelin")
    assert engine.removes or ("red" in engine.words and list(engine.read("a red flower xyzzy").unknown) == ["xyzzy"])
