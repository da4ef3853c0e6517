"""The dialog. GIMP builds its fields from the procedure's arguments, and remembers their values."""

from gi.repository import Gimp, GimpUi

HINTS = {
    "prompt": "Leave the prompt empty to remove what is selected.\nOr try: red flower, make it blue.",
    "remove": "Such as people, background people, cars, wires, dust or text.\nA selection limits where.",
}
"""By the name of the dialog's first field."""


def ask(procedure: Gimp.Procedure, config: Gimp.ProcedureConfig) -> bool:
    """Return whether the user pressed OK. The values are then in `config`."""
    GimpUi.init("daftgan-fill")
    dialog = GimpUi.ProcedureDialog(procedure=procedure, config=config)
    words = next(name for name in HINTS if procedure.find_argument(name))
    dialog.get_label("hint", HINTS[words], False, False).set_xalign(0)
    dialog.fill([words, "hint", "seed", "variants", "fringe", "model", "download"])
    accepted = dialog.run()
    dialog.destroy()
    return accepted
