import cv2
import numpy as np
import torch

from daftgan_core.engines.daftgan import poses
from daftgan_core.networks.prior import PosePrior


def prior_of(outlines):
    prior = PosePrior(1, 4, len(outlines), outlines=True)
    prior.means, prior.spreads = torch.arange(len(outlines))[:, None].float(), torch.zeros(len(outlines), 1)
    prior.outlines = torch.from_numpy(np.packbits(np.reshape(outlines, (len(outlines), -1)), 1))
    return prior


def chosen(prior, seeds, hole=None):
    hole = np.ones((64, 64)) if hole is None else hole
    return [int(poses.choose(prior, torch.ones(1, 4), False, hole, seed)[0, 0]) for seed in seeds]


def oval(width, height=10):
    return cv2.ellipse(np.zeros((64, 64), np.uint8), (32, 32), (width, height), 0, 0, 360, 1, -1)


def test_an_odd_outline_is_passed_over_though_it_fills_the_hole_best():
    assert 0 not in chosen(prior_of([oval(31, 31), *map(oval, range(14, 28))]), range(24))


def test_of_equally_usual_outlines_a_large_one_is_preferred():
    small, large = ([np.roll(oval(side, side), n, 1) for n in range(0, side // 2, side // 12)] for side in (12, 24))
    assert min(chosen(prior_of(small + large), range(6))) >= len(small)


def test_an_outline_that_fits_a_flat_hole_beats_the_larger_ones_that_it_would_cut():
    flat, round_ = [oval(width, 12) for width in range(19, 26)], [oval(width, 21) for width in range(14, 28)]
    assert max(chosen(prior_of(flat + round_), range(6), oval(28, 17))) < len(flat)


def test_neighbouring_seeds_get_different_poses_when_there_are_few():
    assert sorted(chosen(prior_of([oval(width) for width in range(20, 25)]), range(7, 12))) == [0, 1, 2, 3, 4]


def test_the_next_seed_looks_different_and_is_not_the_same_pose_moved_or_mirrored():
    slanted = cv2.ellipse(np.zeros((64, 64), np.uint8), (32, 32), (26, 12), 45, 0, 360, 1, -1)
    twins = [slanted, np.roll(slanted, 1, 0), np.roll(slanted, 2, 1), np.roll(slanted[:, ::-1], 1, 1)]
    ring = oval(20, 20) - oval(9, 9)
    assert len(twins) in chosen(prior_of([*twins, ring]), range(2))


def test_neighbouring_seeds_get_different_poses_when_there_are_many():
    prior = prior_of([oval(width, height) for width in range(14, 28) for height in range(8, 16)])
    assert len(set(chosen(prior, range(12)))) == 12
