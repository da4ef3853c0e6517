"""A second plug-in, which works the docker inside real Krita and writes down what happened."""

import json
import os
import time
import traceback
from pathlib import Path

from krita import Krita, Selection
from PyQt5.QtCore import QTimer

FOLDER, krita, seen = Path(os.environ["DRIVER_FOLDER"]), Krita.instance(), {}


def scenario():
    while not (krita.activeWindow() and krita.dockers()):
        yield
    docker = next(docker for docker in krita.dockers() if docker.objectName() == "daftgan_fill")

    def show(document, selected=True):
        krita.activeWindow().addView(document)
        krita.setActiveDocument(document)
        if selected:
            selection = Selection()
            selection.select(100, 80, 120, 110, 255)
            document.setSelection(selection)
        return document

    def filled():
        docker.fill.click()
        yield from settled()

    def settled():
        while docker.job:
            yield

    for name, model, selected in (("no selection", "RGBA", False), ("cmyk", "CMYKA", True)):
        show(krita.createDocument(300, 300, name, model, "U8", "", 72.0), selected)
        yield from filled()
        seen[name] = docker.message.text()

    docker.prompt.setText("red flower")
    docker.seed.setValue(5)
    docker.variants.setValue(2)
    for bits in (8, 16):
        document = show(krita.openDocument(str(FOLDER / f"{bits}.png")))
        yield from filled()
        document.waitForDone()
        (FOLDER / f"{bits}.raw").write_bytes(bytes(document.pixelData(0, 0, document.width(), document.height())))
        layers = [
            [n.name(), n.visible(), n.colorProfile() == document.colorProfile()]
            for n in document.topLevelNodes()
            if "seed" in n.name()
        ]
        seen[bits] = {"layers": layers, "message": docker.message.text(), "child": docker.child.process.processId()}

    for name, interrupt in (("cancel", docker.cancel.click), ("crash", lambda: docker.child.process.kill())):
        before = len(document.topLevelNodes())
        docker.fill.click()
        interrupt()
        yield from settled()
        seen[name] = [docker.message.text(), len(document.topLevelNodes()) - before]
    yield from filled()
    seen["after the crash"] = len(document.topLevelNodes()) - before


def step():
    try:
        next(steps)
        if time.monotonic() < deadline:
            QTimer.singleShot(20, step)
            return
        seen["error"] = "timed out"
    except StopIteration:
        pass
    except Exception:
        seen["error"] = traceback.format_exc()
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    for document in krita.documents():
        document.setModified(False) if hasattr(document, "setModified") else document.close()
    krita.action("file_quit").trigger()


steps, deadline = scenario(), time.monotonic() + 90
QTimer.singleShot(0, step)
