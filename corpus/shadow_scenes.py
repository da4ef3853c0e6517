"""Scenes for the shadow network to learn from: things pasted on real ground, with drawn shadows and reflections.

Every scene also has dark shapes that belong to nothing in it, so that darkness alone is never the answer.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.shadows import VIEW

SHAPE = VIEW, VIEW
FAINTEST = 0.05
"""A shadow that takes less than this share of the light is not marked."""
ROWS, COLUMNS = np.indices(SHAPE, np.float32)
random = np.random.default_rng(0)


def between(low: float, high: float) -> float:
    return float(random.uniform(low, high))


def chance(share: float) -> bool:
    return random.random() < share


def noise(grain: float) -> np.ndarray:
    """Smooth, of about unit spread, in blobs `grain` pixels across."""
    cells = max(2, round(VIEW / grain))
    return cv2.resize(random.standard_normal((cells, cells), np.float32), SHAPE, interpolation=cv2.INTER_CUBIC)


def read(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def openness(path: Path) -> float:
    """The share of a photo's lower half that is lit and of one colour, as open ground is."""
    small = resize(cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_4), (24, 24))[11:].astype(np.float32)
    usual = np.median(small, (0, 1))
    return float(np.mean(np.abs(small - usual).max(2) < 0.2 * min(usual.mean(), 140))) * min(usual.mean() / 80, 1)


def pedestrians(folder: Path) -> list[np.ndarray]:
    """RGBA cut-outs from Penn-Fudan's odd-numbered photos. The others are left for judging."""
    cutouts = []
    for path in sorted((folder / "PNGImages").glob("*[13579].png")):
        labels = cv2.imread(str(folder / "PedMasks" / f"{path.stem}_mask.png"), cv2.IMREAD_GRAYSCALE)
        photo = read(path)
        for label in np.unique(labels)[1:]:
            box = Box.around(labels == label)
            cutouts.append(np.dstack([photo, (labels == label) * np.uint8(255)])[box.slices])
    return cutouts


