"""Where the editor keeps its own files."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from daftgan_core import resources, system

MODEL_FOLDER = "segment_anything"
"""The setting's stored name. It exists once the user has been asked about that model."""


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "daftgan", "editor")


def remembered(key: str) -> list[str]:
    stored = settings().value(key, [], list)
    return [str(item) for item in stored] if isinstance(stored, list) else []


def remember(key: str, item: str, most: int = 10) -> None:
    """Put `item` first in a list of recent ones."""
    settings().setValue(key, [item, *(other for other in remembered(key) if other != item)][:most])


def data_folder(*parts: str) -> Path:
    folder = system.data_folder().joinpath(*parts)
    folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds copies of photos
    return folder


def model_folder() -> Path | None:
    """The user's own folder of models, if one was chosen."""
    return Path(name) if (name := str(settings().value(MODEL_FOLDER, ""))) else None


def set_model_folder(folder: Path | None) -> None:
    settings().setValue(MODEL_FOLDER, str(folder or ""))


def log_file() -> Path:
    return data_folder() / "editor.log"


def working_folder() -> Path:
    """Where the user last opened a photo."""
    pictures = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation))
    return next(p for p in (Path(str(settings().value("folder", pictures))), Path.home(), Path()) if p.is_dir())


def is_sample(path: Path) -> bool:
    return path.is_relative_to(resources.FOLDER)
