"""The Edit, Fill and Layer menus."""

from collections.abc import Callable
from dataclasses import replace

from daftgan_core.document import layer_edits
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, Layer, State
from daftgan_core.fill.options import Options, wrap_of
from daftgan_editor.commands.base import Commands
from daftgan_editor.places import remember, settings
from daftgan_editor.workspace.filler import Variants


class LayerCommands(Commands):
    def undo(self) -> None:
        self.document.step(-1)

    def redo(self) -> None:
        self.document.step(1)

    def fill(self) -> None:
        state, panel = self.document.state, self.window.prompt_panel
        if state.mask.empty:
            self.window.hint("Paint over something first.")
            return
        if prompt := panel.prompt.line.text().strip():
            remember("prompts", prompt)
        fill = Fill(state.mask, state.source, prompt, panel.seed.value())
        self.window.filler.request(Variants(self.document, fill, options=self._options()), panel.count.value())
        self.window.canvas.setFocus()  # so that Ctrl+Z undoes the fill, and not the typing

    def fill_from_layer(self) -> None:
        """The active layer is a second photo of the scene."""
        state = self.document.state
        if state.mask.empty:
            self.window.hint("Paint over something first.")
            return
        fill = Fill(state.mask, state.source, "", self.window.prompt_panel.seed.value())
        variants = Variants(self.document, fill, options=self._options(), second_photo=self.document.active)
        self.window.filler.request(variants, 1)

    def take_fringe(self) -> None:
        settings().setValue("take_fringe", self.window.commands["take_fringe"].isChecked())

    def wrap_edges(self) -> None:
        self.window.hint("Fills now treat the photo as a tile." * self.window.commands["wrap_edges"].isChecked())

    def heal_spot(self, spot: Raster) -> None:
        fill = Fill(spot, self.document.state.source, "", self.window.prompt_panel.seed.value())
        self.window.filler.request(Variants(self.document, fill, options=self._options()), 1)

    def more_variants(self) -> None:
        if variants := self.window.filler.variants:
            self.window.filler.request(variants, self.window.prompt_panel.count.value())

    def cancel_fill(self) -> None:
        self.window.filler.cancel()
        self.window.filler.cancelled.emit()

    def edit_prompt(self) -> None:
        self.window.docks["Prompt"].show()
        self.window.prompt_panel.prompt.line.setFocus()
        self.window.prompt_panel.prompt.line.selectAll()

    def fill_again(self) -> None:
        """With the next seeds, from what now lies below the layer."""
        state, layer = self.document.state, self.document.active
        if layer and layer.fill:
            below = state.only(*state.layers[: state.layers.index(layer)])
            variants = Variants(self.document, replace(layer.fill, seed=layer.fill.seed + 1), layer.identity, below)
            variants.options = self._options()
            self.window.filler.request(variants, self.window.prompt_panel.count.value())

    def reuse_fill(self) -> None:
        if (layer := self.document.active) and (fill := layer.fill):
            self.window.prompt_panel.prompt.line.setText(fill.prompt)
            self.window.prompt_panel.seed.setValue(min(fill.seed, self.window.prompt_panel.seed.maximum()))
            self.document.edit("Reuse mask", lambda state: replace(state, mask=fill.mask, source=fill.source))

    def rename_layer(self) -> None:
        self.window.docks["Layers"].show()
        self.window.layers_panel.rename()

    def duplicate_layer(self) -> None:
        self._edit(
            "Duplicate layer", lambda state, layer: layer_edits.add(state, layer.twin(name=f"{layer.name} copy"), layer)
        )

    def raise_layer(self) -> None:
        self._edit("Raise layer", lambda state, layer: layer_edits.move(state, layer, state.layers.index(layer) + 1))

    def lower_layer(self) -> None:
        self._edit("Lower layer", lambda state, layer: layer_edits.move(state, layer, state.layers.index(layer) - 1))

    def merge_down(self) -> None:
        self._edit("Merge down", layer_edits.merge_down)

    def delete_layer(self) -> None:
        self._edit("Delete layer", layer_edits.delete)

    def available(self) -> dict[str, bool]:
        """Which of these commands can run now."""
        document, filler = self.window.document, self.window.filler
        if document is None:
            return {}
        layers, layer, history = document.state.layers, document.active, document.history
        index = layers.index(layer) if layer else -1
        return {
            "undo": history.position > 0,
            "redo": history.position < len(history.steps) - 1,
            "fill": not filler.busy,
            "more_variants": filler.variants is not None and not filler.busy,
            "cancel_fill": filler.busy,
            "fill_again": bool(layer and layer.fill) and not filler.busy,
            "fill_from_layer": index > 0,
            "reuse_fill": bool(layer and layer.fill),
            "raise_layer": index < len(layers) - 1,
            "lower_layer": index > 0,
            "merge_down": index > 0 and layers[index].visible and layers[index - 1].visible,
            "delete_layer": len(layers) > 1,
        }

    def _options(self) -> Options:
        fringe, tile = (self.window.commands[name].isChecked() for name in ("take_fringe", "wrap_edges"))
        whole = self.document.state.box.width == self.document.source.photo.box.width
        return Options("auto" if fringe else 0, wrap=wrap_of(self.document.source.metadata, tile) if whole else tile)

    def _edit(self, label: str, change: Callable[[State, Layer], State]) -> None:
        if layer := self.document.active:
            self.document.edit(label, lambda state: change(state, layer))
