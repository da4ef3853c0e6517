"""Finding people, things, wires, lettering and damage."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QWidget

from daftgan_core.document.state import State
from daftgan_core.errors import InputError
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.damage.survey import survey
from daftgan_core.selection.finder import Finder, check_extras, wire_at
from daftgan_core.selection.marks import DAMAGE
from daftgan_core.selection.things.finding import Findings
from daftgan_core.selection.things.found import Found
from daftgan_core.selection.things.kinds import LABELS
from daftgan_core.selection.things.words import Wanted, read_words
from daftgan_editor.commands.base import Commands
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.downloading import offer_download
from daftgan_editor.dialogs.progress import run_with_progress
from daftgan_editor.places import model_folder, remember, remembered
from daftgan_editor.tools.finding import Review
from daftgan_editor.workspace.workspace import Workspace

USUAL = ("background people", "people", "cars and bicycles", "vehicles", "animals", "wires")
MARKS = ("dust and scratches", "text", "date stamp", "caption")


class FindCommands(Commands):
    def __init__(self, workspace: Workspace, parent: QWidget, review: Review, actions: dict[str, QAction]) -> None:
        super().__init__(workspace, parent)
        self._review = review
        self._review_action = actions["review_finds"]

    def find(self) -> None:
        offered = dict.fromkeys([*remembered("finds"), *USUAL, *MARKS, *sorted(filter(None, LABELS))])
        words, accepted = QInputDialog.getItem(self.parent, "Find", "What to mask:", list(offered))
        if accepted and self.find_named(words):
            remember("finds", words, 5)

    def find_wires(self) -> None:
        self.find_named("wires")

    def find_dust(self) -> None:
        self.find_named("dust and scratches")

    def find_text(self) -> None:
        self.find_named("text")

    def find_named(self, words: str) -> bool:
        """Return whether the words name something that can be found."""
        try:
            wanted = read_words(words)
            check_extras(wanted)
        except InputError as error:
            messages.tell(self.parent, messages.sentence(str(error)))
            return False
        search = partial(self._search, wanted)
        if missing := Finder(model_folder()).missing(wanted):
            offer_download(self.parent, self.workspace, missing, "Finding things by name", search)
        else:
            search()
        return True

    def trace_wire(self, point: tuple[float, float], snap: float) -> None:
        state = self.document.state

        def traced(wire: Found | None) -> None:
            if wire is None:
                self.workspace.hint("No wire was found there. Click where it stands out, or use the Curve tool.")
            else:
                self.document.edit("Trace wire", lambda s: replace(s, mask=s.mask.painted(wire.box, wire.mask)))

        if (Box(0, 0, 1, 1).moved(int(point[1]), int(point[0])) & state.box).area:
            selector = self.workspace.selector
            selector.worker.submit(
                lambda: wire_at(selector.whole_picture(state), state.box, point, snap, Control()),
                self._if_unchanged(traced),
                self.workspace.hint,
                selector.go_on,
            )

    def _search(self, wanted: Wanted) -> None:
        if self.workspace.document is None:
            return
        state = self.document.state
        finder = Finder(model_folder(), self.workspace.filler.device)
        notes = list(wanted.notes)
        selector = self.workspace.selector
        infrared = self.document.source.infrared

        def look(control: Control) -> tuple[Findings, Candidates | None]:
            findings, damage = Findings([], []), None
            if wanted.kinds - DAMAGE:
                findings = finder.find(selector.whole_picture(state), state.box, wanted, control)
            if wanted.kinds & DAMAGE:
                damage = survey(state.flattened(), _on_canvas(infrared, state), wanted.kinds, control)
            return findings, damage

        def found(result: tuple[Findings, Candidates | None]) -> None:
            findings, damage = result
            said = ["Nothing of that kind was found."]
            if findings.found or damage:
                count = self._review.propose(self.document, findings, damage, wanted.kinds)
                self._review_action.trigger()
                said = [f"{count:,} found.", self._review.tip]
                if findings.kept:
                    said.append("Those in blue are kept.")
            self.workspace.hint(" ".join([*said, *map(messages.sentence, notes)]))

        run_with_progress(
            self.parent, selector.worker, "Looking", look, self._if_unchanged(found), notes.append, selector.go_on
        )

    def _if_unchanged(self, use: Callable[..., None]) -> Callable[[object], None]:
        """What was found on one canvas means nothing on another."""
        document, frame = self.document, self.document.state.frame

        def check(result: object) -> None:
            if self.workspace.document is document and document.state.frame == frame:
                use(result)

        return lambda result: document.when_settled(partial(check, result))


def _on_canvas(infrared: np.ndarray | None, state: State) -> np.ndarray | None:
    """Cropped, turned and scaled as the photo has been."""
    if infrared is None or not (state.placement.bounds(Box.of(infrared)) & state.box).area:
        return None
    return state.placement.sample(lambda box: infrared[box.slices], Box.of(infrared), state.box)
