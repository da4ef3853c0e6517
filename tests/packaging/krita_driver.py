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

    def filled(button=docker.fill):
        button.click()
        yield from settled()

    def settled():
        while docker.running:
            yield

    for name, model, selected in (("no selection", "RGBA", False), ("cmyk", "CMYKA", True)):
        show(krita.createDocument(300, 300, name, model, "U8", "", 72.0), selected)
        yield from filled()
        seen[name] = docker.message.text()

    def keep(name, document):
        document.waitForDone()
        (FOLDER / f"{name}.raw").write_bytes(bytes(document.pixelData(0, 0, document.width(), document.height())))

    for depth in ("F32", "F16"):
        document = krita.createDocument(330, 260, depth, "RGBA", depth, "sRGB-elle-V2-g10.icc", 72.0)
        document.topLevelNodes()[0].setOpacity(255)
        document.topLevelNodes()[0].setPixelData((FOLDER / f"{depth}.in").read_bytes(), 0, 0, 330, 260)
        document.refreshProjection()
        show(document)
        yield from filled()
        keep(depth, document)
        docker.prompt.setText("plain grey background")
        yield from filled()
        keep(f"{depth} grey", document)
        docker.prompt.clear()

    document = show(krita.openDocument(str(FOLDER / "wire.png")), selected=False)
    docker.words.setCurrentText("wires")
    yield from filled(docker.remove)
    keep("wire", document)
    yield from filled(docker.remove)
    seen["wire"] = [document.topLevelNodes()[-1].name(), docker.message.text()]

    docker.prompt.setText("red flower")
    docker.seed.setValue(5)
    docker.variants.setValue(2)
    for bits in (8, 16):
        document = show(krita.openDocument(str(FOLDER / f"{bits}.png")))
        yield from filled()
        keep(bits, document)
        layers = [
            [n.name(), n.visible(), n.colorProfile() == document.colorProfile()]
            for n in document.topLevelNodes()
            if "seed" in n.name()
        ]
        seen[bits] = {"layers": layers, "message": docker.message.text(), "child": docker.program.process.pid}

    for name, interrupt in (("cancel", docker.cancel.click), ("crash", lambda: docker.program.process.kill())):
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


steps, deadline = scenario(), time.monotonic() + 300
QTimer.singleShot(0, step)
