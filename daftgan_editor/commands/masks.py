"""The Mask menu. It works on the source area, or on what is kept, while the tools do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QWidget

from daftgan_core.document import mask_edits
from daftgan_core.document.raster import Raster
from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.formats.capabilities import READABLE_SUFFIXES
from daftgan_core.formats.photos import encode_mask, read_mask
from daftgan_core.limits import MOST_WIDENING
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.destination import DestinationDialog
from daftgan_editor.tools.base import ToolSettings
from daftgan_editor.tools.masking import painted, with_painted
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.workspace import Workspace


class MaskCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, options: ToolSettings) -> None:
        super().__init__(workspace, parent)
        self._options = options

    def invert_mask(self) -> None:
        self._edit("Invert mask", mask_edits.inverted)

    def clear_mask(self) -> None:
        self._edit("Clear mask", Raster.cleared)

    def clear_keep(self) -> None:
        self.document.edit("Clear kept area", lambda state: replace(state, keep=state.keep.cleared()))

    def grow_mask(self) -> None:
        if pixels := self._ask_pixels("Grow"):
            self._edit("Grow mask", partial(mask_edits.widened, grow=pixels))

    def shrink_mask(self) -> None:
        if pixels := self._ask_pixels("Shrink"):
            self._edit("Shrink mask", partial(mask_edits.shrunk, pixels=pixels))

    def clear_sketch(self) -> None:
        self.document.edit("Clear sketch", lambda state: replace(state, sketch=state.sketch.cleared()))

    def feather_mask(self) -> None:
        if pixels := self._ask_pixels("Feather"):
            self._edit("Feather mask", partial(mask_edits.widened, feather=pixels))

    def load_mask(self) -> None:
        document, state = self.document, self.document.state

        def loaded(mask: Raster) -> None:
            if self.workspace.document is document and document.state.frame == state.frame:
                self._edit("Load mask", lambda _: mask)

        if path := messages.pick_file(self.parent, "Load Mask", self._beside_photo().parent, READABLE_SUFFIXES):
            self.workspace.run("Loading the mask", lambda: Raster.of_hole(read_mask(path, state.box)), loaded)

    def save_mask(self) -> None:
        mask = painted(self.document.state, self._options)

        def remarks(path: Path) -> list[str]:
            if path.suffix.lower() != ".png":
                raise InputError("A mask's name must end in .png")
            return ["White is the hole. A feathered rim is left out."]

        def write(path: Path) -> None:
            write_bytes(path, encode_mask(mask.read() == 255))

        dialog = DestinationDialog(self.parent, "Save Mask", self._beside_photo(), {"PNG": (".png",)}, remarks)
        if dialog.exec():
            self.workspace.run(
                "Saving the mask", partial(write, dialog.path), lambda _: self.workspace.hint("Saved the mask.")
            )
        dialog.deleteLater()

    def available(self, document: Document) -> dict[str, bool]:
        return {"clear_keep": not document.state.keep.empty}

    def _beside_photo(self) -> Path:
        path = self.document.path or Path.home() / "untitled"
        return path.with_name(f"{path.stem}_mask.png")

    def _ask_pixels(self, title: str) -> int:
        pixels, accepted = QInputDialog.getInt(self.parent, f"{title} Mask", f"{title} by pixels:", 8, 1, MOST_WIDENING)
        return pixels if accepted else 0

    def _edit(self, label: str, change: Callable[[Raster], Raster]) -> None:
        options = self._options
        self.document.edit(label, lambda state: with_painted(state, options, change(painted(state, options))))
