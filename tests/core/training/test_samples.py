from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from daftgan_core.training.corpus import list_photos
from daftgan_core.training.prompts import draw_prompt
from daftgan_core.training.recipe import RECIPES
from daftgan_core.training.samples import Sampler
from daftgan_core.training.survey import survey
from tests.helpers import disc, save, scene


@pytest.fixture
def photos(tmp_path):
    """Six pots, of which four have an outline, and one sheet of moss."""
    for folder in ("pots", "ground"):
        (tmp_path / folder).mkdir()
    for n in range(6):
        save(tmp_path / "pots" / f"{n}.png", np.where(disc((80, 80), radius=24)[..., None], 250, scene(80, 80) // 4))
        (tmp_path / "pots" / f"{n}.txt").write_text("white pot")
    outline = np.zeros((40, 40), np.uint8)
    save(tmp_path / "pots" / "3.mask.png", outline)
    outline[10:30, 16:24] = 255
    for name in ("0.mask.png", "1.MASK.PNG", "2.png.mask.png"):
        save(tmp_path / "pots" / "outline.png", outline).rename(tmp_path / "pots" / name)
    save(tmp_path / "ground" / "moss.png", np.full((80, 80, 3), (10, 200, 10), np.uint8))
    (tmp_path / "ground" / "moss.txt").write_text("moss")
    return tmp_path


def surveyed(photos, said):
    return survey(list_photos(photos, stuff=["ground"]), photos / ".survey", said.append)


def test_given_outlines_replace_guessed_ones_and_an_empty_one_is_named(photos):
    entries, cutouts = surveyed(photos, said := [])
    assert len(entries) == 6 and len(said) == 1 and "3.mask.png: marks no subject" in said[0]
    assert {name: matte.mean() for name, matte in cutouts.items()} == pytest.approx(
        {f"pots/{n}.png": 0.1 for n in range(3)}, abs=0.005
    )
    save(photos / "pots" / "0.mask.png", disc((80, 80), radius=20) * np.uint8(255))
    assert surveyed(photos, [])[1]["pots/0.png"].mean() == pytest.approx(0.196, abs=0.01)


def test_an_outline_may_be_painted_on_a_transparent_layer(photos):
    layer = np.full((80, 80, 4), 255, np.uint8)
    layer[..., 3] *= disc((80, 80), radius=20)
    save(photos / "pots" / "0.mask.png", layer)
    assert surveyed(photos, [])[1]["pots/0.png"].mean() == pytest.approx(0.196, abs=0.01)


def test_stuff_fills_its_hole_and_is_drawn_as_often_as_a_larger_folder(photos):
    sampler, random = Sampler(*surveyed(photos, []), 64, RECIPES["compact"], 0), np.random.default_rng(0)
    samples = [sampler.pasted(random) for _ in range(100)]
    moss = [sample for sample in samples if sample.prompt == "moss"]
    assert 40 <= len(moss) <= 60
    for sample in moss:
        assert (sample.rgb[sample.hole > 0] == (10, 200, 10)).all()
        assert np.array_equal(sample.matte, sample.hole)
        assert np.array_equal(sample.rgb[sample.hole == 0], sample.backdrop[sample.hole == 0])


def test_a_short_caption_is_the_commonest_prompt():
    captions = ("a red rose", *(f"this flower has {n} large red petals around a pistil" for n in range(9)))
    random = np.random.default_rng(0)
    ((prompt, count),) = Counter(draw_prompt(captions, 0.75, random) for _ in range(200)).most_common(1)
    assert prompt == "a red rose" and 70 < count < 130


@pytest.mark.parametrize(("subjects", "others", "pasted"), [(2, 14, 6), (4, 4, 12), (500, 9_000, 12)])
def test_subjects_are_pasted_less_only_when_they_are_few(photos, subjects, others, pasted):
    pot = next(entry for entry in list_photos(photos) if entry.name == "pots/0.png")
    entries = [replace(pot, name=f"pots/{n}") for n in range(subjects + others)]
    cutouts = {entry.name: disc((96, 96), radius=30).astype(np.uint8) for entry in entries[:subjects]}
    assert Sampler(entries, cutouts, 64, replace(RECIPES["compact"], batch=16), 0)[0].opened().pasted.sum() == pasted


def test_copies_of_a_subject_count_once_so_that_seeds_do_not_repeat_it(photos):
    (photos / "pots" / "1.txt").write_text("white pot\na round pot")
    save(photos / "pots" / "0.mask.png", disc((80, 80), radius=20) * np.uint8(255))
    sampler = Sampler(*surveyed(photos, []), 64, RECIPES["compact"], 0)
    names = [[entry.name for entry in copies] for copies in sampler.distinct_subjects(np.random.default_rng(0))]
    assert names[0] == ["ground/moss.png"] and sorted(names[1:]) == [["pots/0.png"], ["pots/1.png", "pots/2.png"]]
