import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from daftgan_core import InputError
from daftgan_core.errors import Cancelled
from daftgan_core.inference.control import Control
from tests.helpers import disc, scene


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "I", "F"])
def test_a_pillow_image_comes_back_as_it_came(inpainter, mode):
    image, hole = Image.fromarray(scene()).convert("L" if mode == "I;16" else "RGB").convert(mode), disc((96, 128))
    image.info["dpi"] = (300, 300)
    filled = inpainter.fill(image, Image.fromarray(hole))
    assert (filled.mode, filled.size, filled.info["dpi"], filled.getpalette()) == (
        mode,
        image.size,
        (300, 300),
        image.getpalette(),
    )
    before, after = np.asarray(image), np.asarray(filled)
    assert np.array_equal(before[~hole], after[~hole]) and not np.array_equal(before[hole], after[hole])


@pytest.mark.parametrize(
    ("image", "mask", "options", "cause"),
    [
        (scene(), np.zeros((96, 128), bool), {}, "empty"),
        (scene(), np.ones((96, 128), bool), {}, "whole photo"),
        (scene(), disc((128, 96)), {}, "96 x 128, but the photo is 128 x 96"),
        (scene() / 255, disc((96, 128)), {}, "not float64"),
        (scene(channels=5), disc((96, 128)), {}, "1 to 4"),
        (scene(), disc((96, 128)), {"seed": -1}, "seed"),
        (scene(), disc((96, 128)), {"grow": -1}, "grow"),
    ],
)
def test_bad_input_is_refused(inpainter, image, mask, options, cause):
    with pytest.raises(InputError, match=cause):
        inpainter.fill(image, mask, **options)


def test_no_prompt_at_all_removes(inpainter):
    assert np.array_equal(inpainter.fill(scene(), disc((96, 128)), None), inpainter.fill(scene(), disc((96, 128))))


@pytest.mark.parametrize("white", [255, 65535])
def test_floats_on_an_integers_scale_are_filled_on_that_scale(faked, white):
    image, hole = scene(dtype=np.float32), disc((96, 128))
    filled = faked.fill(image * white, hole, "red flower")
    assert np.array_equal(filled[~hole], (image * white)[~hole])
    assert np.abs(filled / white - faked.fill(image, hole, "red flower"))[hole].mean() < 0.01


def test_progress_rises_to_one_and_cancelling_stops_it(faked):
    photo, hole, shares = scene(400, 400), disc((400, 400), radius=90), []
    faked.fill(photo, hole, "red flower", control=Control(shares.append))
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 4
    shares.clear()
    with pytest.raises(Cancelled):
        faked.fill(photo, hole, control=Control(shares.append, lambda: len(shares) >= 2))
    assert len(shares) == 2


def test_only_drawing_loads_torch():
    code = """if True:
        import sys, numpy
        from daftgan_core import Inpainter
        from daftgan_core.inference.control import Control
        photo, hole = numpy.zeros((90, 90, 3), "uint8"), numpy.pad(numpy.ones((40, 40), bool), 25)
        for options in ({}, {"prompt": "erase it"}, {"prompt": "white background"}, {"guide": photo}):
            Inpainter().fill(photo, hole, **options, control=Control(threads=1))
        sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
