from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daftgan_core.document import brushes, layer_edits, mask_edits
from daftgan_core.document.history import History
from daftgan_core.document.mask_edits import Dab
from daftgan_core.document.raster import Raster, tile_box
from daftgan_core.document.state import State
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from tests.helpers import disc, fingerprint, scene

SHAPE = (200, 300)
dabs = st.builds(Dab, st.floats(-20, 320), st.floats(-20, 220), st.floats(0.5, 60))
shares = st.sampled_from([0.0, 0.4, 1.0])


def edited(state, data):
    """Apply one edit of any kind."""
    layer, a, b = data.draw(st.sampled_from(state.layers)), data.draw(dabs), data.draw(dabs)
    flag, share, index = data.draw(st.booleans()), data.draw(shares), state.layers.index(layer)

    def stroked(stroke):
        stroke.extend(a, b)
        return stroke.finish()

    edits = {
        "brush": lambda: replace(state, mask=mask_edits.stroke(state.mask, a, b, flag)),
        "source": lambda: replace(state, source=mask_edits.rectangle(state.source, a[:2], b[:2], True)),
        "invert": lambda: replace(state, mask=mask_edits.inverted(state.mask)),
        "widen": lambda: replace(state, mask=mask_edits.widened(state.mask, 3, 4 * flag)),
        "paste": lambda: layer_edits.add(
            state, layer_edits.picture_layer(state, "p", Photo(scene(90, 150, 3 + flag)), int(a.y), int(a.x))
        ),
        "clone": lambda: stroked(brushes.Clone(state, layer, share, 0.8, (9, -30), flag)),
        "erase": lambda: stroked(brushes.Erase(state, layer, share, 1, flag)),
        "look": lambda: state.swapped(replace(layer, visible=flag, opacity=share)),
        "move": lambda: layer_edits.move(state, layer, index + (1 if flag else -1)),
        "duplicate": lambda: layer_edits.add(state, layer.twin(), layer),
        "delete": lambda: layer_edits.delete(state, layer) if len(state.layers) > 1 else state,
        "merge": lambda: (
            layer_edits.merge_down(state, layer)
            if index and layer.visible and state.layers[index - 1].visible
            else state
        ),
    }
    name = data.draw(st.sampled_from([*edits, "paste", "merge"]))
    return name, edits[name]()


def seen(state):
    """Premultiplied, so that colour under transparency does not count."""
    pixels = to_unit(state.flattened().pixels)
    alpha = pixels[..., 3:] if state.has_alpha else np.ones((*SHAPE, 1))
    return np.dstack([pixels[..., :3] * alpha, alpha])


@settings(max_examples=60)
@given(st.data(), st.sampled_from([(3, np.uint8), (4, np.uint16)]))
def test_any_edits_undo_and_redo_exactly_and_report_what_they_repaint(data, kind):
    history = History(State.of(Photo(scene(*SHAPE, *kind))))
    prints = [fingerprint(history.state)]
    for _ in range(8):
        before = history.state
        name, after = edited(before, data)
        history.push(name, after)
        prints.append(fingerprint(after))
        change = np.abs(seen(after) - seen(before))
        assert name != "merge" or change.max() < 3 / 255
        for key in after.repainted(before):
            change[tile_box(key).slices] = 0
        assert not change.any()
    for position in [*range(8, -1, -1), *range(9)]:
        history.go_to(position)
        assert fingerprint(history.state) == prints[position]


def test_history_holds_only_changed_tiles_and_keeps_to_its_budget():
    history = History(State.of(Photo(scene(1024, 1024))), budget=5 * 128 * 128)
    for n in range(12):
        dab = Dab(10 + 8 * n, 60, 3)
        history.push("brush", replace(history.state, mask=mask_edits.stroke(history.state.mask, dab, dab, True)))
    assert (len(history.steps), history.cost) == (6, 5 * 128 * 128)


@pytest.mark.parametrize("step", [1, 4, 128])
def test_a_raster_reads_like_the_array_it_stands_for(step):
    array, values, box = scene(300, 400), scene(150, 200, seed=1), Box(70, 120, 220, 320)
    raster = Raster.over(array.copy()).written(box, values, where := disc(values.shape, radius=60))
    array[box.slices][where] = values[where]
    assert np.array_equal(raster.read(Box(128, 128, 299, 400), step), array[128:299:step, 128::step])
    assert raster.written(box, array[box.slices]) is raster


@pytest.mark.parametrize("radius", [3, 40])
def test_a_stroke_is_as_wide_as_its_brush(radius):
    mask = mask_edits.stroke(Raster(SHAPE), Dab(60, 100, radius), Dab(240, 100, radius), True).read()
    assert np.flatnonzero(mask[:, 150]).tolist() == list(range(100 - radius, 100 + radius))


@pytest.mark.parametrize(("heal", "level"), [(False, 60), (True, 180)])
def test_clone_copies_and_heal_takes_on_the_light(heal, level):
    pixels = np.where(np.arange(300) < 150, 60, 180).astype(np.uint8)[None, :, None].repeat(200, 0)
    pixels[100, 70], pixels[95:105, 215:225] = 90, 0
    state = State.of(Photo.from_array(pixels))
    state = layer_edits.add(state, layer := state.layer_of("Retouch", []))
    stroke = brushes.Clone(state, layer, 1, 1, (0, -150), heal)
    stroke.extend(Dab(220, 100, 20), Dab(220, 100, 20))
    assert stroke.finish().flattened().pixels[100, 218:222, 0].tolist() == [level, level, level + 30, level]


def test_restoring_brings_back_exactly_what_was_erased():
    state = State.of(Photo(scene(*SHAPE)))
    state = whole = layer_edits.add(state, layer_edits.picture_layer(state, "p", Photo(scene(80, 80, seed=2)), 50, 50))
    for restore, radius in ((False, 30), (True, 90)):
        state = brushes.Erase(state, state.layers[1], 0.5, 1, restore).extend(Dab(90, 90, radius), Dab(95, 90, radius))
        assert np.array_equal(state.flattened().pixels[90, 90], whole.layers[restore].pixels.read()[90, 90])
    assert np.array_equal(state.flattened().pixels, whole.flattened().pixels)
