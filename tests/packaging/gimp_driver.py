"""Runs inside real GIMP. It calls the plug-in as a script would, and writes down what happened."""

import json
import os
from pathlib import Path

import gi

gi.require_versions({"Babl": "0.1", "Gegl": "0.4", "Gimp": "3.0"})
from gi.repository import Babl, Gegl, Gimp  # noqa: E402

FOLDER = Path(os.environ["DRIVER_FOLDER"])
PLAN = json.loads((FOLDER / "plan.json").read_text())
RECORD = Path(Gimp.directory(), "plug-ins", "daftgan-fill", "daftgan_plugins", "program.json")
seen = {}
Gegl.init(None)


def whole(drawable):
    return Gegl.Rectangle.new(0, 0, drawable.get_width(), drawable.get_height())


def pixels(drawable):
    return drawable.get_buffer().get(whole(drawable), 1.0, None, Gegl.AbyssPolicy.NONE)


def shown(image):
    layer = Gimp.Layer.new_from_visible(image, image, "shown")
    data = pixels(layer)
    layer.delete()
    return data


def select(image, box):
    top, left, bottom, right = box
    image.select_rectangle(Gimp.ChannelOps.REPLACE, left, top, right - left, bottom - top)


def opened(name):
    case = PLAN["pictures"][name]
    base = getattr(Gimp.ImageBaseType, case["base"])
    image = Gimp.Image.new_with_precision(*case["canvas"], base, getattr(Gimp.Precision, case["precision"]))
    if case["profile"]:
        image.set_color_profile(Gimp.ColorProfile.new_from_icc_profile(bytes.fromhex(case["profile"])))
    kind = getattr(Gimp.ImageType, case["kind"])
    layer = Gimp.Layer.new(image, "photo", *case["size"], kind, 100, Gimp.LayerMode.NORMAL)
    buffer = layer.get_buffer()
    buffer.set(whole(layer), Babl.get_name(layer.get_format()), (FOLDER / f"{name}.in").read_bytes())
    buffer.flush()
    layer.set_offsets(*case["offset"])
    image.insert_layer(layer, None, 0)
    select(image, PLAN["selection"])
    return image, layer


def call(name, image, drawables=None, procedure="fill", **arguments):
    procedure = Gimp.get_pdb().lookup_procedure(f"plug-in-daftgan-{procedure}")
    config = procedure.create_config()
    config.set_property("run-mode", Gimp.RunMode.NONINTERACTIVE)
    config.set_property("image", image)
    config.set_core_object_array("drawables", drawables or image.get_selected_drawables())
    for key, value in arguments.items():
        config.set_property(key, value)
    image.clean_all()
    images = len(Gimp.get_images())
    result = procedure.run(config)
    worked = result.index(0) == Gimp.PDBStatusType.SUCCESS
    seen[name] = {
        "error": None if worked else result.index(1),
        "returned": worked and result.index(1) and result.index(1).get_name(),
        "layers": [[layer.get_name(), layer.get_visible(), bool(layer.get_mask())] for layer in image.get_layers()],
        "changed": image.is_dirty(),
        "images left over": len(Gimp.get_images()) - images,
    }
    (FOLDER / f"{name}.out").write_bytes(shown(image))


for name, case in PLAN["pictures"].items():
    image, layer = opened(name)
    (FOLDER / f"{name}.before").write_bytes(shown(image))
    call(name, image, **case["arguments"])
    seen[name]["photo kept"] = pixels(layer) == pixels(opened(name)[1])
    image.remove_layer(layer)
    (FOLDER / f"{name}.alone").write_bytes(shown(image))

image, layer = opened("8 bits")
note = Gimp.Layer.new(image, "note", 300, 100, Gimp.ImageType.RGB_IMAGE, 100, Gimp.LayerMode.NORMAL)
note.fill(Gimp.FillType.WHITE)
image.insert_layer(note, None, 0)
call("first of two", image, [layer])
select(image, PLAN["second selection"])
call("second of two", image, seed=1, variants=2)
note.set_visible(False)
(FOLDER / "two fills.out").write_bytes(shown(image))

image, layer = opened("8 bits")
Gimp.Selection.none(image)  # or the effect would apply only there
layer.append_filter(Gimp.DrawableFilter.new(layer, "gegl:invert-gamma", "negative"))
empty = Gimp.Layer.new(image, "empty", 330, 260, Gimp.ImageType.RGBA_IMAGE, 100, Gimp.LayerMode.NORMAL)
image.insert_layer(empty, None, 0)
(FOLDER / "effect.before").write_bytes(shown(image))
select(image, PLAN["selection"])
call("effect", image, [empty])

image, layer = opened("wires")
Gimp.Selection.none(image)
call("all wires", image, procedure="remove", remove="wires")
call("no wires left", image, procedure="remove", remove="wires")

image, layer = opened("offset")
select(image, [0, 0, 5, 5])
call("beside the layer", image)
image, layer = opened("8 bits")
call("unknown word", image, procedure="remove", remove="pepole")
call("channel", image, [Gimp.Selection.save(image)])
for name, command in PLAN["broken programs"].items():
    working = RECORD.read_text()
    RECORD.write_text(json.dumps(command))
    call(name, image, [layer])
    RECORD.write_text(working)
Gimp.Selection.none(image)
call("no selection", image, [layer])
image.convert_indexed(Gimp.ConvertDitherType.NONE, Gimp.ConvertPaletteType.WEB, 0, False, False, "")
call("indexed", image, [layer])

(FOLDER / "seen.json").write_text(json.dumps(seen))
