"""The engine itself: its words at once, and its network when there is something to draw."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from daftgan_core.colour_names import basic_colours
from daftgan_core.engines.daftgan import reading
from daftgan_core.engines.interface import Drawing, Reading
from daftgan_core.formats.stamps import digest
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.networks.header import read_header
from daftgan_core.system import preload_torch

if TYPE_CHECKING:
    from daftgan_core.engines.daftgan.network import Network


class DaftGan:
    reach = 5.0
    removes = slow = False

    def __init__(self, weights: Path, device: str) -> None:
        self._weights = weights
        self._device = device
        self.header = read_header(weights)
        self._network: Network | None = None
        self._loading = threading.Lock()

    @cached_property
    def fingerprint(self) -> str:
        return digest(self._weights)

    @property
    def words(self) -> Sequence[str]:
        return self.header.vocabulary.words

    def read(self, description: str) -> Reading:
        return reading.read(description, self.header.vocabulary, self.header.config.words)

    def load(self) -> str:
        return self.network.device_name

    @property
    def network(self) -> "Network":
        with self._loading:
            if self._network is None:
                preload_torch()
                from daftgan_core.engines.daftgan.network import Network

                self._network = Network(self._weights, self._device)
            return self._network

    def draw(self, window: Window, text: str, seeds: Sequence[int], control: Control) -> Sequence[Drawing]:
        """The picture decides: a subject that reaches into the hole is completed, and otherwise one is added."""
        network, vocabulary = self.network, self.header.vocabulary
        from daftgan_core.engines.daftgan import adding, completing, recolouring

        with network.running():
            sentence = network.model.read([text])
            whole = reading.names_subject(text, vocabulary)
            if whole and adding.is_stuff(network, sentence):
                return adding.add_stuff(network, window, sentence, seeds, control)
            found = completing.find_subject(network, window, sentence, whole)
            if not found and not whole and (colours := basic_colours(text.split())):
                return [recolouring.tinted(window, colours[0])] * len(seeds)
            if not found and whole and (added := adding.add_subject(network, window, sentence, seeds, control)):
                return added
            guides = completing.complete(network, window, found or window.target, sentence, seeds, control)
        return [recolouring.insisting(guide, window, text) for guide in guides]
