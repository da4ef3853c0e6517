"""From "cars and background people" to what is to be found."""

import difflib
import re
from typing import NamedTuple

from daftgan_core.errors import InputError
from daftgan_core.phrases import all_words, forms
from daftgan_core.selection.things.kinds import NAMES, PASSERS_BY, SOME_PEOPLE

MOST_CHARACTERS = 500
_BACKGROUND = frozenset("background distant distance far other behind".split())
_IDLE = frozenset(
    "a an the this that these those all any every each of in from my photo picture image scene please just parked "
    "random unwanted remove erase delete get rid take out away find select mask no without can could you".split()
)


class Wanted(NamedTuple):
    kinds: frozenset[str]
    in_background: frozenset[str]
    """Those of the kinds whose main subjects are to be left."""
    notes: tuple[str, ...] = ()


def read_words(words: str) -> Wanted:
    """Raises `InputError` for a word that names nothing that can be found."""
    if not isinstance(words, str) or len(words) > MOST_CHARACTERS:
        raise InputError(f"what to find must be text, of at most {MOST_CHARACTERS} characters")
    everywhere = set[str]()
    behind = set[str]()
    notes = []
    for phrase in re.split(r"[,;&+/]|\b(?:and|or|plus)\b", words.casefold()):
        rest = all_words(phrase)
        names = []
        background = False
        while rest:
            if name := len(rest) > 1 and _name(f"{rest[0]} {rest[1]}"):
                del rest[0]
            elif not (name := _name(rest[0])) and rest[0] not in _IDLE | _BACKGROUND:
                raise _unknown(rest[0])
            if name:
                names.append(name)
            background |= rest.pop(0) in _BACKGROUND or name in PASSERS_BY
        if len({NAMES[name] for name in names}) > 1 and {"in", "of", "from", "behind"} & set(all_words(phrase)):
            raise InputError(f'"{phrase.strip()}" says where: things are found by their kind alone')
        for name in names:
            (behind if background else everywhere).update(NAMES[name])
            if name in SOME_PEOPLE:
                notes.append(f'people are not told apart, so "{name}" finds everyone')
    if not everywhere | behind:
        raise InputError('say what to find, such as "people", "cars and bicycles" or "wires"')
    return Wanted(frozenset(everywhere | behind), frozenset(behind - everywhere), tuple(notes[:1]))


def _name(text: str) -> str:
    return next((form for form in forms(text) if form in NAMES), "")


def _unknown(word: str) -> InputError:
    nearest = difflib.get_close_matches(word, NAMES, 3, 0.6) or difflib.get_close_matches(word, NAMES, 1, 0)
    return InputError(f'"{word}" is not a kind of thing that can be found; the nearest: {", ".join(nearest)}')
