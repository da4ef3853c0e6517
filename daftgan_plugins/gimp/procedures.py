"""The two procedures that GIMP shows under Filters > DAFT-GAN, and that scripts can call."""

from __future__ import annotations

import sys
from contextlib import closing
from dataclasses import replace

from gi.repository import Gegl, Gimp, GLib, GObject

from ..fill import FINDABLE, MOST_SEED, MOST_VARIANTS, Choices, Fill
from ..program import PlugInError, Program, find_command
from .picture import LayerPicture

FILL = "plug-in-daftgan-fill"
REMOVE = "plug-in-daftgan-remove"
LABELS = {FILL: "_Fill Selection...", REMOVE: "Find and _Remove..."}
PURPOSES = {
    FILL: "Fill the selection with background, or with what a prompt describes",
    REMOVE: "Find people, wires, dust or text, and remove them",
}
RESULT = "The result is a new layer with a mask, above the selected one."
IDLE_SECONDS = 0.1


def main() -> None:
    Gimp.main(DaftganPlugIn.__gtype__, sys.argv)


class DaftganPlugIn(Gimp.PlugIn):
    def do_set_i18n(self, name: str) -> bool:
        return False

    def do_query_procedures(self) -> list[str]:
        return [FILL, REMOVE]

    def do_create_procedure(self, name: str) -> Gimp.Procedure:
        procedure = Gimp.ImageProcedure.new(self, name, Gimp.PDBProcType.PLUGIN, run, None)
        # Offered for everything, since a message says more than a greyed menu item.
        procedure.set_image_types("*")
        any_layers = Gimp.ProcedureSensitivityMask.DRAWABLE | Gimp.ProcedureSensitivityMask.DRAWABLES
        procedure.set_sensitivity_mask(any_layers)
        procedure.set_menu_label(LABELS[name])
        procedure.add_menu_path("<Image>/Filters/DAFT-GAN")
        procedure.set_documentation(PURPOSES[name], RESULT, None)
        procedure.set_attribution("The DAFT-GAN Editor project", "MIT licence", "2027")
        _add_arguments(procedure)
        return procedure


def _add_arguments(procedure: Gimp.Procedure) -> None:
    """Each is named after its field in `Choices`."""
    flags = GObject.ParamFlags.READWRITE
    text, number, switch = procedure.add_string_argument, procedure.add_int_argument, procedure.add_boolean_argument
    if procedure.get_name() == FILL:
        text("prompt", "_Prompt", "What to put there. Leave it empty to continue the background", "", flags)
    else:
        text("remove", "_What to remove", f"Such as {', '.join(FINDABLE)}", FINDABLE[0], flags)
    number("seed", "S_eed", "Another seed gives another variant", 0, MOST_SEED, 0, flags)
    number("variants", "_Variants", "How many layers to make. Only the first is shown", 1, MOST_VARIANTS, 1, flags)
    switch("fringe", "Take in the _fringe", "Also fill an object's blurred edge, just outside the mask", True, flags)
    text("model", "_Model", "Empty for the built-in model; or lama, migan, a file or a folder", "", flags)
    switch("download", "_Download missing models", "Fetch a model that is needed, from huggingface.co", False, flags)
    procedure.add_layer_return_value("layer", "Layer", "The first variant; none if nothing was found", True, flags)


def run(
    procedure: Gimp.Procedure,
    mode: Gimp.RunMode,
    image: Gimp.Image,
    drawables: list[Gimp.Drawable],
    config: Gimp.ProcedureConfig,
    data: None,
) -> Gimp.ValueArray:
    """For Repeat, GIMP has already put the last values into `config`."""
    Gegl.init(None)
    try:
        picture = LayerPicture(image, drawables)
        with closing(_start_program()) as program:  # it gets ready while the dialog is open
            if mode == Gimp.RunMode.INTERACTIVE:
                from .dialog import ask  # it loads GTK, which a script has no use for

                if not ask(procedure, config):
                    return procedure.new_return_values(Gimp.PDBStatusType.CANCEL, GLib.Error())
                picture = _picture_now(image)
            layer = _fill(program, picture, _choices(procedure, config))
    except PlugInError as error:
        return procedure.new_return_values(Gimp.PDBStatusType.EXECUTION_ERROR, GLib.Error(str(error)))
    values = procedure.new_return_values(Gimp.PDBStatusType.SUCCESS, GLib.Error())
    values.remove(1)
    values.insert(1, GObject.Value(Gimp.Layer, layer))
    return values


def _start_program() -> Program:
    command = find_command()
    if command is None:
        raise PlugInError('The daftgan program was not found. Install DAFT-GAN Editor, and run "daftgan plug-in gimp".')
    return Program(command)


def _picture_now(image: Gimp.Image) -> LayerPicture:
    """The selection and the layers can be changed while the dialog is open."""
    if not image.is_valid():
        raise PlugInError("The image was closed.")
    return LayerPicture(image, image.get_selected_drawables())


def _choices(procedure: Gimp.Procedure, config: Gimp.ProcedureConfig) -> Choices:
    names = [argument.name for argument in procedure.get_arguments() if argument.name in Choices.__annotations__]
    choices = Choices(**{name: config.get_property(name) for name in names})
    # A script may pass no text at all.
    remove = (choices.remove or "") if procedure.get_name() == REMOVE else None
    return replace(choices, prompt=choices.prompt or "", remove=remove, model=choices.model or "")


def _fill(program: Program, picture: LayerPicture, choices: Choices) -> Gimp.Layer | None:
    """GIMP cancels by killing this process. The program then stops too, since its input has closed."""
    Gimp.progress_init("Finding and removing" if choices.remove else "Filling the selection")
    fill = Fill(program, picture, choices)
    try:
        while not fill.finished:
            if not fill.advance(IDLE_SECONDS):
                picture.release()
            Gimp.progress_update(fill.share)
    finally:
        picture.release()
        Gimp.progress_end()
    layer = picture.add_layers(fill.variants) if fill.variants else None
    Gimp.displays_flush()
    if fill.notices:
        Gimp.message("\n".join(fill.notices))
    return layer
