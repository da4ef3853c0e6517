"""The colours that a prompt can name."""

Rgb = tuple[int, int, int]

DYES: dict[str, tuple[Rgb, Rgb, Rgb]] = {
    "black": ((8, 8, 10), (33, 32, 38), (100, 100, 110)),
    "white": ((150, 148, 146), (218, 216, 212), (250, 250, 248)),
    "grey": ((72, 73, 76), (132, 133, 136), (196, 196, 198)),
    "brown": ((58, 36, 20), (118, 78, 46), (182, 144, 106)),
    "red": ((105, 8, 12), (196, 24, 28), (238, 74, 62)),
    "orange": ((150, 62, 8), (232, 122, 22), (252, 178, 84)),
    "yellow": ((150, 122, 14), (228, 198, 40), (250, 234, 118)),
    "green": ((28, 72, 20), (74, 146, 48), (156, 204, 112)),
    "blue": ((16, 42, 118), (44, 98, 204), (134, 178, 240)),
    "pink": ((164, 70, 108), (232, 132, 174), (250, 194, 216)),
    "purple": ((66, 24, 112), (134, 72, 196), (196, 156, 236)),
}
"""The basic colours as petals and feathers show them, in sRGB: in shade, in the main and in the light."""

SHADES: dict[str, tuple[str, Rgb]] = {
    "amber": ("orange", (255, 191, 0)),
    "aqua": ("blue", (40, 200, 210)),
    "azure": ("blue", (30, 130, 230)),
    "beige": ("brown", (225, 210, 180)),
    "bronze": ("brown", (160, 110, 50)),
    "burgundy": ("red", (120, 16, 40)),
    "charcoal": ("grey", (56, 60, 64)),
    "coral": ("pink", (255, 127, 90)),
    "cream": ("white", (250, 242, 214)),
    "crimson": ("red", (190, 20, 50)),
    "cyan": ("blue", (20, 200, 220)),
    "emerald": ("green", (16, 140, 90)),
    "fuchsia": ("pink", (230, 40, 160)),
    "gold": ("yellow", (222, 178, 50)),
    "golden": ("yellow", (222, 178, 50)),
    "gray": ("grey", (128, 128, 128)),
    "indigo": ("blue", (60, 40, 140)),
    "ivory": ("white", (252, 250, 236)),
    "khaki": ("brown", (176, 162, 120)),
    "lavender": ("purple", (190, 170, 230)),
    "lilac": ("purple", (200, 162, 210)),
    "lime": ("green", (150, 214, 40)),
    "magenta": ("pink", (214, 30, 170)),
    "maroon": ("red", (112, 18, 28)),
    "mauve": ("purple", (176, 132, 170)),
    "mint": ("green", (160, 220, 186)),
    "mustard": ("yellow", (204, 160, 40)),
    "navy": ("blue", (18, 30, 90)),
    "ochre": ("yellow", (200, 140, 46)),
    "olive": ("green", (116, 118, 40)),
    "peach": ("orange", (255, 196, 160)),
    "salmon": ("pink", (250, 132, 114)),
    "scarlet": ("red", (232, 34, 18)),
    "silver": ("grey", (192, 192, 194)),
    "tan": ("brown", (205, 176, 138)),
    "taupe": ("brown", (140, 124, 112)),
    "teal": ("blue", (0, 128, 128)),
    "terracotta": ("orange", (190, 96, 66)),
    "turquoise": ("blue", (56, 206, 200)),
    "violet": ("purple", (140, 70, 210)),
}
"""Other names, each with the basic colour that it is nearest to, and its own."""

TONES = {
    **dict.fromkeys(("pale", "pastel", "baby"), 0.6),
    **dict.fromkeys(("light", "sky"), 0.5),
    "lighter": 0.3,
    **dict.fromkeys(("bright", "vivid", "rich", "hot", "royal"), 0),
    "off": -0.05,
    **dict.fromkeys(("deep", "darker"), -0.35),
    **dict.fromkeys(("dark", "forest"), -0.5),
}
"""The step toward white or, if negative, toward black."""
_PURE: dict[str, Rgb] = {"white": (255, 255, 255), "black": (0, 0, 0), "grey": (128, 128, 128)}


def is_colour(word: str) -> bool:
    return word in DYES or word in SHADES


def basic_colours(words: list[str]) -> list[str]:
    """The basic colours that `words` name, each once."""
    return list(dict.fromkeys(word if word in DYES else SHADES[word][0] for word in words if is_colour(word)))


def named_colour(words: list[str]) -> Rgb | None:
    """The colour of "dark blue" or "navy blue", if `words` say nothing else."""
    names = [word for word in words if word not in TONES]
    if not names or not all(map(is_colour, names)) or words[-1] in TONES or sum(name in DYES for name in names) > 1:
        return None
    name = next((each for each in names if each in SHADES), names[-1])
    rgb = _PURE.get(name) or (SHADES[name][1] if name in SHADES else DYES[name][1])
    step = sum(TONES.get(word, 0) for word in words)
    red, green, blue = (round(value + min(abs(step), 0.8) * (255 * (step > 0) - value)) for value in rgb)
    return red, green, blue
