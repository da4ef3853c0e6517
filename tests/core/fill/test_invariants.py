"""What is always true of a fill."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from daftgan_core.imaging.masks import grown
from daftgan_core.inference.control import Control
from tests.helpers import disc, scene


@st.composite
def jobs(draw):
    height, width = draw(st.integers(1, 150)), draw(st.integers(2, 150))
    dtype = draw(st.sampled_from([np.uint8, np.uint16, np.float32]))
    image = scene(height, width, draw(st.integers(1, 4)), dtype, draw(st.integers(0, 9)))
    hole = np.zeros((height, width), bool)
    for _ in range(draw(st.integers(1, 3))):
        top, left = draw(st.integers(0, height - 1)), draw(st.integers(0, width - 1))
        hole[top : top + draw(st.integers(1, 70)), left : left + draw(st.integers(1, 70))] = True
    options = {
        "prompt": draw(
            st.sampled_from(["", "", "", "red flower", "blue petals", "grass", "red breast", "white background"])
        ),
        "seed": draw(st.integers(0, 2**63 - 1)),
        "grow": draw(st.sampled_from([0, 0, 3, "auto"])),
        "feather": draw(st.sampled_from([0, 0, 4])),
    }
    if not options["prompt"] and draw(st.booleans()):
        options["guide"] = scene(draw(st.integers(1, 200)), draw(st.integers(1, 200)), draw(st.integers(1, 4)))
    options["wrap"] = draw(st.sampled_from([False, False, False, True]))
    assume(not grown(hole, (8 if options["grow"] == "auto" else options["grow"]) + options["feather"]).all())
    return image, hole, options


@given(jobs())
def test_nothing_changes_outside_the_mask(inpainter, job):
    image, hole, options = job
    before = image.copy()
    options |= (
        {"grow": 0, "wrap": False}
        if options["grow"] == "auto"
        else {"wrap": options["wrap"] and not options["grow"] + options["feather"]}
    )
    filled, outside = inpainter.fill(image, hole, **options), ~grown(hole, options["grow"] + options["feather"])
    assert (filled.shape, filled.dtype) == (image.shape, image.dtype) and np.isfinite(filled).all()
    assert filled[outside].tobytes() == image[outside].tobytes()
    assert np.array_equal(image, before)


@given(jobs())
def test_the_painted_pixels_do_not_matter(inpainter, job):
    image, hole, options = job
    other = image.copy()
    options |= {"grow": 0} if options["grow"] == "auto" else {}
    other[hole] = np.nan if image.dtype == np.float32 else ~image[hole]
    assert np.array_equal(inpainter.fill(image, hole, **options), inpainter.fill(other, hole, **options))


@given(jobs())
def test_a_seed_gives_one_result_on_any_number_of_threads(inpainter, job):
    image, hole, options = job
    one, three = (inpainter.fill(image, hole, **options, control=Control(threads=n)) for n in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("prompt", ["", "yellow flower"])
def test_a_large_fill_follows_its_seed_and_not_its_threads(inpainter, prompt):
    image, hole = scene(900, 1100), disc((900, 1100), radius=240)
    first, again, other = (
        inpainter.fill(image, hole, prompt, seed, control=Control(threads=n)) for seed, n in ((0, 1), (0, 4), (1, 4))
    )
    assert np.array_equal(first, again)
    assert (first != other).any(2)[hole].mean() > 0.5
