from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from daftgan_core import InputError
from daftgan_core.colour_names import DYES
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training.batches import Renderer
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.pack import read_pack, write_pack
from daftgan_core.training.prompts import draw_prompt, with_subjects
from daftgan_core.training.recipe import RECIPES
from daftgan_core.training.samples import Sampler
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


def packed(photos, said=None):
    (photos / ".pack").mkdir(exist_ok=True)
    write_pack(list_photos(photos, stuff=["ground"]), 72, photos / ".pack", ([] if said is None else said).append)
    return read_pack(photos / ".pack")


def areas(pack):
    return [photo.decode(72)[..., 3].mean() / 255 for photo in pack if photo.group == "pots"]


def sampling(pack, **changes):
    sampler = Sampler(pack, Vocabulary(["white", "pot", "red", "blue"]), replace(RECIPES["compact"], **changes), 0)
    return sampler, Renderer(pack, 64, torch.device("cpu")), np.random.default_rng(0)


def colours(batch, n, where):
    return (batch.image[n][:, where[n, 0]].T.numpy() + 1) * 127.5


def test_given_outlines_replace_guessed_ones_and_an_empty_one_is_named(photos):
    assert areas(packed(photos, said := [])) == pytest.approx([0.1, 0.1, 0.1, 0, 0], abs=0.006)
    assert len(said) == 1 and "3.mask.png: marks no subject" in said[0]
    save(photos / "pots" / "0.mask.png", disc((80, 80), radius=20) * np.uint8(255))
    assert areas(packed(photos))[0] == pytest.approx(0.196, abs=0.01)


def test_an_outline_may_be_painted_on_a_transparent_layer(photos):
    layer = np.full((80, 80, 4), 255, np.uint8)
    layer[..., 3] *= disc((80, 80), radius=20)
    save(photos / "pots" / "0.mask.png", layer)
    assert areas(packed(photos))[0] == pytest.approx(0.196, abs=0.01)


def test_a_pack_is_made_again_only_when_its_photos_change_and_a_damaged_one_is_named(photos):
    packed(photos)
    assert packed(photos, said := []) and not said
    (photos / "pots" / "0.txt").write_text("round pot")
    assert packed(photos)[1].captions == ("round pot",)
    (shard := photos / ".pack" / "shard-0000.safetensors").write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"shard-0000\.safetensors: damaged"):
        read_pack(photos / ".pack")


def test_stuff_fills_its_hole_and_is_added_as_often_as_a_larger_folder(photos):
    sampler, renderer, random = sampling(packed(photos))
    moss = [sample for sample in (sampler.add(random) for _ in range(100)) if sample.prompt == "moss"]
    batch = renderer.render(moss, random)
    assert 40 <= len(moss) <= 60 and torch.equal(batch.matte, batch.hole)
    assert all(np.abs(colours(batch, n, batch.hole > 0) - (10, 200, 10)).max() < 4 for n in range(len(moss)))
    assert torch.equal(batch.image * (1 - batch.hole), batch.backdrop * (1 - batch.hole))


def test_an_added_subject_just_fills_its_hole(photos):
    save(photos / "pots" / "0.mask.png", disc((80, 80), radius=22) * np.uint8(255))
    sampler, renderer, random = sampling(packed(photos))
    batch = renderer.render([sampler.add(random, 1) for _ in range(20)], random)
    shares = batch.matte.sum((1, 2, 3)) / batch.hole.sum((1, 2, 3))
    assert shares.min() > 0.7 and not (batch.matte * (1 - batch.hole)).any()


def test_only_the_masked_part_of_a_subject_is_dyed_and_the_prompt_names_the_dye(photos):
    sampler, renderer, random = sampling(packed(photos))
    samples = [replace(sampler.recolour(random), light=np.ones(3)) for _ in range(30)]
    dyed, plain = (
        renderer.render(each, np.random.default_rng(1)) for each in (samples, [replace(s, dye="") for s in samples])
    )
    assert torch.equal(dyed.image * (1 - dyed.hole), plain.image * (1 - plain.hole))
    assert {sample.dye for sample in samples} == {"white", "red", "blue"}
    for n, sample in enumerate(samples):
        assert [word for word in sample.prompt.split() if word in DYES] == [sample.dye]
        if len(part := colours(dyed, n, dyed.hole * dyed.matte == 1)):
            assert np.median(part, 0) == pytest.approx(DYES[sample.dye][1], abs=25)


def test_photos_that_are_held_decoded_give_the_same_batch(photos):
    sampler, renderer, _ = sampling(packed(photos))
    decoded = renderer.render(*sampler.batch(3))
    renderer.hold()
    torch.testing.assert_close(renderer.render(*sampler.batch(3)), decoded, atol=0, rtol=0)


def test_a_short_caption_is_the_commonest_prompt():
    captions = ("a red rose", *(f"this flower has {n} large red petals around a pistil" for n in range(9)))
    random = np.random.default_rng(0)
    ((prompt, count),) = Counter(draw_prompt(captions, 0.75, random) for _ in range(200)).most_common(1)
    assert prompt == "a red rose" and 70 < count < 130


def test_captions_tell_subjects_from_parts_and_from_other_words():
    captions = ("a round teapot with a red lid on a table", "this teapot has a blue long spout", "red kettle")
    words = Vocabulary([]).extended(captions)
    learnt = with_subjects(words, [captions])
    assert (learnt.subjects, learnt.parts) == (("teapot", "kettle"), ("lid",)) and "table" in learnt


@pytest.mark.parametrize(("subjects", "others", "added"), [(2, 14, 12), (4, 4, 24), (500, 9_000, 24)])
def test_subjects_are_added_less_only_when_they_are_few(photos, subjects, others, added):
    pot = packed(photos)[1]
    samples, _ = sampling([pot] * subjects + [replace(pot, paste=0)] * others, batch=100)[0].batch(0)
    assert sum(sample.added for sample in samples) == added
    assert all(sample.crop.photo < subjects for sample in samples if sample.backdrop)


def test_copies_of_a_subject_count_once_so_that_seeds_do_not_repeat_it(photos):
    (photos / "pots" / "1.txt").write_text("white pot\na round pot")
    save(photos / "pots" / "0.mask.png", disc((80, 80), radius=20) * np.uint8(255))
    sampler, _, random = sampling(packed(photos))
    first, *others = sampler.subjects_in_turn(random)
    assert first == 0 and sorted(others) == [1, 2]
