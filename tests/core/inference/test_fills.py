"""What fills look like, on pictures whose right answer is known."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from daftgan_core import DaftganWarning, Inpainter, InputError
from daftgan_core.errors import Cancelled
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.inference.windows import cut_windows
from daftgan_core.training import masks
from tests.helpers import FORMATS, disc, needs_cuda, needs_formats, scene


def grain(image, where):
    grey = image.astype(np.float32).mean(2)
    return np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.5))[where].mean()


def noisy(image, sigma=4):
    return (image + np.random.default_rng(0).normal(0, sigma, (*image.shape[:2], 1))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("slope", [0, 0.4])
def test_an_edge_continues_through_the_hole(inpainter, slope):
    y, x = np.indices((400, 500))
    truth = np.where((y > 200 + slope * (x - 250))[..., None], (50, 110, 40), (140, 180, 240))
    hole = disc(truth.shape, radius=70)
    assert (np.abs(inpainter.fill(noisy(truth), hole) - truth).max(2) > 40)[hole].mean() < 0.03


def test_a_neighbours_legs_are_not_copied_along_its_shadow(inpainter):
    truth = np.full((300, 400, 3), (150, 150, 60), np.uint8)
    truth[200:210] = 30
    for x in (*range(10, 130, 22), *range(274, 400, 22)):
        truth[120:200, x : x + 7] = 30
    hole = disc(truth.shape, (170, 200), 60)
    assert (np.abs(inpainter.fill(noisy(truth), hole).astype(int) - truth).max(2) > 40)[hole].mean() < 0.01


def test_a_regular_pattern_continues(inpainter):
    y, x = np.indices((360, 360))
    truth = np.where(((y % 24 < 4) | (x % 30 < 4))[..., None], (220, 220, 210), (150, 70, 50))
    hole = disc(truth.shape, radius=50)
    assert (np.abs(inpainter.fill(noisy(truth), hole) - truth).max(2) > 40)[hole].mean() < 0.05


@pytest.mark.parametrize("colour", [(255, 255, 255), (200, 30, 30), (120, 160, 220), (0, 0, 0)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_plain_backdrop_comes_back_exactly(inpainter, colour, dtype):
    photo = np.full((400, 400, 3), colour, dtype) * dtype(np.iinfo(dtype).max // 255)
    assert np.array_equal(inpainter.fill(photo, disc(photo.shape, radius=120)), photo)


@pytest.mark.parametrize("across", [2, 20])
def test_a_16_bit_sky_stays_smooth(inpainter, across):
    y, x = np.indices((600, 700))
    sky = ((15_000 + 9 * y + across * x)[..., None] * np.array([1, 1.3, 1.8])).astype(np.uint16)
    hole = disc(sky.shape, radius=120)
    error = inpainter.fill(sky, hole).astype(float) - sky
    assert np.abs(error).max() < 2 * 257
    assert max(np.abs(np.diff(error, axis=axis)).max() for axis in (0, 1)) < 257 / 4  # no 8-bit steps


@pytest.mark.parametrize("seed", range(3))
def test_an_out_of_focus_photo_gets_no_hard_edge_where_a_colour_has_no_source(inpainter, seed):
    tiles = np.random.default_rng(seed).uniform(60, 200, (10, 10, 1)).repeat(3, 2)
    tiles[5, 3] = 200, 190, 20
    photo = np.rint(cv2.GaussianBlur(tiles.repeat(60, 0).repeat(60, 1), (0, 0), 14)).astype(np.uint8)
    filled = inpainter.fill(photo, disc(photo.shape, radius=110))
    before, after = (np.abs(np.gradient(x.astype(float), axis=(0, 1))).max() for x in (photo, filled))
    assert after < 2 * before


@pytest.mark.parametrize("centre", [(400, 450), (0, 450), (799, 899)])
def test_the_fill_has_the_photos_grain(inpainter, centre):
    photo, hole = noisy(cv2.blur(scene(800, 900), (9, 9)), 6), disc((800, 900), centre, 230)
    assert grain(inpainter.fill(photo, hole), hole) / grain(photo, hole) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("shape", ["dust", "wire"])
def test_scattered_and_thin_holes_cost_their_area_and_are_all_filled(inpainter, shape):
    photo, hole = scene(1500, 2000), np.zeros((1500, 2000), np.uint8)
    if shape == "wire":
        cv2.line(hole, (0, 10), (1999, 1480), 1, 5)
    for x, y in np.random.default_rng(0).integers(0, 1500, (60 * (shape == "dust"), 2)).tolist():
        cv2.circle(hole, (x, y), 5, 1, -1)
    hole = hole.view(bool)
    windows = cut_windows(Photo(photo), hole)
    assert sum(window.box.area for window in windows) < 0.4 * hole.size
    assert sum(np.count_nonzero(window.coverage) for window in windows) == hole.sum()
    assert np.abs(inpainter.fill(photo, hole).astype(int) - photo).max() < 35


def test_dust_keeps_the_grain_on_any_number_of_threads(inpainter):
    photo, spots, shares = noisy(np.full((700, 700, 3), 128), 6), np.zeros((700, 700), np.uint8), []
    spots[40::100, 40::100] = 1
    hole = cv2.dilate(spots, np.ones((17, 17))) > 0
    one, three = (inpainter.fill(photo, hole, control=Control(shares.append, threads=n)) for n in (1, 3))
    assert np.array_equal(one, three) and grain(one, hole) / grain(photo, hole) == pytest.approx(1, abs=0.1)
    assert 0 < shares[0] < shares[1] == 1


def test_a_hole_over_most_of_the_photo(inpainter):
    photo, hole = scene(300, 400), np.zeros((300, 400), bool)
    hole[:, 130:] = True
    filled = inpainter.fill(photo, hole)
    assert filled.min() > 40 and grain(filled, hole) / grain(photo, hole) == pytest.approx(1, abs=0.3)


def test_texture_comes_only_from_the_source_mask(inpainter):
    photo, source, hole = (
        np.full((200, 900, 3), 128, np.uint8),
        np.zeros((200, 900), bool),
        disc((200, 900), (100, 100), 30),
    )
    photo[:, 700:], source[:, 720:] = noisy(photo[:, 700:], 20), True
    assert grain(inpainter.fill(photo, hole), hole) == pytest.approx(0, abs=0.01)
    assert grain(inpainter.fill(photo, hole, source=source), hole) > 0.5 * grain(photo, source)
    with pytest.raises(InputError, match="source mask"):
        inpainter.fill(photo, hole, source=hole)


def test_transparent_pixels_are_never_a_source_and_alpha_continues(inpainter):
    photo = np.dstack([scene(160, 200), np.full((160, 200), 255, np.uint8)])
    photo[:, 100:] = (255, 0, 255, 0)
    hole = disc(photo.shape, radius=30)
    filled = inpainter.fill(photo, hole)
    assert filled[hole][:, 1].min() > 60
    assert filled[80, 75:92, 3].min() == 255 and filled[80, 108:125, 3].max() == 0


@pytest.mark.parametrize(
    ("prompt", "hues"), [("a red flower", (-25, 20)), ("Yellow flower!", (35, 70)), ("purple flower", (-120, -40))]
)
def test_a_prompt_sets_the_colour(inpainter, prompt, hues):
    photo, hole = scene(256, 256, seed=3) // 2, disc((256, 256), radius=96)
    middle = np.median(
        [inpainter.fill(photo, hole, prompt, seed)[disc(hole.shape, radius=50)] for seed in range(3)], (0, 1)
    )
    hue, saturation, _ = cv2.cvtColor(np.float32([[middle / 255]]), cv2.COLOR_RGB2HSV)[0, 0]
    assert saturation > 0.2 and hues[0] < (hue + 180) % 360 - 180 < hues[1]


@pytest.mark.parametrize(
    ("prompt", "brightness"),
    [("black bird", (0, 70)), ("black flower", (0, 70)), ("white bird", (170, 255)), ("sunflower", (170, 255))],
)
def test_a_prompt_sets_the_brightness(inpainter, prompt, brightness):
    photo, hole = np.full((256, 256, 3), (0, 255, 255), np.uint8), disc((256, 256), radius=96)
    for seed in range(2):
        filled = inpainter.fill(photo, hole, prompt, seed)
        subject = filled[np.abs(filled.astype(int) - photo).max(2) > 80]
        assert brightness[0] <= np.median(subject.max(1)) <= brightness[1]


def test_the_backdrops_colour_does_not_tint_a_subject(inpainter):
    hole, middle = disc((256, 256), radius=96), disc((256, 256), radius=30)
    on_cyan, on_yellow = (
        inpainter.fill(np.full((256, 256, 3), colour, np.uint8), hole, "black flower")[middle].mean(0)
        for colour in ((0, 255, 255), (255, 255, 0))
    )
    assert on_cyan == pytest.approx(on_yellow, abs=3)


@pytest.mark.parametrize(("prompt", "strongest"), [("grass", 1), ("Trees", 1), ("water", 2), ("sky", 2), ("sand", 0)])
def test_stuff_takes_the_whole_hole_and_fades_at_its_border(inpainter, prompt, strongest):
    photo, hole = np.full((300, 300, 3), (255, 0, 255), np.uint8), disc((300, 300), radius=110)
    filled = inpainter.fill(photo, hole, prompt).astype(int)
    change, middle = np.abs(filled - photo).max(2), disc(hole.shape, radius=90)
    assert filled[middle].mean(0).argmax() == strongest and change[middle].min() > 40
    assert change[hole & ~disc(hole.shape, radius=109)].max() < 20


def test_enlarged_stuff_has_detail_at_the_photos_own_size(inpainter):
    photo, hole = np.full((1400, 1400, 3), 128, np.uint8), disc((1400, 1400), radius=550)
    grass, sky = (grain(inpainter.fill(photo, hole, p), disc(hole.shape, radius=400)) for p in ("grass", "sky"))
    assert grass > 2 > 2 * sky


def test_seeds_give_birds_of_different_shapes_that_fit_the_hole(inpainter):
    photo, hole = np.full((256, 256, 3), (0, 0, 255), np.uint8), disc((256, 256), radius=96)
    birds = [np.abs(inpainter.fill(photo, hole, "yellow bird", n).astype(int) - photo).max(2) > 80 for n in range(4)]
    assert all(0.2 < bird[hole].mean() < 0.7 for bird in birds)
    assert max((birds[0] ^ other).sum() for other in birds) > 0.4 * birds[0].sum()


@pytest.mark.parametrize(
    "points", [[(40, 128), (216, 128)], [(50, 200), (200, 60)], [(60, 60), (60, 190), (200, 190)], [(0, 30), (255, 30)]]
)
def test_a_subject_is_drawn_whole_in_a_stroke_of_any_shape(inpainter, points):
    photo = np.full((256, 256, 3), (60, 140, 230), np.uint8)
    hole = cv2.polylines(np.zeros((256, 256), np.uint8), [np.array(points)], False, 1, 70) > 0
    red, _, blue = inpainter.fill(photo, hole, "red flower").astype(int).transpose(2, 0, 1)
    flower = red > blue + 60
    assert flower.sum() > 1_500 and max(cv2.boundingRect(flower.view(np.uint8))[2:]) < 125
    assert not flower[0].any()


def test_each_of_two_close_holes_gets_a_subject(inpainter):
    photo, holes = np.full((420, 640, 3), (60, 140, 230), np.uint8), np.zeros((2, 420, 640), np.uint8)
    cv2.ellipse(holes[0], (300, 210), (200, 60), 45, 0, 360, 1, -1)
    cv2.circle(holes[1], (420, 110), 66, 1, -1)
    red, _, blue = inpainter.fill(photo, holes.any(0), "red flower").astype(int).transpose(2, 0, 1)
    assert all((red > blue + 60)[hole > 0].sum() > 3_000 for hole in holes)


def test_two_holes_of_one_shape_do_not_get_twins(inpainter):
    photo, hole = np.full((256, 512, 3), (60, 140, 230), np.uint8), np.tile(disc((256, 256), radius=80), 2)
    red, _, blue = inpainter.fill(photo, hole, "red bird").astype(int).transpose(2, 0, 1)
    left, right = np.hsplit(red > blue, 2)
    assert (left ^ right).sum() > 0.1 * left.sum() > 100


def test_a_mask_too_thin_to_draw_in_says_so(inpainter):
    photo, hole = scene(256, 256), masks.irregular(256, np.random.default_rng(0), 0.1, 0.2) > 0
    with pytest.warns(DaftganWarning, match="too thin"):
        assert np.abs(inpainter.fill(photo, hole, "red flower").astype(int) - photo)[hole].mean() < 10


def test_a_prompted_fill_takes_the_grain_and_leaves_no_edge(inpainter):
    clean, hole, subject = (
        np.full((900, 900, 3), 90, np.uint8),
        disc((900, 900), radius=300),
        disc((900, 900), radius=100),
    )
    smooth, grainy = (inpainter.fill(photo, hole, "purple flower") for photo in (clean, noisy(clean, 6)))
    assert (grainy.astype(float) - smooth)[subject].std() == pytest.approx(6, rel=0.25)
    assert np.abs(smooth[hole & ~disc(hole.shape, radius=298)].astype(int) - 90).max() <= 6


@needs_formats
def test_a_prompted_colour_is_right_under_an_odd_profile(inpainter):
    space = ColourSpace("rgb", Image.open(FORMATS / "icc" / "rgb-to-gbr-test.jpg").info["icc_profile"])
    (filled,) = inpainter.variants(Photo(scene(200, 200), space), disc((200, 200), radius=70), "red flower", [0])
    middle = disc((200, 200), radius=35)
    assert filled.preview(200)[middle].mean(0).argmax() == 0 != filled.pixels[middle].mean(0).argmax()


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


def test_unknown_and_surplus_words_are_reported(inpainter):
    photo, hole = scene(), disc((96, 128))
    with pytest.warns(
        DaftganWarning, match=r'"flowr" \(try "flower"\), "zeppelin"; the hole is filled with background'
    ):
        assert np.array_equal(inpainter.fill(photo, hole, "flowr zeppelin"), inpainter.fill(photo, hole))
    with pytest.warns(DaftganWarning, match='ignored: "bird"'):
        inpainter.fill(photo, hole, "red " * 16 + "bird")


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


def test_progress_rises_to_one_and_cancelling_stops_it(inpainter):
    photo, hole, shares = scene(400, 400), disc((400, 400), radius=90), []
    inpainter.fill(photo, hole, "red flower", control=Control(shares.append))
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 4
    shares.clear()
    with pytest.raises(Cancelled):
        inpainter.fill(photo, hole, control=Control(shares.append, lambda: len(shares) >= 2))
    assert len(shares) == 2


def test_a_gpu_out_of_memory_finishes_on_the_cpu_and_says_so(inpainter, monkeypatch):
    strained, photo, hole = Inpainter(device="cpu"), scene(), disc((96, 128))
    strained._network.device, move = torch.device("cuda"), strained._network.model.generator.to

    def full(device):
        if device.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return move(device)

    monkeypatch.setattr(strained._network.model.generator, "to", full)
    with pytest.warns(DaftganWarning, match="finished on the CPU"):
        assert np.array_equal(strained.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))


@needs_cuda
def test_cuda_is_used_again_after_it_really_ran_out_of_memory(inpainter):
    gpu, photo, hole = Inpainter(device="cuda"), scene(), disc((96, 128), radius=30)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        with pytest.warns(DaftganWarning, match="finished on the CPU"):
            assert np.array_equal(gpu.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    difference = cv2.absdiff(gpu.fill(photo, hole, "red flower"), inpainter.fill(photo, hole, "red flower"))
    assert 0 < difference[hole].mean() < 3


@needs_cuda
def test_on_cuda_a_variant_is_the_same_alone_and_in_a_batch():
    gpu, photo, hole = Inpainter(device="cuda"), scene(), disc((96, 128), radius=30)
    variants = list(gpu.variants(Photo(photo), hole, "red flower", range(6)))
    assert np.array_equal(variants[5].pixels, gpu.fill(photo, hole, "red flower", 5))
