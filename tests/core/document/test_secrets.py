"""What was removed or cropped off stays gone, whatever is done to the canvas afterwards.

Each case is worked through twice, with two different secrets in the same place. A trace of the secret, however faint
and wherever in the file, would make the two results differ.
"""

import re
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest

from daftgan_core.document import brushes, canvas_edits, layer_edits, mask_edits, masked_area, transforms
from daftgan_core.document.mask_edits import Dab
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, State
from daftgan_core.formats.export import Export
from daftgan_core.formats.photos import read_photo, write_photo
from daftgan_core.formats.projects.documents import open_document, save_document
from daftgan_core.formats.projects.exchange import edit_of
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.filters import spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.helpers import disc, save, scene

SHAPE = (112, 160)
BLUE = (110, 160, 220)
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".jxl"]


def lettering():
    return cv2.putText(np.zeros(SHAPE, np.uint8), "PIN 4711", (12, 70), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 2) > 0


def smooth_fill(state, mask):
    """Stands in for a fill. Like one, it never looks under its mask; unlike one, it uses every other pixel."""
    coverage = mask.read()
    pixels = spread(state.flattened().pixels, coverage == 0).round().astype(state.dtype)
    fill = Fill(mask, state.source, "", 0, state.sketch)
    return layer_edits.fill_layer(state, fill, [Patch(state.box, pixels, coverage)])


def reframed(state, reframing):
    """As the editor does it: the new area is filled."""
    after = reframing.apply(state)
    empty = canvas_edits.empty_area(state, after)
    return after if empty.empty else layer_edits.add(after, smooth_fill(after, empty))


def filled_again(state, layer):
    variant = smooth_fill(layer_edits.background(state, layer), layer.fill.mask)
    return state.swapped(layer_edits.refilled(layer, variant))


def random_edit(state, random, folder, source):
    """One that does not uncover anything: the layers that hide the secret are not hidden, moved or erased."""
    height, width = state.box.shape
    x, y = random.uniform(0, (width, height))
    masked = replace(state, mask=mask_edits.stroke(state.mask.cleared(), Dab(x, y, 9), Dab(x + 12, y, 9), True))
    fills = [layer for layer in state.layers if layer.fill and not layer.fill.mask.empty]
    top = state.layers[-1]

    def copy_and_turn():
        piece = masked_area.copied(masked)
        return transforms.transformed(layer_edits.add(state, piece), piece, Placement.around(x, y, 25, 1.3, 1.3))

    def clone():
        layer = state.layer_of("Retouch", [])
        stroke = brushes.Clone(layer_edits.add(state, layer), layer, 0.5, 1, (7, -11), heal=True)
        stroke.extend(Dab(x, y, 8), Dab(x + 9, y, 8))
        return stroke.finish()

    def reopen():
        save_document(folder / "work.ora", source, state)
        return open_document(folder / "work.ora").state

    edits = [
        lambda: canvas_edits.resizing(state.box, *random.integers(40, 260, 2).tolist()).apply(state),
        lambda: reframed(state, canvas_edits.straightening(state.box, (0, 0), (40, random.uniform(-5, 5)), x > y)),
        lambda: reframed(state, canvas_edits.cropping(Box(*(random.integers(-6, 7, 4) + state.box).tolist()))),
        lambda: reframed(state, canvas_edits.cropping(state.box.grown(int(random.integers(5, 30))))),
        lambda: canvas_edits.turning(state.box, 90, across=int(random.choice([-1, 1]))).apply(state),
        lambda: filled_again(state, fills[random.integers(len(fills))]) if fills else state,
        lambda: layer_edits.merge_down(state, top) if len(state.layers) > 1 else state,
        lambda: layer_edits.add(state, top.twin(), top),
        lambda: state.swapped(replace(top, adjustment=Adjustment(exposure=0.3))),
        lambda: layer_edits.add(state, masked_area.patched(masked, 5, -9)),
        copy_and_turn,
        clone,
        reopen,
    ]
    return edits[random.choice([0, 0, 1, 3, *range(len(edits))])]()


def delivered(seed, secret, folder):
    """The file that is exported after the edits of `seed`."""
    random = np.random.default_rng(seed)
    suffix, cropped = random.choice([".jpg", ".png"]), seed % 3 == 0
    # A JPEG's secret lies in blocks of its own, with its colour at full size: any other spills over in decoding.
    place = np.zeros(SHAPE, bool)
    if cropped:
        place[88:] = True
    elif suffix == ".jpg":
        place[48:72, 16:144] = True
    else:
        place = lettering()
    photo = scene(*SHAPE, 3 + (suffix == ".png" and seed % 2))
    photo[place] = np.random.default_rng(secret).integers(0, 256, photo.shape)[place]
    source = read_photo(save(folder / f"photo{suffix}", photo, subsampling=0))
    state = State.of(source.photo)
    if cropped:
        state = canvas_edits.cropping(Box(0, 0, int(random.integers(81, 89)), 155)).apply(state)
    else:
        state = layer_edits.add(state, smooth_fill(state, Raster.of_hole(place)))
    for _ in range(random.integers(5)):
        state = random_edit(state, random, folder, source)
    path = folder / f"out{random.choice([suffix, *SUFFIXES])}"
    export = Export(long_side=random.choice([None, None, 64]))
    write_photo(path, state.flattened(), source, edit_of(state, export))
    return state.flattened().pixels, path.read_bytes()


