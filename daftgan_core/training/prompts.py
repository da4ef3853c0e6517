"""Turn captions into prompts as people type them, and learn from them what the model can draw."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from numpy.random import Generator

from daftgan_core.colour_names import is_colour
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.phrases import FILLER, all_words, content_words, head_noun

SHORT = 3
"""A caption of up to this many words is short."""
PART_SHARE = 1 / 3_000
"""A word names a part if this share of the captions give it a colour."""


@cache
def keywords(captions: tuple[str, ...]) -> list[str]:
    """The words that a photo's captions agree on, commonest first: its kind and main colour lead."""
    counts = Counter(word for caption in captions for word in dict.fromkeys(content_words(caption)))
    return [word for word, count in counts.most_common(6) if count >= 0.3 * len(captions)]


@cache
def names(captions: tuple[str, ...]) -> list[str]:
    """What a photo's captions call its subject: their commonest head noun, then those of "rose" or "red rose"."""
    usual = Counter(filter(None, map(head_noun, captions))).most_common(1)
    terse = [caption for caption in captions if len(caption.split()) <= 2]
    return list(dict.fromkeys([noun for noun, _ in usual] + list(filter(None, map(head_noun, terse)))))


def draw_prompt(captions: tuple[str, ...], short_share: float, random: Generator) -> str:
    """Return any caption or, `short_share` of the time, a short one or a few leading keywords in any order."""
    words = keywords(captions)
    if not words or random.random() >= short_share:
        return _any(captions, random)
    short = [caption for caption in captions if len(content_words(caption)) <= SHORT]
    if short and (len(short) == len(captions) or random.random() < 0.6):
        return _any(short, random)
    leading = words[: random.choice([2, 3, 3, 3, 4, 4, 6])]
    kept = [word for word in leading if random.random() < 0.8] or leading
    return " ".join(random.permutation(kept))


def dyed_prompt(captions: tuple[str, ...], colour: str, whole: bool, random: Generator) -> str:
    """Ask for a photo's subject in another `colour`: the `whole` of it, or the part that is masked."""
    name = _any(names(captions) or [""], random)
    wording = random.random()
    if whole:
        return f"{colour} {name}" if wording < 0.8 else f"{name} {colour}"
    words = content_words(_any(captions, random))
    part = _any(_coloured(words) or [""], random)
    if wording < 0.15 and any(map(is_colour, words)):
        return " ".join(colour if is_colour(word) else word for word in words)
    return _any([colour, f"{colour} {name}", f"{colour} {part}", *[f"{name} {colour} {part}"] * 2], random)


def with_subjects(vocabulary: Vocabulary, photos: Iterable[tuple[str, ...]]) -> Vocabulary:
    """Return `vocabulary`, having added the subjects and parts that the captions of `photos` name."""
    leading = Counter[str]()
    others = Counter[str]()
    parts = Counter[str]()
    coloured = Counter[str]()
    count = 0
    for captions in photos:
        leading.update(names(captions)[:1])
        others.update(names(captions)[1:])
        count += len(captions)
        for caption in captions:
            coloured.update(_coloured(content_words(caption)))
            parts.update(_coloured_nouns(all_words(caption)))
    # A word that is far oftener a part than a subject, as "petals" is, names nothing that can be added.
    subjects = [
        word
        for word, times in (*leading.most_common(), *others.most_common())
        if word in vocabulary and len(word) > 1 and times >= parts[word] / 20
    ]
    common = [
        word
        for word, times in parts.most_common()
        if word in vocabulary and times >= max(PART_SHARE * count, coloured[word] / 2)
    ]
    subjects = list(dict.fromkeys([*subjects, *vocabulary.subjects]))
    common = [word for word in dict.fromkeys([*vocabulary.parts, *common]) if word not in subjects]
    return Vocabulary(vocabulary.words, subjects, common)


def _coloured_nouns(words: list[str]) -> list[str]:
    """The words that follow a colour and end their phrase, which an adjective would not."""
    return [
        word
        for before, word, after in zip(words, words[1:], [*words[2:], "and"], strict=False)
        if is_colour(before) and not is_colour(word) and word not in FILLER and after in FILLER - {"a", "an", "the"}
    ]


def _coloured(words: list[str]) -> list[str]:
    """The words that follow a colour."""
    return [word for before, word in pairwise(words) if is_colour(before) and not is_colour(word)]


def _any(texts: tuple[str, ...] | list[str], random: Generator) -> str:
    return texts[random.integers(len(texts))]
