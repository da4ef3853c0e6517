"""Warps under which the photo around a hole matches itself: along a facade, across a floor, or in a mirror line."""

import numpy as np

from daftgan_core.inference.control import Control
from daftgan_core.structure.miniature import Miniature
from daftgan_core.structure.probes import SOFT, Fits, Probe, Scene
from daftgan_core.structure.tuning import TUNING


def find_warps(small: Miniature, most_misfit: float, control: Control) -> np.ndarray:
    """Return N x 3 x 3 warps, from the miniature's pixels to their sources.

    Probes of one size scout ahead. If none of them finds a repeat within `most_misfit`, there are no warps.
    """

    def look(probe: Probe) -> Fits:
        return probe.polish(probe.scan())

    scene = Scene(small)
    scouts = scene.probes(TUNING.scout_size)
    first = control.map(look, scouts)
    if not any(fits.misfits.min() < most_misfit for fits in first):
        return np.empty((0, 3, 3))
    others = [probe for some in control.map(scene.probes, TUNING.probe_sizes) for probe in some]
    probes = scouts + others
    first += control.map(look, others)
    best = np.concatenate([fits.warps[:2] for fits in first])
    shared = np.concatenate([*(fits.warps for fits in first), _inverses(best), best @ best])

    def improve(pair: tuple[Probe, Fits]) -> Fits:
        """What fits elsewhere may fit here. On a lattice, so does one step after another."""
        probe, own = pair
        steps = np.concatenate([own.warps[:3], _inverses(own.warps[:3])])
        tried = probe.refine(np.concatenate([shared, (steps[:, None] @ steps).reshape(-1, 3, 3)]), SOFT, rounds=2)
        return probe.best(probe.polish(probe.best(tried, TUNING.starts).warps).joined(own), TUNING.kept)

    found = control.map(improve, zip(probes, first, strict=True))
    return np.concatenate([fits.warps[fits.misfits < TUNING.worst_kept] for fits in found])


def _inverses(warps: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(warps)
