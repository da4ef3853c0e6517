"""Every tool, by the name of its action."""

from daftgan_editor.tools.base import Options, Tool
from daftgan_editor.tools.masking import MaskBrush, Shape, SpotHeal
from daftgan_editor.tools.painting import CloneBrush, EraseBrush
from daftgan_editor.tools.selecting import Extend, Select


class Toolbox:
    def __init__(self) -> None:
        self.options = options = Options()
        self.spot_heal = SpotHeal("Spot heal", options)
        self.select, self.extend = Select("Select", options), Extend("Extend canvas", options)
        self.tools: dict[str, Tool] = {
            "brush": MaskBrush("Mask brush", options, adds=True),
            "eraser": MaskBrush("Mask eraser", options, adds=False),
            **{kind: Shape(kind.title(), options, kind) for kind in ("lasso", "rectangle", "ellipse")},
            "select_object": self.select,
            "extend_tool": self.extend,
            "spot_heal": self.spot_heal,
            "clone": CloneBrush("Clone", options, heals=False),
            "heal": CloneBrush("Heal", options, heals=True),
            "erase_layer": EraseBrush("Erase layer", options, restores=False),
            "restore_layer": EraseBrush("Restore layer", options, restores=True),
        }