@pytest.mark.parametrize("seed", range(36))
def test_no_trace_of_a_secret_reaches_the_pixels_the_padding_or_the_bytes(tmp_path, seed):
    (pixels, file), (other_pixels, other_file) = (delivered(seed, secret, tmp_path) for secret in (1, 2))
    assert np.array_equal(pixels, other_pixels)
    assert file == other_file


def with_padding(path):
    """A JPEG's pixels, with those that pad its last blocks."""
    data = bytearray(path.read_bytes())
    start = re.search(rb"\xff[\xc0-\xc2]\x00\x11\x08", data).end()
    unit = 8 * (data[start + 6] >> 4)
    struct.pack_into(">HH", data, start, *(side + -side % unit for side in struct.unpack_from(">HH", data, start)))
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)


@pytest.mark.parametrize("seed", range(8))
def test_a_jpeg_that_is_cropped_within_a_block_has_no_secret_in_its_padding(tmp_path, seed):
    random = np.random.default_rng(seed)
    kept = Box(16, 32, *random.integers((81, 129), (86, 134)).tolist())
    photo = np.full((*SHAPE, 3), 255, np.uint8)
    photo[kept.slices] = scene(*kept.shape)
    source = read_photo(save(tmp_path / "photo.jpg", photo, quality=95, subsampling=seed % 2 * 2))
    state = canvas_edits.cropping(kept).apply(State.of(source.photo))
    state = canvas_edits.turning(state.box, 90 * (seed // 2)).apply(state)
    write_photo(tmp_path / "out.jpg", state.flattened(), source, edit_of(state))
    assert with_padding(tmp_path / "out.jpg").mean(2).max() < 200


def removed_lettering(alpha=False):
    photo = np.full((*SHAPE, 3 + alpha), (*BLUE, 255)[: 3 + alpha], np.uint8)
    photo[lettering(), :3] = 0
    state = State.of(Photo(photo))
    return layer_edits.add(state, smooth_fill(state, Raster.of_hole(lettering())))


RESAMPLINGS = [
    canvas_edits.resizing(Box(0, 0, *SHAPE), 28, 40),
    canvas_edits.resizing(Box(0, 0, *SHAPE), 300, 170),
    canvas_edits.straightening(Box(0, 0, *SHAPE), (0, 0), (50, 2), crop=True),
]


@pytest.mark.parametrize("reframing", RESAMPLINGS)
@pytest.mark.parametrize("look", [{}, {"visible": False}, {"opacity": 0.3}])
def test_resampled_lettering_stays_removed_and_its_fill_stays_a_layer(reframing, look):
    state = removed_lettering(alpha=bool(look))
    after = reframing.apply(state.swapped(replace(state.layers[1], **look)))
    photo, fill = after.layers
    shown = after.only(photo, replace(fill, visible=True, opacity=1))
    for result in (shown, filled_again(shown, shown.layers[1])):
        assert (result.flattened().pixels[..., :3] == BLUE).all()
    alone = reframing.apply(state.only(state.layers[0]))
    assert np.array_equal(after.only(photo).flattened().pixels, alone.flattened().pixels)


@pytest.mark.parametrize("reframing", RESAMPLINGS)
def test_a_mask_that_is_resampled_still_holds_all_that_it_did(reframing):
    state = removed_lettering()
    after = reframing.apply(replace(state.only(state.layers[0]), mask=Raster.of_hole(lettering())))
    assert (after.flattened().pixels[after.mask.read() < 255] == BLUE).all()


@pytest.mark.parametrize("look", [{"adjustment": Adjustment(exposure=-2)}, {"blend": "multiply"}, None])
def test_a_resampled_layer_gets_no_halo_when_it_is_then_adjusted_blended_or_moved(look):
    state = State.of(Photo(np.full((*SHAPE, 3), BLUE, np.uint8)))
    sticker = Photo(np.dstack([np.full((40, 40, 3), 40), 255 * disc((40, 40), radius=18)]).astype(np.uint8))
    state = layer_edits.add(state, layer_edits.picture_layer(state, "", sticker, 30, 30))
    state = canvas_edits.resizing(state.box, 224, 320).apply(state)
    layer = replace(state.layers[1], original=None)
    if look:
        pixels = state.swapped(replace(layer, **look)).flattened().pixels
        assert (BLUE - pixels[~disc(pixels.shape, (100.5, 100.5), 39)].astype(int)).max() <= 4
    else:
        moved = transforms.transformed(state, layer, Placement.shift(0, 100)).layers[1]
        assert moved.coverage.read().sum() / 255 == pytest.approx(np.pi * 36**2, rel=0.02)


def test_what_is_cropped_off_does_not_come_back_when_a_layer_is_moved():
    photo = scene(*SHAPE)
    photo[:, 120:] = 255
    state = State.of(Photo(photo))
    state = transforms.transformed(state, state.layers[0], Placement.shift(1, 0))
    state = canvas_edits.cropping(Box(0, 0, 112, 120)).apply(state)
    moved = transforms.transformed(state, state.layers[0], Placement.shift(0, -60))
    assert moved.flattened().pixels[..., :3].max() < 200


def test_colours_under_transparency_do_not_bleed_out():
    photo = np.full((*SHAPE, 4), (*BLUE, 255), np.uint8)
    photo[lettering()] = 255, 0, 0, 0
    pixels = RESAMPLINGS[0].apply(State.of(Photo(photo))).flattened().pixels
    assert (pixels[pixels[..., 3] > 0][:, :3] == BLUE).all()
