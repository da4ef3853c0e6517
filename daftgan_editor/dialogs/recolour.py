"""Another colour for a recoloured layer, shown on the canvas as it is picked."""

from dataclasses import replace
from functools import cached_property, partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QWidget

from daftgan_core.colour_names import Rgb
from daftgan_core.document import layer_edits
from daftgan_core.document.state import Layer, State
from daftgan_core.inference.control import Control
from daftgan_core.recolouring.recolour import Recolouring
from daftgan_core.recolouring.wording import read_instruction
from daftgan_editor.dialogs import messages
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.worker import Worker


def colour_of(layer: Layer) -> Rgb | None:
    """The colour that was asked for, if the layer is a recolouring."""
    instruction = read_instruction(layer.fill.prompt) if layer.fill and not layer.by_model else None
    return instruction.colour if instruction else None


class RecolourDialog(QColorDialog):
    """Each colour is made afresh from what lies below the layer, so changing it loses nothing."""

    def __init__(self, parent: QWidget, document: Document, layer: Layer) -> None:
        super().__init__(QColor(*colour_of(layer) or (0, 0, 0)), parent)
        self.setWindowTitle("Layer Colour")
        self.setOption(QColorDialog.ColorDialogOption.DontUseNativeDialog)  # not every system's own reports a drag
        assert layer.fill
        self._document = document
        self._identity = layer.identity
        self._fill = layer.fill
        self._below = layer_edits.background(document.state, layer)
        self._worker = Worker(self)
        self._shown = self.currentColor().name()
        self._variant: Layer | None = None
        self._accepting = False
        self.currentColorChanged.connect(self._catch_up)

    def done(self, result: int) -> None:
        """OK waits for the last colour."""
        if result and self._worker.pending:
            self._accepting = True
            return
        self._worker.stop()
        self._document.preview(None)
        if result and self._variant:
            self._document.edit("Change colour", self._changed)
        super().done(result)

    def _catch_up(self) -> None:
        """Colours that were passed while one was being made are skipped."""
        if self._worker.pending:
            return
        if (name := self.currentColor().name()) != self._shown:
            self._shown = name
            self._worker.submit(partial(self._made_in, name), self._show, partial(messages.tell, self), self._catch_up)
        elif self._accepting:
            self.accept()

    def _show(self, variant: Layer) -> None:
        self._variant = variant
        self._document.preview(self._changed(self._document.state))

    def _changed(self, state: State) -> State:
        layer = state.find(self._identity)
        if not (layer and self._variant):
            return state
        was_renamed = layer.name.rstrip("0123456789 ") != " ".join(self._fill.prompt.split()).rstrip("0123456789 ")
        name = layer.name if was_renamed else self._variant.name
        return state.swapped(replace(layer_edits.refilled(layer, self._variant), name=name))

    # The rest runs on the worker.

    @cached_property
    def _recolouring(self) -> Recolouring:
        keep = self._fill.keep
        kept = keep.read() > 127 if keep and not keep.empty else None
        return Recolouring(self._below, self._fill.mask.read(), kept, fringe=True)

    def _made_in(self, name: str) -> Layer:
        red, green, blue = bytes.fromhex(name[1:])
        patches = self._recolouring.patches((red, green, blue), 0, Control(notify=lambda _: None))
        return layer_edits.fill_layer(self._below, replace(self._fill, prompt=name, seed=0), patches)
