"""Following one wire from a point on it.

A wire bends slowly. So its course so far predicts the next stretch, and only a narrow fan of arcs around that is tried.
"""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.things.found import Found
from daftgan_core.selection.things.kinds import WIRE
from daftgan_core.selection.wires import strips

WIDTHS = (1.5, 3, 5, 8, 12, 18, 28)
FIRST_STRETCH = 45
"""Pixels either way from the click."""
LEAST_SALIENCE = 1.6
GAP_COST = 0.42
"""What each pixel of length costs, where a clear wire earns 1."""
MARGIN = 2.5, 0.15
"""The mask reaches this many pixels past the wire's edge, and this share of its width."""


class Wire(NamedTuple):
    line: np.ndarray
    """N x 2, as x and y, about a pixel apart."""
    widths: np.ndarray
    """At each point."""

    def reversed(self) -> "Wire":
        return Wire(self.line[::-1], self.widths[::-1])

    def found(self, canvas: Box) -> Found:
        radii = self.widths * (0.5 + MARGIN[1]) + MARGIN[0]
        (left, top), (right, bottom) = self.line.min(0), self.line.max(0)
        box = Box(int(top), int(left), int(bottom), int(right)).grown(int(radii.max()) + 3) & canvas
        mask = np.zeros(box.shape, np.uint8)
        for (x, y), radius in zip((self.line - (box.left, box.top)).tolist(), radii.tolist(), strict=True):
            cv2.circle(mask, (round(16 * x), round(16 * y)), round(16 * radius), 1, -1, shift=4)
        return Found(WIRE, box, mask.view(bool))


def trace(
    rgb: np.ndarray, point: tuple[float, float], snap: float, control: Control, angle: float | None = None
) -> Wire | None:
    """Return the wire that passes within `snap` pixels of `point`, and at about that `angle` if one is given."""
    angles = np.radians(np.arange(0, 180, 1.5)) if angle is None else angle + np.radians([-1.5, 0, 1.5])
    best, most = None, 0.0
    for weight, start, sign in _starts(rgb, np.array(point), snap, angles):
        wire, earned = start, 0.0
        for _ in range(2):
            wire, more = _followed(rgb, wire, sign, control)
            wire = wire.reversed()
            earned = earned + more
        if weight * earned > most:
            best = wire
            most = weight * earned
    return best if most > FIRST_STRETCH / 2 else None


def _starts(rgb: np.ndarray, point: np.ndarray, snap: float, angles: np.ndarray) -> list[tuple[float, Wire, float]]:
    """The likeliest short, straight pieces in a few directions, each with a weight, and whether it is light or dark."""
    steps = np.arange(-FIRST_STRETCH, FIRST_STRETCH + 1)[:, None]
    tried = []
    reach = round(snap) + 2 * strips.flank(WIDTHS[-1])
    offsets = np.arange(-reach, reach + 1)
    for angle in angles:
        line = point + steps * (np.cos(angle), np.sin(angle))
        colours = strips.strip(rgb, line, reach)[:: strips.ALONG]
        for width in WIDTHS:
            ridge = np.median(strips.ridges(colours, width), 0)
            beyond = np.maximum(np.abs(offsets) - width / 2, 0) / snap
            strength = np.linalg.norm(ridge, axis=1) * np.exp(-(beyond**2)) * (beyond <= 1) / width**0.2
            at = strength.argmax()
            tried.append((strength[at], angle, width, offsets[at], np.sign(ridge[at, 0]), line))
    starts = []
    taken = list[float]()
    tried.sort(key=lambda each: -each[0])
    for strength, angle, width, offset, sign, line in tried:
        if (
            len(taken) < 3
            and strength > max(1.5, 0.4 * tried[0][0])
            and all(abs(np.sin(angle - a)) > 0.15 for a in taken)
        ):
            taken.append(angle)
            starts.append((strength**0.5, _centred(rgb, line + offset * strips.normals(line), width), sign))
    return [(weight / starts[0][0], wire, sign) for weight, wire, sign in starts]


def _centred(rgb: np.ndarray, line: np.ndarray, width: float) -> Wire:
    width, offset = strips.measured_width(strips.strip(rgb, line, 2 * strips.flank(width) + 2), width)
    return Wire(line + offset * strips.normals(line), np.full(len(line), width))


