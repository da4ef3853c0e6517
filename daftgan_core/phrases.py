"""The little English grammar that prompts and captions need: their words, and what a sentence is about."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from daftgan_core.colour_names import is_colour

FILLER = frozenset(
    "a an the this that these those it its s is are be has have having with and of in on at to as by for "
    "which there here some very also please add put make draw paint picture photo image shown "
    "color colour colored coloured colors colours".split()
)
"""Words that say nothing about content. Leaving them out makes "a red flower" and "Red flower!" one prompt."""

PLACES = frozenset(
    "on in at by near beside behind under over above below against among between next inside into onto from through "
    "across along around holding wearing carrying eating riding sitting standing lying walking running playing "
    "perched".split()
)
"""What follows one of these is where the subject is, or what it is doing, and not the subject."""

_ENDS = PLACES | frozenset(
    "is are was were has have had having with without that which whose but as for like look looks appears contains "
    "consists features form forms give gives".split()
)


def all_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def content_words(text: str) -> list[str]:
    """Return the words of `text` that carry content, in lower case."""
    return [word for word in all_words(text) if word not in FILLER]


def forms(word: str) -> tuple[str, ...]:
    """The word itself, then the singulars that it could be the plural of."""
    return word, word.removesuffix("s"), re.sub("(?<=[hsx])es$", "", word), re.sub("ies$", "y", word)


def subject_phrase(words: Sequence[str]) -> list[str]:
    """Return the content words of the first noun phrase: "small red bird" of "this is a small red bird on a twig"."""
    rest = list(dropwhile(lambda word: word in FILLER, words))
    return [word for word in rest[:1] + list(takewhile(lambda word: word not in _ENDS, rest[1:])) if word not in FILLER]


def head_noun(text: str) -> str:
    """Return the word that names what `text` is about, or "" if it names only colours."""
    return next((word for word in reversed(subject_phrase(all_words(text))) if not is_colour(word)), "")
