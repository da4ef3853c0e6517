"""Our own part of an OpenRaster file, under daftgan/: all that a document holds and the standard cannot say."""

import json
from dataclasses import asdict, replace
from typing import Any
from zipfile import ZipFile

import numpy as np

from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, Layer, State, strips
from daftgan_core.errors import InputError
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.projects import archive as parts
from daftgan_core.formats.projects.exchange import check_layers, layer_box
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import ColourSpace, convert_depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size

FORMAT_VERSION = 1
MANIFEST = "daftgan/project.json"
_DTYPES = {name: np.dtype(name) for name in ("uint8", "uint16", "float32")}
_SOURCE_FIELDS = {"format": str, "orientation": int, "bits": int, "lossless": bool, "frames": int, "suffix": str}


def fits_png(state: State) -> bool:
    return state.space.model != "cmyk" and state.dtype.kind != "f"


class Writer:
    def __init__(self, archive: ZipFile, source: Source, state: State) -> None:
        self.archive, self.source, self.state, self.count = archive, source, state, 0
        self.original: dict[str, Any] | None = None

    def write(self, layer_files: list[str | None], with_original: bool = True) -> None:
        """`layer_files` names the standard PNG of each layer, where there is one."""
        state, source, metadata = self.state, self.source, self.source.metadata
        layers = [self._layer(layer, file) for layer, file in zip(state.layers, layer_files, strict=True)]
        manifest = {
            "version": FORMAT_VERSION,
            "size": state.box.shape,
            "origin": state.origin,
            "dtype": state.dtype.name,
            "space": asdict(state.space) | {"icc": self._blob(state.space.icc)},
            "mask": self._raster(state.mask),
            "source_mask": self._raster(state.source),
            "layers": layers,
        }
        if with_original:
            manifest["original"] = {name: getattr(source, name) for name in _SOURCE_FIELDS} | {
                "pixels": self.original or self._raster(Raster.over(source.photo.pixels)),
                "data": self._blob(source.data),
                "palette": None if source.palette is None else source.palette.tolist(),
                "extras": source.extras,
                "dpi": metadata.dpi,
                **{name: self._blob(getattr(metadata, name)) for name in ("exif", "xmp", "photoshop")},
            }
        self.archive.writestr(MANIFEST, json.dumps(manifest, indent=1))

    def _layer(self, layer: Layer, file: str | None) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": layer.name, "visible": layer.visible, "opacity": layer.opacity}
        untouched = layer.pixels.base is self.source.photo.pixels and not layer.pixels.tiles
        plain = layer.coverage is None or layer.pixels.shape[2] == self.state.space.channels
        in_png = {"file": file, "box": layer_box(layer), "channels": layer.pixels.shape[2]}
        if untouched:
            entry["pixels"] = "original"
            if file and fits_png(self.state) and layer.coverage is None:
                self.original = in_png
        else:
            entry["pixels"] = in_png if file and fits_png(self.state) and plain else self._raster(layer.pixels)
        entry |= {
            name: self._raster(raster)
            for name in ("coverage", "unerased", "merged")
            if (raster := getattr(layer, name))
        }
        if fill := layer.fill:
            masks = {"mask": self._raster(fill.mask), "source_mask": self._raster(fill.source)}
            entry["fill"] = {"prompt": fill.prompt, "seed": fill.seed, **masks}
        return entry

    def _raster(self, raster: Raster) -> dict[str, Any]:
        box, channels = raster.extent, raster.shape[2] if len(raster.shape) > 2 else 0
        file, rows = None, (raster.read(strip) for strip in strips(box))
        if box.area and channels and not fits_png(self.state):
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
        self.archive, self.manifest = archive, json.loads(parts.read_entry(archive, MANIFEST))
        if (version := int(self.manifest["version"])) > FORMAT_VERSION:
            raise InputError(f"it was saved by a newer version of this program (project format {version})")
        height, width = map(int, self.manifest["size"])
        check_size(width, height)
        boxes = [layer["pixels"]["box"] for layer in self.manifest["layers"] if layer["pixels"] != "original"]
        check_layers(len(self.manifest["layers"]), sum(abs(Box(*box).area) for box in boxes))
        self.box, self.dtype, space = Box(0, 0, height, width), _DTYPES[self.manifest["dtype"]], self.manifest["space"]
        self.space = ColourSpace(
            space["model"], self._blob(space["icc"]), int(space["primaries"]), int(space["transfer"])
        )

    def source(self) -> Source:
        entry = self.manifest["original"]
        dpi = entry["dpi"] and (float(entry["dpi"][0]), float(entry["dpi"][1]))
        fields: dict[str, Any] = {name: kind(entry[name]) for name, kind in _SOURCE_FIELDS.items()}
        return Source(
            Photo(self._array(entry["pixels"], colour=True), self.space),
            data=self._blob(entry["data"]) or b"",
            metadata=Metadata(self._blob(entry["exif"]), self._blob(entry["xmp"]), self._blob(entry["photoshop"]), dpi),
            palette=entry["palette"] and np.array(entry["palette"], np.uint8),
            extras=tuple(map(str, entry["extras"])),
            **fields,
        )

    def state(self, source: Source) -> State:
        layers = tuple(self._layer(entry, source) for entry in self.manifest["layers"])
        mask, allowed = (self._raster(self.manifest[name]) for name in ("mask", "source_mask"))
        top, left = map(int, self.manifest["origin"])
        return State(self.space, self.dtype, layers, mask, allowed, (top, left))

    def _layer(self, entry: dict[str, Any], source: Source) -> Layer:
        pixels = (
            Raster.over(source.photo.pixels) if entry["pixels"] == "original" else self._raster(entry["pixels"], True)
        )
        coverage, unerased = (self._raster(entry[name]) if name in entry else None for name in ("coverage", "unerased"))
        if pixels.box != self.box or not 0 <= entry["opacity"] <= 1:
            raise ValueError("a layer does not fit the canvas")
        layer = Layer(str(entry["name"]), pixels, coverage, unerased, bool(entry["visible"]), float(entry["opacity"]))
        if "merged" in entry:
            layer = replace(layer, merged=self._raster(entry["merged"]))
        if fill := entry.get("fill"):
            masks = self._raster(fill["mask"]), self._raster(fill["source_mask"])
            return replace(layer, fill=Fill(*masks, str(fill["prompt"]), int(fill["seed"])))
        return layer

    def _raster(self, entry: dict[str, Any], colour: bool = False) -> Raster:
        blank = Raster((*self.box.shape, int(entry["channels"])), self.dtype) if colour else Raster(self.box.shape)
        if entry["file"] is None:
            return blank
        box, array = Box(*entry["box"]), self._array(entry, colour)
        if colour and box == self.box and array[::64, ::64].any(2).mean() > 0.5:
            return Raster.over(array)
        return blank.written(box, array if colour else array[..., 0])

    def _array(self, entry: dict[str, Any], colour: bool) -> np.ndarray:
        box, channels = Box(*map(int, entry["box"])), int(entry["channels"]) if colour else 1
        if (box & self.box) != box or (colour and channels - self.space.channels not in (0, 1)):
            raise ValueError("a layer does not fit the canvas")
        if entry["file"].endswith(".raw"):
            return parts.read_samples(self.archive, entry["file"], (*box.shape, channels), self.dtype)
        if parts.png_size(self.archive, entry["file"]) != box.shape[::-1]:
            raise ValueError("a layer is not the size that it claims")
        pixels = parts.read_png(self.archive, entry["file"]).pixels[..., :channels].reshape(*box.shape, channels)
        return convert_depth(np.ascontiguousarray(pixels), self.dtype if colour else np.uint8)

    def _blob(self, name: str | None) -> bytes | None:
        return parts.read_entry(self.archive, name, 1 << 30) if name else None
