"""The pipe protocol that plug-ins speak. docs/plug-ins.md describes its messages."""

import json
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from daftgan_core import __version__
from daftgan_core.document.raster import tile_box
from daftgan_core.document.state import State
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import Cancelled, DaftganError, InputError
from daftgan_core.fill import pipeline
from daftgan_core.fill.options import Options
from daftgan_core.formats.photos import decode_photo
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import MOST_PIXELS, Photo, check_size
from daftgan_core.tasks import Control

PROTOCOL = 1
_ORDERS = {"bgra": [2, 1, 0, 3], "graya": [0, 1]}
Message = tuple[dict[str, Any], bytes]


class Remote:
    """The other program's picture. Only the windows that a fill needs are asked for."""

    def __init__(self, server: "Server", request: dict[str, Any], profile: bytes) -> None:
        self.server = server
        self.order = _ORDERS[request["layout"]]
        self.dtype = np.dtype({8: "u1", 16: "u2"}[request["bits"]])
        icc = decode_photo(profile).photo.space.icc if profile.startswith(b"\x89PNG") else profile
        self.space = ColourSpace("rgb" if len(self.order) == 4 else "gray", icc or None)

    def read(self, box: Box) -> np.ndarray:
        self.server.send({"type": "read", "box": box})
        message, data = self.server.receive()
        if message["type"] != "pixels":
            raise Cancelled
        return np.ascontiguousarray(
            np.frombuffer(data, self.dtype).reshape(*box.shape, len(self.order))[..., self.order]
        )

    def tiles(self, canvas: Box, patches: list[Patch]) -> tuple[list[Box], bytes]:
        """A variant as a layer: boxes that do not overlap, with the coverage in their alpha."""
        blank = Photo(np.broadcast_to(np.zeros(1, self.dtype), (*canvas.shape, len(self.order))), self.space)
        layer = State.of(blank).layer_of("", patches)
        assert layer.coverage
        boxes = [tile_box(key) & canvas for key in sorted(layer.keys)]
        parts = []
        for box in boxes:
            pixels = layer.pixels.read(box)
            pixels[..., -1] = from_unit(to_unit(pixels[..., -1]) * to_unit(layer.coverage.read(box)), self.dtype)
            parts.append(pixels[..., self.order].tobytes())
        return boxes, b"".join(parts)


class Server:
    def __init__(
        self, requests: BinaryIO, answers: BinaryIO, open_engine: Callable[[str | None, Control], Engine]
    ) -> None:
        """`open_engine` gets the model that a request names, if it names one."""
        self._requests = requests
        self._answers = answers
        self._open_engine = open_engine
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._engine: tuple[str | None, Engine] | None = None
        self._asked = self._cancelled = self._served = 0
        self._closed = False

    def serve(self) -> None:
        """Answer until the other end closes."""
        threading.Thread(target=self._listen, daemon=True).start()
        with suppress(BrokenPipeError):
            self.send({"type": "hello", "protocol": PROTOCOL, "version": __version__})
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
        with suppress(
            ValueError, KeyError, TypeError, AttributeError, OSError
        ):  # after a garbled line nothing can be trusted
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
        if request["protocol"] != PROTOCOL:
            raise InputError(
                f"the plug-in speaks protocol {request['protocol']} and the program {PROTOCOL}: update the older"
            )
        check_size(request["width"], request["height"])
        canvas = Box(0, 0, request["height"], request["width"])
        box = Box(*request["box"])
        coverage = np.zeros(canvas.shape, np.uint8)
        # A soft selection's outer half fades. Its inner half is replaced whole, or the removed thing would show.
        selected = np.frombuffer(data, np.uint8, box.area).reshape(box.shape)
        coverage[box.slices] = np.where(selected > 127, 255, selected * 2)
        picture = Remote(self, request, data[box.area :])
        prompt = str(request["prompt"])
        seeds = request["seeds"]
        control = Control(
            lambda share: self.send({"type": "progress", "share": float(share)}),
            lambda: self._cancelled >= self._served,
            lambda text: self.send({"type": "notice", "text": text}),
        )
        if self._engine is None or self._engine[0] != request.get("model"):
            self._engine = request.get("model"), self._open_engine(request.get("model"), control.part(0, 0))
        control.check()
        options = Options(request.get("grow", "auto"))
        variants = pipeline.fill(self._engine[1], picture, coverage, prompt, seeds, options, control)
        for seed, result in zip(seeds, variants, strict=True):
            boxes, pixels = picture.tiles(canvas, list(result.patches))
            self.send({"type": "variant", "seed": seed, "boxes": boxes}, pixels)
