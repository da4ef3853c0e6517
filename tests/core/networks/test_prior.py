import pytest
import torch

from daftgan_core.networks.prior import SIDE, LayoutPrior, describe


@pytest.fixture(scope="module")
def fitted():
    """Tall subjects and wide ones, whose sentences are much alike."""
    torch.manual_seed(0)
    mattes, sentences = torch.zeros(20, 1, SIDE, SIDE), torch.ones(20, 5, 8) + 0.05 * torch.randn(20, 5, 8)
    for n in range(10):
        mattes[n, :, 2:22, 6 + n // 2 : 16] = mattes[10 + n, :, 6 + n // 2 : 16, 2:22] = 1
    sentences[:10, :, 0] += 1
    prior, descriptions = LayoutPrior(16, 8, 32), describe(torch.zeros(20, 3, SIDE, SIDE), mattes)
    prior.fit(descriptions, sentences)
    return prior, descriptions, mattes, sentences


def test_a_code_sketches_its_outline_and_zero_sketches_nothing(fitted):
    prior, descriptions, mattes, _ = fitted
    torch.testing.assert_close(prior.sketch(prior.encode(descriptions))[:, :1], mattes, atol=1e-3, rtol=0)
    assert not prior.sketch(torch.zeros(1, 16)).any()


@pytest.mark.parametrize(("which", "tall"), [(0, 1), (10, 0)])
def test_a_sentence_draws_varied_layouts_of_its_own_kind(fitted, which, tall):
    prior, _, _, sentences = fitted
    codes = prior.sample(sentences[which : which + 10].flatten(0, 1), torch.Generator().manual_seed(0), 0)
    assert (prior.sketch(codes)[:, 0, 3, 14] > 0.5).float().mean() == pytest.approx(tall, abs=0.1)
    assert len(codes.unique(dim=0)) > 3
