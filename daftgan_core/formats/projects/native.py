"""Our own part of an OpenRaster file, under daftgan/: all that a document holds and the standard cannot say."""

import json
from dataclasses import asdict, replace
from typing import Any
from zipfile import ZipFile

import numpy as np

from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, Layer, Original, State, strips
from daftgan_core.errors import InputError
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.projects import archive as parts
from daftgan_core.formats.projects.exchange import check_layers, layer_box
from daftgan_core.formats.source import Source
from daftgan_core.imaging.adjustments import LIMITS, Adjustment
from daftgan_core.imaging.blending import MODES, NORMAL
from daftgan_core.imaging.colour import ColourSpace, convert_depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size
from daftgan_core.imaging.placement import Placement
from daftgan_core.phrases import all_words

FORMAT_VERSION = 3
MANIFEST = "daftgan/project.json"
_DTYPES = {name: np.dtype(name) for name in ("uint8", "uint16", "float32")}
_LAYER_MASKS = ("coverage", "unerased", "merged", "rim")
_NOT_DRAWN = frozenset("remove delete erase without no rid nothing none empty background backdrop plain solid".split())
"""A prompt with one of these words asked for a removal or a plain colour."""
_SOURCE_FIELDS = {"format": str, "orientation": int, "bits": int, "lossless": bool, "frames": int, "suffix": str}


def fits_png(state: State) -> bool:
    return state.space.model != "cmyk" and state.dtype.kind != "f"


class Writer:
    def __init__(self, archive: ZipFile, source: Source, state: State) -> None:
        self.archive = archive
        self.source = source
        self.state = state
        self.count = 0
        self.original: dict[str, Any] | None = None

    def write(self, layer_files: list[str | None], with_original: bool = True) -> None:
        """`layer_files` names the standard PNG of each layer, where there is one."""
        state = self.state
        source = self.source
        metadata = self.source.metadata
        layers = [self._layer(layer, file) for layer, file in zip(state.layers, layer_files, strict=True)]
        manifest = {
            "version": FORMAT_VERSION,
            "size": state.box.shape,
            "placement": state.placement,
            "dtype": state.dtype.name,
            "space": asdict(state.space) | {"icc": self._blob(state.space.icc)},
            "mask": self._raster(state.mask),
            "source_mask": self._raster(state.source),
            "sketch": self._raster(state.sketch, png=True),
            "keep": self._raster(state.keep),
            "layers": layers,
        }
        if with_original:
            manifest["original"] = {name: getattr(source, name) for name in _SOURCE_FIELDS} | {
                "pixels": self.original or self._raster(Raster.over(source.photo.pixels)),
                "data": self._blob(source.data),
                "palette": None if source.palette is None else source.palette.tolist(),
                "extras": source.extras,
                "no_data": source.no_data,
                "infrared": None if source.infrared is None else self._raster(Raster.over(source.infrared[..., None])),
                "dpi": metadata.dpi,
                **{name: self._blob(getattr(metadata, name)) for name in ("exif", "xmp", "photoshop")},
            }
        self.archive.writestr(MANIFEST, json.dumps(manifest, indent=1))

    def _layer(self, layer: Layer, file: str | None) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": layer.name, "visible": layer.visible, "opacity": layer.opacity}
        entry |= {"blend": layer.blend, "adjustment": layer.adjustment._asdict(), "by_model": layer.by_model}
        file = None if any(layer.adjustment) else file  # that has the adjustment in it
        plain = layer.coverage is None or layer.pixels.shape[2] == self.state.space.channels
        in_png = {"file": file, "box": layer_box(layer), "channels": layer.pixels.shape[2]}
        if self._is_the_photo(layer.pixels):
            entry["pixels"] = "original"
            if file and fits_png(self.state) and layer.coverage is None:
                self.original = in_png
        else:
            entry["pixels"] = in_png if file and fits_png(self.state) and plain else self._raster(layer.pixels)
        entry |= {name: self._raster(raster) for name in _LAYER_MASKS if (raster := getattr(layer, name))}
        if original := layer.original:
            entry["original"] = {
                "size": original.pixels.box.shape,
                "pixels": "original" if self._is_the_photo(original.pixels) else self._raster(original.pixels),
                "coverage": original.coverage and self._raster(original.coverage),
                "placement": original.placement,
            }
        if fill := layer.fill:
            masks = {"mask": self._raster(fill.mask), "source_mask": self._raster(fill.source)}
            masks["sketch"] = self._raster(fill.sketch, png=True)
            masks |= {"keep": self._raster(fill.keep)} if fill.keep else {}
            entry["fill"] = {"prompt": fill.prompt, "seed": fill.seed, **masks}
        return entry

    def _is_the_photo(self, pixels: Raster) -> bool:
        return pixels.base is self.source.photo.pixels and not pixels.tiles

    def _raster(self, raster: Raster, png: bool = False) -> dict[str, Any]:
        box = raster.extent
        channels = raster.shape[2] if len(raster.shape) > 2 else 0
        file = None
        rows = (raster.read(strip) for strip in strips(box))
        if box.area and channels and not (png or fits_png(self.state)):
            parts.write_samples(self.archive, file := self._name("raw"), rows)
        elif box.area:
            parts.write_png(self.archive, file := self._name("png"), box, rows)
        return {"file": file, "box": box, "channels": channels}

    def _blob(self, data: bytes | None) -> str | None:
        if not data:
            return None
        self.archive.writestr(name := self._name("bin"), data)
        return name

    def _name(self, suffix: str) -> str:
        self.count += 1
        return f"daftgan/{self.count}.{suffix}"


