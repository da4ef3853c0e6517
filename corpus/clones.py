"""The git repositories that the photos came from. A photo's file is named by the first 12 digits of its blob."""

import subprocess
from pathlib import Path, PurePosixPath


class Clones:
    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, PurePosixPath] = {}
        self._homes: dict[str, Path] = {}
        for clone in (head.parent for head in (*folder.glob("*/HEAD"), *folder.glob("*/*/HEAD"))):
            for line in _git(clone, "rev-list", "--all", "--objects", "--missing=allow-any").decode().splitlines():
                self.paths[line[:12]] = PurePosixPath(line[41:])
                self._homes[line[:12]] = clone
        if not self.paths:
            raise SystemExit(f"{folder}: holds no git repositories")

    def read(self, blob: str) -> bytes:
        return _git(self._homes[blob], "cat-file", "blob", blob)


def _git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "--git-dir", clone, *arguments], check=True, capture_output=True).stdout
