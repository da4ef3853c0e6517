"""Commands that make the mask for the user: select an object, or find the dust on a camera's sensor."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from daftgan_core.downloads import store
from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.errors import InputError
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit
from daftgan_core.imaging.orientation import upright
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage import dust
from daftgan_core.selection.objects import Click
from daftgan_editor.canvas.widget import Canvas
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs.downloading import offer_download
from daftgan_editor.dialogs.progress import run_with_progress
from daftgan_editor.places import MODEL_FOLDER, model_folder, set_model_folder, settings
from daftgan_editor.workspace.selector import SelectionRequest
from daftgan_editor.workspace.workspace import Workspace


class AssistCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, canvas: Canvas) -> None:
        super().__init__(workspace, parent)
        self._canvas = canvas

    def select(self, mark: Box | Click) -> None:
        workspace = self.workspace
        visible = self._canvas.view.visible(QRectF(self._canvas.rect())) & self.document.state.box
        if not (store.locate(SEGMENT_ANYTHING, model_folder()) or settings().contains(MODEL_FOLDER)):
            self.set_up_selection()
        if workspace.document:
            model = store.locate(SEGMENT_ANYTHING, model_folder())
            device, options = workspace.filler.device, self._canvas.tool.options
            request = SelectionRequest(
                workspace.document, mark, visible, model, device, options.on_keep, options.with_shadow
            )
            workspace.selector.request(request)

    def prepare_selection(self) -> None:
        if model := store.locate(SEGMENT_ANYTHING, model_folder()):
            self.workspace.selector.warm_up(model)

    def set_up_selection(self) -> None:
        ready = partial(self.workspace.hint, "Click to select is ready.")
        if store.locate(SEGMENT_ANYTHING, model_folder()):
            ready()
            return
        set_model_folder(model_folder())
        purpose = "You can drag a box around an object now. Selecting with a click, and following outlines closely,"
        offer_download(self.parent, self.workspace, [SEGMENT_ANYTHING], purpose, ready)

    def find_dust_in_folder(self) -> None:
        document, state, path = self.document, self.document.state, self.document.path

        def look(control: Control) -> tuple[int, np.ndarray]:
            if path is None:
                raise InputError("This picture is not in a folder.")
            others = [other for other in dust.sample_folder(path.parent) if other != path]
            spots, shape = dust.find_fixed_spots([path, *others], control)
            mask = upright(dust.to_mask(spots, shape), sensor_orientation(str(path)) or 1)
            check_fit(mask.shape, state.box.shape)
            return len(spots), mask

        def found(result: tuple[int, np.ndarray]) -> None:
            if document.state.frame == state.frame:
                count, hole = result
                document.edit("Find dust", lambda now: replace(now, mask=now.mask.painted(now.box, hole)))
                self.workspace.hint(f"{count} spots found. Check them, then fill, or use Mask > Batch with This Mask.")

        run_with_progress(self.parent, self.workspace.slow_thread, "Looking for dust", look, found, self.workspace.hint)
