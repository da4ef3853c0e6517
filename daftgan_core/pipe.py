"""The pipe protocol that plug-ins speak. docs/plug-ins.md describes its messages."""

import json
import queue
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from daftgan_core.document.raster import tile_box
from daftgan_core.document.state import State
from daftgan_core.engines import catalogue
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import Cancelled, DaftganError, InputError
from daftgan_core.fill.request import names_what_to_remove
from daftgan_core.fill.result import FillResult
from daftgan_core.formats.photos import decode_photo
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import MOST_PIXELS, Photo, check_size
from daftgan_core.inference.control import Control
from daftgan_core.job import Job, Settings
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.words import read_words
from daftgan_core.version import VERSION

PROTOCOLS = (1, 2)
STRIP_PIXELS = 4_000_000
"""The most that one `read` asks for, so that neither side holds a second copy of a large picture."""
FINDING_SHARE = 0.7
"""Of the progress, when there is something to find."""
_ORDERS = {"rgb": [0, 1, 2], "rgba": [0, 1, 2, 3], "bgra": [2, 1, 0, 3], "gray": [0], "graya": [0, 1]}
_NUMBERS = {(8, False): np.uint8, (16, False): np.uint16, (16, True): np.float16, (32, True): np.float32}
"""By a request's `bits` and `floats`."""
Message = tuple[dict[str, Any], bytes]


