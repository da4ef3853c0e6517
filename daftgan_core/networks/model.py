"""Everything that a weights file holds, and the file itself."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from daftgan_core.errors import InputError
from daftgan_core.networks.backbones import ResNet18
from daftgan_core.networks.config import ModelConfig
from daftgan_core.networks.damsm import ImageEncoder, Text, TextEncoder
from daftgan_core.networks.finder import SubjectFinder
from daftgan_core.networks.generator import Generated, Generator, push_pull
from daftgan_core.networks.header import Header, read_header
from daftgan_core.networks.prior import Noise, PosePrior
from daftgan_core.networks.vocabulary import Vocabulary

BACKBONE_CHANNELS = {"resnet18": (256, 256), "inception_v3": (768, 2048)}


class Model(nn.Module):
    """The image encoder is not needed to fill, but lets training go on from the file alone."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, samples: int = 0) -> None:
        super().__init__()
        self.config = config
        self.vocabulary = vocabulary
        self.samples = samples
        self.text_encoder = TextEncoder(len(vocabulary), config.embedding, config.text)
        self.image_encoder = ImageEncoder(*BACKBONE_CHANNELS[config.backbone], config.text)
        self.prior = PosePrior(config.noise, config.text, config.layouts, config.hints)
        self.generator = Generator(config)
        self.context = ResNet18.fused() if config.context else None
        self.finder = SubjectFinder(config.text) if config.context else None

    @property
    def header(self) -> Header:
        return Header(self.config, self.vocabulary, self.samples)

    def read(self, prompts: Sequence[str]) -> Text:
        tokens = [self.vocabulary.encode(prompt, self.config.words) for prompt in prompts]
        text: Text = self.text_encoder(torch.tensor(tokens, device=self.prior.means.device))
        return text

    def prepare(self, image: Tensor, hole: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Return what the generator starts from, given `image` in [-1, 1]: a picture, and its frozen features.

        Neither depends on the pixels in the hole.
        """
        base = image.contiguous() * (1 - hole)
        if self.config.correct_prefill:
            base = push_pull(base, hole)
        return base, [] if self.context is None else self.context(F.avg_pool2d(base, 2))

    def forward(self, image: Tensor, hole: Tensor, text: Text, noise: Noise) -> Generated:
        base, context = self.prepare(image, hole)
        return self.generator(base, hole, text, noise, context)

    def grown(self, config: ModelConfig, vocabulary: Vocabulary) -> "Model":
        """Return a copy with the parts that `config` adds, and with room for the words that `vocabulary` adds."""
        grown = Model(config, vocabulary, self.samples)
        state = self.state_dict()
        key = "text_encoder.embedding.weight"
        state[key] = torch.cat([state[key].cpu(), grown.state_dict()[key][len(self.vocabulary) :]])
        grown.load_state_dict(grown.state_dict() | state)
        return grown

    def serialize(self) -> bytes:
        """Return a weights file: safetensors, in half precision."""
        tensors = {
            name: _as(value.detach().cpu(), torch.float16).contiguous() for name, value in self.state_dict().items()
        }
        return save(tensors, self.header.metadata())


def _as(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


class _Uninitialised(TorchFunctionMode):
    """Skips `torch.nn.init`, which on the meta device imports torch's compiler and takes a second."""

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if kwargs and getattr(func, "__module__", "") == "torch.nn.init":
            return kwargs["tensor"]
        return func(*args, **kwargs or {})


def load_model(path: Path) -> Model:
    header = read_header(path)
    try:
        stored = load(path.read_bytes())  # a mapped file could not be replaced on Windows
        tensors = {name: _as(value, torch.float32) for name, value in stored.items()}
        if not all(np.isfinite(value.numpy()).all() for value in tensors.values()):
            raise ValueError("it holds values that are not numbers")
        with torch.device("meta"), _Uninitialised():  # nothing is spent on a header that the tensors do not match
            model = Model(*header)
        model.load_state_dict(tensors, assign=True)
    except (RuntimeError, ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(f"{path}: damaged weights file: its tensors do not fit its configuration") from error
    return model.eval().requires_grad_(False)
