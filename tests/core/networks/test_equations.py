import dataclasses

import pytest
import torch

from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.generator import push_pull
from daftgan_core.networks.mcat import CrossAffine
from daftgan_core.networks.model import Model
from daftgan_core.networks.prior import Noise
from daftgan_core.networks.smc import MaskNorm, SmcBlock, update_mask
from daftgan_core.networks.vocabulary import Vocabulary

WORDS = Vocabulary(["red", "flower", "blue", "bird", "small"])
SMALL = {
    "compact": dataclasses.replace(PRESETS["compact"], widths=(8, 16, 16), size=32),
    "paper": dataclasses.replace(PRESETS["paper"], widths=(8, 8, 16, 16), groups=4, cross_scales=(0, 1, 2, 3), size=32),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def stirred(module):
    """Layers that start at zero would hide whatever feeds them."""
    for parameter in module.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.1)
    return module.eval().requires_grad_(False)


def square_hole(count=1, side=32):
    hole = torch.zeros(count, 1, side, side)
    for n in range(count):
        hole[n, :, 4 + n : 26, 6 : 28 - 3 * n] = 1
    return hole


def text_of(lengths, width=12):
    padding = torch.arange(6) >= torch.tensor(lengths)[:, None]
    return Text(torch.randn(len(lengths), width), torch.randn(len(lengths), 6, width), padding)


def test_a_feature_is_valid_when_any_of_its_pixels_is():
    hole = torch.ones(1, 1, 8, 8)
    hole[..., 3, 4] = 0
    assert (update_mask(hole, 4, 2, 1)[0, 0] == 0).nonzero().tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]


@pytest.mark.parametrize("separate", [True, False])
def test_valid_features_never_see_hole_pixels_with_smc_and_do_without(separate):
    blocks = [SmcBlock(4, 8, 2, True, separate), SmcBlock(8, 8, 2, False, separate), SmcBlock(8, 8, 2, False, separate)]
    hole, x = square_hole(), torch.randn(1, 4, 32, 32)
    other = x + 5 * torch.randn_like(x) * hole
    for block in blocks:
        (x, _), (other, hole) = block(x, hole), block(other, hole)
        assert torch.allclose(x * (1 - hole), other * (1 - hole), atol=1e-5) == separate
        assert not torch.allclose(x * hole, other * hole, atol=1e-2)


def test_each_region_is_normalised_by_itself():
    hole = square_hole()
    out = MaskNorm(4, 2)(torch.randn(1, 4, 32, 32) * (1 + 3 * hole) + 7 * hole, hole)[0].detach()
    for group in out.split(2):
        for region in (hole[0, 0] == 0, hole[0, 0] == 1):
            assert group[:, region].mean() == pytest.approx(0, abs=1e-3)
            assert group[:, region].std() == pytest.approx(1, abs=1e-2)


def test_folded_attention_equals_the_plain_one():
    layer, inputs = stirred(CrossAffine(8, 12, 10)), (torch.randn(3, 8, 5, 7), text_of([6, 1, 3]), torch.randn(3, 12))
    torch.testing.assert_close(layer(*inputs), layer.plain(*inputs), atol=1e-5, rtol=1e-4)
    assert not torch.allclose(layer(*inputs)[0], inputs[0], atol=1e-2)


def test_padding_words_get_no_attention():
    layer, x, text, state = (
        stirred(CrossAffine(8, 12, 10)),
        torch.randn(3, 8, 4, 4),
        text_of([6, 1, 3]),
        torch.randn(3, 12),
    )
    out, attention = layer(x, text, state)
    assert torch.equal(attention == 0, text.padding[:, None].expand_as(attention))
    assert torch.equal(layer(x, text._replace(words=text.words + 9 * text.padding[..., None]), state)[0], out)


@pytest.mark.parametrize("preset", SMALL)
@pytest.mark.parametrize("off", [(), ("smc",), ("rat",), ("mcat",)])
def test_a_result_follows_its_own_prompt_and_not_its_batch_mates_or_hole_pixels(preset, off):
    model = stirred(Model(dataclasses.replace(SMALL[preset], **dict.fromkeys(off, False)), WORDS))
    prompts, image, hole = ["red flower", "", "small blue bird"], torch.rand(3, 3, 32, 32), square_hole(3)
    noise = Noise(torch.randn(3, model.config.noise), torch.randn(3, 2, 24, 24), torch.randn(3, 4, 32, 32))
    together = model(image, hole, model.read(prompts), noise).image
    assert torch.equal(together * (1 - hole), image * (1 - hole))
    for n, prompt in enumerate(prompts):
        one = (image + hole)[n : n + 1], hole[n : n + 1]
        own = Noise(*(x[n : n + 1] for x in noise))
        torch.testing.assert_close(model(*one, model.read([prompt]), own).image[0], together[n], atol=1e-4, rtol=1e-4)
        assert not torch.allclose(model(*one, model.read(["blue"]), own).image[0], together[n], atol=1e-4)


@pytest.mark.parametrize(("switch", "part"), [("smc", ".invalid."), ("rat", ".rat.affines."), ("mcat", ".mcat.")])
def test_a_switch_removes_its_part(switch, part):
    for on in (True, False):
        names = Model(dataclasses.replace(SMALL["compact"], **{switch: on}), WORDS).state_dict()
        assert any(part in name for name in names) == on


def test_the_paper_preset_has_the_published_size():
    with torch.device("meta"):
        generator = Model(PRESETS["paper"], WORDS).generator
    assert round(sum(p.numel() for p in generator.parameters()) / 1e9, 2) == 0.09
    assert len(generator.encoder) == len(generator.decoder) == 7


def test_push_pull_continues_a_flat_colour():
    hole = square_hole(side=37)
    torch.testing.assert_close(push_pull(0.3 * (1 - hole), hole), torch.full_like(hole, 0.3))
