"""What a prompt asks for. It may ask for removal, a new colour, a plain backdrop, or what an engine can draw."""

import re
from dataclasses import dataclass, field

from daftgan_core import phrases
from daftgan_core.colour_names import Rgb, named_colour
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import InputError
from daftgan_core.phrases import all_words, content_words
from daftgan_core.recolouring.wording import colour_in, read_instruction

MOST_CHARACTERS = 2_000

_BACKDROPS = frozenset("background backgrounds backdrop bg".split())
_NOTHING = _BACKDROPS | frozenset("nothing none empty blank fill continue extend same surroundings only just".split())
_PLAIN = _BACKDROPS | frozenset("plain solid pure seamless simple uniform blank empty fill".split())
_VAGUE = frozenset("clear clean match surrounding original natural flat studio smooth paper".split())
"""To a model with a few words these too say nothing. One that reads sentences can draw a studio."""
_ALSO_THINGS = frozenset("coral lavender lilac lime mint mustard olive peach salmon violet".split())
_NEGATED = re.compile(r" (?:without|with no|and no|but no)(?: (?!and\b|with\b|on\b|in\b)\w+)+")
_ON_BACKDROP = re.compile(r" (?:on|against|with|over|in front of)(?: \w+){0,3}? (?:background|backdrop)\b")
_DRAWING = re.compile(
    rf"^{phrases.POLITE}(?:insert|place|create|generate|recolou?r|dye|tint|turn|complete|finish|give"
    r"|fill(?: \w+){0,2}? with) "
)


@dataclass(frozen=True)
class Request:
    """With no `text`, `backdrop` or `colour`, the hole is filled from its surroundings."""

    text: str = ""
    """What the engine is to draw."""
    backdrop: Rgb | None = None
    unknown: dict[str, list[str]] = field(default_factory=dict)
    """Words that the engine ignores, each with known ones that are spelt alike."""
    notes: tuple[str, ...] = ()
    colour: Rgb | None = None
    """What is under the mask is to stay, and have this colour."""

    @property
    def warnings(self) -> list[str]:
        hints = [f'"{word}"' + (f' (try "{near[0]}")' if near else "") for word, near in self.unknown.items()]
        return ([f"unknown to the model, so ignored: {', '.join(hints)}"] if hints else []) + list(self.notes)


def read_request(prompt: str, engine: Engine, blank: bool = False) -> Request:
    """Raises `InputError` if the engine cannot draw what `prompt` asks for. A `blank` hole has nothing to recolour."""
    if not isinstance(prompt, str):
        raise InputError(f"the prompt must be text, not {type(prompt).__name__}")
    if len(prompt) > MOST_CHARACTERS:
        raise InputError(f"the prompt is longer than {MOST_CHARACTERS} characters")
    if not prompt.strip() or names_what_to_remove(prompt):
        return Request()
    wanted = phrases.replacement(prompt) or prompt.strip()
    instruction = read_instruction(prompt) or read_instruction(wanted)
    if instruction and blank and instruction.said.startswith("#"):
        return Request(backdrop=instruction.colour)
    if instruction and not blank and (engine.words or wanted.casefold() not in _ALSO_THINGS):
        return Request(colour=instruction.colour)
    try:
        return _in_keywords(wanted, engine) if engine.words else _as_typed(wanted, engine)
    except InputError as error:
        if blank or not (said := colour_in(wanted)):
            raise
        raise InputError(f'{error}. To recolour what is under the mask, say "make it {said}"') from error


def names_what_to_remove(prompt: str) -> bool:
    """As "remove the people" does. Such a prompt can make its own mask."""
    return phrases.is_removal(prompt) and not phrases.replacement(prompt)


def _as_typed(wanted: str, engine: Engine) -> Request:
    words = content_words(wanted)
    return (_plain_request(words) if words else None) or Request(engine.read(wanted).text)


def _in_keywords(wanted: str, engine: Engine) -> Request:
    """A model with a list of words knows no grammar: given "no bird", it would draw a bird."""
    text = " ".join(all_words(wanted))
    if phrases.MENTIONS_REMOVAL.search(text):
        return Request()
    text = re.sub(r"^(?:change|turn|convert) .*? to | (?:instead|in place) of .*", "", text)
    description = _NEGATED.sub("", _DRAWING.sub("", text))
    if not (words := content_words(description)):
        return Request(notes=("the prompt names nothing to draw; the hole is filled with background",))
    if plain := _plain_request(["plain" if word in _VAGUE else word for word in words]):
        return plain
    notes = []
    if found := _ON_BACKDROP.search(description):  # the colour in "a rose on a white background" is not the rose's
        notes.append(f'a subject is drawn on the photo\'s own background, so "{found[0].strip()}" is ignored')
        description = description.replace(found[0], "")
    reading = engine.read(description)
    return Request(reading.text, None, reading.unknown, (*notes, *reading.notes))


def _plain_request(words: list[str]) -> Request | None:
    """For "just the background" and "plain white background", if that is all that `words` say."""
    if set(words) <= _NOTHING | _PLAIN:
        return Request()
    colour = named_colour([word for word in words if word not in _PLAIN])
    return Request(backdrop=colour) if colour and _PLAIN.intersection(words) else None
