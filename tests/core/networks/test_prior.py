import pytest
import torch

from daftgan_core.networks.prior import OUTLINE, PosePrior, describe


@pytest.fixture(scope="module")
def fitted():
    """Tall subjects and wide ones, whose sentences are much alike."""
    torch.manual_seed(0)
    mattes, sentences = torch.zeros(20, 1, OUTLINE, OUTLINE), torch.ones(20, 5, 8) + 0.05 * torch.randn(20, 5, 8)
    for n in range(10):
        mattes[n, :, 2:60, 16 + n : 44] = mattes[10 + n, :, 16 + n : 44, 2:60] = 1
    sentences[:10, :, 0] += 1
    lit_from_above = torch.where(torch.arange(OUTLINE) < 35, 1.0, -1.0)[:, None].expand(20, 3, -1, OUTLINE)
    prior, descriptions = PosePrior(16, 8, 32, True), describe(lit_from_above, mattes)
    prior.fit(descriptions, sentences)
    return prior, descriptions, mattes, sentences


def test_a_pose_sketches_its_outline_and_shading(fitted):
    prior, descriptions, mattes, _ = fitted
    sketches = prior.sketch(prior.encode(descriptions))
    assert torch.equal(sketches[:, :1], mattes)
    assert sketches[:, 1, 28:32, 32].min() > 0.1 > -0.1 > sketches[:, 1, 38:42, 32].max()
    assert not prior.sketch(prior.unposed(1, torch.Generator())).any()


@pytest.mark.parametrize(("which", "tall"), [(0, 1), (10, 0)])
def test_a_sentence_draws_varied_poses_of_its_own_kind(fitted, which, tall):
    prior, _, _, sentences = fitted
    codes = prior.sample(sentences[which : which + 10].flatten(0, 1), torch.Generator().manual_seed(0), 0)
    assert (prior.sketch(codes)[:, 0, 3, 40] > 0.5).float().mean() == pytest.approx(tall, abs=0.1)
    assert len(codes.unique(dim=0)) > 3
