"""An engine for the tests of everything around one, so that new weights do not change them."""

import numpy as np

from daftgan_core.colour_names import DYES
from daftgan_core.engines.interface import Reading
from daftgan_core.errors import InputError
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.photo import Photo
from daftgan_core.phrases import content_words


class FakeEngine:
    """Paints a hole in the colour that is named, a little darker for each seed."""

    reach, fingerprint, words = 2.0, "fake", (*DYES, "flower", "bird", "small")

    removes = slow = False

    def read(self, description):
        words = content_words(description)
        if not (known := [word for word in words if word in self.words]):
            raise InputError(f'the model cannot draw "{words[-1]}"')
        return Reading(" ".join(known), {word: [] for word in words if word not in known}, [])

    def load(self):
        return "cpu"

    def draw(self, window, text, seeds, control):
        control.check()
        colour = np.float32(next((DYES[word][1] for word in text.split() if word in DYES), (128, 128, 128))) / 255
        pictures = [Photo(np.tile(colour * (1 - seed % 8 / 32), (4, 4, 1)).astype(np.float32)) for seed in seeds]
        return [Overlay(window.target, picture, np.ones((4, 4), np.float32)) for picture in pictures]
