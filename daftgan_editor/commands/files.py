"""Opening files, the clipboard and drops. Reading happens on the window's file thread."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from daftgan_core.document import layer_edits
from daftgan_core.document.state import State
from daftgan_core.formats.capabilities import READABLE_SUFFIXES
from daftgan_core.formats.photos import plain_source, read_photo
from daftgan_core.formats.projects import recovery
from daftgan_core.formats.projects.documents import SUFFIXES, open_document
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging.photo import Photo
from daftgan_editor.commands.base import Commands
from daftgan_editor.commands.saving import SaveCommands
from daftgan_editor.dialogs import messages
from daftgan_editor.panels.prompt import PromptPanel
from daftgan_editor.pictures import from_image, to_display
from daftgan_editor.places import is_sample, remember, settings, working_folder
from daftgan_editor.workspace import autosave
from daftgan_editor.workspace.document import Document
from daftgan_editor.workspace.workspace import Workspace

if TYPE_CHECKING:
    from daftgan_editor.dialogs.batch import BatchWindow


class FileCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, saving: SaveCommands, panel: PromptPanel) -> None:
        super().__init__(workspace, parent)
        self._saving = saving
        self._panel = panel
        self.batch_window: BatchWindow | None = None
        self._listed: Sequence[Path] = ()
        """The files that were named together at the start."""

    def open(self) -> None:
        if path := messages.pick_file(self.parent, "Open", working_folder(), (*READABLE_SUFFIXES, *SUFFIXES)):
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        path = path.absolute()
        self.after_asking(lambda: self._load(f"Opening {path.name}", partial(open_document, path), path))

    def previous_photo(self) -> None:
        self._step(-1)

    def next_photo(self) -> None:
        self._step(1)

    def batch(self) -> None:
        from daftgan_editor.dialogs.batch import BatchWindow  # most sittings never need it

        if self.batch_window is None:
            self.batch_window = BatchWindow(self.parent, self.workspace, self._panel.seed.value)
            self.batch_window.result_chosen.connect(self._open_result)
        self.batch_window.show()
        self.batch_window.raise_()

    def batch_with_mask(self) -> None:
        self.batch()
        if self.batch_window and (path := self.document.path):
            self.batch_window.take_over(path.parent)

    def close(self) -> None:
        self.after_asking(lambda: self.workspace.set_document(None))

    def quit(self) -> None:
        self.parent.close()

    def copy(self) -> None:
        state = self.document.state
        self.workspace.run("Copying", lambda: to_display(state.flattened()), QApplication.clipboard().setImage)

    def paste(self) -> None:
        if not self.receive(QApplication.clipboard().mimeData(), as_layer=True):
            self.workspace.hint("There is no picture on the clipboard.")

    def receive(self, data: QMimeData, as_layer: bool) -> bool:
        """Take a pasted or dropped file or image. Return whether there was one."""
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        as_layer = as_layer and self.workspace.document is not None
        if paths and (not as_layer or paths[0].suffix.lower() in SUFFIXES):
            self.open_path(paths[0])
        elif paths:
            for path in paths:
                self._add_layer(path.stem, partial(lambda p: read_photo(p).photo, path))
        elif not data.hasImage():
            return False
        elif self.workspace.document:
            self._add_layer("Pasted", partial(from_image, QImage(data.imageData())))
        else:
            photo = from_image(QImage(data.imageData()))
            self.workspace.set_document(Document(plain_source(photo), State.of(photo), None))
        return True

    def begin(self, paths: list[Path]) -> None:
        """At the start: open the first of `paths`, and page through the rest. With none, offer any unsaved work."""
        self._listed = [path.absolute() for path in paths] if len(paths) > 1 else []
        if not self.offer_recovery(paths[0] if paths else None) and paths:
            self.open_path(paths[0])

    def recover(self) -> None:
        if autosave.any_abandoned():
            self.after_asking(self.offer_recovery)
        else:
            self.workspace.hint("There is no unsaved work to recover.")

    def offer_recovery(self, only: Path | None = None) -> bool:
        """Ask about work that a crash left, or just that on the file `only`. Return whether some is being opened."""
        for copy in autosave.abandoned():
            name = origin.name if (origin := copy.origin()) else "an untitled picture"
            if only and not (origin and origin.resolve() == only.resolve()):
                copy.lock.unlock()
                continue
            answer = messages.ask(
                self.parent, f"Unsaved work on {name} was found.", "Recover", "Discard", refusal="Later"
            )
            if answer == "Recover":
                self._load("Recovering", partial(recovery.load, copy.folder), origin, copy)
                return True
            if answer == "Discard":
                copy.discard()
            copy.lock.unlock()
        return False

    def after_asking(self, then: Callable[[], object]) -> None:
        """Call `then` once the open document is saved or given up."""
        if self.workspace.document is None or self.document.is_written:
            then()
            return
        answer = messages.ask(
            self.parent, f"{self.document.name} has changes that are not saved in a project.", "Save", "Discard"
        )
        if answer == "Save":
            self._saving.save(partial(self.after_asking, then))  # it may be edited again while it is written
        elif answer == "Discard":
            then()

    def _open_result(self, opening: Callable[[], Opened], photo: Path) -> None:
        """The original, with the batch's fill as a layer."""
        self.after_asking(lambda: self._load(f"Opening {photo.name}", opening, photo))
        self.parent.raise_()

    def _load(
        self, doing: str, job: Callable[[], Opened], path: Path | None, copy: autosave.Copy | None = None
    ) -> None:
        leaving = self.workspace.document and self.workspace.document.state
        before = stamp(path) if path and not copy else None

        def show(opened: Opened) -> None:
            # Saving over another program's file would lose what could not be kept, so that is never done unasked.
            document = Document(opened.source, opened.state, path, path if opened.ours and not copy else None)
            if path:
                document.on_disk[path] = before
            self.workspace.set_document(document, copy)
            if copy:
                document.mark_saved(None)
            elif path and not is_sample(path):
                remember("files", str(path))
                settings().setValue("folder", str(path.parent))
            notes = [f"These could not be kept: {'; '.join(opened.notes)}."] if opened.notes else []
            notes += [f"{document.name}: {notice}." for notice in opened.source.notices]
            if notes:
                messages.tell(self.parent, " ".join(notes), QMessageBox.Icon.Information)
            elif autosave.any_abandoned():
                self.workspace.hint("There is unsaved work on another photo: see File > Recover Unsaved Work.")

        def arrive(opened: Opened) -> None:
            if self.workspace.document and self.document.state is not leaving:  # edited while the file was read
                self.after_asking(partial(show, opened))
            else:
                show(opened)

        self.workspace.run(doing, job, arrive)

    def _add_layer(self, name: str, read: Callable[[], Photo]) -> None:
        document, state = self.document, self.document.state

        def job() -> Callable[[State], State]:
            picture = read()
            top, left = ((mine - its) // 2 for mine, its in zip(state.box.shape, picture.box.shape, strict=True))
            layer = layer_edits.picture_layer(state, name, picture, top, left)
            return lambda now: layer_edits.add(now, layer) if now.frame == state.frame else now

        self.workspace.run(
            "Adding a layer", job, lambda add: document.when_settled(lambda: document.edit("Add layer", add))
        )

    def _step(self, direction: int) -> None:
        if (path := self.document.path) and path.parent.is_dir():
            siblings = {p for p in path.parent.iterdir() if p.suffix.lower() in READABLE_SUFFIXES and p.name[0] != "."}
            ordered = self._listed if path in self._listed else sorted({path, *siblings}, key=_natural)
            if 0 <= (index := ordered.index(path) + direction) < len(ordered):
                self.open_path(ordered[index])
                return
        self.workspace.hint("There are no more photos that way.")


def _natural(path: Path) -> tuple[str, str]:
    """IMG_9 comes before IMG_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name
