# One folder with both programs. It takes whichever torch is installed, so this makes the CUDA bundle too.
import sys
from importlib import metadata

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from daftgan_core import __version__, resources
from daftgan_core.cli.doctor import LIBRARIES
from daftgan_plugins import contents

# Qt's translations and the libraries that only its web, QML and embedded parts use; torch's tests and headers.
UNUSED = ("Qt/translations/", "Qt6Qml", "Qt6Quick", "Qt6Pdf", "Qt6VirtualKeyboard", "Qt6EglFS", "egldeviceintegrations")
UNUSED += ("libqgtk3", "libqeglfs", "libqvnc", "libqlinuxfb", "torch/include/", "torch/test/", "torch/bin/protoc", "torch/bin/test_", "StoreTest")

# transformers has hundreds of models, and imports them by name.
MODELS = ("auto", "detr", "resnet", "sam2")
TRANSFORMERS = [name for model in MODELS for name in collect_submodules(f"transformers.models.{model}")]

analysis = Analysis(
    ["launch.py"],
    datas=[
        (str(resources.FOLDER), "daftgan_core/data"),
        (str(contents.SOURCE), "daftgan_plugins"),  # as source, which "daftgan plug-in" copies
        *collect_data_files("rapidocr", includes=["models/PP-OCR*.onnx"]),  # only its networks are used
        *copy_metadata("transformers", recursive=True),
        *(entry for name in LIBRARIES.split() if any(metadata.distributions(name=name)) for entry in copy_metadata(name)),
    ],
    hiddenimports=[*collect_submodules("daftgan_core"), *collect_submodules("imagecodecs"), *TRANSFORMERS, "rapidocr"],
    module_collection_mode={"transformers": "py"},  # it lists its own models by reading their source
    # "kernels" is the package through which transformers would fetch GPU code.
    excludes="rapidocr.main readline hf_xet kernels tkinter matplotlib scipy skimage pandas diffusers distributed dask pytest hypothesis mypy IPython".split(),
)


def needed(entries):
    return [entry for entry in entries if not any(part in entry[0].replace("\\", "/") for part in UNUSED)]


code, icon = PYZ(analysis.pure), str(resources.ICON) if sys.platform != "linux" else None
programs = [
    EXE(code, analysis.scripts, [("X utf8", None, "OPTION")], exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("daftgan-editor", False), ("daftgan", True))
]
folder = COLLECT(*programs, needed(analysis.binaries), needed(analysis.datas), name="daftgan")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="DAFT-GAN Editor.app",
        icon=icon,
        version=__version__,
        bundle_identifier="daftgan.editor",
        info_plist={
            "CFBundleExecutable": "daftgan-editor",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [{"CFBundleTypeRole": "Editor", "LSHandlerRank": "Alternate", "LSItemContentTypes": ["public.image"]}],
        },
    )
