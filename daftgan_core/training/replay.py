"""Training steps as CUDA graphs. A step is many small kernels, which Python would launch one by one."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from daftgan_core.networks.damsm import Text
from daftgan_core.networks.prior import Noise
from daftgan_core.training.batches import Batch
from daftgan_core.training.objectives import Terms

REHEARSALS = 3
"""Plain steps before one is recorded, in which the libraries and the optimisers set themselves up."""


class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: tuple[Batch, Text, Noise]
    terms: Terms


class Replay:
    def __init__(self, step: Callable[[Batch, Text, Noise], Terms]) -> None:
        """`step` must neither read a tensor's value nor depend on anything but tensors."""
        self._step = step
        self._stream = torch.cuda.Stream()
        self._rehearsed = 0
        self.recording: Recording | None = None
        self.aside = torch.cuda.Stream(priority=-1)
        """Inputs that are made on this stream do not wait for the step before."""

    def __call__(self, batch: Batch, text: Text, noise: Noise) -> Terms:
        """The terms hold until the next call."""
        torch.cuda.synchronize()
        if self._rehearsed < REHEARSALS:
            self._rehearsed += 1
            with torch.cuda.stream(self._stream):
                terms = self._step(batch, text, noise)
            torch.cuda.synchronize()
            return terms
        if self.recording is None:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self._stream):
                self.recording = Recording(graph, (batch, text, noise), self._step(batch, text, noise))
        recording = self.recording
        given: list[Tensor] = [*batch, *text, *noise]
        for recorded, new in zip(chain(*recording.inputs), given, strict=True):
            recorded.copy_(new)
        self.aside.wait_stream(torch.cuda.current_stream())  # or it could reuse their memory too soon
        recording.graph.replay()
        return recording.terms
