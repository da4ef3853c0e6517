"""LaMa and MI-GAN, through ONNX Runtime. The type of the file's inputs tells which format it has.

| Model  | image               | mask                   | result        |
|--------|---------------------|------------------------|---------------|
| LaMa   | float32 RGB, 0 to 1 | float32, 1 in the hole | 0 to 255      |
| MI-GAN | uint8 RGB           | uint8, 0 in the hole   | uint8         |
"""

from functools import cached_property
from typing import Any

import numpy as np

from daftgan_core.engines.interface import Reading
from daftgan_core.engines.outside import trial
from daftgan_core.engines.outside.engine import OutsideEngine
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.stamps import digest
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control, cores

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"


class OnnxEngine(OutsideEngine):
    framings = (2, 3, 1.5, 2.5)
    """These networks take no seed. A variant sees more or less of the photo, or sees it mirrored."""

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.path)

    def read(self, description: str) -> Reading:
        raise InputError(
            f"{self.path.name} only removes, and reads no prompt. The built-in model draws flowers, birds and scenery, "
            "and a diffusion model, such as stable-diffusion, almost anything"
        )

    def _shape(self, box: Box) -> tuple[int, int]:
        return box.shape_at(min(1, self.side / max(box.shape)))

    def _open(self) -> str:
        try:
            import onnxruntime
        except ImportError as error:
            raise DaftganError(f"{self.path.name} needs the onnx extra: pip install onnxruntime") from error
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.log_severity_level = 4
        gpu = self.device != "cpu" and CUDA in onnxruntime.get_available_providers()
        if gpu:
            onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        try:
            self._session = onnxruntime.InferenceSession(self.path, options, ([CUDA] if gpu else []) + [CPU])
        except Exception as error:  # its errors share no narrower base
            raise InputError(f"{self.path}: not an ONNX model that can be run: {_line(error)}") from error
        self._session.disable_fallback()
        device = "cuda" if CUDA in self._session.get_providers() else "cpu"
        given_way = device == "cpu" and (gpu or self.device in ("cuda", "mps"))
        self._notice = "the CPU is used: ONNX needs onnxruntime-gpu and a working NVIDIA card" if given_way else ""
        inputs = sorted(self._session.get_inputs(), key=lambda each: "mask" in each.name.lower())
        if [len(each.shape) for each in inputs] != [4, 4]:
            names = ", ".join(each.name for each in inputs)
            raise InputError(f"{self.path}: refused, because it takes {names}, and not a picture and a mask")
        self._names = [each.name for each in inputs]
        self._bytes = "uint8" in inputs[0].type
        self.side = inputs[0].shape[2] if isinstance(inputs[0].shape[2], int) else 512
        return device

    def _fault(self) -> str:
        rgb, hole = trial.picture(self.side)
        return trial.fault(self._run(rgb, hole), hole, invents=False)

    def _paint(self, rgb: np.ndarray, hole: np.ndarray, text: str, seed: int, control: Control) -> np.ndarray:
        control.reached(0)
        mirror = np.s_[:, :: -1 if seed % 2 else 1]
        rest = [(0, self.side - length) for length in hole.shape]
        result = self._run(np.pad(rgb[mirror], [*rest, (0, 0)], "symmetric"), np.pad(hole[mirror], rest, "symmetric"))
        if self._notice:
            control.notify(self._notice)
            self._notice = ""
        return result[Box.of(hole).slices][mirror]

    def _run(self, rgb: np.ndarray, hole: np.ndarray) -> np.ndarray:
        image = rgb.transpose(2, 0, 1)[None]
        mask = hole[None, None]
        feeds = (np.rint(255 * image), 255 * ~mask) if self._bytes else (image, mask)
        kind = np.uint8 if self._bytes else np.float32
        named = {name: np.ascontiguousarray(feed, kind) for name, feed in zip(self._names, feeds, strict=True)}
        return np.moveaxis(self._outputs(named)[0][0], 0, -1) / np.float32(255)

    def _outputs(self, feeds: dict[str, np.ndarray]) -> Any:
        try:
            return self._session.run(None, feeds)
        except Exception as error:
            if CUDA in self._session.get_providers():
                self._notice = f"the NVIDIA card could not run the model, so the CPU is used: {_line(error)}"
                self._session.set_providers([CPU])
                return self._outputs(feeds)
            if "alloc" in str(error).lower():
                raise MemoryError from error
            raise InputError(f"{self.path}: cannot be run on a picture and a mask: {_line(error)}") from error


def _line(error: Exception) -> str:
    return " ".join(str(error).split())[-200:]