class Reader:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.manifest = json.loads(parts.read_entry(archive, MANIFEST))
        if (version := int(self.manifest["version"])) > FORMAT_VERSION:
            raise InputError(f"it was saved by a newer version of this program (project format {version})")
        if version == 1:
            _migrate_from_1(self.manifest)
        if version <= 2:
            _migrate_from_2(self.manifest)
        self.box = _canvas(self.manifest["size"])
        self.dtype = _DTYPES[self.manifest["dtype"]]
        space = self.manifest["space"]
        pictures = [each for layer in self.manifest["layers"] for each in (layer, layer.get("original")) if each]
        boxes = [picture["pixels"]["box"] for picture in pictures if picture["pixels"] != "original"]
        check_layers(len(self.manifest["layers"]), sum(abs(Box(*box).area) for box in boxes))
        self.space = ColourSpace(
            space["model"], self._blob(space["icc"]), int(space["primaries"]), int(space["transfer"])
        )

    def source(self) -> Source:
        entry = self.manifest["original"]
        dpi = entry["dpi"] and (float(entry["dpi"][0]), float(entry["dpi"][1]))
        fields: dict[str, Any] = {name: kind(entry[name]) for name, kind in _SOURCE_FIELDS.items()}
        box = _canvas(entry["pixels"]["box"][2:])
        if entry.get("no_data") is not None:
            fields["no_data"] = float(entry["no_data"])
        if entry.get("infrared"):
            fields["infrared"] = self._array(entry["infrared"], box, self.dtype).reshape(box.shape)
        return Source(
            Photo(self._array(entry["pixels"], box, self.dtype, colour=True), self.space),
            data=self._blob(entry["data"]) or b"",
            metadata=Metadata(self._blob(entry["exif"]), self._blob(entry["xmp"]), self._blob(entry["photoshop"]), dpi),
            palette=entry["palette"] and np.array(entry["palette"], np.uint8),
            extras=tuple(map(str, entry["extras"])),
            **fields,
        )

    def state(self, source: Source) -> State:
        layers = tuple(self._layer(entry, source) for entry in self.manifest["layers"])
        mask, allowed, keep = (self._raster(self.manifest[name]) for name in ("mask", "source_mask", "keep"))
        sketch = self._sketch(self.manifest["sketch"])
        placement = _placement(self.manifest["placement"])
        return State(self.space, self.dtype, layers, mask, allowed, sketch, keep, placement)

    def _layer(self, entry: dict[str, Any], source: Source) -> Layer:
        pixels = self._pixels(entry["pixels"], self.box, source)
        coverage, unerased, merged, rim = (self._raster(entry[n]) if n in entry else None for n in _LAYER_MASKS)
        adjustment = Adjustment(**{name: float(value) for name, value in entry["adjustment"].items()})
        sane = 0 <= entry["opacity"] <= 1 and all(
            abs(value) <= LIMITS[name] for name, value in adjustment._asdict().items()
        )
        if not sane or entry["blend"] not in MODES:
            raise ValueError("a layer has impossible settings")
        layer = Layer(str(entry["name"]), pixels, coverage, unerased, bool(entry["visible"]), float(entry["opacity"]))
        layer = replace(layer, merged=merged, blend=entry["blend"], adjustment=adjustment)
        layer = replace(layer, rim=rim if coverage else None, by_model=bool(entry["by_model"]))
        if first := entry.get("original"):
            box = _canvas(first["size"])
            covered = first["coverage"] and self._raster(first["coverage"], box)
            original = Original(self._pixels(first["pixels"], box, source), covered, _placement(first["placement"]))
            layer = replace(layer, original=original)
        if fill := entry.get("fill"):
            masks = self._raster(fill["mask"]), self._raster(fill["source_mask"])
            sketch = self._sketch(fill["sketch"])
            keep = self._raster(fill["keep"]) if "keep" in fill else None
            layer = replace(layer, fill=Fill(*masks, str(fill["prompt"]), int(fill["seed"]), sketch, keep))
        return layer

    def _pixels(self, entry: dict[str, Any] | str, canvas: Box, source: Source) -> Raster:
        if isinstance(entry, str):
            if source.photo.box != canvas:
                raise ValueError("a layer does not fit the canvas")
            return Raster.over(source.photo.pixels)
        blank = Raster((*canvas.shape, int(entry["channels"])), self.dtype)
        if entry["file"] is None:
            return blank
        box = Box(*entry["box"])
        array = self._array(entry, canvas, self.dtype, colour=True)
        return (
            Raster.over(array) if box == canvas and array[::64, ::64].any(2).mean() > 0.5 else blank.written(box, array)
        )

    def _raster(self, entry: dict[str, Any], canvas: Box | None = None) -> Raster:
        """A mask."""
        blank = Raster((canvas or self.box).shape)
        if entry["file"] is None:
            return blank
        return blank.written(Box(*entry["box"]), self._array(entry | {"channels": 1}, blank.box, blank.dtype)[..., 0])

    def _sketch(self, entry: dict[str, Any]) -> Raster:
        blank = Raster((*self.box.shape, 4))
        if entry["file"] is None:
            return blank
        return blank.written(Box(*entry["box"]), self._array(entry | {"channels": 4}, self.box, blank.dtype))

    def _array(self, entry: dict[str, Any], canvas: Box, dtype: np.dtype, colour: bool = False) -> np.ndarray:
        box = Box(*map(int, entry["box"]))
        channels = int(entry["channels"])
        if (box & canvas) != box or (colour and channels - self.space.channels not in (0, 1)):
            raise ValueError("a layer does not fit the canvas")
        if entry["file"].endswith(".raw"):
            return parts.read_samples(self.archive, entry["file"], (*box.shape, channels), dtype)
        if parts.png_size(self.archive, entry["file"]) != box.shape[::-1]:
            raise ValueError("a layer is not the size that it claims")
        pixels = parts.read_png(self.archive, entry["file"]).pixels[..., :channels].reshape(*box.shape, channels)
        return convert_depth(np.ascontiguousarray(pixels), dtype)

    def _blob(self, name: str | None) -> bytes | None:
        return parts.read_entry(self.archive, name, 1 << 30) if name else None


def _canvas(size: list[int]) -> Box:
    height, width = map(int, size)
    check_size(width, height)
    return Box(0, 0, height, width)


def _placement(numbers: list[float]) -> Placement:
    placement = Placement(*map(float, numbers))
    if not (np.abs(placement).max() < 1e9 and placement.scale > 1e-6):
        raise ValueError("a layer lies at an impossible place")
    return placement


def _migrate_from_1(manifest: dict[str, Any]) -> None:
    """Format 1 could only extend the canvas, and had no blend modes, adjustments or sketches."""
    manifest |= {"placement": Placement.shift(*map(int, manifest["origin"])), "sketch": {"file": None}}
    for layer in manifest["layers"]:
        layer |= {"blend": NORMAL, "adjustment": {}}
        layer.get("fill", {})["sketch"] = {"file": None}


def _migrate_from_2(manifest: dict[str, Any]) -> None:
    """Format 2 had no kept area. Nor did it say what a model drew, so that is told from the prompts."""
    manifest["keep"] = {"file": None}
    for layer in manifest["layers"]:
        words = all_words(str(layer.get("fill", {}).get("prompt", "")))
        layer["by_model"] = bool(words) and _NOT_DRAWN.isdisjoint(words)
