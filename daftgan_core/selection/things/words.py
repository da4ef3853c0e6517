"""From "people and cars in the background" to what is to be found. Words get their ordinary meaning, or are refused."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from daftgan_core.errors import InputError
from daftgan_core.phrases import all_words, forms
from daftgan_core.selection import marks
from daftgan_core.selection.things.kinds import CARRIED, NAMES, PASSERS_BY, PERSON, RIDDEN, SOME_PEOPLE, WIRE

MOST_CHARACTERS = 500

_NAMES = {**NAMES, **marks.NAMES}
_PLURALS = frozenset("people men women children cattle geese traffic luggage baggage".split())
_CROWDS = frozenset("people crowd everyone everybody".split())
_NARROWER = frozenset([*SOME_PEOPLE, "cyclist", "swimmer"])
"""Even in the plural, these mean only some of the people."""

_BACKGROUND = frozenset("background backgrounds bg distant distance far other behind back passing".split())
_PREPOSITIONS = frozenset("in of from on at with by near behind inside under next".split())
_DETERMINERS = frozenset("a an the this that these those all any every each my our their".split())
_IDLE = _DETERMINERS | frozenset(
    "in of from on at by photo photos picture image scene scan film negative slide print shot frame me us please just "
    "only also parked random unwanted annoying group flock remove erase delete get rid take out away off clean up find "
    "select mask can could you i want would like to removed gone".split()
)
_SEPARATOR = re.compile(r"[,;&+/.]|\b(?:and|or|nor|plus|as well as)\b")
_WISH = re.compile(r"^[\w\s]*?\b(?:no|without)\b")
_EXCEPTION = re.compile(
    r"\b(?:but )?(?:no|not|never|don\W?t|do not|without|except(?: for)?|excluding|minus|apart from|other than"
    r"|keep|keeping|leave|leaving|spare)\b|\bbut\b"
)
_SUBJECT = re.compile(r"\b(?:me|us|(?:main )?subjects?|main (?:person|people))\b")


class Wanted(NamedTuple):
    kinds: frozenset[str]
    in_background: frozenset[str]
    """Those of the kinds whose main subjects are to be left."""
    particular: str = ""
    """A name such as "man", which means some people and not others. The detector does not tell them apart."""

    @property
    def notes(self) -> tuple[str, ...]:
        """For where the user looks over the finds, and can drop some."""
        return (f'people are not told apart, so "{self.particular}" finds everyone',) if self.particular else ()

    def refuse_if_ambiguous(self, found_kinds: Iterable[str]) -> None:
        """For where nobody looks over the finds."""
        if self.particular and (people := list(found_kinds).count(PERSON)) > 1:
            raise InputError(
                f'{people} people were found, and "{self.particular}" does not say which: say "people" or '
                '"background people", give a mask, or pick in the editor with Mask > Find'
            )


@dataclass
class _Phrase:
    """One item of a list, such as "the people in the background"."""

    names: list[str] = field(default_factory=list)
    particular: str = ""
    determiner: str = ""
    background_before: bool = False
    background_after: bool = False

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for name in self.names for kind in _NAMES[name])


def read_words(words: str) -> Wanted:
    """Raises `InputError` for words that name nothing that can be found, or that could be taken in two ways."""
    if not isinstance(words, str) or len(words) > MOST_CHARACTERS:
        raise InputError(f"what to find must be text, of at most {MOST_CHARACTERS} characters")
    listed, excepted = _split_at_exception(words.casefold())
    phrases = _phrases(listed)
    kinds = frozenset(kind for phrase in phrases for kind in phrase.kinds)
    everywhere = {kind for n, phrase in enumerate(phrases) if not _in_background(phrases, n) for kind in phrase.kinds}
    if _SUBJECT.search(excepted):  # "everyone but me"
        everywhere.discard(PERSON)
    kinds -= _spared(_SUBJECT.sub("", excepted), kinds)
    if not kinds:
        raise InputError('say what to find, such as "people", "cars and bicycles", "dust and scratches" or "text"')
    in_background = kinds - everywhere - marks.DAMAGE - marks.LETTERING - {WIRE}
    return Wanted(kinds, in_background, _particular(phrases) if PERSON in kinds else "")


def _split_at_exception(text: str) -> tuple[str, str]:
    """In "cars, no people" the people stay. "No people, no cars" wishes both away."""
    if (wish := _WISH.match(text)) and set(all_words(wish[0])[:-1]) <= _IDLE | {"with"}:
        text = re.sub(r"(?<!but )\b(?:no|without)\b", "", text[wish.end() :])
    listed, *exceptions = _EXCEPTION.split(text)
    excepted = ",".join(exceptions)
    if re.search(r"\w.*\b(?:remove|erase|delete)\b", excepted):
        raise InputError('say first what is to go, and then what is to stay, as in "vehicles except bicycles"')
    return listed, re.sub(r"\b(?:alone|intact|touch)\b", "", excepted)


def _spared(excepted: str, wanted: frozenset[str]) -> frozenset[str]:
    spared = frozenset[str]()
    for phrase in _phrases(excepted):
        goes_with_people = PERSON in wanted and phrase.kinds & (CARRIED | RIDDEN)
        only_some = phrase.particular or phrase.background_before or phrase.background_after
        if goes_with_people or (phrase.kinds & wanted and (only_some or phrase.kinds >= wanted)):
            raise InputError(f'"{phrase.names[0]}" cannot be told from what is to go: give a mask of what to keep')
        spared |= phrase.kinds
    return spared


def _phrases(text: str) -> list[_Phrase]:
    phrases = list[_Phrase]()
    for part in _SEPARATOR.split(text):
        words = all_words(part)
        if phrases and words[-2:] in (["their", "shadows"], ["their", "reflections"]):  # these go with them anyway
            continue
        phrase = _read_phrase(words)
        if phrase.names:
            phrases.append(phrase)
        elif phrase.background_before and phrases and words[0] == "in":  # "people, in the background"
            phrases[-1].background_after = True
        elif phrase.background_before:
            raise InputError('the background itself cannot be found: say what is in it, as in "background people"')
    return phrases


def _read_phrase(words: list[str]) -> _Phrase:
    phrase = _Phrase()
    said = " ".join(words)
    qualifying = ""  # a singular straight before another name, as "cable" is in "cable car"
    placed = False
    while words:
        length = 2 if len(words) > 1 and _name(" ".join(words[:2])) else 1
        word, words = " ".join(words[:length]), words[length:]
        if not (name := _name(word)):
            if word not in _IDLE | _BACKGROUND | _PREPOSITIONS:
                raise _unknown(word)
            if word in _BACKGROUND:
                phrase.background_before |= not phrase.names
                phrase.background_after |= bool(phrase.names)
            if word in _DETERMINERS and not phrase.names:
                phrase.determiner = phrase.determiner or word
            placed |= bool(phrase.names) and word in _PREPOSITIONS and (word, phrase.names) != ("of", ["crowd"])
            continue
        if placed:
            raise InputError(f'"{said}" says where: things are found by their kind alone')
        if qualifying and not _NAMES[qualifying] & _NAMES[name]:
            raise InputError(f'"{qualifying} {word}" cannot be found; if you mean two kinds, put a comma between them')
        singular = word == name and name not in _PLURALS and not _NAMES[name] & marks.DAMAGE
        qualifying = name if singular and words[:1] != ["of"] else ""
        phrase.names.append(name)
        one_person = singular and phrase.determiner not in ("", "all", "any", "every", "each")
        if name in _NARROWER or (one_person and _NAMES[name] == {PERSON} and name not in (*_CROWDS, *PASSERS_BY)):
            phrase.particular = word
    return phrase


def _in_background(phrases: list[_Phrase], number: int) -> bool:
    """The word covers a whole list, since a main subject that was meant to stay must not go. "All" is exempt."""
    phrase = phrases[number]
    if phrase.background_before or phrase.background_after or set(phrase.names) & set(PASSERS_BY):
        return True
    if phrase.determiner in ("all", "every"):
        return False
    led = not phrase.determiner and any(other.background_before for other in phrases[:number])
    return led or any(other.background_after for other in phrases[number + 1 :])


def _particular(phrases: list[_Phrase]) -> str:
    people = [phrase.particular for phrase in phrases if PERSON in phrase.kinds]
    return "" if {"men", "women"} <= set(people) else next(filter(None, people), "")


def _name(text: str) -> str:
    return next((form for form in forms(text) if form in _NAMES), "")


def _unknown(word: str) -> InputError:
    nearest = difflib.get_close_matches(word, _NAMES, 3, 0.7)
    hint = f"the nearest: {', '.join(nearest)}" if nearest else 'things are found by kind alone, such as "people"'
    return InputError(f'"{word}" is not a kind of thing that can be found; {hint}')
