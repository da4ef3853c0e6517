"""Installing the plug-ins into the user's own GIMP and Krita folders."""

import os
import re
import shutil
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from daftgan_core.errors import DaftganError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.system import own_command
from daftgan_plugins import contents

_EXECUTABLE = 0o755


class Host(ABC):
    title: str
    menu: str
    """Where the user finds the plug-in."""

    @abstractmethod
    def folders(self) -> list[Path]:
        """Where its plug-ins go. Raises `DaftganError` if that is not known."""

    @abstractmethod
    def files(self) -> dict[str, str]: ...

    def install(self, folder: Path) -> None:
        """An older version goes first, since its files may have other names."""
        self.remove(folder)
        try:
            for name, text in self.files().items():
                path = folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
                if text.startswith("#!"):
                    path.chmod(_EXECUTABLE)
        except OSError as error:
            raise DaftganError(f"{folder}: cannot be written: {error.strerror}") from error

    def remove(self, folder: Path) -> bool:
        """Return whether the plug-in was there."""
        ours = {folder / Path(name).parts[0] for name in self.files()}
        present = [path for path in ours if os.path.lexists(path)]
        try:
            for path in present:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        except OSError as error:
            raise DaftganError(f"{error.filename}: cannot be removed: {error.strerror}") from error
        return bool(present)


class Gimp(Host):
    title = "GIMP"
    menu = "Filters > DAFT-GAN"

    def folders(self) -> list[Path]:
        """Each version 3.x has its own. None is made: GIMP would then skip taking over the user's older settings."""
        if chosen := os.environ.get("GIMP3_DIRECTORY"):
            profiles = [Path.home() / chosen]
        else:
            profiles = sorted(user_config_path("GIMP", appauthor=False, roaming=True).glob("3.[0-9]*"))
        folders = [profile / "plug-ins" for profile in profiles if profile.is_dir()]
        if not folders:
            raise DaftganError(
                "GIMP 3 has no folder for this user: start it once, or give --folder one of those under "
                "Edit > Preferences > Folders > Plug-ins"
            )
        return folders

    def files(self) -> dict[str, str]:
        return contents.gimp_files(own_command())


class Krita(Host):
    title = "Krita"
    menu = "Settings > Dockers > DAFT-GAN Fill"

    def folders(self) -> list[Path]:
        moved = re.search(r"^ResourceDirectory=(.+?)\s*$", self._settings(), re.MULTILINE)
        resources = Path(moved[1]) if moved else user_data_path("krita", appauthor=False, roaming=True)
        return [resources / "pykrita"]

    def files(self) -> dict[str, str]:
        return contents.krita_files(own_command())

    def install(self, folder: Path) -> None:
        """Krita loads only the plug-ins that its settings enable."""
        super().install(folder)
        key = f"enable_{contents.KRITA_NAME}="
        lines = [line for line in self._settings().split("\n") if not line.startswith(key)]
        if "[python]" not in lines:
            lines += ["[python]", ""]
        lines.insert(lines.index("[python]") + 1, f"{key}true")
        self._settings_file.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(self._settings_file, "\n".join(lines).encode(errors="surrogateescape"))

    @property
    def _settings_file(self) -> Path:
        return (Path.home() / "Library" / "Preferences" if sys.platform == "darwin" else user_config_path()) / "kritarc"

    def _settings(self) -> str:
        path = self._settings_file
        return path.read_text(encoding="utf-8", errors="surrogateescape") if path.exists() else ""


HOSTS = {"gimp": Gimp(), "krita": Krita()}
