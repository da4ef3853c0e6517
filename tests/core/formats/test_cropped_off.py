"""What lies past a picture's edge, or under it, keeps nothing that was cropped off or removed."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from daftgan_core.document import canvas_edits
from daftgan_core.document.state import State
from daftgan_core.formats.capabilities import left_out
from daftgan_core.formats.codecs import jpeg_blocks
from daftgan_core.formats.metadata import segments
from daftgan_core.formats.photos import decode_photo, encode_photo, read_photo
from daftgan_core.formats.projects.exchange import edit_of
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.helpers import disc, save, scene

GREY = 128


def with_padding(data):
    """Decode a JPEG as though its header said that it fills its last blocks."""
    parts = segments.split(data)[0]
    frame = next(part for part in parts if part.is_frame)
    size = np.frombuffer(frame.payload, ">u2", 2, 1)
    size = -(-size.astype(int) // jpeg_blocks.unit(parts)) * jpeg_blocks.unit(parts)
    larger = frame._replace(payload=frame.payload[:1] + size.astype(">u2").tobytes() + frame.payload[5:])
    return jpeg_blocks.decode(segments.join([larger if part is frame else part for part in parts])).astype(int)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("turn", [{}, {"degrees": 90}, {"across": -1}])
@pytest.mark.parametrize("kept", [(49, 67), (57, 80), (64, 72)])
def test_a_cropped_jpegs_edge_blocks_keep_nothing(tmp_path, mode, turn, kept):
    picture = np.full((96, 128, 3), (255, 0, 0), np.uint8)
    picture[: kept[0], : kept[1]] = GREY
    Image.fromarray(picture).convert(mode).save(tmp_path / "a.jpg", quality=98, subsampling=1 if mode == "RGB" else 0)
    source = read_photo(tmp_path / "a.jpg")
    state = canvas_edits.cropping(Box(0, 0, *kept)).apply(State.of(source.photo))
    state = canvas_edits.turning(state.box, **turn).apply(state)
    data = encode_photo(state.flattened(), source, "JPEG", edit_of(state))[0]
    shown = source.photo.pixels[: kept[0], : kept[1]]
    whole = with_padding(data)
    continued = np.pad(
        whole[: kept[0], : kept[1]], [(0, a - b) for a, b in zip(whole.shape, shown.shape, strict=True)], "edge"
    )
    assert np.abs(whole - continued).mean(2).max() < 20
    assert np.array_equal(whole[:47, :63], shown[:47, :63])


def test_a_tiles_padding_keeps_nothing_of_what_was_removed_at_the_edge(tmp_path):
    picture = np.full((64, 64, 3), GREY, np.uint8)
    picture[8:24, 36:] = 255
    tile = bytes(imagecodecs.jpeg8_encode(picture, 95))
    options = {"compression": "jpeg", "tile": (64, 64), "photometric": "ycbcr", "subsampling": (2, 2)}
    tifffile.imwrite(path := tmp_path / "a.tif", iter([tile]), shape=(64, 40, 3), dtype=np.uint8, **options)
    data = encode_photo(Photo(np.full((64, 40, 3), GREY, np.uint8)), read_photo(path), "TIFF")[0]
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        assert np.abs(with_padding(data[file.pages[0].dataoffsets[0] :]) - GREY).max() < 5


LAMP, SECRET = disc((192, 256), (60, 70), 24), disc((192, 256), (140, 200), 20)
SETTINGS = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"/></rdf:RDF></x:xmpmeta>'
)
MOVES = {
    "turned": lambda box: canvas_edits.turning(box, degrees=90),
    "flipped": lambda box: canvas_edits.turning(box, across=-1),
    "straightened": lambda box: canvas_edits.turning(box, degrees=5),
    "cropped": lambda box: canvas_edits.cropping(Box(32, 32, 150, 181)),
    "cropped off the grid": lambda box: canvas_edits.cropping(Box(21, 13, 171, 190)),
}


def ultra_hdr(tmp_path, orientation):
    (exif := Image.Exif())[274] = orientation
    gain = save(tmp_path / "g.jpg", np.where(LAMP | SECRET, 220, 40).astype(np.uint8)[::2, ::2], xmp=SETTINGS)
    return decode_photo(
        save(tmp_path / "a.jpg", scene(192, 256), exif=exif, xmp=SETTINGS).read_bytes() + gain.read_bytes()
    )


def bright_in_gain_map(data):
    """Over the upright picture, as Pillow finds it through the multi-picture index."""
    image = Image.open(io.BytesIO(data))
    size, orientation = image.size, image.getexif().get(274, 1)
    image = Image.open(io.BytesIO(data[segments.split(data)[1] :]))
    assert b"hdrgm:Version" in image.info["xmp"]
    return upright(np.asarray(image.resize(size)), orientation) > 130


@pytest.mark.parametrize(("orientation", "long_side"), [(1, None), (6, None), (6, 100)])
@pytest.mark.parametrize("move", MOVES)
def test_the_gain_map_moves_with_the_picture(tmp_path, move, long_side, orientation):
    source = ultra_hdr(tmp_path, orientation)
    change = MOVES[move](source.photo.box)
    state = change.apply(State.of(source.photo))
    marks = np.dstack([upright(each, orientation) for each in (LAMP, SECRET, LAMP)]) * np.uint8(255)
    marks = change.apply(State.of(Photo(marks))).flattened().pixels
    edit = Edit(placement=state.placement, mask=marks[..., 1] > 0, long_side=long_side)
    data, dropped = encode_photo(state.flattened(), source, "JPEG", edit)
    assert dropped == left_out(source, "JPEG", edit, state.box) == []
    bright = bright_in_gain_map(data)
    lamp = np.asarray(Image.fromarray(marks[..., 0] & ~marks[..., 1]).resize(bright.shape[::-1])) > 127
    assert (bright ^ lamp).sum() < 0.15 * lamp.sum()


def test_googles_decoder_shows_a_cropped_ultra_hdr_photo_as_bright(tmp_path):
    light = np.ones((192, 256, 4), np.float16)
    light[..., :3] = np.where(LAMP, 4, 0.3)[..., None]
    source = decode_photo(data := bytes(imagecodecs.ultrahdr_encode(light)))
    cropped = Photo(source.photo.pixels[21:171, 13:191])
    result = encode_photo(cropped, source, "JPEG", Edit(placement=Placement.shift(-21, -13), generated=True))[0]
    before, after = (imagecodecs.ultrahdr_decode(each).astype(np.float32) for each in (data, result))
    assert after[39, 57, 1] > 3 and np.abs(after - before[21:171, 13:191]).mean() < 0.03


@pytest.mark.parametrize("brightened", [True, False])
def test_the_gain_map_outlives_an_adjustment_but_not_another_picture(tmp_path, brightened):
    source = ultra_hdr(tmp_path, 1)
    pixels = source.photo.pixels + 20 if brightened else scene(192, 256, seed=4)
    bright = bright_in_gain_map(
        encode_photo(Photo(pixels), source, "JPEG", Edit(mask=disc((192, 256), (140, 200), 24)))[0]
    )
    assert not bright[SECRET].any() and bright[LAMP].mean() == pytest.approx(int(brightened), abs=0.1)


def test_what_was_erased_goes_from_the_gain_map(tmp_path):
    source = ultra_hdr(tmp_path, 1)
    alpha = np.where(disc((192, 256), (140, 200), 24), 0, 255).astype(np.uint8)
    bright = bright_in_gain_map(
        encode_photo(Photo(np.dstack([source.photo.pixels, alpha])), source, "JPEG", Edit(long_side=128))[0]
    )
    assert not bright[SECRET[::2, ::2]].any() and bright[LAMP[::2, ::2]].mean() > 0.9
