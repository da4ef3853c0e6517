"""A mask that is painted tightly leaves no ghost, and one that hides no object is not widened."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from daftgan_core import InputError, resources
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.masks import grown
from tests.helpers import clutter, disc, noisy, save

SKY = np.full((300, 360, 3), (90, 130, 190), np.uint8)


def balloon(radius=45, blur=1.0, quality=None):
    hole = disc(SKY.shape, radius=radius)
    share = cv2.GaussianBlur(hole.astype(np.float32), (0, 0), blur)[..., None]
    photo = noisy(SKY + share * (np.float32([220, 30, 30]) - SKY), 1.5)
    if quality:
        photo = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
    return photo, hole


def ghost(filled):
    return np.abs(cv2.GaussianBlur(filled.astype(np.float32) - SKY, (0, 0), 1.5)).max()


@pytest.mark.parametrize(
    ("radius", "blur", "quality"), [(45, 0.7, None), (45, 2, None), (70, 5, None), (45, 0.7, 92), (9, 1, None)]
)
def test_the_fringe_is_taken_in_by_as_much_as_the_photo_is_blurred(inpainter, radius, blur, quality):
    photo, hole = balloon(radius, blur, quality)
    filled = inpainter.fill(photo, hole)
    assert ghost(filled) < 7 < 15 < ghost(inpainter.fill(photo, hole, grow=0))
    assert np.array_equal(filled[(far := ~grown(hole, 9 + 2 * blur))], photo[far])


@pytest.mark.parametrize("case", ["no object", "a loose mask", "a hard edge"])
def test_without_a_fringe_nothing_outside_changes(inpainter, case):
    photo, hole = balloon()
    if case == "no object":
        photo, hole = clutter(), disc((360, 480), radius=60)
    elif case == "a loose mask":
        hole = grown(hole, 5)
    else:
        photo = np.where(hole[..., None], np.uint8([220, 30, 30]), noisy(SKY))
    assert np.array_equal(inpainter.fill(photo, hole), inpainter.fill(photo, hole, grow=0))


@pytest.mark.parametrize(
    ("size", "colour", "opacity", "quality"),
    [(48, "white", 0.5, 85), (48, "white", 0.15, 92), (20, "white", 0.35, None), (32, "gold", 0.3, 85)],
)
def test_pale_lettering_under_an_exact_mask_leaves_no_letter(inpainter, size, colour, opacity, quality):
    ink = Image.new("L", SKY.shape[1::-1])
    ImageDraw.Draw(ink).text((12, 100), "Proof, Jill 4711.\nOnly a sample", 255, ImageFont.load_default(size))
    photo = Image.fromarray(SKY)
    photo.paste(colour, mask=ink.point(lambda value: value * opacity))
    photo, hole = np.asarray(photo), np.asarray(ink) > 127
    if quality:
        photo = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
    count, letters = cv2.connectedComponents(hole.view(np.uint8))

    def clearest_letter(filled):
        return max(np.abs(filled[grown(letters == n, 1)].mean(0) - SKY[0, 0]).max() for n in range(1, count))

    assert clearest_letter(inpainter.fill(photo, hole)) < 5 < clearest_letter(inpainter.fill(photo, hole, grow=0))


def test_a_feather_starts_beyond_the_fringe(inpainter):
    assert ghost(inpainter.fill(*balloon(blur=2), feather=6)) < 7


def test_a_neighbour_that_the_mask_grazes_does_not_spread(inpainter):
    photo, hole = noisy(SKY, 2), disc(SKY.shape, radius=60)
    photo[disc(SKY.shape, (150, 279), 40)] = 240, 220, 20
    filled = inpainter.fill(photo, hole)
    assert np.abs(filled.astype(int) - SKY)[hole & (np.arange(360) < 222)].max() < 16


def test_the_commands_take_it_in_unless_told_not_to(daftgan, tmp_path):
    (shoot := tmp_path / "shoot").mkdir()
    photo, hole = balloon()
    path, mask = save(shoot / "a.png", photo), save(tmp_path / "mask.png", hole)
    for name, options in {"plain": [], "auto": ["--grow", "Auto"], "exact": ["--grow", "0"]}.items():
        assert daftgan("fill", path, "--mask", mask, "-o", tmp_path / f"{name}.png", *options)[0] == 0
    assert daftgan("batch", "--image", shoot, "--mask", mask, "--output", tmp_path)[0] == 0
    plain, auto, exact, batch = (np.asarray(Image.open(tmp_path / f"{n}.png")) for n in ("plain", "auto", "exact", "a"))
    assert ghost(plain) < 7 and np.array_equal(plain, auto) and np.array_equal(plain, batch)
    assert np.array_equal(exact[~hole], photo[~hole])


@pytest.mark.parametrize("grow", ["wide", None, -1, float("nan")])
def test_any_other_word_is_refused(inpainter, grow):
    with pytest.raises(InputError, match="auto"):
        inpainter.fill(*balloon(), grow=grow)


def test_a_part_that_was_blacked_out_has_no_fringe(inpainter):
    photo, hole = read_photo(resources.samples()[0]).photo.preview(700), disc((160, 160), radius=30)
    for y, x in np.ndindex(4, 7):
        crop = photo[70 * y :, 80 * x :][:160, :160] * ~hole[..., None]
        assert np.array_equal(inpainter.fill(crop, hole)[~hole], crop[~hole])
