"""Every command's label, icon and shortcut, in menu order. `None` is a separator."""

from collections.abc import Container
from typing import NamedTuple

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QAction, QActionGroup, QKeySequence

WINDOW_SIZE = QSize(1366, 860)


class Command(NamedTuple):
    name: str
    """Of the method that runs it, in `commands`; or of a tool in the toolbox."""
    label: str
    keys: str = ""
    """Shortcuts, separated by spaces."""
    icon: str = ""
    needs_document: bool = True
    checkable: bool = False


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("open", "&Open…", "Ctrl+O", "folder-open-outline", needs_document=False),
        Command("previous_photo", "Pre&vious Photo in Folder", "PgUp"),
        Command("next_photo", "&Next Photo in Folder", "PgDown"),
        None,
        Command("save", "&Save Project", "Ctrl+S", "content-save-outline"),
        Command("save_as", "Save Project &As…", "Ctrl+Shift+S"),
        Command("export", "&Export…", "Ctrl+Shift+E", "export"),
        Command("save_and_return", "Save and Re&turn", "Ctrl+Alt+S"),
        Command("show_replaced", "Show Rep&laced Files", needs_document=False),
        Command("recover", "Recover &Unsaved Work…", needs_document=False),
        None,
        Command("batch", "&Batch…", "Ctrl+B", needs_document=False),
        None,
        Command("close", "&Close", "Ctrl+W"),
        Command("quit", "&Quit", "Ctrl+Q", needs_document=False),
    ],
    "&Edit": [
        Command("undo", "&Undo", "Ctrl+Z", "undo"),
        Command("redo", "&Redo", "Ctrl+Shift+Z Ctrl+Y", "redo"),
        None,
        Command("copy", "&Copy Picture", "Ctrl+C"),
        Command("paste", "&Paste as Layer", "Ctrl+V", needs_document=False),
    ],
    "I&mage": [
        Command("straighten", "&Straighten"),
        Command("extend_canvas", "&Extend Canvas", "Ctrl+Alt+C"),
        Command("resize_image", "Resi&ze…", "Ctrl+Alt+I"),
        None,
        Command("rotate_right", "Rotate &Right"),
        Command("rotate_left", "Rotate &Left"),
        Command("flip_across", "Flip &Horizontally"),
        Command("flip_down", "Flip &Vertically"),
    ],
    "&Tools": [
        Command("brush", "Mask &Brush", "B", "brush"),
        Command("eraser", "Mask &Eraser", "E", "eraser"),
        Command("select_object", "Select &Object", "W", "select-search"),
        Command("lasso", "&Lasso", "L", "lasso"),
        Command("rectangle", "&Rectangle", "M", "select"),
        Command("ellipse", "Ell&ipse", "Shift+M", "selection-ellipse"),
        Command("curve", "C&urve", "P", "vector-curve"),
        Command("trace", "Trace &Wire", "Shift+W", "transmission-tower"),
        Command("review_finds", "Review Fin&ds"),
        Command("sketch", "S&ketch", "K", "palette"),
        None,
        Command("spot_heal", "&Spot Heal", "J", "bandage"),
        Command("clone", "&Clone", "S", "stamper"),
        Command("heal", "&Heal", "Shift+J", "brush-variant"),
        Command("patch", "&Patch", "Shift+P", "texture-box"),
        Command("move_masked", "Mo&ve Masked Object", "Shift+V", "select-drag"),
        None,
        Command("crop", "Crop a&nd Extend", "C", "crop"),
        Command("transform", "Trans&form Layer", "V Ctrl+T", "cursor-move"),
        Command("erase_layer", "Er&ase Layer", "Shift+E", "eraser-variant"),
        Command("restore_layer", "Res&tore Layer", "Shift+R", "backup-restore"),
        None,
        Command("smaller_brush", "S&maller Brush", "["),
        Command("larger_brush", "Lar&ger Brush", "]"),
    ],
    "Mas&k": [
        Command("find", "Fin&d…", "Ctrl+F"),
        Command("find_wires", "Find &Wires"),
        Command("find_dust", "Find Dus&t and Scratches"),
        Command("find_text", "Find Te&xt"),
        None,
        Command("invert_mask", "&Invert", "Ctrl+Shift+I"),
        Command("clear_mask", "&Clear", "Ctrl+D"),
        Command("grow_mask", "&Grow…"),
        Command("shrink_mask", "Shri&nk…"),
        Command("feather_mask", "&Feather…", "Shift+F6"),
        Command("clear_sketch", "Clear S&ketch"),
        Command("clear_keep", "Clear Ke&pt Area"),
        None,
        Command("hide_mask", "&Hide", "Ctrl+H", checkable=True),
        Command("mask_overlay", "&Overlay Colour and Opacity…", needs_document=False),
        None,
        Command("load_mask", "&Load…"),
        Command("save_mask", "&Save…"),
        None,
        Command("find_dust_in_folder", "Find Sensor Dust &Across the Folder"),
        Command("batch_with_mask", "&Batch with This Mask…"),
        None,
        Command("set_up_selection", "Set &Up Click to Select…", needs_document=False),
    ],
    "F&ill": [
        Command("fill", "&Fill", "Ctrl+Return Ctrl+Enter"),
        Command("more_variants", "&More Variants", "Ctrl+Shift+Return"),
        Command("previous_variant", "Pre&vious Variant", ","),
        Command("next_variant", "&Next Variant", "."),
        Command("cancel_fill", "&Cancel Fill", "Esc"),
        Command("edit_prompt", "Edit &Prompt", "Ctrl+L"),
        Command("fill_from_layer", "Fill from This &Layer"),
        None,
        Command("take_fringe", "&Take In the Fringe", needs_document=False, checkable=True),
        Command("wrap_edges", "&Wrap Around the Edges", checkable=True),
        None,
        Command("show_models", "M&odels…", needs_document=False),
    ],
    "&Layer": [
        Command("fill_again", "Fill &Again", "Ctrl+R", "refresh"),
        Command("reuse_fill", "Reuse Mask and &Prompt"),
        None,
        Command("copy_to_layer", "&Copy Masked Area to Layer", "Ctrl+Alt+J"),
        Command("cut_to_layer", "Cu&t Masked Area to Layer", "Ctrl+Shift+J"),
        None,
        Command("adjust_layer", "Ad&just…", "Ctrl+U", "tune-variant"),
        Command("match_surroundings", "Match the &Surroundings"),
        Command("flip_layer_across", "Flip &Horizontally"),
        Command("flip_layer_down", "Flip &Vertically"),
        None,
        Command("rename_layer", "Re&name", "F2"),
        Command("duplicate_layer", "D&uplicate", "Ctrl+J", "content-duplicate"),
        Command("raise_layer", "&Raise", "Ctrl+]", "arrow-up"),
        Command("lower_layer", "&Lower", "Ctrl+[", "arrow-down"),
        Command("merge_down", "&Merge Down", "Ctrl+E", "arrow-collapse-down"),
        Command("delete_layer", "&Delete", "Shift+Del", "delete-outline"),
    ],
    "&View": [
        Command("zoom_in", "Zoom &In", "Ctrl++ Ctrl+=", "magnify-plus-outline"),
        Command("zoom_out", "Zoom &Out", "Ctrl+-", "magnify-minus-outline"),
        Command("fit", "&Fit to Window", "Ctrl+0", "fit-to-screen-outline"),
        Command("actual_size", "&100%", "Ctrl+1"),
        Command("split", "&Split Before and After", "Y", "compare", checkable=True),
        None,
        Command("dark_theme", "&Dark Theme", needs_document=False, checkable=True),
    ],
    "&Help": [
        Command("show_shortcuts", "&Shortcuts", "F1", needs_document=False),
        Command("show_log", "Show &Log", needs_document=False),
        Command("about", "&About", needs_document=False),
    ],
}

