"""Undo, and the Layer menu."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from daftgan_core.document import layer_edits, masked_area, transforms
from daftgan_core.document.state import Layer, State
from daftgan_core.imaging.placement import Placement
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs.adjust import AdjustDialog
from daftgan_editor.panels.layers import LayersPanel
from daftgan_editor.widgets import reveal
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.workspace import Change, Workspace


class LayerCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, panel: LayersPanel) -> None:
        super().__init__(workspace, parent)
        self._panel = panel

    def undo(self) -> None:
        self.document.step(-1)

    def redo(self) -> None:
        self.document.step(1)

    def rename_layer(self) -> None:
        reveal(self._panel)
        self._panel.rename()

    def duplicate_layer(self) -> None:
        self._edit(
            "Duplicate layer", lambda state, layer: layer_edits.add(state, layer.twin(name=f"{layer.name} copy"), layer)
        )

    def copy_to_layer(self) -> None:
        def copy(state: State) -> State:
            piece = masked_area.copied(state, state.unique_name("Copy"))
            return replace(layer_edits.add(state, piece), mask=state.mask.cleared())

        self.workspace.change(Change("Copy to layer", copy))

    def cut_to_layer(self) -> None:
        self._slowly("Cut to layer", masked_area.cut)

    def flip_layer_across(self) -> None:
        self._flip(-1, 1)

    def flip_layer_down(self) -> None:
        self._flip(1, -1)

    def adjust_layer(self) -> None:
        document = self.document
        if layer := document.active:
            dialog = AdjustDialog(self.parent, document, layer.identity)
            accepted = dialog.exec()
            document.preview(None)
            if accepted and dialog.adjustment != layer.adjustment:
                document.edit("Adjust layer", dialog.adjusted)
            dialog.deleteLater()

    def match_surroundings(self) -> None:
        self._edit("Match surroundings", lambda state, layer: state.swapped(layer_edits.matched(state, layer)))

    def raise_layer(self) -> None:
        self._edit("Raise layer", lambda state, layer: layer_edits.move(state, layer, state.layers.index(layer) + 1))

    def lower_layer(self) -> None:
        self._edit("Lower layer", lambda state, layer: layer_edits.move(state, layer, state.layers.index(layer) - 1))

    def merge_down(self) -> None:
        self._edit("Merge down", layer_edits.merge_down)

    def delete_layer(self) -> None:
        self._edit("Delete layer", layer_edits.delete)

    def available(self, document: Document) -> dict[str, bool]:
        layers = document.state.layers
        layer = document.active
        history = document.history
        index = layers.index(layer) if layer else -1
        return {
            "undo": history.position > 0,
            "redo": history.position < len(history.steps) - 1,
            **dict.fromkeys(("copy_to_layer", "cut_to_layer"), not document.state.mask.empty),
            "match_surroundings": bool(index > 0 and layers[index].coverage),
            "raise_layer": index < len(layers) - 1,
            "lower_layer": index > 0,
            "merge_down": index > 0 and layers[index].visible and layers[index - 1].visible,
            "delete_layer": len(layers) > 1,
        }

    def _flip(self, across: int, down: int) -> None:
        def flip(state: State, layer: Layer) -> State:
            box, placement = transforms.outline(layer)
            x, y = placement.corners(box).mean(0)
            return transforms.transformed(state, layer, Placement.around(x, y, 0, across, down))

        self._slowly("Flip layer", flip)

    def _slowly(self, label: str, change: Callable[[State, Layer], State]) -> None:
        if layer := self.document.active:
            self.workspace.change(Change(label, lambda s: change(s, now) if (now := s.find(layer.identity)) else s))

    def _edit(self, label: str, change: Callable[[State, Layer], State]) -> None:
        if layer := self.document.active:
            self.document.edit(label, lambda state: change(state, layer))
