"""The training loop."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch
import torch.nn.functional as F

from daftgan_core.training.marks.backdrops import Backdrops, Place, Sample
from daftgan_core.training.marks.network import Marker
from daftgan_core.training.muon import Muon

BATCH = 16
RATE = 2e-3
WARM_UP = 100
"""Steps."""
DECAY = 0.05
REPLAYED = 4
"""Of each batch, this many are places in the photos where the network lately saw marks that were not there."""
REMEMBERED = 3000
REPORT_EVERY = 500


class Drawer(Protocol):
    side: int

    def sample(self, rgb: np.ndarray) -> Sample: ...


def fit(
    network: Marker,
    backdrops: Backdrops,
    drawer: Drawer,
    steps: int,
    random: np.random.Generator,
    report: Callable[[int, float], None],
    peak_rate: float = RATE,
) -> None:
    """`report` is given the step and the mean loss since its last call."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rate = torch.tensor(peak_rate)
    kernels = [each for each in network.parameters() if each.ndim > 1]
    biases = [each for each in network.parameters() if each.ndim == 1]
    optimisers = Muon(kernels, rate, torch.bfloat16), torch.optim.Adam(biases, rate, (0.9, 0.99))
    deceiving = deque[Place](maxlen=REMEMBERED)
    losses = []
    for step in range(1, steps + 1):
        rate.fill_(peak_rate * min(step / WARM_UP, 1, 1.1 * (1 - step / steps) + 0.005))
        places = [backdrops.choose(drawer.side) for _ in range(BATCH)]
        if len(deceiving) > WARM_UP:
            places[:REPLAYED] = (deceiving[index] for index in random.integers(len(deceiving), size=REPLAYED))
        samples = [drawer.sample(backdrops.crop(place, drawer.side)) for place in places]
        rgb, marked, weight = (torch.from_numpy(np.stack(each)).float() for each in zip(*samples, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            odds = network(rgb.permute(0, 3, 1, 2))[:, 0]
        errors = F.binary_cross_entropy_with_logits(odds, marked, weight, reduction="none")
        loss = errors.mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.2)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        with torch.no_grad():
            for kernel in kernels:
                kernel.mul_(1 - DECAY * rate)
            false_marks = (errors * (1 - marked)).sum((1, 2))
        deceiving.append(places[REPLAYED + int(false_marks[REPLAYED:].argmax())])
        losses.append(loss.item())
        if step % REPORT_EVERY == 0 or step == steps:
            report(step, float(np.mean(losses)))
            losses.clear()
