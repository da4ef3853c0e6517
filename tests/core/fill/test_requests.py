"""Prompts mean what they say."""

import numpy as np
import pytest

from daftgan_core import DaftganWarning, InputError
from daftgan_core.engines.catalogue import open_engine
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.fill.request import Request, read_request
from tests.helpers import disc, grain, noisy, scene

ENGINE = open_engine()
DIFFUSION = DiffusionEngine.__new__(DiffusionEngine)  # reading words needs no model


@pytest.mark.parametrize(
    "prompt",
    "remove the bird|Please erase this person.|get rid of the wires|take the dog out|no bird|without the flower|delete|"
    "I want the car removed|clean up the sky|make the bird disappear|paint over the sign|cut out the pole|background|"
    "replace the bird with nothing|just the background|REMOVE|hide the red flower|bird removal|fix the scratch".split(
        "|"
    ),
)
def test_wordings_that_ask_for_removal_remove(prompt):
    assert read_request(prompt, ENGINE) == read_request(prompt, DIFFUSION) == Request()


@pytest.mark.parametrize(
    "prompt",
    """no entry sign|No Parking|drop of water on a leaf|turn signal next to a headlight|a sign that says "STOP!"|
    (masterpiece:1.2), Eiffel Tower at night|a house without windows|a cat with no tail|removal van|the delete key|
    hide rug on the floor|cut out paper stars|clear blue sky|clean lines|a wall with the poster removed|a studio|
    white paper|patch of grass|repair shop|switch for a lamp, with a cord|change next to a wallet|place mat|a photo|
    a rose on a white background|vanishing point|a man with a hook instead of a hand|wipe marks|花, café""".split("|"),
)
def test_a_diffusion_model_gets_its_words_as_typed(prompt):
    assert read_request(prompt, DIFFUSION) == Request(prompt.strip())


def test_of_an_order_to_replace_a_diffusion_model_gets_the_new_thing_as_typed():
    assert read_request('Replace the dog with a "No Entry" sign.', DIFFUSION) == Request('a "No Entry" sign.')


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Replace the bird with a red flower", "red flower"),
        ("replace the dog with grass", "grass"),
        ("swap the rose for a tulip", "tulip"),
        ("turn the bird into a flower", "flower"),
        ("a rose instead of the bird", "rose"),
        ("erase the man and fill it with sand", "sand"),
        ("crimson breast", "red breast"),
        ("a bird with no spots", "bird"),
        ("this bird has a red breast", "bird red breast"),
        ("petals that fade from white to pink", "petals fade from white pink"),
        ("heart shaped petals", "heart shaped petals"),
        ("ocean", "sea"),
        ("a rose instead of a bird", "rose"),
        ("change bird to flower", "flower"),
    ],
)
def test_what_is_drawn_is_what_should_be_there_afterwards(prompt, text):
    assert read_request(prompt, ENGINE) == Request(text)


@pytest.mark.parametrize(
    ("prompt", "word"),
    [
        ("a woman in a red dress", "woman"),
        ("a dog on the grass", "dog"),
        ("an aardvark holding a flower", "aardvark"),
        ("an okapi with white stripes", "okapi"),
        ("a small okapi", "okapi"),
        ("a flower pot", "pot"),
        ("a cat and a bird", "cat"),
        ("a human face", "human"),
        ("a branch", "branch"),
        ("a gold ring", "ring"),
        ("replace the bird with a bench", "bench"),
        ("red flwoer", r'flwoer" \(try "flower'),
        ("花", "花"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_what_can(inpainter, prompt, word):
    with pytest.raises(InputError, match=f'cannot draw "{word}".* It draws: flower, bird, .*grass'):
        inpainter.fill(scene(), np.zeros((96, 128), bool), prompt)  # before the empty mask is noticed


@pytest.mark.parametrize(
    ("prompt", "text", "warning"),
    [
        ("a bird on a skateboard", "bird", '"skateboard"'),
        ("tiger lily", "lily", '"tiger"'),
        ("this osprey has a red breast", "red breast", '"osprey"'),
        ("clear yelow sky", "sky", '"yelow" (try "yellow")'),
        ("a red rose on a white background", "red rose", '"on a white background" is ignored'),
        ("red " * 16 + "bird", "red " * 15 + "red", 'ignored: "bird"'),
        ("the", "", "names nothing"),
    ],
)
def test_words_that_are_ignored_are_reported(prompt, text, warning):
    request = read_request(prompt, ENGINE)
    assert request.text == text and warning in " ".join(request.warnings)


def test_a_warning_reaches_the_caller_and_removal_gives_an_empty_prompts_pixels(faked):
    photo, hole = scene(), disc((96, 128))
    with pytest.warns(DaftganWarning, match='"xyzzy"'):
        assert np.array_equal(faked.fill(photo, hole, "red flower xyzzy"), faked.fill(photo, hole, "red flower"))
    assert np.array_equal(faked.fill(photo, hole, "remove the bird"), faked.fill(photo, hole))


@pytest.mark.parametrize(
    ("prompt", "colour"),
    [
        ("plain white background", (255, 255, 255)),
        ("make the backdrop black", (0, 0, 0)),
        ("navy blue background", (18, 30, 90)),
        ("solid light grey", (192, 192, 192)),
    ],
)
def test_a_backdrop_is_that_plain_colour_to_the_masks_edge(faked, prompt, colour):
    photo, hole = np.full((200, 200, 3), (90, 160, 40), np.uint8), disc((200, 200), radius=60)
    assert (faked.fill(photo, hole, prompt)[hole] == colour).all()


def test_a_backdrop_has_the_photos_grain_and_continues_one_that_is_nearly_that_colour(faked):
    photo, hole = noisy(np.full((300, 300, 3), (240, 238, 232))), disc((300, 300), radius=70)
    white, grey = (faked.fill(photo, hole, f"{name} background") for name in ("white", "grey"))
    assert white[hole].mean(0) == pytest.approx((240, 238, 232), abs=2)
    assert grey[hole].mean(0) == pytest.approx((128, 128, 128), abs=1)
    assert grain(grey, disc(hole.shape, radius=60)) == pytest.approx(grain(photo, hole), rel=0.2)
