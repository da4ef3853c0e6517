"""The brush that paints rough colours for a fill to follow."""

from dataclasses import replace

from daftgan_core.document import mask_edits
from daftgan_core.document.mask_edits import Dab
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_editor.tools.base import Brush, Pointer
from daftgan_editor.workspace.document import Document


class SketchBrush(Brush):
    uses = ("size", "colour", "pick", "subtract")
    tip = "Alt-click a colour in the photo, paint rough shapes and lines inside the mask, then fill."

    def begin(self, document: Document, pointer: Pointer) -> bool:
        self._state = document.state
        if not self.picks(pointer):
            return True
        x, y = map(int, pointer.point)
        if (box := Box(y - 2, x - 2, y + 3, x + 3) & self._state.box).area:
            red, green, blue = Photo(self._state.read(box), self._state.space).preview(1)[0, 0].tolist()
            self.options.colour = red, green, blue
            self.changed.emit()
        return False

    def paint(self, document: Document, start: Dab, end: Dab) -> None:
        colour = (0, 0, 0, 0) if self.options.subtract else (*self.options.colour, 255)
        self._state = replace(self._state, sketch=mask_edits.sketched(self._state.sketch, start, end, colour))
        document.preview(self._state)

    def end(self, document: Document) -> None:
        document.edit(self.label, lambda state: replace(state, sketch=self._state.sketch))
