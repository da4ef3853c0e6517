"""From a prompt to tokens. Imports no torch, so that the editor can check words as they are typed."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence

from daftgan_core.phrases import content_words, forms

PADDING = 0
START = 1


class Vocabulary:
    def __init__(self, words: Sequence[str], subjects: Sequence[str] = (), parts: Sequence[str] = ()) -> None:
        self.words = tuple(words)
        self.subjects = tuple(subjects)
        """The words for what the model can draw whole, commonest first. None are listed if that is not known."""
        self.parts = tuple(parts)
        """The words for parts of those, such as "wing"."""
        self._tokens = {word: token for token, word in enumerate(self.words, START + 1)}

    def __len__(self) -> int:
        return len(self.words) + START + 1

    def __contains__(self, word: str) -> bool:
        return word in self._tokens

    def extended(self, captions: Iterable[str]) -> "Vocabulary":
        """Add the words that `captions` use often enough to learn. Existing tokens keep their numbers."""
        counts = Counter(word for caption in captions for word in content_words(caption))
        least = min(25, max(1, counts.total() // 5_000))
        added = [word for word, count in counts.most_common() if count >= least and word not in self]
        return Vocabulary([*self.words, *added], self.subjects, self.parts)

    def known(self, prompt: str) -> list[str]:
        return [entry for word in content_words(prompt) if (entry := self._entry(word))]

    def unknown(self, prompt: str) -> list[str]:
        return list(dict.fromkeys(word for word in content_words(prompt) if not self._entry(word)))

    def _entry(self, word: str) -> str | None:
        """The word itself or, failing that, its singular."""
        return next((form for form in forms(word) if form in self), None)

    def nearest(self, word: str, count: int = 3) -> list[str]:
        """Known words spelt most like `word`."""
        return difflib.get_close_matches(word, self.words, count, 0.75)

    def encode(self, prompt: str, words: int) -> list[int]:
        """Return `words` + 1 tokens. The start token gives an empty prompt something to attend to."""
        tokens = [START, *(self._tokens[word] for word in self.known(prompt)[:words])]
        return tokens + [PADDING] * (words + 1 - len(tokens))
