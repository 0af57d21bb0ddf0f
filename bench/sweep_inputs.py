"""Makes the sweep's files, from collages of real images."""

import shutil
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

import inputs
from inputs import Samples
from sweep_cases import Case, Measure, Source, Warp

POINT_COUNT = 50_000
CMYK_PROFILE = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")
DEFLATE: dict[str, Any] = {"compression": "zlib", "predictor": True}
TIFF_OPTIONS: dict[str, dict[str, Any]] = {
    "plain": {},
    "profiled": {},
    "big-endian": {"byteorder": ">"},
    "ome": {"ome": True},
    "deflate": DEFLATE,
    "tiled": DEFLATE | {"tile": (256, 256)},
    "one-strip": DEFLATE | {"rowsperstrip": 1 << 30},
    "planar": DEFLATE | {"planarconfig": "separate"},
}


def dtype_of(name: str) -> np.dtype[Any]:
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def full_scale(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def write_tiff(path: Path, samples: Samples, channels: int, **options: object) -> None:
    """Channels beyond grey or RGB are plain data, unless `options` say otherwise."""
    colours = 3 if channels >= 3 else 1
    usual: dict[str, Any] = {
        "photometric": "rgb" if colours == 3 else "minisblack",
        "metadata": None,
    }
    if channels > 1:
        usual |= {"planarconfig": "contig", "extrasamples": [0] * (channels - colours)}
    usual.update(options)
    tifffile.imwrite(path, samples, **usual)


@cache
def photo(images: Path) -> Samples:
    return inputs.collage(inputs.load_sources(images)["photo"], (2200, 1700), seed=7)


def samples_of(images: Path, source: Source) -> Samples:
    width, height = source.size
    height *= source.pages
    cut = photo(images)[:height, :width]
    cut = cut[..., np.arange(source.channels) % 3]
    dtype = dtype_of(source.type)
    if source.content == "labels":
        coarse = Image.fromarray(cut[..., 0]).reduce(24).resize(cut.shape[1::-1])
        cut = np.asarray(coarse)[..., None] // 16
    elif source.type != "u8":  # with something in the low bits
        grain = np.random.default_rng(0).random(cut.shape, np.float32)
        cut = (cut + grain) * np.float32(min(full_scale(dtype), 65535) / 256)
    rest = (0, height - cut.shape[0]), (0, width - cut.shape[1]), (0, 0)
    samples = np.pad(cut.astype(dtype), rest, "wrap")
    if source.content in ("alpha", "holes"):
        distance = np.asarray(Image.radial_gradient("L").resize(source.size))
        if source.content == "alpha":
            samples[..., -1] = np.clip((190.0 - distance) / 32, 0, 1) * full_scale(dtype)
        else:
            samples[distance < 40] = np.nan
    shape = [source.pages] * (source.pages > 1) + [source.size[1], width]
    return samples.reshape(shape + [source.channels] * (source.channels > 1))


def write(path: Path, samples: Samples, source: Source) -> None:
    if source.encoding == "npy":
        np.save(path, samples)
    elif source.encoding in inputs.WRITERS:
        image = Image.fromarray(samples)
        if source.content == "scan":
            image = image.convert("1", dither=Image.Dither.NONE)
        elif source.content == "palette":
            image = image.quantize(method=Image.Quantize.FASTOCTREE)
        inputs.WRITERS[source.encoding](image, path)
    else:
        options = dict(TIFF_OPTIONS[source.encoding])
        if source.content == "alpha":
            options["extrasamples"] = [2]
        elif source.content == "cmyk":
            options |= {"photometric": "separated", "extrasamples": []}
        if source.encoding == "profiled":
            options["iccprofile"] = CMYK_PROFILE.read_bytes()
        elif source.encoding == "ome":
            options["metadata"] = {"axes": "ZYX", "Plane": {"DeltaT": [0.5] * source.pages}}
        elif source.encoding == "planar":
            samples = np.moveaxis(samples, 2, 0)
        write_tiff(path, samples, source.channels, **options)


def make(images: Path, source: Source, root: Path) -> list[Path]:
    folder = root / source.name
    suffix = source.encoding if source.encoding in ("png", "npy") else "tif"
    paths = [folder / f"{n:04}.{suffix}" for n in range(source.files)]
    if not paths[-1].exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = root / f"draft.{suffix}"
        write(draft, samples_of(images, source), source)
        draft.rename(paths[0])
        for path in paths[1:]:
            shutil.copyfile(paths[0], path)
    return paths


def lens_map(width: int, height: int) -> Samples:
    """Magnifies the middle and shrinks the rim."""
    y, x = np.mgrid[:height, :width].astype(np.float32)
    x, y = x + 0.5 - width / 2, y + 0.5 - height / 2
    zoom = 0.8 + 1.2 * (x * x + y * y) / (width * width + height * height)
    return np.dstack([x * zoom + width / 2, y * zoom + height / 2])


def make_second(case: Case, first: Path, scratch: Path) -> Path:
    """The other file that some jobs read: a map, points, or an image to compare with."""
    path = scratch / "second.tif"
    match case.job:
        case Warp("map"):
            write_tiff(path, lens_map(*case.source.size), 2)
        case Measure("sample"):
            path = path.with_suffix(".txt")
            points = np.random.default_rng(0).random((POINT_COUNT, 2)) * case.source.size
            np.savetxt(path, points, "%.3f")
        case Measure("same"):
            shutil.copyfile(first, path)
        case Measure("close"):
            samples = tifffile.imread(first)
            nudged = samples * np.float32(1.001) if samples.dtype.kind == "f" else samples | 1
            write_tiff(path, nudged, case.source.channels)
    return path
