"""The shape of a model, and the two presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    preset: str
    size: int
    """Side of the square that the generator was trained on, in pixels."""
    widths: tuple[int, ...]
    """Channels at each scale, finest first. Each scale has one SMC block and one DAFT block."""
    fold: int
    """Side of the pixel block that is folded into channels before the first scale."""
    groups: int
    """Groups in mask normalisation."""
    noise: int
    embedding: int
    text: int
    """Width of word and sentence features, and of the RAT state."""
    words: int
    """Most words read from one prompt."""
    affines: int
    """RAT affines (and LSTM steps) before each of a block's two convolutions."""
    cross_scales: tuple[int, ...]
    """Indices into `widths` of the scales that have an MCAT module."""
    cross_layers: int
    cross_hidden: int
    correct_prefill: bool
    """Predict a correction to a smooth fill, with a matte of the subject, in place of tanh colours."""
    layouts: int
    """How many poses the noise's prior keeps; 0 draws it from a standard normal."""
    backbone: str
    """The frozen network under the DAMSM image encoder."""
    hints: bool
    """Give every decoder scale the noise as a picture too: a sketch of the subject, and speckle for textures."""
    context: bool = False
    """Hold a frozen ResNet-18, whose features of the masked picture go to the decoder and to the finder."""
    blocks: tuple[int, ...] = ()
    """Residual blocks before the RAT of each scale, finest first."""
    smc: bool = True
    rat: bool = True
    mcat: bool = True

    @property
    def stride(self) -> int:
        """The generator takes sides that are multiples of this."""
        return self.fold << (len(self.widths) - 1)


PRESETS = {
    "paper": ModelConfig(
        preset="paper",
        size=256,
        widths=(64, 128, 256, 512, 512, 512, 512),
        fold=1,
        groups=32,
        noise=100,
        embedding=300,
        text=256,
        words=16,
        affines=2,
        cross_scales=(0, 1, 2, 3, 4, 5, 6),
        cross_layers=2,
        cross_hidden=256,
        correct_prefill=False,
        layouts=0,
        backbone="inception_v3",
        hints=False,
    ),
    "compact": ModelConfig(
        preset="compact",
        size=256,
        widths=(32, 48, 96, 160, 224),
        fold=4,
        groups=1,
        noise=192,
        embedding=96,
        text=96,
        words=16,
        affines=1,
        cross_scales=(1, 2),
        cross_layers=1,
        cross_hidden=48,
        correct_prefill=True,
        layouts=2048,
        backbone="resnet18",
        hints=True,
        context=True,
        blocks=(0, 1, 2, 1),
    ),
}
