"""Canvas changes, layer transforms, blend modes and adjustments, in every kind of pixel."""

from dataclasses import replace

import numpy as np
import pytest

from daftgan_core.document import canvas_edits, layer_edits, mask_edits, masked_area, transforms
from daftgan_core.document.history import History
from daftgan_core.document.mask_edits import Dab
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import State
from daftgan_core.formats.photos import plain_source
from daftgan_core.formats.projects.documents import open_document, save_document
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.blending import MODES
from daftgan_core.imaging.colour import ColourSpace, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.helpers import disc, fingerprint, scene

KINDS = [("gray", 1, np.uint8), ("gray", 2, np.uint16), ("rgb", 3, np.uint16), ("rgb", 4, np.uint8)]
KINDS += [("rgb", 3, np.float32), ("cmyk", 4, np.uint8), ("cmyk", 5, np.uint16)]


def document(model="rgb", channels=3, dtype=np.uint8):
    return State.of(Photo(scene(150, 200, channels, dtype), ColourSpace(model)))


def masked(state, centre=(70, 80), radius=25):
    return replace(state, mask=Raster.of_hole(disc(state.box.shape, centre, radius)))


def flat(colour, other, mode):
    state = State.of(Photo(np.full((4, 4, 3), colour, np.uint8)))
    layer = layer_edits.picture_layer(state, "", Photo(np.full((4, 4, 3), other, np.uint8)), 0, 0)
    return layer_edits.add(state, replace(layer, blend=mode))


