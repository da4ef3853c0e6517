import numpy as np

from daftgan_core.inference.subject import _unwoven


def test_the_weave_goes_from_a_subject_and_its_edges_do_not_echo():
    petal = np.full((64, 64, 3), 200, np.float32)
    petal[:, 31] = 40
    weave = np.tile(np.random.default_rng(0).normal(0, 3, (4, 4, 3)), (16, 16, 1)).astype(np.float32)
    left = np.abs(_unwoven(petal + weave - weave.mean((0, 1)), stuff=False) - petal)[8:-8]
    assert left[:, 8:12].max() < 1
    assert left[:, 8:-8].max() < np.abs(_unwoven(petal, stuff=True) - petal).max() / 3
