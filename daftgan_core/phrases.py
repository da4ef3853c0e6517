"""The little English grammar that prompts and captions need: their words, their subject, and their orders."""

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

POLITE = r"(?:(?:please|just|kindly|now|can you|could you|i want(?: to)?|i(?:\W+d| would) like(?: to)?|let\W+s)\W+)*"
_THAT = r"(?:the|this|that|these|those|all|any|my|our|his|her|their|it|him|them|everyone|everything)\b"
_EVERYDAY = r"(?:people|tourists|cars|wires|cables|dust|scratch(?:es)?|cracks|spots|blemishes|text|shadows?|watermark)"
_OBJECT = rf"(?: {_THAT}.*| {_EVERYDAY}\b.*)?$"
"""After a word that is not always an order, only these make it one: "drop the sign", but not "drop of water"."""
_AWAY = "(?:out|away|off)"
_CUTTING = "(?:take|cut|rub|edit|paint|blot|airbrush|photoshop)"
_REMOVALS = (
    r"(?:remove|erase|delete|eliminate|get rid of|inpaint|content aware)\b(?! (?:key|button)\b)",
    r"(?:no|without|minus|hide|lose|drop|ditch|wipe|heal|retouch|repair|fix|patch|cover|clone|undo|scrub|conceal|clear"
    rf"|clean|paint over)(?: up| {_AWAY})?{_OBJECT}",
    r"(?:no|without|hide) (?!entry$|\w+ing$)\w+$",
    rf"{_CUTTING}(?: {_AWAY}{_OBJECT}| {_THAT}(?: \w+){{0,3}} {_AWAY}(?:$| (?:of|from) ))",
    rf"(?:make |have )?(?:{_THAT}|{_EVERYDAY})(?: (?!with\b)\w+){{0,4}}"
    r" (?:disappear|vanish|invisible|gone|removed|erased|deleted|(?:go|taken) away)$",
    r"(?:\w+ )?removal$",
)
_REMOVAL = re.compile(POLITE + f"(?:{'|'.join(_REMOVALS)})")
MENTIONS_REMOVAL = re.compile(
    r"\b(?:remov(?:e|es|ed|ing|al)|eras(?:e|es|ed|ing)|delet(?:e|es|ed|ing)|eliminate|rid of|disappears?|vanish"
    r"|(?:go|take|taken) away|gone$|invisible$)\b"
    rf"|^{POLITE}(?:no|without|minus|hide|lose|wipe|heal|retouch|repair|fix|conceal|{_CUTTING}(?: \w+)? {_AWAY})\b"
)
"""A looser test than `is_removal`."""
_REPLACEMENTS = [
    re.compile(POLITE + pattern, re.IGNORECASE)
    for pattern in (
        r"(?:remove|erase|delete|get rid of|take (?:out|away))\b.*?(?:,| and| then) (?:then )?"
        r"(?:add|put|draw|paint|place|insert|(?:replace|fill)(?: \w+){0,3}? (?:with|by)) (.+)",
        r"(?:replace|swap|substitute)\b(?! meet).*? (?:with|by|for) (.+)",
        rf"(?:switch|exchange) {_THAT}.*? (?:with|by|for) (.+)",
        rf"(?:change|turn|transform|convert)(?: {_THAT}(?: (?!next\b)\S+){{0,6}}?| \w+(?= into))? (?:into|to) (.+)",
        r"(?:instead|in place) of .+? (?:put|add|draw|paint|(?=an? ))\s*(.+)",
        rf"(.+?),? (?:instead|in place) of {_THAT}.*",
    )
]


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


def is_removal(text: str) -> bool:
    """Whether `text` plainly asks for something to go. "No people" does, and "no entry sign" does not."""
    return bool(_REMOVAL.match(" ".join(all_words(text))))


def replacement(text: str) -> str:
    """Return "a Bench" of "replace the dog with a Bench", as it was typed, or "" if `text` is no such order."""
    text = " ".join(text.split())
    return next((found[1] for pattern in _REPLACEMENTS if (found := pattern.match(text))), "")
