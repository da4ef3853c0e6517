"""Every tool, by the name of its action."""

from daftgan_editor.tools.base import Tool, ToolSettings
from daftgan_editor.tools.cropping import Crop
from daftgan_editor.tools.finding import Review, TraceWire
from daftgan_editor.tools.masking import Curve, MaskBrush, Shape, SpotHeal
from daftgan_editor.tools.moving import MoveArea, Patch, Transform
from daftgan_editor.tools.painting import CloneBrush, EraseBrush
from daftgan_editor.tools.selecting import Select
from daftgan_editor.tools.sketching import SketchBrush


class Toolbox:
    def __init__(self) -> None:
        self.options = options = ToolSettings()
        self.spot_heal = SpotHeal("Spot heal", options)
        self.select = Select("Select", options)
        self.crop = Crop("Crop", options)
        self.move_area = MoveArea("Move", options)
        self.wire = TraceWire("Trace wire", options)
        self.review = Review("Review", options)
        self.tools: dict[str, Tool] = {
            "brush": MaskBrush("Mask brush", options, adds=True),
            "eraser": MaskBrush("Mask eraser", options, adds=False),
            **{kind: Shape(kind.title(), options, kind) for kind in ("lasso", "rectangle", "ellipse")},
            "curve": Curve("Curve", options),
            "select_object": self.select,
            "trace": self.wire,
            "review_finds": self.review,
            "sketch": SketchBrush("Sketch", options),
            "spot_heal": self.spot_heal,
            "clone": CloneBrush("Clone", options, heals=False),
            "heal": CloneBrush("Heal", options, heals=True),
            "patch": Patch("Patch", options),
            "move_masked": self.move_area,
            "crop": self.crop,
            "transform": Transform("Transform", options),
            "erase_layer": EraseBrush("Erase layer", options, restores=False),
            "restore_layer": EraseBrush("Restore layer", options, restores=True),
        }
