"""Stage 1: what a prompt asks for. It may ask for removal, for a plain colour, or for what an engine can draw."""

import re
from dataclasses import dataclass, field

from daftgan_core.colour_names import DYES, SHADES, Rgb, is_colour
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import InputError
from daftgan_core.phrases import all_words, content_words

MOST_CHARACTERS = 2_000

_POLITE = r"(?:(?:please|just|kindly|now|can you|could you|i want to|i d like to|i would like to|i want|let s) )*"
_REPLACING = [
    re.compile(pattern)
    for pattern in (
        rf"^{_POLITE}(?:replace|swap|switch|exchange|substitute)\b.*? (?:with|by|for) (.+)",
        rf"^{_POLITE}(?:change|turn|transform|convert)\b.*? (?:into|to) (.+)",
        r"^(?:instead|in place) of .+? (?:put|add|draw|paint|an?) (.+)",
        r"^(.+?) (?:instead|in place) of .+",
    )
]
_REMOVING = re.compile(
    r"\b(?:remov(?:e|es|ed|ing|al)|eras(?:e|es|ed|ing)|delet(?:e|es|ed|ing)|eliminate|rid of|disappears?|vanish"
    r"|(?:go|take|taken) away|gone$|invisible$|inpaint|content aware)\b"
    rf"|^{_POLITE}(?:no|without|minus|hide|lose|drop|ditch|wipe|heal|retouch|repair|fix|patch (?:the|this|it|up)"
    r"|cover up|paint over|clone|undo|scrub|conceal|(?:clear|clean) (?:up|out|away|off|the|this|that|it)"
    r"|(?:take|cut|rub|edit|paint|blot|airbrush|photoshop)(?: \w+){0,4}? (?:out|away|off))\b"
)
_THEN_DRAWING = re.compile(
    r"\b(?:and|then) (?:then )?(?:add|put|draw|paint|place|insert|(?:replace|fill)(?: \w+){0,3}? (?:with|by)) (.+)"
)
_DRAWING = re.compile(
    rf"^{_POLITE}(?:insert|place|create|generate|recolou?r|dye|tint|turn|complete|finish|give"
    r"|fill(?: \w+){0,2}? with) "
)
_NEGATED = re.compile(r" (?:without|with no|and no|but no)(?: (?!and\b|with\b|on\b|in\b)\w+)+")
_NOTHING = frozenset(
    "nothing none empty blank clear clean fill continue extend match same surroundings surrounding original natural "
    "only just".split()
)
_BACKDROPS = frozenset("background backgrounds backdrop bg".split())
_PLAIN = frozenset("plain solid flat pure clean seamless studio simple uniform smooth paper blank empty fill".split())
_TONES = {"light": 0.5, "pale": 0.6, "pastel": 0.6, "dark": -0.5, "deep": -0.35, "bright": 0, "off": 0}
"""The step toward white or, if negative, toward black."""
_PURE: dict[str, Rgb] = {"white": (255, 255, 255), "black": (0, 0, 0), "grey": (128, 128, 128)}


@dataclass(frozen=True)
class Request:
    """With neither `text` nor `backdrop`, the hole is filled from its surroundings."""

    text: str = ""
    """What the engine is to draw."""
    backdrop: Rgb | None = None
    unknown: dict[str, list[str]] = field(default_factory=dict)
    """Words that the engine ignores, each with known ones that are spelt alike."""
    notes: tuple[str, ...] = ()

    @property
    def warnings(self) -> list[str]:
        hints = [f'"{word}"' + (f' (try "{near[0]}")' if near else "") for word, near in self.unknown.items()]
        return ([f"unknown to the model, so ignored: {', '.join(hints)}"] if hints else []) + list(self.notes)


def read_request(prompt: str, engine: Engine) -> Request:
    """Raises `InputError` if the engine cannot draw what `prompt` asks for."""
    if not isinstance(prompt, str):
        raise InputError(f"the prompt must be text, not {type(prompt).__name__}")
    if len(prompt) > MOST_CHARACTERS:
        raise InputError(f"the prompt is longer than {MOST_CHARACTERS} characters")
    description = _wanted(" ".join(all_words(prompt)))
    words = content_words(description)
    if not words and description == " ".join(all_words(prompt)) and prompt.strip():
        return Request(notes=("the prompt names nothing to draw; the hole is filled with background",))
    if set(words) <= _NOTHING | _BACKDROPS | _PLAIN:
        return Request()
    if (backdrop := _backdrop(words)) is not None:
        return Request(backdrop=backdrop)
    description, notes = _without_backdrop(description)
    reading = engine.read(description)
    return Request(reading.text, None, reading.unknown, (*notes, *reading.notes))


def names_what_to_remove(prompt: str) -> bool:
    """As "remove the people" does. Such a prompt can make its own mask."""
    text = " ".join(all_words(prompt))
    return bool(_REMOVING.search(text)) and not _wanted(text)


def _wanted(text: str) -> str:
    """Return the part of `text` that says what should be there afterwards."""
    if _REMOVING.search(text) and (then := _THEN_DRAWING.search(text)):
        return then[1]
    for pattern in _REPLACING:
        if found := pattern.search(text):
            return _NEGATED.sub("", found[1])
    return "" if _REMOVING.search(text) else _NEGATED.sub("", _DRAWING.sub("", text))


def _backdrop(words: list[str]) -> Rgb | None:
    """The colour of "plain white background" or "solid dark blue", if that is all that `words` say."""
    colours = [word for word in words if is_colour(word)]
    others = {word for word in words if not is_colour(word)}
    if not (colours and others & (_BACKDROPS | _PLAIN) and others <= _BACKDROPS | _PLAIN | {"sky", *_TONES}):
        return None
    if "sky" in others and words[words.index("sky") + 1 :][:1] != ["blue"]:
        return None
    name = next((colour for colour in colours if colour in SHADES), colours[-1])  # "navy blue" is navy
    rgb = _PURE.get(name) or (SHADES[name][1] if name in SHADES else DYES[name][1])
    step = 0.5 if "sky" in others else -0.05 if "off" in others else sum(_TONES.get(word, 0) for word in others)
    red, green, blue = (round(value + min(abs(step), 0.8) * (255 * (step > 0) - value)) for value in rgb)
    return red, green, blue


def _without_backdrop(description: str) -> tuple[str, list[str]]:
    """The colour in "a rose on a white background" is not the rose's."""
    found = re.search(r" (?:on|against|with|over|in front of)(?: \w+){0,3}? (?:background|backdrop)\b", description)
    if not found:
        return description, []
    note = f'a subject is drawn on the photo\'s own background, so "{found[0].strip()}" is ignored'
    return description.replace(found[0], ""), [note]
