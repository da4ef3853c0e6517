"""Commands that make the mask for the user: select an object, or find dust."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QFileDialog, QProgressDialog, QWidget

from daftgan_core.errors import InputError
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit
from daftgan_core.imaging.orientation import upright
from daftgan_core.selection import dust, sam_files
from daftgan_core.selection.objects import Click
from daftgan_core.tasks import Control
from daftgan_editor.canvas.widget import Canvas
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.places import data_folder, settings
from daftgan_editor.workspace.selector import Request
from daftgan_editor.workspace.workspace import Workspace


class AssistCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, canvas: Canvas) -> None:
        super().__init__(workspace, parent)
        self._canvas = canvas

    def select(self, mark: Box | Click) -> None:
        workspace, folder = self.workspace, Path(str(settings().value("segment_anything", "")))
        visible = self._canvas.view.visible(QRectF(self._canvas.rect())) & self.document.state.box
        model = folder if folder.is_absolute() and (folder / sam_files.FILE).exists() else None
        if not settings().contains("segment_anything"):
            self.set_up_selection()
        if workspace.document:
            workspace.selector.request(Request(workspace.document, mark, visible, model, workspace.filler.device))

    def set_up_selection(self) -> None:
        question = (
            "Selecting with a click, and following outlines closely, needs Meta's Segment Anything (Apache 2.0): "
            f"a {sam_files.SIZE // 10**6} MB download from huggingface.co. Your photos stay on this computer.\n\n"
            "Without it, drag a box around the object. You can change this under Mask > Set Up Click to Select."
        )
        answer = messages.ask(self.parent, question, "Download", "Choose a Folder…", refusal="Not Now")
        settings().setValue("segment_anything", settings().value("segment_anything", ""))

        def use(folder: Path) -> None:
            settings().setValue("segment_anything", str(folder))
            self.workspace.hint("Click to select is ready.")

        if answer == "Download":
            folder = data_folder("segment-anything")
            self._slowly("Downloading Segment Anything", partial(sam_files.download, folder), lambda _: use(folder))
        elif answer and (
            name := QFileDialog.getExistingDirectory(self.parent, f"The folder of {sam_files.REPOSITORY}")
        ):
            self.workspace.run(
                "Checking the model", partial(sam_files.weights_in, Path(name)), lambda path: use(path.parent)
            )

    def find_dust(self) -> None:
        state = self.document.state

        def job(control: Control) -> tuple[int, np.ndarray]:
            spots = dust.find_spots(state.flattened(), control)
            return len(spots), dust.to_mask(spots, state.box.shape)

        self._propose(job)

    def find_dust_in_folder(self) -> None:
        path, box = self.document.path, self.document.state.box

        def job(control: Control) -> tuple[int, np.ndarray]:
            if path is None:
                raise InputError("This picture is not in a folder.")
            spots, shape = dust.find_fixed_spots(
                [path, *(p for p in dust.sample_folder(path.parent) if p != path)], control
            )
            mask = upright(dust.to_mask(spots, shape), sensor_orientation(str(path)) or 1)
            check_fit(mask.shape, box.shape)
            return len(spots), mask

        self._propose(job)

    def _propose(self, job: Callable[[Control], tuple[int, np.ndarray]]) -> None:
        document, frame = self.document, self.document.state.frame

        def found(result: tuple[int, np.ndarray]) -> None:
            if document.state.frame == frame:
                count, hole = result
                document.edit("Find dust", lambda state: replace(state, mask=state.mask.painted(state.box, hole)))
                self.workspace.hint(f"{count} spots found. Check them, then fill, or use Mask > Batch with This Mask.")

        self._slowly("Looking for dust", job, found)

    def _slowly(self, doing: str, job: Callable[[Control], Any], done: Callable[[Any], object]) -> None:
        """Run a job beside the editor's work, with a progress window that can cancel it."""
        dialog, worker, stop = (
            QProgressDialog(f"{doing}…", "Cancel", 0, 101, self.parent),
            self.workspace.slow_thread,
            threading.Event(),
        )
        dialog.setWindowTitle(messages.TITLE)
        dialog.setMinimumDuration(300)
        dialog.canceled.connect(stop.set)
        control = Control(
            lambda share: worker.post(lambda: None if stop.is_set() else dialog.setValue(round(100 * share))),
            lambda: stop.is_set() or worker.stopping,
            partial(worker.post, self.workspace.hint),
        )
        worker.submit(partial(job, control), done, partial(messages.tell, self.parent), dialog.deleteLater)