class Remote:
    """The other program's picture. Only the windows that a fill needs are asked for."""

    def __init__(self, server: "Server", request: dict[str, Any], profile: bytes) -> None:
        self.server = server
        self.order = _ORDERS[request["layout"]]
        self.sent_as = np.dtype(_NUMBERS[request["bits"], request.get("floats", False)])
        self.dtype = np.dtype(np.float32) if self.sent_as.kind == "f" else self.sent_as
        self.masks = bool(request.get("masks"))
        icc = decode_photo(profile).photo.space.icc if profile.startswith(b"\x89PNG") else profile
        self.space = ColourSpace("rgb" if len(self.order) > 2 else "gray", icc or None)

    def read(self, box: Box) -> np.ndarray:
        pixels = np.empty((*box.shape, len(self.order)), self.dtype)
        rows = max(1, STRIP_PIXELS // box.width)
        for top in range(box.top, box.bottom, rows):
            strip = Box(top, box.left, min(top + rows, box.bottom), box.right)
            self.server.send({"type": "read", "box": strip})
            message, data = self.server.receive()
            if message["type"] != "pixels":
                raise Cancelled
            theirs = np.frombuffer(data, self.sent_as).reshape(*strip.shape, len(self.order))
            pixels[strip.within(box)] = theirs[..., self.order]
        return pixels

    def tiles(self, result: FillResult) -> tuple[list[Box], bytes]:
        """A variant as a layer: boxes that do not overlap, each with its coverage as a mask or in its alpha."""
        shape = (*result.canvas.shape, len(self.order))
        blank = Photo(np.broadcast_to(np.zeros(1, self.dtype), shape), self.space)
        layer = State.of(blank).layer_of("", result.patches)
        assert layer.coverage
        boxes = [tile_box(key) & result.canvas for key in sorted(layer.keys)]
        parts = []
        for box in boxes:
            pixels, coverage = layer.pixels.read(box)[..., self.order], layer.coverage.read(box)
            if len(self.order) == self.space.channels:
                pixels = np.dstack([pixels, from_unit((coverage > 0).astype(np.float32), self.dtype)])
            if not self.masks:
                pixels[..., -1] = from_unit(to_unit(pixels[..., -1]) * to_unit(coverage), self.dtype)
            parts.append(pixels.astype(self.sent_as).tobytes())
            if self.masks:
                parts.append(coverage.tobytes())
        return boxes, b"".join(parts)


class Server:
    def __init__(self, requests: BinaryIO, answers: BinaryIO, settings: Settings, download: bool) -> None:
        """The model in `settings` may still be a name. With `download`, any request may fetch what it needs."""
        self._requests = requests
        self._answers = answers
        self._settings = settings
        self._download = download
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._engine: tuple[str | None, Engine] | None = None
        self._asked = self._cancelled = self._served = 0
        self._closed = False

    def serve(self) -> None:
        """Answer until the other end closes."""
        threading.Thread(target=self._listen, daemon=True).start()
        with suppress(BrokenPipeError):
            # A plug-in of version 1 gives up unless `protocol` is 1.
            self.send({"type": "hello", "protocol": 1, "protocols": PROTOCOLS, "version": VERSION})
            while not (self._closed and self._inbox.empty()):
                if (message := self.receive())[0]["type"] == "fill":
                    self._served += 1
                    self.send(self._outcome(*message))

    def send(self, message: dict[str, Any], data: bytes = b"") -> None:
        self._answers.writelines([json.dumps(message | {"size": len(data)}).encode(), b"\n", data])
        self._answers.flush()

    def receive(self) -> Message:
        return self._inbox.get()

    def _listen(self) -> None:
        # After a garbled line nothing can be trusted.
        with suppress(ValueError, KeyError, TypeError, AttributeError, OSError):
            while line := self._requests.readline(1 << 16):
                message = json.loads(line)
                if not 0 <= (size := message.get("size", 0)) <= 8 * MOST_PIXELS:
                    break
                self._asked += message["type"] == "fill"
                self._cancelled = self._asked if message["type"] == "cancel" else self._cancelled
                self._inbox.put((message, self._requests.read(size)))
        self._cancelled, self._closed = self._asked, True
        self._inbox.put(({"type": "cancel"}, b""))

    def _outcome(self, request: dict[str, Any], data: bytes) -> dict[str, Any]:
        try:
            self._fill(request, data)
        except Cancelled:
            return {"type": "cancelled"}
        except DaftganError as error:
            return {"type": "error", "text": str(error)}
        except MemoryError:
            return {"type": "error", "text": "there is not enough memory"}
        except (ValueError, KeyError, TypeError) as error:
            return {"type": "error", "text": f"the request was not understood: {error!r}"}
        return {"type": "done"}

    def _fill(self, request: dict[str, Any], data: bytes) -> None:
        if request["protocol"] not in PROTOCOLS:
            raise InputError(
                f"the plug-in speaks protocol {request['protocol']} and the program {PROTOCOLS[-1]}: update the older"
            )
        check_size(request["width"], request["height"])
        canvas = Box(0, 0, request["height"], request["width"])
        box = Box(*request.get("box", (0, 0, 0, 0)))
        selection = _selection(canvas, box, data)
        picture = Remote(self, request, data[box.area :])
        control = Control(
            lambda share: self.send({"type": "progress", "share": float(share)}),
            lambda: self._cancelled >= self._served,
            lambda text: self.send({"type": "notice", "text": text}),
        )
        prompt, remove, to_find = _words(request, selection)
        download = self._download or bool(request.get("download"))
        folder = self._settings.finder.folder
        if to_find is not None:
            _fetch_or_refuse(self._settings.finder, to_find, download, control)
        model = catalogue.resolve(request.get("model") or self._settings.model, folder, download, control)
        grow = request.get("grow", "auto")
        settings = replace(self._settings, grow=grow, remove=remove, model=str(model) if model else None)
        engine = self._engine_for(settings)
        control.check()
        job = Job(settings, picture, selection, prompt)
        if to_find:
            job = _found_in_selection(job, control.part(0, FINDING_SHARE))
            if not job.mask.any():
                return
            control = control.part(FINDING_SHARE, 1)
        for seed, result in zip(request["seeds"], job.fill(engine, request["seeds"], control), strict=True):
            boxes, pixels = picture.tiles(result)
            if boxes:  # a recolouring may find nothing to change
                self.send({"type": "variant", "seed": seed, "boxes": boxes}, pixels)

    def _engine_for(self, settings: Settings) -> Engine:
        if self._engine is None or self._engine[0] != settings.model:
            self._engine = settings.model, settings.open_engine()
        return self._engine[1]


def _selection(canvas: Box, box: Box, data: bytes) -> np.ndarray:
    """A soft selection's outer half fades. Its inner half is replaced whole, or the removed thing would show."""
    selected = np.frombuffer(data, np.uint8, box.area).reshape(box.shape)
    coverage = np.zeros(canvas.shape, np.uint8)
    coverage[box.slices] = np.where(selected > 127, 255, selected * 2)
    return coverage


def _words(request: dict[str, Any], selection: np.ndarray) -> tuple[str, str | None, str | None]:
    """Return the prompt, what to remove, and what the finder will look for. A prompt may name that too."""
    prompt, remove = str(request["prompt"]), request.get("remove")
    if remove is not None or selection.any():
        return prompt, remove, remove
    if names_what_to_remove(prompt):
        return "", prompt, prompt
    if thing := thing_to_recolour(prompt):
        return prompt, None, thing
    raise InputError("select what to fill first")


def _fetch_or_refuse(finder: Finder, words: str, download: bool, control: Control) -> None:
    wanted = read_words(words)
    if download:
        finder.download(wanted, control)
    elif missing := finder.missing(wanted):
        names = " and ".join(model.description for model in missing)
        raise InputError(f'finding that needs {names}: turn on "Download missing models"')


def _found_in_selection(job: Job, control: Control) -> Job:
    """The whole picture is searched, since a thing is known by its surroundings. No selection means no limit."""
    selection = job.mask
    job = replace(job, photo=job.whole_photo(), mask=np.zeros(job.box.shape, bool)).find(control)
    if not (selection.any() and job.mask.any()):
        return job
    inside = np.where(job.mask, selection, np.uint8(0))
    if not inside.any():
        control.notify("all that was found is outside the selection")
    return replace(job, mask=inside)