def vehicle_outline() -> np.ndarray:
    """A body, a cabin and wheels, from the side or from the end."""
    width = int(between(80, 130) if chance(0.6) else between(150, 260))
    waist, floor = int(between(20, 48)), int(between(84, 95))
    alpha = np.zeros((100, width), np.uint8)
    front, back = width * between(0.03, 0.25), width * between(0.75, 0.97)
    cv2.fillPoly(
        alpha, [np.int32([(front, 0), (back, 0), (width, waist), (width, floor), (0, floor), (0, waist)])], 255
    )
    for x in (0.17, 0.83):
        cv2.ellipse(alpha, (int(x * width), 84), (width // 10, 16), 0, 0, 360, 255, -1)
    return (blur(alpha, 3) > 127) * np.uint8(255)


def lump_outline() -> np.ndarray:
    """An animal, a bin, a sign or a bag: a few ovals, perhaps on legs."""
    width = int(between(35, 150))
    alpha = np.zeros((100, width), np.uint8)
    legs = int(random.choice([0, 0, 1, 2, 4]))
    height = 65 if legs else 100
    for _ in range(random.integers(1, 5)):
        centre = int(width * between(0.3, 0.7)), int(height * between(0.3, 0.7))
        axes = int(width * between(0.2, 0.55)), int(height * between(0.25, 0.55))
        cv2.ellipse(alpha, centre, axes, between(-30, 30), 0, 360, 255, -1)
    for x in np.linspace(0, width, legs + 2)[1:-1]:
        cv2.line(alpha, (int(x), 35), (int(x + between(-12, 12)), 100), 255, int(between(4, 11)))
    return alpha[Box.around(alpha).slices]


@dataclass
class Thing:
    rgba: np.ndarray
    """Floats, at its size in the scene. Its alpha is from 0 to 1."""
    foot: np.ndarray
    """x and y of the middle of its lower edge."""
    depth: float
    """From front to back, in pixels."""
    is_grounded: bool
    is_bulky: bool = False

    def laid(
        self, across: tuple[float, float], up: tuple[float, float], shift: tuple[float, float] = (0, 0)
    ) -> np.ndarray:
        """Its picture in the scene, where a step to its right goes `across` and a step up it goes `up`."""
        height, width = self.rgba.shape[:2]
        matrix = np.column_stack([across, np.negative(up)])
        origin = self.foot + shift - matrix @ (width / 2, height - 1)
        return cv2.warpAffine(self.rgba, np.column_stack([matrix, origin]), SHAPE)

    @property
    def height(self) -> int:
        return len(self.rgba)


class Scenes:
    def __init__(self, grounds: list[Path], people: list[np.ndarray]) -> None:
        self.grounds = sorted(grounds, key=openness, reverse=True)
        self.people = people

    def draw(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return an 8-bit picture, and N x H x W masks of its things and of the shade that each one causes."""
        picture = self._ground()
        things = self._things(picture)
        light = Light()
        picture = light.dimmed(picture, self._other_shade(light) * light.strength)
        shades = []
        darkness = np.zeros(SHAPE, np.float32)
        for thing in things:
            shadow = light.shadow_of(thing)
            darkness = np.maximum(darkness, shadow)
            is_visible = shadow * blur(picture.mean(2), 2) > 4
            shades.append((shadow > FAINTEST) & is_visible)
            if light.gloss and thing.is_grounded:
                reflection, opacity = light.reflection_of(thing)
                picture += (reflection - picture) * opacity[..., None]
                shades[-1] |= opacity > 1.4 * FAINTEST
        picture = light.dimmed(picture, darkness)
        masks: list[np.ndarray] = []
        for thing in things:
            laid = thing.laid((1, 0), (0, -1))
            picture += (laid[..., :3] - picture) * laid[..., 3:]
            outline = laid[..., 3] > 0.5
            masks = [*(mask & ~outline for mask in masks), outline]
        return photographed(picture), np.array(masks), np.array(shades) & ~np.any(masks, 0)

    def _photo(self) -> np.ndarray:
        """The most open ones are taken most often."""
        return read(self.grounds[int(len(self.grounds) * between(0, 1) * (1 if chance(0.15) else 0.3))])

    def _ground(self) -> np.ndarray:
        photo = self._photo()
        height, width = (int(side * between(0.45, 1)) for side in photo.shape[:2])
        top = int((len(photo) - height) * between(0, 1) ** 0.3)
        left = int((photo.shape[1] - width) * between(0, 1))
        picture = resize(photo[top : top + height, left : left + width], SHAPE, cv2.INTER_CUBIC).astype(np.float32)
        if chance(0.2):  # a bare floor or road
            horizon = between(-0.3, 0.5) * VIEW + between(-0.3, 0.3) * COLUMNS
            colour = picture[-40:].mean((0, 1)) * 0.6 + between(30, 110)
            mottle = 1 + between(0, 0.07) * noise(between(20, 90)) + between(0, 0.05) * noise(between(1, 4))
            floor = colour * mottle[..., None] + between(0, 0.3) * (picture - picture.mean())
            picture += (floor - picture) * np.clip(ROWS - horizon, 0, 1)[..., None]
        for _ in range(random.choice([0, 0, 1, 2, 4])):  # kerbs, joints, paint and lawns
            angle = random.normal(0, 0.25) if chance(0.6) else between(0, np.pi)
            away = (ROWS - between(0.3, 1) * VIEW) * np.cos(angle) + (COLUMNS - between(0, VIEW)) * np.sin(angle)
            band = np.clip((np.exp(between(-0.5, 3)) - np.abs(away)) / between(1, 3), 0, 1)
            picture *= 1 + band[..., None] * (between(0.4, 1.4) * random.uniform(0.88, 1.12, 3).astype(np.float32) - 1)
        return picture.clip(0, 255)

    def _cutout(self, size: float, stretch: float, is_person: bool) -> np.ndarray:
        if is_person:
            rgba = self.people[random.integers(len(self.people))]
        else:
            alpha = vehicle_outline() if chance(0.6) else lump_outline()
            paint = resize(self._photo(), alpha.shape) * 0.6 + between(0, 100)
            paint[int(between(0.7, 1) * len(alpha)) :] *= between(0.1, 0.5)
            rgba = np.dstack([paint, alpha])
        scale = size / max(rgba.shape[:2])
        shape = max(4, round(len(rgba) * scale)), max(4, round(rgba.shape[1] * scale * stretch))
        rgba = resize(rgba.astype(np.float32), shape)[:, :: random.choice([-1, 1])]
        return rgba * np.float32([*between(0.35, 1.15) * random.uniform(0.9, 1.1, 3), 1 / 255])

    def _things(self, picture: np.ndarray) -> list[Thing]:
        """From back to front. Most stand where the picture is plain, which is usually the ground."""
        smooth = blur(picture, 2.5)
        mean = cv2.blur(smooth, (61, 25))
        clutter = np.sqrt(np.abs(cv2.blur(smooth**2, (61, 25)) - mean**2).mean(2)) / (mean.mean(2) + 1)
        clutter += 0.4 * (mean.mean(2) < 45)
        size = VIEW * (between(0.22, 0.36) if chance(0.6) else np.exp(between(np.log(0.13), np.log(0.75))))
        stretch, share_of_people = np.exp(between(-0.35, 0.2)), random.choice([0.1, 0.9, 0.9])
        things: list[Thing] = []
        for _ in range(random.integers(2, 6) if size < VIEW / 2 else 2):
            is_person = chance(share_of_people)
            rgba = self._cutout(size * between(0.7, 1.2), stretch, is_person)
            places = random.uniform((0.05, 0.3), (0.95, 0.97), (random.choice([1, 6, 6, 6]), 2)) * VIEW
            if things and chance(0.25):  # in company
                places = (things[-1].foot + random.normal(0, size / 3, (1, 2)) * (1, 0.3)).clip(0, VIEW - 1)
            x, y = min(places.astype(int), key=lambda place: clutter[place[1], place[0]])
            is_grounded = clutter[y, x] < between(0.25, 0.5)
            if chance(0.08):  # cut by the frame
                y, is_grounded = VIEW + len(rgba) * between(0, 0.5), False
            elif not is_grounded and chance(0.6):  # behind something
                rgba = rgba[: max(4, int(len(rgba) * between(0.3, 0.8)))]
            depth = rgba.shape[1] * (between(0.4, 1) if is_person else between(0.5, 1.5))
            things.append(Thing(np.ascontiguousarray(rgba), np.array([x, y], float), depth, is_grounded, not is_person))
        return sorted(things, key=lambda thing: thing.foot[1])

    def _other_shade(self, light: "Light") -> np.ndarray:
        """Of trees, walls and things out of sight."""
        shade = np.zeros(SHAPE, np.float32)
        if chance(0.25):
            leaves = resize(noise(between(25, 80))[: VIEW // 2], SHAPE) + 0.35 * noise(between(4, 10))
            shade = np.clip((resize(np.tile(leaves, (3, 1)), SHAPE) - between(0.6, 1.5)) * between(1, 4), 0, 1)
        if chance(0.2):
            edge = (ROWS - between(0, VIEW)) * between(-1, 1) + (COLUMNS - between(0, VIEW)) * between(-0.5, 0.5)
            shade = np.maximum(shade, np.clip(edge - 0.15 * VIEW, 0, 1))
        if chance(0.25):
            rgba = np.ascontiguousarray(self._cutout(VIEW * between(0.2, 0.6), 1, chance(0.5)))
            unseen = Thing(rgba, np.array([random.choice([-10, VIEW + 10]), between(0.3, 1) * VIEW]), 15, True)
            shade = np.maximum(shade, light.cast(unseen))
        return shade


class Light:
    """One scene's sun, sky and floor."""

    def __init__(self) -> None:
        self.is_sunny = chance(0.66)
        self.strength = between(0.35, 0.88) if chance(0.75) else between(0.15, 0.4)
        self.bearing = between(0, 2 * np.pi)
        self.length = np.exp(between(np.log(0.35), np.log(3.2)))
        self.foreshortening = between(0.12, 0.5) if chance(0.8) else between(0.5, 1)
        self.softness = between(0.3, 1) if chance(0.7) else between(1, 3.5)
        self.slope = random.normal(0, 0.1)
        self.gap = between(0.05, 0.4) if chance(0.17) else 0
        """How far from the feet the shadow starts, as a share of the height, as behind a ridge or in a leap."""
        self.is_on_wall = chance(0.08)
        self.contact = between(0.1, 0.5) if chance(0.6) else 0
        self.gloss = np.exp(between(np.log(0.13), np.log(0.85))) if chance(0.06 if self.is_sunny else 0.42) else 0
        blueness = between(-0.08, 0.22)
        self.tint = np.float32([1 + blueness, 1, 1 - blueness])

    def dimmed(self, picture: np.ndarray, darkness: np.ndarray) -> np.ndarray:
        darkness = darkness * (1 + 0.08 * noise(25))
        return picture * (1 - darkness[..., None].clip(0, 0.95)) ** self.tint

    def cast(self, thing: Thing) -> np.ndarray:
        """Where the thing hides the sun, from 0 to 1."""
        sideways, forward = np.cos(self.bearing), np.sin(self.bearing)
        if self.is_on_wall:
            shift = 0.35 * sideways * thing.height, -0.1 * abs(forward) * thing.height
            return blur(thing.laid((1, 0), (0.2 * sideways, -0.85), shift)[..., 3], 1.5 * self.softness)
        along = np.array([sideways, forward * self.foreshortening + self.slope * sideways])
        shift = self.gap * thing.height * np.array([0.6 * sideways, between(0.1, 0.7)])
        depth = thing.depth * self.foreshortening
        # It is seen by the sun from the front and from the side, and its feet stay where they are.
        shadow = thing.laid((1, 0), along * self.length, shift)[..., 3]
        side_on = 0.3 * np.sign(forward), -np.sign(sideways) * max(depth, 0.05 * thing.height, 3) / thing.rgba.shape[1]
        side_view = thing.laid(side_on, along * self.length, shift - (0, 0.4 * depth))[..., 3]
        shadow = cv2.dilate(shadow, np.ones((max(1, int(0.6 * depth)), 1)), anchor=(0, 0))
        shadow = np.maximum(shadow, side_view * abs(sideways) ** 0.2)
        shadow = cv2.remap(shadow, COLUMNS, ROWS + between(0, 1.2) * noise(between(6, 30)), cv2.INTER_LINEAR)
        return blur(shadow, self.softness)

    def shadow_of(self, thing: Thing) -> np.ndarray:
        """The share of the light that it takes from each pixel."""
        shadow = np.zeros(SHAPE, np.float32)
        if not thing.is_grounded:
            return shadow
        x, y = thing.foot
        width = thing.rgba.shape[1]
        if self.is_sunny:
            distance = np.hypot(COLUMNS - x, ROWS - y) / thing.height
            shadow = self.cast(thing) * self.strength * np.exp(-distance * 0.12 * self.softness**2)
        if self.contact and not self.gap:  # it hides the sky from the ground under it
            across = (COLUMNS - x - width * between(-0.25, 0.25)) / (width * between(0.45, 1.1))
            down = (ROWS - y - thing.height * between(-0.05, 0.06)) / (thing.height * between(0.04, 0.17))
            shadow = np.maximum(shadow, self.contact * np.exp(-(across**2) - down**2))
        if thing.is_bulky and not self.gap and chance(0.8):
            across = (COLUMNS - x - width * between(-0.1, 0.1)) / (width * between(0.48, 0.62))
            down = (ROWS - y + thing.height * between(0, 0.1)) / (thing.height * between(0.1, 0.25))
            sharpness = random.choice([2, 4, 8])
            shadow = np.maximum(
                shadow, between(0.55, 0.92) * np.exp(-(np.minimum(across**4 + down**4, 9) ** (sharpness / 4)))
            )
        return shadow.astype(np.float32)

    def reflection_of(self, thing: Thing) -> tuple[np.ndarray, np.ndarray]:
        """Its colours and opacity. A duller floor blurs it more, and loses it sooner."""
        mirrored = thing.laid((1, 0), (random.normal(0, 0.03), between(0.7, 1.05)), (0, between(-2, 1)))
        below = np.maximum(ROWS - thing.foot[1], 0) / thing.height
        if chance(0.4):  # ripples
            ripples = resize(noise(2)[:, :12], SHAPE) * between(0.5, 2.5)
            mirrored = cv2.remap(mirrored, COLUMNS + ripples, ROWS, cv2.INTER_LINEAR)
        dullness = (1 - self.gloss) * thing.height / 60
        mirrored[..., :3] *= mirrored[..., 3:] * between(0.4, 0.95)
        mirrored = cv2.GaussianBlur(
            mirrored, (0, 0), 0.4 + dullness * between(0.3, 3), sigmaY=0.5 + dullness * between(1, 5)
        )
        opacity = mirrored[..., 3] * self.gloss * np.exp(-below * between(0, 2) * (1 - self.gloss))
        return mirrored[..., :3] / np.maximum(mirrored[..., 3:], 1e-3), opacity.astype(np.float32)


def photographed(picture: np.ndarray) -> np.ndarray:
    """One lens, sensor and file for all of it, so that nothing looks pasted."""
    picture = blur(picture.astype(np.float32), between(0.3, 0.9))
    picture += between(0, 0.8) * (picture - blur(picture, 1.5))
    picture += between(0, 3) * random.standard_normal((*SHAPE, 1), np.float32)
    quality = cv2.IMWRITE_JPEG_QUALITY, int(between(60, 98))
    return cv2.imdecode(cv2.imencode(".jpg", picture.clip(0, 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)
