"""Everything in the File menu that writes. Each waits for the work in hand, and replaces nothing unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from daftgan_core.document.state import State
from daftgan_core.errors import InputError
from daftgan_core.formats.atomic import check_writable
from daftgan_core.formats.capabilities import FORMATS, default_suffix, format_for
from daftgan_core.formats.export import Export
from daftgan_core.formats.in_place import losses_in_place
from daftgan_core.formats.photos import write_photo
from daftgan_core.formats.projects import psd
from daftgan_core.formats.projects.documents import SUFFIXES, save_document
from daftgan_core.formats.projects.exchange import edit_of
from daftgan_core.formats.source import Edit, Source
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.destination import DestinationDialog
from daftgan_editor.dialogs.export import ExportDialog
from daftgan_editor.places import is_sample, remember, working_folder
from daftgan_editor.workspace import replaced
from daftgan_editor.workspace.document import Document

WORKING_FILE = "A project contains the original photo, with all that you removed. To share the result, use Export."
KEPT = f"The old file is kept for {replaced.DAYS} days: see File > Show Replaced Files."
COPY = "Save a Copy…"
REPLACE = "Replace"


class SaveCommands(Commands):
    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if project := self.document.project:
            self.workspace.after_work(partial(self._save_to, project, then))
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None, copy: bool = False) -> None:
        document = self.document

        def remarks(path: Path) -> list[str]:
            if path.suffix.lower() not in SUFFIXES:
                raise InputError("A project's name must end in .ora or .psd")
            if path.suffix.lower() != ".psd":
                return [WORKING_FILE]
            psd.check_holds(document.state)
            return [WORKING_FILE, *psd.losses(document.state)]

        formats: dict[str, tuple[str, ...]] = {"OpenRaster": (".ora",), "Photoshop": (".psd",)}
        path = document.project or self._suggest(".ora")
        path = path.with_stem(f"{path.stem}-copy") if copy else path
        dialog = DestinationDialog(self.parent, "Save Project", path, formats, remarks)
        if dialog.exec() and self.workspace.document is document:
            self.workspace.after_work(partial(self._save_to, dialog.path, then))
        dialog.deleteLater()

    def export(self) -> None:
        document = self.document

        def write(path: Path, export: Export) -> None:
            state = document.state

            def exported(dropped: list[str]) -> None:
                document.exported = state
                self.workspace.hint(f"Exported {path}" + (f", without {'; '.join(dropped)}" if dropped else ""))

            if document.path and path.exists() and document.path.exists() and path.samefile(document.path):
                self._replace_original(export, exported, confirmed=True)
            else:
                self.write(path, export, exported)

        suffix = default_suffix(document.source.suffix) if document.source.format else ".png"
        dialog = ExportDialog(self.parent, self._suggest(f"-edited{suffix}"), document, self.workspace.slow_thread)
        if dialog.exec() and self.workspace.document is document:
            self.workspace.after_work(partial(write, dialog.path, dialog.export))
        dialog.deleteLater()

    def available(self, document: Document) -> dict[str, bool]:
        return {"save_and_return": self._can_return(document)}

    def _can_return(self, document: Document) -> bool:
        if not (document.path and document.source.format in FORMATS):
            return False
        suffix = document.path.suffix.lower()
        return suffix == document.source.suffix == default_suffix(suffix) and not is_sample(document.path)

    def save_and_return(self) -> None:
        """Replace the opened photo with the result and quit, as a photo manager that handed it over expects."""

        def replace() -> None:
            document, state = self.document, self.document.state

            def saved(_: object) -> None:
                document.mark_saved(state)
                self.parent.close()

            self._replace_original(Export(), saved, confirmed=False)

        self.workspace.after_work(replace)

    def show_replaced(self) -> None:
        self.workspace.hint(f"Replaced files are in {replaced.folder()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(replaced.folder()))

    def _replace_original(self, export: Export, done: Callable[[list[str]], object], confirmed: bool) -> None:
        document = self.document
        path, source, state = document.path, document.source, document.state
        assert path
        sample = state.preview(state.box, 256)
        edit = Edit(placement=state.placement, **export.choices)
        lost = losses_in_place(sample, source, format_for(path, source), edit, state.box)
        dangers = []
        if document.changed_on_disk(path):
            dangers.append(f"Another program may have changed {path.name} since it was opened.")
        if lost:
            dangers.append(f"In replacing it, {'; '.join(lost)}.")
        answer: str | None = REPLACE
        if dangers or not confirmed:
            question = " ".join([f"Replace {path.name} with the result?", *dangers, KEPT])
            answer = messages.ask(self.parent, question, *((COPY, REPLACE) if dangers else (REPLACE, COPY)))
        if answer == COPY:
            self.export()
        elif answer and self.workspace.document is document:
            self.write(path, export, done)

    def write(self, path: Path, export: Export, done: Callable[[list[str]], object]) -> None:
        document = self.document

        def written(dropped: list[str]) -> None:
            document.note_on_disk(path)
            done(dropped)

        self.workspace.run(
            f"Saving {path.name}", partial(_flatten_to, path, document.source, document.state, export), written
        )

    def _save_to(self, path: Path, then: Callable[[], object]) -> None:
        document = self.document
        source = document.source
        state = document.state
        changed = document.changed_on_disk(path)
        if changed and path == document.project:
            question = f"Another program has changed {path.name} since it was opened or saved. {KEPT}"
            if (answer := messages.ask(self.parent, question, COPY, REPLACE)) != REPLACE:
                if answer:
                    self.save_as(then, copy=True)
                return

        def job() -> None:
            if changed or path != document.project:
                check_writable(path)
                replaced.keep(path)
            save_document(path, source, state)

        def saved(_: None) -> None:
            document.project = path
            document.note_on_disk(path)
            document.mark_saved(state)
            remember("files", str(path))
            self.workspace.hint(f"Saved {path}")
            then()

        self.workspace.run(f"Saving {path.name}", job, saved)

    def _suggest(self, ending: str) -> Path:
        path = self.document.path
        folder = path.parent if path and not is_sample(path) else working_folder()
        return folder / f"{path.stem if path else 'untitled'}{ending}"


def _flatten_to(path: Path, source: Source, state: State, export: Export) -> list[str]:
    check_writable(path)
    replaced.keep(path)
    return write_photo(path, state.flattened(), source, edit_of(state, export))