@pytest.mark.parametrize(
    ("mode", "expected"),
    {
        "multiply": (40, 40, 32),
        "screen": (213, 164, 212),
        "darken": (51, 102, 40),
        "lighten": (202, 102, 204),
        "overlay": (171, 82, 64),
        "soft light": (177, 90, 76),
        "difference": (151, 0, 164),
        "colour": (78, 129, 231),
        "luminosity": (175, 75, 13),
    }.items(),
)
def test_blend_modes_follow_the_standard(mode, expected):
    pixel = flat((202, 102, 40), (51, 102, 204), mode).flattened().pixels[0, 0]
    assert np.abs(pixel.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("suffix", [".ora", ".psd"])
@pytest.mark.parametrize("mode", MODES)
def test_other_programs_are_given_the_blend_mode_and_the_adjusted_pixels(tmp_path, monkeypatch, suffix, mode):
    state = flat((202, 102, 40), (51, 102, 204), mode)
    state = state.swapped(replace(state.layers[1], adjustment=Adjustment(exposure=0.5)))
    save_document(path := tmp_path / f"a{suffix}", plain_source(Photo(state.layers[0].pixels.base)), state)
    monkeypatch.setattr("daftgan_core.formats.projects.native.MANIFEST", "absent")  # read it as they would
    opened = open_document(path)
    assert opened.state.layers[1].blend == mode and not opened.notes
    assert np.array_equal(opened.state.flattened().pixels, state.flattened().pixels)


@pytest.mark.parametrize(("model", "channels", "dtype"), KINDS)
def test_a_layer_does_not_wear_however_often_it_is_changed(model, channels, dtype):
    state = masked(document(model, channels, dtype))
    state = first = layer_edits.add(state, masked_area.copied(state))
    changes = [Placement.around(80, 70, 17, 0.2, 0.3), Placement.shift(400, 3.5), Placement.around(9, 9, 0, -1.7, 1)]
    for change in [*changes, *(change.inverse for change in changes[::-1])]:
        state = transforms.transformed(state, state.layers[1], change)
    assert np.array_equal(state.flattened().pixels, first.flattened().pixels)
    assert np.array_equal(state.layers[1].coverage.read(), first.layers[1].coverage.read())


def test_a_scaled_layer_has_no_dark_rim():
    state = masked(State.of(Photo(np.full((150, 200, 3), 200, np.uint8))))
    state = layer_edits.add(state, masked_area.copied(state))
    state = transforms.transformed(state, state.layers[1], Placement.around(80, 70, 30, 1.6, 1.6))
    assert (state.flattened().pixels == 200).all()
    assert state.layers[1].coverage.read().sum() / 255 == pytest.approx(np.pi * 40**2, rel=0.03)


def test_turning_flipping_and_cropping_move_pixels_and_masks_exactly():
    state = masked(document())
    pixels, mask = state.flattened().pixels, state.mask.read()
    state = canvas_edits.turning(state.box, 90).apply(state)
    state = canvas_edits.turning(state.box, across=-1).apply(state)
    state = canvas_edits.cropping(Box(10, 20, 120, 90)).apply(state)
    for now, before in ((state.flattened().pixels, pixels), (state.mask.read(), mask)):
        assert np.array_equal(now, np.rot90(before, -1)[:, ::-1][10:120, 20:90])


@pytest.mark.parametrize("crop", [True, False])
def test_straightening_levels_the_line(crop):
    y, x = np.indices((300, 400))
    before = State.of(Photo(np.uint8(200) * (y + 0.5 > 130 + 0.1 * (x + 0.5))[..., None], ColourSpace("gray")))
    after = canvas_edits.straightening(before.box, (0, 130), (400, 170), crop).apply(before)
    empty = canvas_edits.empty_area(before, after)
    rows = (after.flattened().pixels[30:-30, 40:-40, 0] > 100).argmax(0)
    assert np.ptp(rows) <= 1 and empty.empty == crop and (after.box == before.box) != crop
    assert after.box.width / after.box.height == pytest.approx(4 / 3, abs=0.02)


@pytest.mark.parametrize(("model", "channels", "dtype"), KINDS)
def test_matching_undoes_a_change_of_light(model, channels, dtype):
    state = masked(document(model, channels, dtype))
    piece = masked_area.copied(state)
    off = Adjustment(exposure=-0.8, warmth=0.4).apply(piece.pixels.read(), state.space)
    right, dark = (
        layer_edits.matched(layer_edits.add(state, layer), layer).adjustment.exposure
        for layer in (piece, replace(piece, pixels=Raster.over(off)))
    )
    assert abs(right) < 0.25 and dark - right == pytest.approx(0.8, abs=0.05)


def test_a_patch_has_the_texture_it_is_dragged_to_and_the_light_of_its_own_place():
    y, x = np.indices((150, 300))
    ground = 60 + x * 0.4 + 10 * np.sin(y) * (x > 150)
    state = masked(State.of(Photo(ground.astype(np.uint8)[..., None], ColourSpace("gray"))))
    middle = layer_edits.add(state, masked_area.patched(state, 0, 140)).flattened().pixels[58:82, 72:88]
    assert middle.mean() == pytest.approx(92, abs=2) and middle.std(0).mean() > 5


def test_cutting_leaves_the_picture_as_it_looks():
    state = masked(document())
    after = masked_area.cut(state, state.layers[0])
    assert np.array_equal(after.flattened().pixels[..., :3], state.flattened().pixels)
    assert after.only(after.layers[0]).flattened().pixels[70, 80, 3] == 0


def random_edit(state, random):
    layer, (height, width) = state.layers[random.integers(len(state.layers))], state.box.shape
    x, y = random.uniform(0, (width, height))
    kind = random.integers(13)
    if kind < 2 or (state.mask.empty and kind < 6):
        return replace(state, mask=mask_edits.stroke(state.mask, Dab(x, y, 14), Dab(x + 20, y + 9, 18), True))
    edits = [
        lambda: layer_edits.add(state, masked_area.copied(state)),
        lambda: masked_area.cut(state, layer),
        lambda: layer_edits.add(state, masked_area.patched(state, 11, -17)),
        lambda: layer_edits.add(state, masked_area.moved(state, state, -9, 21)),
        lambda: transforms.transformed(state, layer, Placement.around(x, y, random.uniform(-40, 40), 1.2, -0.9)),
        lambda: state.swapped(
            replace(layer, blend=random.choice(list(MODES)).item(), adjustment=Adjustment(0.5, 0.2, -0.3))
        ),
        lambda: canvas_edits.cropping(Box(*(random.integers(-15, 15, 4) + state.box).tolist())).apply(state),
        lambda: canvas_edits.turning(state.box, 90).apply(state),
        lambda: canvas_edits.straightening(state.box, (0, 0), (50, 2), bool(x > y)).apply(state),
        lambda: replace(state, sketch=mask_edits.sketched(state.sketch, Dab(x, y, 5), Dab(y, x, 5), (9, 99, 199, 255))),
        lambda: layer_edits.merge_down(state, state.layers[-1]) if len(state.layers) > 1 else state,
    ]
    return edits[kind - 2]()


@pytest.mark.parametrize(("model", "channels", "dtype"), KINDS)
def test_random_edits_undo_redo_and_save_to_the_same_pixels(tmp_path, model, channels, dtype):
    history, random = History(document(model, channels, dtype)), np.random.default_rng(channels)
    source, seen = plain_source(history.state.flattened()), [history.state.flattened().pixels]
    for _ in range(30):
        history.push("Edit", random_edit(history.state, random))
        seen.append(history.state.flattened().pixels)
    assert np.isfinite(to_unit(seen[-1])).all()
    for position in [*range(30, -1, -1), *range(31)]:
        history.go_to(position)
        assert np.array_equal(history.state.flattened().pixels, seen[position])
    save_document(tmp_path / "a.ora", source, history.state)
    opened, turn = open_document(tmp_path / "a.ora").state, canvas_edits.resizing(history.state.box, 90, 111)
    assert np.array_equal(opened.flattened().pixels, seen[-1]) and opened.placement == history.state.placement
    assert fingerprint(opened)[1] == fingerprint(history.state)[1]
    assert np.array_equal(opened.sketch.read(), history.state.sketch.read())
    assert np.array_equal(turn.apply(opened).flattened().pixels, turn.apply(history.state).flattened().pixels)
