"""One hole and prompt, and the results so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from daftgan_core.document import layer_edits, mask_edits
from daftgan_core.document.state import Fill, Layer, State
from daftgan_core.job import Settings
from daftgan_editor.workspace.document import Document


@dataclass(eq=False)
class Variants:
    document: Document
    fill: Fill
    layer: int | None = None
    """The layer that shows one of them, once there is one."""
    below: State | None = None
    """What they were filled from, frozen when the first was started."""
    settings: Settings = field(default_factory=Settings)
    """How to grow, feather and wrap. The model is the filler's."""
    label: str = "Fill"
    """For the history."""
    continues: bool = False
    """It completes the last step of that label."""
    gathers: bool = False
    """It is a healed spot, which joins the others on one layer."""
    second_photo: Layer | None = None
    """A layer that shows the same scene at another moment. It is hidden once the fill has used it."""
    on_top: Callable[[State], Layer] | None = None
    """Makes a further layer from the filled picture: what was moved out of the hole."""
    top: Layer | None = None
    results: list[tuple[Layer, np.ndarray]] = field(default_factory=list)
    """Each with a picture of the hole and its surroundings."""

    def showing(self, state: State, variant: Layer) -> State:
        """Return `state` with `variant` in this fill's layer, or in a new one if that is gone."""
        if self.gathers:
            return layer_edits.with_spot(state, variant)
        if layer := state.find(self.layer):
            return state.swapped(layer_edits.refilled(layer, variant))
        added = variant.twin(name=state.unique_name(variant.name))
        added = added if self.layer is None else replace(added, identity=self.layer)
        self.layer = added.identity
        if self.second_photo and (used := state.find(self.second_photo.identity)):
            state = state.swapped(replace(used, visible=False))
        state = layer_edits.add(state, added)
        if self.top:
            state = layer_edits.add(state, replace(self.top, name=state.unique_name(self.top.name)))
        sketch = state.sketch if self.fill.sketch.empty else mask_edits.outside(state.sketch, self.fill.mask)
        return replace(state, mask=mask_edits.without(state.mask, self.fill.mask), sketch=sketch)