def _followed(rgb: np.ndarray, wire: Wire, sign: float, control: Control) -> tuple[Wire, float]:
    """Lengthen it at its end for as long as there is evidence. Return that too."""
    total = 0.0
    while len(wire.line) < 3 * max(rgb.shape):
        control.check()
        usual = int(np.clip(len(wire.line) / 2, 60, 160))
        for length in (usual, int(np.clip(1.2 * len(wire.line), 120, 500))):  # the longer one passes an obstacle
            if step := _step(rgb, wire, length, sign):
                break
        else:
            break
        wire = step[0]
        total = total + step[1]
    return _to_the_edge(rgb, wire), total


def _step(rgb: np.ndarray, wire: Wire, length: int, sign: float) -> tuple[Wire, float] | None:
    ahead = _ahead(rgb, wire.line, length)
    width = float(np.median(wire.widths[-200:]))
    if len(ahead) < 8:
        return None
    sway = 2 + (0.05 * length if len(wire.line) < 300 else 0.025 * length)
    reach = int(2 * sway) + 4 * strips.flank(width)
    ridge = strips.ridges(strips.strip(rgb, ahead, reach), width)
    # A dark wire may turn light in front of a darker building.
    salience = strips.salience(ridge) * np.where(ridge[..., 0] * sign < 0, 0.5, 1)
    evidence = (salience**2 / (salience**2 + LEAST_SALIENCE**2)).astype(np.float32)
    evidence *= (evidence / np.maximum(cv2.dilate(evidence, np.ones((1, 2 * strips.flank(width) - 1))), 1e-6)) ** 4

    share = np.arange(len(ahead)) / length
    choices = np.linspace(-sway, sway, 2 * min(int(sway), 12) + 1)
    shifts, turns, bends = (x.reshape(-1, 1) for x in np.meshgrid([-1, 0, 1], choices, choices[::2] / 2))
    arcs = shifts + turns * share + bends * share**2
    rows = np.broadcast_to(np.arange(len(ahead), dtype=np.float32), arcs.shape)
    gains = cv2.remap(evidence, (arcs + reach).astype(np.float32), rows.copy(), cv2.INTER_LINEAR) - GAP_COST
    earned = np.where(gains > 0, gains, gains / 2).cumsum(1)
    doubt = 0.04 * length * ((turns / sway) ** 2 + (2 * bends / sway) ** 2) + 0.5 * np.abs(shifts)
    arc, end = np.unravel_index((earned - doubt).argmax(), earned.shape)
    if earned[arc, end] - doubt[arc, 0] < min(6, len(ahead) / 6) + 0.04 * end or end < 4:
        return None
    line = (ahead + arcs[arc, :, None] * strips.normals(ahead))[: end + 1]
    clear = gains[arc, : end + 1] > 0
    colours = strips.strip(rgb, line, 2 * strips.flank(width) + 2)[clear]
    now, offset = strips.measured_width(colours, width)
    line = line + np.clip(offset, -0.3 * width, 0.3 * width) * strips.normals(line)
    widths = np.full(len(line), np.clip(now, 0.8 * width, 1.25 * width + 0.3))
    return Wire(np.vstack([wire.line, line]), np.append(wire.widths, widths)), float(earned[arc, end])


def _ahead(rgb: np.ndarray, line: np.ndarray, length: int) -> np.ndarray:
    """Where the line would go on, inside the picture. A short one says little of its bend."""
    recent = line[-600:]
    places = np.append(0, np.hypot(*np.diff(recent, axis=0).T).cumsum())
    places = (places - places[-1]) / 100
    powers = places[:, None] ** np.arange(3)
    weights = np.exp(places / 3)[:, None]
    course = np.linalg.solve(powers.T @ (powers * weights) + np.diag([0, 0, 4]), powers.T @ (recent * weights))
    ahead = (np.arange(1, length + 1)[:, None] / 100) ** np.arange(3) @ course
    outside = ((ahead < -0.5) | (ahead > np.subtract(rgb.shape[1::-1], 0.5))).any(1)
    return ahead[: outside.argmax()] if outside.any() else ahead


def _to_the_edge(rgb: np.ndarray, wire: Wire) -> Wire:
    """A wire does not stop just short of the picture's edge."""
    near = min(len(wire.line) // 5, 80)
    rest = _ahead(rgb, wire.line, near)
    if len(rest) == near:
        return wire
    return Wire(np.vstack([wire.line, rest]), np.append(wire.widths, np.full(len(rest), wire.widths[-1])))
