"""The open document. Only the GUI thread touches it, and every lasting change goes through `edit`."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from daftgan_core.document.history import History
from daftgan_core.document.state import Layer, State
from daftgan_core.formats.source import Source
from daftgan_core.formats.stamps import stamp


class Document(QObject):
    shown_changed = Signal()
    """What the canvas should draw changed, perhaps only for now."""
    edited = Signal()
    """The history, the active layer or the saved mark changed."""

    def __init__(self, source: Source, state: State, path: Path | None, project: Path | None = None) -> None:
        """`path` is the file it came from, and `project` where Save writes without asking."""
        super().__init__()
        self.source = source
        self.path = path
        self.project = project
        self.on_disk: dict[Path, str | None] = {}
        """The stamp of each file, from when it was read or written."""
        self.history = History(state)
        self._saved: State | None = state
        self.exported: State | None = None
        self._preview: State | None = None
        self._active = state.layers[-1].identity if state.layers else None
        self._end_gesture: Callable[[], None] | None = None
        self._waiting: list[Callable[[], None]] = []

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def shown(self) -> State:
        return self._preview or self.state

    @property
    def modified(self) -> bool:
        return self.state is not self._saved

    @property
    def is_written(self) -> bool:
        """Whether it is saved or, if it has no project to keep up to date, exported as it is now."""
        return not self.modified or (
            self.project is None and self.exported is not None and self.exported.layers == self.state.layers
        )

    @property
    def name(self) -> str:
        path = self.project or self.path
        return path.name if path else "Untitled"

    @property
    def active(self) -> Layer | None:
        return self.state.find(self._active) or (self.state.layers[-1] if self.state.layers else None)

    def activate(self, identity: int) -> None:
        self._active = identity
        self.edited.emit()

    def mark_saved(self, state: State | None) -> None:
        self._saved = state
        self.edited.emit()

    def note_on_disk(self, path: Path) -> None:
        self.on_disk[path] = stamp(path)

    def changed_on_disk(self, path: Path) -> bool:
        return path in self.on_disk and stamp(path) not in (None, self.on_disk[path])

    def edit(self, label: str, change: Callable[[State], State], amend: bool = False) -> None:
        """Record `change` as one undoable step. A layer that it adds becomes the active one."""
        self.settle()
        old = self.state
        new = change(self.state)
        if any(getattr(new, name) != getattr(old, name) for name in ("layers", "mask", "source", "sketch", "keep")):
            self.history.push(label, new, amend)
            self._active = next((x.identity for x in new.layers[::-1] if not old.find(x.identity)), self._active)
        self._announce()

    def go_to(self, position: int) -> None:
        self.settle()
        self.history.go_to(position)
        self._announce()

    def step(self, steps: int) -> None:
        self.settle()
        self.go_to(self.history.position + steps)

    def preview(self, state: State | None) -> None:
        self._preview = state
        self.shown_changed.emit()

    @property
    def in_gesture(self) -> bool:
        return self._end_gesture is not None

    def begin_gesture(self, end: Callable[[], None]) -> None:
        """Start a stroke, which `end` records. Any other edit ends it first."""
        self.settle()
        self._end_gesture = end

    def settle(self) -> None:
        end, self._end_gesture = self._end_gesture, None
        if end:
            end()
            while self._waiting:
                self._waiting.pop(0)()

    def when_settled(self, call: Callable[[], None]) -> None:
        """Hold a result back until the pen lifts."""
        if self.in_gesture:
            self._waiting.append(call)
        else:
            call()

    def _announce(self) -> None:
        self.preview(None)
        self.edited.emit()
