"""The DAMSM encoders, which place words, sentences and image regions in one space."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from daftgan_core.networks.vocabulary import PADDING


class Text(NamedTuple):
    sentence: Tensor  # N, D
    words: Tensor  # N, L, D
    padding: Tensor  # N, L; true past the prompt's end

    def rows(self, which: Tensor) -> "Text":
        return Text(self.sentence[which], self.words[which], self.padding[which])


class TextEncoder(nn.Module):
    """A bidirectional LSTM over word embeddings."""

    def __init__(self, tokens: int, embedding: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, embedding, padding_idx=PADDING)
        self.dropout = nn.Dropout(0.2)
        self.lstm = nn.LSTM(embedding, width // 2, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor) -> Text:
        padding = tokens == PADDING
        lengths = (~padding).sum(1).cpu()
        embedded = self.dropout(self.embedding(tokens))
        packed, (ends, _) = self.lstm(pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False))
        words, _ = pad_packed_sequence(packed, batch_first=True, total_length=tokens.shape[1])
        return Text(ends.transpose(0, 1).flatten(1), words, padding)


class ImageEncoder(nn.Module):
    """The trained half of the image side: projections of a frozen backbone's features."""

    def __init__(self, region_channels: int, pooled_channels: int, width: int) -> None:
        super().__init__()
        self.regions, self.whole = (
            nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 256), nn.SiLU(), nn.Linear(256, width))
            for channels in (region_channels, pooled_channels)
        )

    def forward(self, regions: Tensor, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """Map N x R x C regions and N x C pooled features into the text's space."""
        return self.regions(regions), self.whole(pooled)
