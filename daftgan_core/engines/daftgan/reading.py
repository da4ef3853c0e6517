"""What the model makes of a description, and what it refuses. What it cannot draw must never become something else."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from daftgan_core.colour_names import SHADES, is_colour
from daftgan_core.engines.daftgan.things import SYNONYMS, THINGS
from daftgan_core.engines.interface import Reading
from daftgan_core.errors import InputError
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.phrases import all_words, content_words, forms, subject_phrase

MOST_LISTED = 12
TELLING_PARTS = 20
"""The commonest parts, such as "beak", tell what is described when its name is unknown. "Stripes" do not."""
MOST_HINTED = 8
"""Looking up like spellings is slow, so only this many unknown words get them."""


def read(description: str, vocabulary: Vocabulary, most_words: int) -> Reading:
    words = _in_known_terms(all_words(description), vocabulary)
    if lacking := _undrawable(words, vocabulary):
        raise InputError(f"{_refusal(lacking, vocabulary)}. A diffusion model, such as stable-diffusion, could draw it")
    text = " ".join(words)
    known = vocabulary.known(text)
    unknown = vocabulary.unknown(text)
    hints = {word: vocabulary.nearest(word) if n < MOST_HINTED else [] for n, word in enumerate(unknown)}
    surplus = " ".join(known[most_words:])
    notes = [f'the model reads {most_words} words, so these are ignored: "{surplus}"'] if surplus else []
    return Reading(" ".join(known[:most_words]), hints, notes)


def names_subject(text: str, vocabulary: Vocabulary) -> bool:
    """Whether `text` names something that can be drawn whole, and not only a part or a colour."""
    return any(_is_subject(word, vocabulary) for word in text.split())


def _in_known_terms(words: list[str], vocabulary: Vocabulary) -> list[str]:
    """The model has learnt to recolour in basic colours, so a lone "crimson" is read as "red"."""
    lone_colour = sum(map(is_colour, words)) == 1

    def known(word: str) -> str:
        if word in SHADES:
            return (
                SHADES[word][0] if SHADES[word][0] in vocabulary and (lone_colour or word not in vocabulary) else word
            )
        usual = next((SYNONYMS[form] for form in forms(word) if form in SYNONYMS), "")
        return usual if usual in vocabulary.subjects and not _is_subject(word, vocabulary) else word

    return list(map(known, words))


def _undrawable(words: list[str], vocabulary: Vocabulary) -> str:
    """Return the word for what is asked for, if the model cannot draw that."""
    phrase = subject_phrase(words)
    if thing := _other_thing(words, phrase, vocabulary):
        return thing
    nouns = [word for word in phrase if not is_colour(word)]
    if any(_is_subject(word, vocabulary) for word in nouns) or _among("".join(nouns[-1:]), vocabulary.parts):
        return ""
    content = content_words(" ".join(words))
    if any(is_colour(word) and word in vocabulary for word in content) and all(map(_qualifies_colour, content)):
        return ""
    # With nothing familiar in its first phrase, its parts must tell what is described.
    strange = [word for word in nouns if not vocabulary.known(word)]
    parts = {word for word in words if _among(word, vocabulary.parts)}
    if parts and (len(parts) > 1 or not strange or _among(min(parts), vocabulary.parts[:TELLING_PARTS])):
        return ""
    return (strange or nouns or content or ["that"])[-1]


def _other_thing(words: list[str], phrase: list[str], vocabulary: Vocabulary) -> str:
    """A "tiger lily" is a lily and "heart shaped petals" are petals. A "flower pot" and a "dog's head" are neither."""
    for word, after in pairwise([*words, ""]):
        qualifies = _is_subject(after, vocabulary) or is_colour(after) or after in ("shaped", "shape", "like")
        if word in phrase and _among(word, THINGS) and not _is_subject(word, vocabulary) and not qualifies:
            return word
    return ""


def _qualifies_colour(word: str) -> bool:
    return is_colour(word) or word in "light dark pale bright deep vivid soft dull rich warm more all".split()


def _is_subject(word: str, vocabulary: Vocabulary) -> bool:
    if vocabulary.subjects:
        return _among(word, vocabulary.subjects)
    return bool(vocabulary.known(word)) and not _qualifies_colour(word)


def _among(word: str, nouns: Collection[str]) -> bool:
    return any(form in nouns for form in forms(word))


def _refusal(word: str, vocabulary: Vocabulary) -> str:
    subjects: Sequence[str] = vocabulary.subjects or [known for known in vocabulary.words if not is_colour(known)]
    near = [each for each in vocabulary.nearest(word) if each != word and _is_subject(each, vocabulary)]
    listed = ", ".join(subjects[:MOST_LISTED]) + (" and more" if len(subjects) > MOST_LISTED else "")
    hint = f' (try "{near[0]}")' if near else ""
    return f'the model cannot draw "{word}"{hint}. It draws: {listed}. An empty prompt fills with background'
