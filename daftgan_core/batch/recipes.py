"""A recipe is a digest of all that a result depends on, apart from the photo. The batch record holds one a result."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product

from daftgan_core.batch.jobs import Item
from daftgan_core.formats.stamps import stamp
from daftgan_core.job import Settings

_LEFT_OUT = ("model", "model_dir", "device", "steps", "guidance", "negative_prompt", "resize_mask")
"""The model's fingerprint stands for those of these that change a result."""

_SHIPPED_WITH_0_4 = "595b0a51a8d82871a15f59c2a07d412ae86038b389cc6cfc641ff4d773712c99"
_SHIPPED_WITH_0_5 = "a132f1f2527f9264d779454104a447bf7c2c3cf80edc02548f6cd99d5d44b71f"
_FIELDS_OF_0_4 = "grow feather invert_mask strip_metadata anchor model device extend"
_RELEASES = {
    "0.4.1": (_SHIPPED_WITH_0_4, _FIELDS_OF_0_4),
    "0.5.0": (_SHIPPED_WITH_0_5, f"{_FIELDS_OF_0_4} quality"),
    "0.6.0": (
        _SHIPPED_WITH_0_5,
        "strip_metadata quality long_side srgb depth ppi grow feather invert_mask anchor model device extend wrap "
        "scale_mask remove model_dir steps guidance negative_prompt concat",
    ),
}
"""For each, the fingerprint of its built-in model, and the fields of its settings in their order."""
_SAMPLING_OF_0_6 = {"steps": 30, "guidance": 7.5, "negative_prompt": ""}
"""Its window spelt these defaults out, and its command gave None."""


class Recipes:
    """Only what differs from the defaults counts, so a new setting or a new version leaves old results finished."""

    def __init__(self, settings: Settings, fingerprint: str) -> None:
        choices = _choices(settings)
        self._common = json.dumps([fingerprint if settings.model else "", choices], sort_keys=True)
        self._released = [
            (version, fingerprint if settings.model else built_in, spelling)
            for version, (built_in, names) in _RELEASES.items()
            if choices.keys() <= set(names.split())
            for spelling in _spellings(settings, version, names.split())
        ]

    def of(self, item: Item) -> str:
        return _digest(
            json.dumps([self._common, item.name, stamp(item.mask), stamp(item.keep), item.prompt, item.seed])
        )

    def matches(self, recipe: str, item: Item) -> bool:
        """Whether this version, or a released one, would have recorded `recipe` for the item."""
        if recipe == self.of(item):
            return True
        own = f"{item.name!a}, {stamp(item.mask)!a}, {item.prompt!a}, {item.seed}"
        return not item.keep and any(
            recipe == _digest(f"(({version!a}, {model!a}, Settings({spelling})), {own})")
            for version, model, spelling in self._released
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _choices(settings: Settings) -> dict[str, object]:
    """The settings that differ from the defaults, each in one spelling."""
    values = {
        name: " ".join(value.lower().split()) if isinstance(value, str) else value
        for name, value in asdict(settings).items()
        if name not in _LEFT_OUT
    }
    if settings.anchor == "upright":  # it only confirms what is done anyway
        del values["anchor"]
    defaults = Settings()
    return {name: value for name, value in values.items() if value != getattr(defaults, name)}


def _spellings(settings: Settings, version: str, names: list[str]) -> Iterator[str]:
    """Each way in which that version's command or window could have written these settings."""
    values: dict[str, list[object]] = {name: [getattr(settings, name)] for name in names}
    values |= {"model": [None], "model_dir": [None], "device": [""]}
    if settings.anchor in (None, "upright"):
        values["anchor"] = [None, "upright"]
    if version != "0.6.0" and settings.grow == "auto":  # the default was then 0
        values["grow"] = [0]
    for name, default in _SAMPLING_OF_0_6.items():
        if getattr(settings, name) in (None, default):
            values[name] = [None, default]
    for chosen in product(*(values[name] for name in names)):
        yield ", ".join(f"{name}={value!a}" for name, value in zip(names, chosen, strict=True))
