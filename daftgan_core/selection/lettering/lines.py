"""Finding and reading lines of text, with PP-OCRv6 as the rapidocr package carries it."""

from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import groupby
from typing import Any, NamedTuple

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control

DETECTOR = "PP-OCRv6_det_small.onnx"
READER = "PP-OCRv6_rec_small.onnx"
LOOKS = (640, False), (1024, True), (1600, False)
"""The lengths that the picture is looked at in, and whether as its `veil_of`: for large, faint and small text."""
MOST_ENLARGING = 2
STRIDE = 32
LIKELY = 0.15
"""The detector's probability at which a line ends."""
LEAST_CONFIDENCE = 0.4
SHRINKING = 1.5
"""The detector marks a line's core. Its edge lies further out by this times the core's area over its perimeter."""
VEIL_WHITE = 259
"""A little past white, so that noise in the highlights is not magnified without end."""
VEIL_GAIN = 4
WIDEST_STROKE = 9
READING_HEIGHT = 48
LONGEST_READ = 1600


class Line(NamedTuple):
    centre: tuple[float, float]
    """x and y, from the picture's corner."""
    length: float
    height: float
    angle: float
    """Degrees clockwise from level, from -90 up to 90."""
    confidence: float
    is_veiled: bool
    """Whether it was found in the picture's `veil_of`."""

    @property
    def corners(self) -> np.ndarray:
        return cv2.boxPoints((self.centre, (self.length, self.height), self.angle))

    def bounds(self, picture: Box) -> Box:
        left, top, width, height = cv2.boundingRect(self.corners)
        return Box(top, left, top + height, left + width) & picture

    def levelled(self, rgb: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the line cut out level at `scale`, and the matrix from the picture's pixels to the cut's."""
        size = max(round(self.length * scale), 1), max(round(self.height * scale), 1)
        middle = self.centre[0] - 0.5, self.centre[1] - 0.5
        matrix = cv2.getRotationMatrix2D(middle, self.angle, scale)
        matrix[:, 2] += (np.array(size) - 1) / 2 - middle
        # Warping does not average, so large text is reduced first.
        box = self.bounds(Box.of(rgb))
        part = resize(rgb[box.slices], box.shape_at(min(scale, 1)))
        down, across = np.divide(box.shape, part.shape[:2])
        to_picture = [[across, 0, box.left + (across - 1) / 2], [0, down, box.top + (down - 1) / 2], [0, 0, 1]]
        return cv2.warpAffine(part, matrix @ to_picture, size, borderMode=cv2.BORDER_REPLICATE), matrix


class Reading(NamedTuple):
    text: str
    confidence: float


def check_installed() -> None:
    if not (find_spec("rapidocr") and find_spec("onnxruntime")):
        raise InputError("finding text needs the text extra: pip install rapidocr onnxruntime")


def veil_of(rgb: np.ndarray) -> np.ndarray:
    """Thin strokes of translucent white, as dark ink on paper.

    Such a veil takes the same share of the way to white on any ground, so in logarithms it is equally clear everywhere.
    """
    distances = np.log(VEIL_WHITE - np.arange(256))
    curve = np.interp(distances, (distances[-1], distances[0]), (0, 255)).astype(np.uint8)
    logs = cv2.LUT(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), curve)
    strokes = cv2.morphologyEx(logs, cv2.MORPH_BLACKHAT, np.ones((WIDEST_STROKE,) * 2, np.uint8))
    return cv2.cvtColor(255 - cv2.convertScaleAbs(strokes, alpha=VEIL_GAIN), cv2.COLOR_GRAY2RGB)


def find_lines(rgb: np.ndarray, control: Control) -> list[Line]:
    """The same text is usually found in each look."""
    whole = Box.of(rgb)
    looks = sorted({(min(length / max(whole.shape), MOST_ENLARGING), veiled) for length, veiled in LOOKS})
    lines = []
    for number, (scale, veiled) in enumerate(looks):
        control.reached(number / len(looks))
        small = resize(rgb, whole.shape_at(scale))
        small = veil_of(small) if veiled else small
        padded = cv2.copyMakeBorder(small, 0, -len(small) % STRIDE, 0, -small.shape[1] % STRIDE, cv2.BORDER_REPLICATE)
        probability = _run(DETECTOR, padded, control)[0, : len(small), : small.shape[1]]
        cores = cv2.findContours((probability > LIKELY).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        lines += [_line(core, probability, scale, veiled) for core in cores if min(cv2.minAreaRect(core)[1]) >= 2]
    return [line for line in lines if line.confidence > LEAST_CONFIDENCE]


def read(rgb: np.ndarray, line: Line, control: Control) -> list[Reading]:
    """What the line says. One that runs up or down the picture is read both ways."""
    cut = line.levelled(rgb, min(READING_HEIGHT / line.height, LONGEST_READ / line.length))[0]
    cut = resize(cut, (READING_HEIGHT, max(cut.shape[1], READING_HEIGHT)))
    views = [cut, veil_of(cut)] if line.is_veiled else [cut]
    if abs(line.angle) > 45:
        views += [view[::-1, ::-1] for view in views]
    listed = _session(READER, control.threads).get_modelmeta().custom_metadata_map["character"]
    characters = [*listed.splitlines(), " "]
    readings = []
    for view in views:
        odds = _run(READER, view, control)
        likeliest = odds.argmax(1)  # 0 is the gap between two characters
        text = "".join(characters[index - 1] for index, _ in groupby(likeliest) if index)
        readings.append(Reading(text, float(odds.max(1)[likeliest > 0].mean()) if text else 0))
    return readings


def _line(core: np.ndarray, probability: np.ndarray, scale: float, veiled: bool) -> Line:
    (x, y), (length, height), angle = cv2.minAreaRect(core)
    if height > length:
        length, height, angle = height, length, angle + 90
    left, top, wide, tall = cv2.boundingRect(core)
    inside = cv2.fillPoly(np.zeros((tall, wide), np.uint8), [core], 1, offset=(-left, -top))
    confidence = cv2.mean(probability[top : top + tall, left : left + wide], inside)[0]
    growth = 1 + SHRINKING * length * height / (length + height)
    centre = (x + 0.5) / scale, (y + 0.5) / scale
    size = (length + growth) / scale, (height + growth) / scale
    return Line(centre, *size, (angle + 90) % 180 - 90, confidence, veiled)


def _run(name: str, rgb: np.ndarray, control: Control) -> np.ndarray:
    planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None, ::-1], np.float32) / 127.5 - 1  # blue first
    session = _session(name, control.threads)
    return session.run(None, {session.get_inputs()[0].name: planes})[0][0]


@cache
def _session(name: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = False  # it would hold the largest picture's memory for good
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    weights = (files("rapidocr") / "models" / name).read_bytes()
    return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