COMMANDS = {command.name: command for menu in MENUS.values() for command in menu if command}

TOOLBAR = ("open", "save", "export", None, "undo", "redo", None, "fit", "split", None)
LAYER_BUTTONS = (
    "fill_again",
    "adjust_layer",
    "duplicate_layer",
    "raise_layer",
    "lower_layer",
    "merge_down",
    "delete_layer",
)

GESTURES = {
    "Hold Space and drag, or drag the middle button": "Pan",
    "Wheel, or pinch": "Zoom at the cursor",
    "Hold \\": "Show the original",
    "Shift-click": "Draw a straight line",
    "Alt": "Swap adding and subtracting; with Clone, Heal or Sketch, pick from the photo",
    "Arrows, with Return held to paint": "Move the brush (Shift: by one pixel; Ctrl: pan)",
    "Arrows, with Crop or Transform": "Nudge by one pixel (Shift: by ten)",
}


def plain(label: str) -> str:
    return label.replace("&", "").removesuffix("…")


def make_actions(parent: QObject, tools: Container[str]) -> dict[str, QAction]:
    """Only one of the `tools` is ticked at a time."""
    group = QActionGroup(parent)
    made = {}
    for name, command in COMMANDS.items():
        made[name] = action = QAction(command.label, parent, checkable=command.checkable or name in tools)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
        action.setToolTip(plain(command.label) + (f" ({keys})" if keys else ""))
        if name in tools:
            group.addAction(action)
    return made


def shortcuts() -> list[tuple[str, str]]:
    """Keys and what they do, for the help window and the user guide."""
    keyed = [(menu, c) for menu, commands in MENUS.items() for c in commands if c and c.keys]
    return [
        *((" or ".join(c.keys.split()), f"{plain(menu)} > {plain(c.label)}") for menu, c in keyed),
        *GESTURES.items(),
    ]
