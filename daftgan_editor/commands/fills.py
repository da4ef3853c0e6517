"""The Fill menu, and the tools that end in a fill."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from daftgan_core.document import layer_edits, mask_edits, masked_area
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, Layer
from daftgan_core.fill.options import wrap_of
from daftgan_core.fill.request import names_what_to_remove
from daftgan_core.job import Settings
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_editor.commands.base import Commands
from daftgan_editor.commands.finding import FindCommands
from daftgan_editor.commands.keeping import KeepOffer
from daftgan_editor.dialogs.models import ModelsDialog
from daftgan_editor.panels.prompt import PromptPanel
from daftgan_editor.places import remember, settings
from daftgan_editor.widgets import reveal
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.variants import Variants
from daftgan_editor.workspace.workspace import Workspace

ALL_BUT_THE_EDGE = 0.98


class FillCommands(Commands):
    def __init__(
        self,
        workspace: Workspace,
        parent: QWidget,
        panel: PromptPanel,
        finds: FindCommands,
        actions: dict[str, QAction],
    ) -> None:
        super().__init__(workspace, parent)
        self._panel = panel
        self._filler = workspace.filler
        self._finds = finds
        self._fringe = actions["take_fringe"]
        self._wrap = actions["wrap_edges"]
        self._fringe.setChecked(bool(settings().value("take_fringe", True, bool)))
        self.models: ModelsDialog | None = None
        self._offer = KeepOffer(workspace, parent, panel, self._refill)
        panel.models_wanted.connect(self.show_models)

    def fill(self) -> None:
        """What an earlier fill has yet to deal with is left to it. If that is all, this one takes its place."""
        state = self.document.state
        prompt = self._panel.prompt.line.text().strip()
        mask = state.mask
        for earlier in self._filler.unfinished:
            mask = mask_edits.without(mask, earlier.fill.mask)
        if mask.empty and not state.mask.empty:
            self._filler.cancel(only=lambda earlier: earlier.fill.mask is state.mask)
            mask = state.mask
        if mask.empty and names_what_to_remove(prompt):
            self._finds.find_named(prompt)
        elif mask.empty and (thing := thing_to_recolour(prompt)):
            self._finds.find_named(thing)
        elif mask.empty:
            self.workspace.hint("Paint over something first.")
        elif prompt and not state.sketch.empty:
            self.workspace.hint("A sketch already shows what to put there: clear it, or the prompt.")
        elif mask_edits.share_within(mask, state.keep) > ALL_BUT_THE_EDGE:
            self._panel.notify("The mask lies on what is kept, in blue. Erase that, or use Mask > Clear Kept Area.")
        else:
            if prompt:
                remember("prompts", prompt)
            self.request(mask, prompt, sketch=state.sketch)
            self._panel.hand_focus_back()  # so that Ctrl+Z undoes the fill, and not the typing

    def fill_from_layer(self) -> None:
        """The active layer is a second photo of the scene."""
        if self.document.state.mask.empty:
            self.workspace.hint("Paint over something first.")
        else:
            self.request(self.document.state.mask, count=1, second_photo=self.document.active)

    def heal_spot(self, spot: Raster) -> None:
        self.request(spot, count=1, keep=self._keep_beside(spot), label="Spot heal", gathers=True)

    def move_area(self, down: int, right: int) -> None:
        state = self.document.state
        moved = partial(masked_area.moved, state, down=down, right=right)
        self.request(state.mask, keep=self._keep_beside(state.mask), label="Move", on_top=moved)

    def request(
        self,
        mask: Raster,
        prompt: str = "",
        count: int = 0,
        sketch: Raster | None = None,
        keep: Raster | None = None,
        **details: Any,
    ) -> None:
        state = self.document.state
        sketch = sketch or state.sketch.cleared()
        fill = Fill(mask, state.source, prompt, self._panel.seed.value(), sketch, keep or state.keep)
        details = {"settings": self._settings()} | details
        self._filler.request(Variants(self.document, fill, **details), count or self._panel.count.value())

    def more_variants(self) -> None:
        if variants := self._filler.variants:
            self._filler.request(variants, self._panel.count.value())

    def next_variant(self) -> None:
        self._panel.variants.step(1)

    def previous_variant(self) -> None:
        self._panel.variants.step(-1)

    def cancel_fill(self) -> None:
        self._filler.cancel()
        self.workspace.give_up_saving()

    def edit_prompt(self) -> None:
        reveal(self._panel)
        self._panel.prompt.line.setFocus()
        self._panel.prompt.line.selectAll()

    def show_models(self) -> None:
        self.models = self.models or ModelsDialog(self.parent, self.workspace, self._panel.use_model)
        self.models.refresh()
        self.models.show()
        self.models.raise_()

    def take_fringe(self) -> None:
        settings().setValue("take_fringe", self._fringe.isChecked())

    def wrap_edges(self) -> None:
        self.workspace.hint("Fills now treat the photo as a tile." if self._wrap.isChecked() else "")

    def fill_again(self) -> None:
        """With the next seeds, from what now lies below the layer. What has been kept since is kept too."""
        if layer := self.document.active:
            self._refill(layer)

    def reuse_fill(self) -> None:
        if (layer := self.document.active) and (fill := layer.fill):
            self._panel.prompt.line.setText(fill.prompt)
            self._panel.seed.setValue(min(fill.seed, self._panel.seed.maximum()))
            masks = partial(replace, mask=fill.mask, source=fill.source, sketch=fill.sketch)
            self.document.edit("Reuse mask", lambda state: masks(state, keep=mask_edits.union(state.keep, fill.keep)))

    def available(self, document: Document) -> dict[str, bool]:
        layer, variants = document.active, self._filler.variants
        return {
            "more_variants": variants is not None,
            **dict.fromkeys(("next_variant", "previous_variant"), bool(variants and len(variants.results) > 1)),
            "cancel_fill": self._filler.busy,
            **dict.fromkeys(("fill_again", "reuse_fill"), bool(layer and layer.fill)),
            "fill_from_layer": layer is not None and layer is not document.state.layers[0],
        }

    def _refill(self, layer: Layer) -> None:
        if layer.fill:
            keep = mask_edits.union(self._keep_beside(layer.fill.mask), layer.fill.keep)
            fill = replace(layer.fill, seed=layer.fill.seed + 1, keep=keep)
            below = layer_edits.background(self.document.state, layer)
            variants = Variants(self.document, fill, layer.identity, below, self._settings(), label="Fill again")
            self._filler.request(variants, self._panel.count.value())

    def _keep_beside(self, mask: Raster) -> Raster:
        """What is kept, unless `mask` is aimed at that: a blemish on a subject, or a subject that is moved."""
        keep = self.document.state.keep
        return keep.cleared() if mask_edits.share_within(mask, keep) > 0.5 else keep

    def _settings(self) -> Settings:
        """A panorama's edges meet only while it is whole."""
        state = self.document.state
        source = self.document.source
        tile = self._wrap.isChecked()
        placed = state.placement.bounds(source.photo.box)
        whole = state.placement.b == 0 and (placed.left, placed.right) == (0, state.box.width)
        wrap = wrap_of(source.metadata, tile) if whole else tile
        return Settings(grow="auto" if self._fringe.isChecked() else 0, wrap=wrap)
