"""Short captions such as "red rose". The data sets' own captions avoid naming the species, but their folders do."""

import json
import re

from clones import Clones

from daftgan_core.training.corpus import Entry

KINDS = {
    "flower": "buttercup camellia carnation crocus dahlia daffodil daisy dandelion hibiscus iris lily lotus magnolia "
    "marigold orchid pansy petunia poppy rose sunflower tulip".split(),
    "bird": "blackbird duck finch gull hummingbird jay kingfisher oriole pelican sparrow swallow warbler woodpecker "
    "wren".split(),
}
CALLED = {"mallard": "duck", "gadwall": "duck", "merganser": "duck", "goldfinch": "finch"}


class Names:
    def __init__(self, clones: Clones) -> None:
        self._paths = clones.paths
        self._flowers = json.loads(
            clones.read(next(b for b, p in clones.paths.items() if p.name == "cat_to_name.json"))
        )

    def short_captions(self, entry: Entry, colour: str) -> list[str]:
        """The last one is the bare kind, if that is one of KINDS."""
        group = entry.group[:-1]
        folder = self._paths[entry.path.stem].parent.name
        species = self._flowers[folder] if group == "flower" else folder.lower()
        last = re.split(r"[ _.]", species)[-1]
        kind = CALLED.get(last, last)
        named = kind in KINDS[group] and species != "lenten rose"  # a hellebore
        return [f"{colour} {group}".strip()] * 3 + (
            [
                f"{colour} {kind}".strip(),
                f"{colour} {kind}".strip(),
                kind,
            ]
            if named
            else []
        )
