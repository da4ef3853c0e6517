"""From a prompt to tokens. Imports no torch, so that the editor can check words as they are typed."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

PADDING, START = 0, 1

FILLER = frozenset(
    "a an the this that these those it its s is are be has have having with and of in on at to as by for "
    "which there here some very also please add put make draw paint picture photo image shown "
    "color colour colored coloured colors colours".split()
)
"""Words that say nothing about content. Leaving them out makes "a red flower" and "Red flower!" one prompt."""


def split_words(text: str) -> list[str]:
    """Return the words of `text` that carry content, in lower case."""
    return [word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in FILLER]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._tokens = {word: token for token, word in enumerate(self.words, START + 1)}

    def __len__(self) -> int:
        return len(self.words) + START + 1

    def __contains__(self, word: str) -> bool:
        return word in self._tokens

    def extended(self, captions: Iterable[str]) -> "Vocabulary":
        """Add the words that `captions` use often enough to learn. Existing tokens keep their numbers."""
        counts = Counter(word for caption in captions for word in split_words(caption))
        least = min(25, max(1, counts.total() // 5_000))
        return Vocabulary([*self.words, *(w for w, n in counts.most_common() if n >= least and w not in self)])

    def known(self, prompt: str) -> list[str]:
        return [entry for word in split_words(prompt) if (entry := self._entry(word))]

    def unknown(self, prompt: str) -> list[str]:
        return list(dict.fromkeys(word for word in split_words(prompt) if not self._entry(word)))

    def _entry(self, word: str) -> str | None:
        """The word itself or, failing that, its singular."""
        forms = word, word.removesuffix("s"), re.sub("(?<=[hsx])es$", "", word), re.sub("ies$", "y", word)
        return next((form for form in forms if form in self), None)

    def nearest(self, word: str, count: int = 3) -> list[str]:
        """Known words spelt most like `word`."""
        return difflib.get_close_matches(word, self.words, count, 0.75)

    def encode(self, prompt: str, words: int) -> list[int]:
        """Return `words` + 1 tokens. The start token gives an empty prompt something to attend to."""
        tokens = [START, *(self._tokens[word] for word in self.known(prompt)[:words])]
        return tokens + [PADDING] * (words + 1 - len(tokens))
