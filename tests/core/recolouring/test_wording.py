"""Instructions to change a colour, and what only looks like one."""

import pytest

from daftgan_core import InputError
from daftgan_core.engines.catalogue import open_engine
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.engines.outside.onnx_engine import OnnxEngine
from daftgan_core.fill.request import Request, read_request
from daftgan_core.recolouring.wording import read_instruction, thing_to_recolour

BUILT_IN = open_engine()
DIFFUSION = DiffusionEngine.__new__(DiffusionEngine)  # reading words needs no model
BLUE, RED = (44, 98, 204), (196, 24, 28)


@pytest.mark.parametrize(
    ("prompt", "colour", "thing"),
    [
        ("blue", BLUE, ""),
        ("Make it blue!", BLUE, ""),
        ("in blue, please", BLUE, ""),
        ("recolour to blue", BLUE, ""),
        ("change the colour to blue", BLUE, ""),
        ("change its color to blue", BLUE, ""),
        ("I want it blue", BLUE, ""),
        ("make it a shade of blue", BLUE, ""),
        ("make it blue in colour", BLUE, ""),
        ("replace the red with blue", BLUE, ""),
        ("paint this dark green", (37, 73, 24), ""),
        ("make it a light grey", (192, 192, 192), ""),
        ("navy blue", (18, 30, 90), ""),
        ("make it sky blue", (150, 176, 230), ""),
        ("#B01030", (176, 16, 48), ""),
        ("make it #f80", (255, 136, 0), ""),
        ("make the car red", RED, "the car"),
        ("Can you turn the bus red?", RED, "the bus"),
        ("make car red", RED, "car"),
        ("paint the cars and bicycles red", RED, "the cars and bicycles"),
        ("change the colour of the sofa to red", RED, "the sofa"),
        ("change the car's colour to red", RED, "the car"),
        ("change the car from blue to red", RED, "the car"),
        ("the car should be red", RED, "the car"),
        ("dye my shirt #c4181c", RED, "my shirt"),
        ("make the sky blue", BLUE, "the sky"),
        ("make the cars in the background red", RED, "the cars in the background"),
    ],
)
def test_an_instruction_recolours_with_any_model(prompt, colour, thing, tmp_path):
    for engine in (BUILT_IN, DIFFUSION, OnnxEngine(tmp_path / "lama.onnx", "cpu")):
        assert read_request(prompt, engine) == Request(colour=colour)
    assert thing_to_recolour(prompt) == thing


@pytest.mark.parametrize(
    "prompt",
    "red car|blue wing|an orange|turn it into an orange|this bird is red|petals that fade from white to pink|blue sky|"
    "make the petals red and white|black and white|make the background white|paint a rose in red|woman in red|#12|"
    "make it|remove the red|no blue|a bird with red|".split("|"),
)
def test_a_description_is_no_instruction(prompt):
    assert read_instruction(prompt) is None


def test_a_colour_that_is_also_a_thing_is_drawn_by_a_model_that_can():
    assert read_request("Lavender", DIFFUSION) == Request("Lavender")
    assert read_request("make it lavender", DIFFUSION).colour


def test_a_coloured_thing_that_cannot_be_drawn_offers_both_ways():
    with pytest.raises(InputError, match=r'cannot draw "car".*diffusion model.*"make it dark red"'):
        read_request("a dark red car", BUILT_IN)


def test_a_blank_hole_is_left_to_the_model():
    assert read_request("change the breast to crimson", BUILT_IN, blank=True) == Request("red")
    assert read_request("#b01030", BUILT_IN, blank=True) == Request(backdrop=(176, 16, 48))
