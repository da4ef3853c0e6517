"""Asking before a download."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from daftgan_core.downloads import store
from daftgan_core.downloads.published import Published
from daftgan_editor.dialogs import messages
from daftgan_editor.dialogs.progress import run_with_progress
from daftgan_editor.places import set_model_folder
from daftgan_editor.workspace.workspace import Workspace


def offer_download(
    parent: QWidget,
    workspace: Workspace,
    models: Sequence[Published],
    purpose: str,
    ready: Callable[[], object],
    ended: Callable[[], object] = tuple,
) -> None:
    """Call `ready` once the `models` are there, and `ended` after a download, however it went."""
    listed = "".join(f"\n    {model.description}, from {model.repository}" for model in models)
    question = f"{purpose} needs a download from huggingface.co:\n{listed}\n\nYour photos stay on this computer."
    answer = messages.ask(parent, question, "Download", "Choose a Folder…", refusal="Not Now")
    if answer == "Download":
        job = partial(store.download_all, models, None)
        run_with_progress(
            parent, workspace.download_thread, "Downloading", job, lambda _: ready(), workspace.hint, ended
        )
    elif answer and (name := QFileDialog.getExistingDirectory(parent, "The Folder That Has the Models")):
        if absent := [model.repository for model in models if not store.locate(model, Path(name))]:
            messages.tell(parent, f"{name} does not hold {' or '.join(absent)}.")
        else:
            set_model_folder(Path(name))
            ready()
