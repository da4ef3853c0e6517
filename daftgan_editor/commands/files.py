"""The File menu, the clipboard and drops. Reading and writing happen on the window's file thread."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QStandardPaths
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMessageBox

from daftgan_core import resources
from daftgan_core.document import layer_edits
from daftgan_core.document.state import State
from daftgan_core.errors import InputError
from daftgan_core.formats.capabilities import FORMATS, READABLE_SUFFIXES, default_suffix, format_for, losses
from daftgan_core.formats.codecs.jpeg import GAIN_MAP
from daftgan_core.formats.photos import plain_source, read_photo, write_photo
from daftgan_core.formats.projects import psd, recovery
from daftgan_core.formats.projects.documents import SUFFIXES, open_document, save_document
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.imaging.photo import Photo
from daftgan_editor.canvas.pictures import from_image, to_display
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.destination import DestinationDialog
from daftgan_editor.places import remember, settings
from daftgan_editor.workspace import autosave
from daftgan_editor.workspace.document import Document

WORKING_FILE = "A project contains the original photo, with all that you removed. To share the result, use Export."


class FileCommands(Commands):
    def open(self) -> None:
        if path := messages.pick_file(self.window, "Open", self._folder(), (*READABLE_SUFFIXES, *SUFFIXES)):
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        path = path.absolute()
        self.after_asking(lambda: self._load(f"Opening {path.name}", partial(open_document, path), path))

    def previous_photo(self) -> None:
        self._step(-1)

    def next_photo(self) -> None:
        self._step(1)

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if project := self.document.project:
            self._save_to(project, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        document = self.document

        def remarks(path: Path, strip: bool) -> list[str]:
            if path.suffix.lower() not in SUFFIXES:
                raise InputError("A project's name must end in .ora or .psd")
            return [WORKING_FILE, *(psd.losses(document.state) if path.suffix.lower() == ".psd" else ())]

        formats: dict[str, tuple[str, ...]] = {"OpenRaster": (".ora",), "Photoshop": (".psd",)}
        dialog = DestinationDialog(
            self.window, "Save Project", document.project or self._suggest(".ora"), formats, remarks
        )
        if dialog.exec() and self.window.document is document:
            self._save_to(dialog.path, then)
        dialog.deleteLater()

    def export(self) -> None:
        document = self.document
        source, sample = document.source, document.state.preview(document.state.box, 256)

        def remarks(path: Path, strip: bool) -> list[str]:
            name = format_for(path, source)
            # A gain map is filled and kept where it can be; the status bar lists what went in the end.
            extras = [
                f"Left out, since it could show what was removed: {extra}"
                for extra in source.extras
                if not (extra == GAIN_MAP and name == "JPEG" and not strip)
            ]
            return [
                "The visible layers are flattened into one picture.",
                *losses(sample, source, name, strip, resized=document.state.box != source.photo.box),
                *extras,
            ]

        suffix = default_suffix(source.suffix) if source.format else ".png"
        formats = {name: kind.suffixes for name, kind in FORMATS.items()}
        dialog = DestinationDialog(
            self.window, "Export", self._suggest(f"-edited{suffix}"), formats, remarks, can_strip=True
        )
        if dialog.exec():
            path, strip, state = dialog.path, dialog.strip.isChecked(), document.state
            self.window.run(
                f"Exporting {path.name}",
                lambda: write_photo(path, state.flattened(), source, strip),
                lambda dropped: self.window.hint(
                    f"Exported {path}" + f", without {'; '.join(dropped)}" * bool(dropped)
                ),
            )
        dialog.deleteLater()

    def can_return(self) -> bool:
        document = self.window.document
        path = document and document.path
        return bool(
            document
            and path
            and document.source.format in FORMATS
            and path.suffix.lower() == document.source.suffix
            and not _is_sample(path)
        )

    def save_and_return(self) -> None:
        """Replace the opened photo with the result and quit, as a photo manager that handed it over expects."""
        document = self.document
        path, source, state = document.path, document.source, document.state
        assert path
        lost = losses(state.preview(state.box, 256), source, source.format, resized=state.box != source.photo.box)
        lost += ["Photoshop's layers in it are dropped" for extra in source.extras if "layers" in extra]
        if lost and not messages.ask(self.window, f"In replacing {path.name}: {'; '.join(lost)}.", "Replace"):
            return

        def saved(_: object) -> None:
            document.mark_saved(state)
            self.window.close()

        self.window.run(f"Saving {path.name}", lambda: write_photo(path, state.flattened(), source), saved)

    def batch(self) -> None:
        from daftgan_editor.dialogs.batch import BatchWindow  # most sittings never need it

        self.window.batch = self.window.batch or BatchWindow(self.window)
        self.window.batch.show()
        self.window.batch.raise_()

    def close(self) -> None:
        self.after_asking(lambda: self.window.set_document(None))

    def quit(self) -> None:
        self.window.close()

    def copy(self) -> None:
        state = self.document.state
        self.window.run("Copying", lambda: to_display(state.flattened()), QApplication.clipboard().setImage)

    def paste(self) -> None:
        if not self.receive(QApplication.clipboard().mimeData(), as_layer=True):
            self.window.hint("There is no picture on the clipboard.")

    def receive(self, data: QMimeData, as_layer: bool) -> bool:
        """Take a pasted or dropped file or image. Return whether there was one."""
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        as_layer = as_layer and self.window.document is not None
        if paths and (not as_layer or paths[0].suffix.lower() in SUFFIXES):
            self.open_path(paths[0])
        elif paths:
            for path in paths:
                self._add_layer(path.stem, partial(lambda p: read_photo(p).photo, path))
        elif not data.hasImage():
            return False
        elif self.window.document:
            self._add_layer("Pasted", partial(from_image, QImage(data.imageData())))
        else:
            photo = from_image(QImage(data.imageData()))
            self.window.set_document(Document(plain_source(photo), State.of(photo), None))
        return True

    def offer_recovery(self) -> bool:
        """Ask about work that a crash left. Return whether some is being opened."""
        for copy in autosave.abandoned():
            name = origin.name if (origin := copy.origin()) else "an untitled picture"
            answer = messages.ask(
                self.window, f"Unsaved work on {name} was found.", "Recover", "Discard", refusal="Later"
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
        if self.window.document is None or not self.document.modified:
            then()
            return
        answer = messages.ask(
            self.window, f"{self.document.name} has changes that are not saved in a project.", "Save", "Discard"
        )
        if answer == "Save":
            self.save(partial(self.after_asking, then))  # it may be edited again while it is written
        elif answer == "Discard":
            then()

    def _load(
        self, doing: str, job: Callable[[], Opened], path: Path | None, copy: autosave.Copy | None = None
    ) -> None:
        leaving = self.window.document and self.window.document.state

        def show(opened: Opened) -> None:
            # Saving over another program's file would lose what could not be kept, so that is never done unasked.
            document = Document(opened.source, opened.state, path, path if opened.ours and not copy else None)
            self.window.set_document(document, copy)
            if copy:
                document.mark_saved(None)
            elif path and not _is_sample(path):
                remember("files", str(path))
                settings().setValue("folder", str(path.parent))
            if opened.notes:
                messages.tell(
                    self.window, f"These could not be kept: {'; '.join(opened.notes)}.", QMessageBox.Icon.Information
                )

        def arrive(opened: Opened) -> None:
            if self.window.document and self.document.state is not leaving:  # edited while the file was read
                self.after_asking(partial(show, opened))
            else:
                show(opened)

        self.window.run(doing, job, arrive)

    def _save_to(self, path: Path, then: Callable[[], object]) -> None:
        document = self.document
        state = document.state

        def saved(_: None) -> None:
            document.project = path
            document.mark_saved(state)
            remember("files", str(path))
            self.window.hint(f"Saved {path}")
            then()

        self.window.run(f"Saving {path.name}", partial(save_document, path, document.source, state), saved)

    def _add_layer(self, name: str, read: Callable[[], Photo]) -> None:
        document, state = self.document, self.document.state

        def job() -> Callable[[State], State]:
            picture = read()
            top, left = ((mine - its) // 2 for mine, its in zip(state.box.shape, picture.box.shape, strict=True))
            layer = layer_edits.picture_layer(state, name, picture, top, left)
            return lambda now: layer_edits.add(now, layer) if now.frame == state.frame else now

        self.window.run(
            "Adding a layer", job, lambda add: document.when_settled(lambda: document.edit("Add layer", add))
        )

    def _step(self, direction: int) -> None:
        if (path := self.document.path) and path.parent.is_dir():
            siblings = {p for p in path.parent.iterdir() if p.suffix.lower() in READABLE_SUFFIXES and p.name[0] != "."}
            ordered = sorted({path, *siblings}, key=_natural)
            if 0 <= (index := ordered.index(path) + direction) < len(ordered):
                self.open_path(ordered[index])
                return
        self.window.hint("There are no more photos that way in this folder.")

    def _folder(self) -> Path:
        pictures = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation))
        return next(p for p in (Path(str(settings().value("folder", pictures))), Path.home(), Path()) if p.is_dir())

    def _suggest(self, ending: str) -> Path:
        path = self.document.path
        return (
            path.parent if path and not _is_sample(path) else self._folder()
        ) / f"{path.stem if path else 'untitled'}{ending}"


def _is_sample(path: Path) -> bool:
    return path.is_relative_to(resources.FOLDER)


def _natural(path: Path) -> tuple[str, str]:
    """IMG_9 comes before IMG_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name
