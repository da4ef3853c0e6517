"""Which prompts are instructions to change a colour. "Make the car red" is one, and "a red car" is not."""

import re
from typing import NamedTuple

from daftgan_core.colour_names import TONES, Rgb, is_colour, named_colour
from daftgan_core.phrases import POLITE

_WORD = re.compile(r"#?[^\W_]+(?:['\u2019]s\b)?")
_HEX = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})")
_AFTERTHOUGHTS = frozenset("please instead color colour colored coloured paint in".split())
_ORDER = re.compile(
    rf"{POLITE}(?:(?P<verb>make|turn|change|set|switch|(?:re ?)?(?:paint|colou?r)|dye|tint|stain|spray) ?)?"
    r"(?:(?:the |its |their )?colou?r(?: of)? ?)?(?P<thing>.*?)(?:['\u2019]s)?(?: colou?r)?"
    r"(?: ?\b(?:from(?: \w+){1,2} to|into|to be|should be|to|in|with|look))?(?: ?\b(?P<article>an?)(?: shade of)?)?"
)
_PRONOUNS = frozenset(["", "it", "this", "that", "them", "these", "those", "everything", "it all", "all"])
_NOT_A_NAME = re.compile(r"^an? |\b(?:has|have|is|are|then)\b|^(?:the )?back(?:ground|drop)\b|\b(?:and|or|but|on)$")
"""These begin a description, a plain backdrop or a second colour."""
MOST_WORDS = 20
MOST_NAMING_WORDS = 6


class Instruction(NamedTuple):
    colour: Rgb
    said: str
    """The words for the colour."""
    thing: str
    """The words for what is to have it, or "" for whatever is under the mask."""


def read_instruction(prompt: str) -> Instruction | None:
    words = _WORD.findall(prompt.casefold())
    while words and words[-1] in _AFTERTHOUGHTS:
        words.pop()
    if not 0 < len(words) <= MOST_WORDS:
        return None
    start = len(words) - 1
    while start and named_colour(words[start - 1 :]) and words[start - 2 : start] != ["the", words[start - 1]]:
        start -= 1
    said = words[start:]
    colour = _hex_colour(said[0]) or named_colour(said)
    order = _ORDER.fullmatch(" ".join(words[:start]))
    if not (colour and order) or (order["article"] and len(said) == 1 and "shade" not in words):  # "an orange"
        return None
    thing = order["thing"].strip()
    if thing in _PRONOUNS:
        return Instruction(colour, " ".join(said), "")
    is_order = order["verb"] or re.search(r"\b(?:want|like|should be)\b", prompt.casefold())
    if not is_order or _NOT_A_NAME.search(thing) or len(thing.split()) > MOST_NAMING_WORDS:
        return None
    return Instruction(colour, " ".join(said), thing)


def thing_to_recolour(prompt: str) -> str:
    """Return "the car" of "make the car red", or "". Such a prompt can make its own mask."""
    instruction = read_instruction(prompt)
    return instruction.thing if instruction else ""


def colour_in(description: str) -> str:
    """Return "dark red" of "a dark red car", or "" unless it has one colour."""
    said = [word for word in _WORD.findall(description.casefold()) if is_colour(word) or word in TONES]
    return " ".join(said) if named_colour(said) else ""


def _hex_colour(word: str) -> Rgb | None:
    if not (found := _HEX.fullmatch(word)):
        return None
    digits = found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1])
    red, green, blue = bytes.fromhex(digits)
    return red, green, blue
