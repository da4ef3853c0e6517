"""The Image menu: changes to the whole canvas."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from daftgan_core.document import canvas_edits, mask_edits
from daftgan_core.document.canvas_edits import Reframing
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import State
from daftgan_core.imaging.geometry import Box
from daftgan_core.job import Settings
from daftgan_editor.commands.base import Commands
from daftgan_editor.commands.fills import FillCommands
from daftgan_editor.dialogs.resize import ResizeDialog
from daftgan_editor.tools.cropping import Crop
from daftgan_editor.workspace.workspace import Change, Workspace


class ImageCommands(Commands):
    def __init__(
        self, workspace: Workspace, parent: QWidget, crop: Crop, fills: FillCommands, actions: dict[str, QAction]
    ) -> None:
        super().__init__(workspace, parent)
        self._crop = crop
        self._fills = fills
        self._crop_action = actions["crop"]

    def extend_canvas(self) -> None:
        self._crop_action.trigger()
        self._crop.set_ratio(self._crop.ratio, extends=True)

    def straighten(self) -> None:
        self._crop_action.trigger()
        self._crop.start_straightening()

    def rotate_right(self) -> None:
        self._reframe("Rotate", partial(canvas_edits.turning, degrees=90))

    def rotate_left(self) -> None:
        self._reframe("Rotate", partial(canvas_edits.turning, degrees=-90))

    def flip_across(self) -> None:
        self._reframe("Flip", partial(canvas_edits.turning, across=-1))

    def flip_down(self) -> None:
        self._reframe("Flip", partial(canvas_edits.turning, down=-1))

    def resize_image(self) -> None:
        dialog = ResizeDialog(self.parent, self.document.state.box)
        if dialog.exec():
            self._reframe(
                "Resize", partial(canvas_edits.resizing, height=dialog.tall.value(), width=dialog.wide.value())
            )
        dialog.deleteLater()

    def reframe(self, label: str, reframing: Reframing) -> None:
        self._reframe(label, lambda _: reframing)

    def _reframe(self, label: str, plan: Callable[[Box], Reframing]) -> None:
        """What the new canvas leaves empty is filled, in the same undo step. Fills under way are let finish first."""
        empty = list[Raster]()

        def make(state: State) -> State:
            reframing = plan(state.box)
            after = reframing.apply(state)
            area = canvas_edits.empty_area(state, after)
            # An edge that was resampled is mixed with the white beside it.
            empty[:] = [area if reframing.change.is_exact or area.empty else mask_edits.widened(area, grow=2)]
            return after

        def fill(before: State | None) -> None:
            if before and not empty[0].empty:
                self._fills.request(empty[0], label=label, continues=True, settings=Settings(grow=0))

        self.workspace.filler.drop_spares()
        self.workspace.after_work(partial(self.workspace.change, Change(label, make, ended=fill)))
