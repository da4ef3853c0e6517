"""Turn captions into prompts as people type them."""

from collections import Counter
from functools import cache

from numpy.random import Generator

from daftgan_core.networks.vocabulary import split_words

SHORT = 3


@cache
def keywords(captions: tuple[str, ...]) -> list[str]:
    """The words that a photo's captions agree on, commonest first: its kind and main colour lead."""
    counts = Counter(word for caption in captions for word in dict.fromkeys(split_words(caption)))
    return [word for word, count in counts.most_common(6) if count >= 0.3 * len(captions)]


def draw_prompt(captions: tuple[str, ...], short_share: float, random: Generator) -> str:
    """Return any caption or, `short_share` of the time, a short one or a few leading keywords in any order."""
    words = keywords(captions)
    if not words or random.random() >= short_share:
        return captions[random.integers(len(captions))]
    short = [caption for caption in captions if len(split_words(caption)) <= SHORT]
    if short and (len(short) == len(captions) or random.random() < 0.6):
        return short[random.integers(len(short))]
    leading = words[: random.choice([2, 3, 3, 3, 4, 4, 6])]
    kept = [word for word in leading if random.random() < 0.8] or leading
    return " ".join(random.permutation(kept))
