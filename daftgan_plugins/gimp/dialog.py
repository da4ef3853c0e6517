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
    title = procedure.get_menu_label().replace("_", "").rstrip(".")
    dialog = GimpUi.ProcedureDialog(procedure=procedure, config=config, title=title)
    words = next(name for name in HINTS if procedure.find_argument(name))
    words_entry, model_entry = (dialog.get_widget(name, GimpUi.LabelEntry).get_entry() for name in (words, "model"))
    model_entry.set_placeholder_text("Built in. Or: lama, migan, a file")
    dialog.get_label("hint", HINTS[words], False, False).set_xalign(0)
    dialog.fill([words, "hint", "seed", "variants", "model", "download", "fringe"])
    words_entry.set_activates_default(True)
    words_entry.grab_focus()
    accepted = dialog.run()
    dialog.destroy()
    return accepted
