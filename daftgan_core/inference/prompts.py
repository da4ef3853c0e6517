"""What the model makes of a prompt, and telling the user about the rest."""

from collections.abc import Callable

from daftgan_core.errors import InputError
from daftgan_core.networks.vocabulary import Vocabulary

MOST_CHARACTERS = 2_000


def understood(prompt: str, vocabulary: Vocabulary, most_words: int, notify: Callable[[str], None]) -> str:
    """Return the words of `prompt` that will be used. Every other word that carries meaning is reported."""
    if len(prompt) > MOST_CHARACTERS:
        raise InputError(f"the prompt is longer than {MOST_CHARACTERS} characters")
    known, unknown = vocabulary.known(prompt), vocabulary.unknown(prompt)
    outcome = "" if known else "; the hole is filled with background"
    if unknown:
        hints = [f'"{word}"' + "".join(f' (try "{near}")' for near in vocabulary.nearest(word, 1)) for word in unknown]
        notify(f"unknown to the model, so ignored: {', '.join(hints)}{outcome}")
    elif prompt.strip() and not known:
        notify(f"the prompt names nothing to draw{outcome}")
    if len(known) > most_words:
        notify(f'the model reads {most_words} words, so these are ignored: "{" ".join(known[most_words:])}"')
    return " ".join(known[:most_words])
