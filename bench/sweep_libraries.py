"""The libraries that the sweep times, inside its own warm process.

Each is a reader, a transform and a writer. A transform raises `OtherJob` where the library has
nothing like it, or would do less work: not antialias, not weigh by alpha, not avoid holes.
"""

import importlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import tifffile
from PIL import Image, ImageCms

from inputs import Samples
from peers import SOBEL
from sweep_cases import Case, Convert, Copy, Gradient, Measure, Pages, Resize, Warp
from sweep_inputs import dtype_of, full_scale, write_tiff

Picture = Any  # in a library's own form
T = TypeVar("T")
PERCENTILES = [1, 50, 99]


class OtherJob(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise OtherJob


def choose(table: dict[Any, T], key: object) -> T:
    require(key in table)
    return table[key]


def crop_of(case: Case) -> tuple[int, int, int, int]:
    """Left, top, width and height."""
    width, height = case.source.size
    return width // 7, height // 5, width // 2, height // 2


def gain_of(case: Case, job: Convert) -> float:
    types = case.source.type, job.type
    before, after = (full_scale(dtype_of(name)) for name in types)
    return 1 if any(name[0] == "i" for name in types) else after / before


def inverse_matrix(case: Case, job: Warp, centre: float) -> Samples:
    """From the output to the input, where the first texel's centre lies at `centre`."""
    shift = np.array([[1, 0, 0.5 - centre], [0, 1, 0.5 - centre], [0, 0, 1]])
    inverse = np.linalg.inv(np.reshape(job.matrix(case.source), (3, 3)))
    result = np.linalg.inv(shift) @ inverse @ shift
    return np.asarray(result / result[2, 2])


def stats_of_histograms(histograms: Samples) -> Samples:
    """A row for each channel: the mean, then the percentiles."""
    rows = []
    for counts in histograms.astype(np.float64):
        ranks = np.multiply(PERCENTILES, counts.sum() / 100)
        mean = counts @ np.arange(len(counts)) / counts.sum()
        rows.append([mean, *np.searchsorted(counts.cumsum(), ranks)])
    return np.array(rows)


@dataclass
class Library:
    case: Case
    second: Path  # see make_second
    module = "numpy"

    def __post_init__(self) -> None:
        self.lib: Any = importlib.import_module(self.module)

    def use_threads(self, count: int) -> None:
        pass

    def read(self, source: Path) -> Picture:
        raise NotImplementedError

    def transform(self, image: Picture) -> Picture:
        raise NotImplementedError

    def write(self, image: Picture, target: Path) -> None:
        raise NotImplementedError

    def hold(self, source: Path) -> Picture:
        """The image, wholly in memory."""
        return self.read(source)

    def compute(self, image: Picture) -> Picture:
        """The result, wholly in memory."""
        return self.transform(image)

    def samples(self, image: Picture) -> Samples:
        return np.asarray(image)


class Libvips(Library):
    module = "pyvips"

    def use_threads(self, count: int) -> None:
        self.lib.cache_set_max(0)
        self.lib.concurrency_set(count)

    def read(self, source: Path) -> Picture:
        job = self.case.job
        kind = self.case.source
        require(kind.encoding != "npy" and kind.content != "holes" and kind.type != "f64")
        jumps = isinstance(job, Warp) or job in (Copy("turn"), Copy("flip-y"), Convert("u8", True))
        options: dict[str, Any] = {"access": "random" if jumps else "sequential"}
        if self.case.source.pages > 1:
            options["n"] = -1
        return self.lib.Image.new_from_file(str(source), **options)

    def hold(self, source: Path) -> Picture:
        return self.read(source).copy_memory()

    def compute(self, image: Picture) -> Picture:
        return self.transform(image).copy_memory()

    def transform(self, image: Picture) -> Picture:
        match job := self.case.job:
            case Copy():
                return self.copy(image, job)
            case Convert():
                require(job.type != "f16")
                if job.stretch:
                    return image.scaleimage()
                names = {"u8": "uchar", "u16": "ushort", "f32": "float", "f64": "double"}
                if "f" not in self.case.source.type + job.type:
                    return image.cast(names[job.type], shift=True)
                gain = gain_of(self.case, job)
                return (image if gain == 1 else image * gain).cast(names[job.type])
            case Resize() | Warp():
                return self.resample(image, job)
            case Gradient("magnitude" | "x", "sobel"):
                mask = self.lib.Image.new_from_list(SOBEL, scale=8)
                x, y = (image.conv(m, precision="float") for m in (mask, mask.rot90()))
                return x if job.kind == "x" else x.complexform(y).abs()
            case Measure("size"):
                return [image.width, image.height]
            case Measure("stats") if self.case.source.type[0] == "u":
                return stats_of_histograms(image.hist_find().numpy().reshape(-1, image.bands).T)
            case Measure("same" | "close"):
                return [(image - self.read(self.second)).abs().max() > 1]
        raise OtherJob

    def copy(self, image: Picture, job: Copy) -> Picture:
        if self.case.source.content == "cmyk":
            require(self.case.source.encoding == "profiled")
            return image.icc_transform("srgb", embedded=True, intent="perceptual")
        actions: dict[str, Callable[[], Picture]] = {
            "copy": lambda: image,
            "flip-x": image.fliphor,
            "flip-y": image.flipver,
            "turn": image.rot90,
            "crop": lambda: image.crop(*crop_of(self.case)),
            "reverse": lambda: image[-1].bandjoin(image.bandsplit()[-2::-1]),
            "pick": lambda: image[1],
        }
        return actions[job.action]()

    def resample(self, image: Picture, job: Resize | Warp) -> Picture:
        require(self.case.source.pages == 1)
        stored, space = image.format, image.interpretation
        linear = isinstance(job, Resize) and job.linear
        alpha = self.case.source.content == "alpha"
        image = image.colourspace("scrgb") if linear else image
        image = image.premultiply() if alpha else image
        image = self.resize(image, job) if isinstance(job, Resize) else self.warp(image, job)
        image = image.unpremultiply() if alpha else image
        return (image.colourspace(space) if linear else image).cast(stored)

    def resize(self, image: Picture, job: Resize) -> Picture:
        if job.filter == "area":
            require((1 / job.scale).is_integer())
            return image.shrink(1 / job.scale, 1 / job.scale)
        # It enlarges with nothing wider than a cubic.
        require(
            job.filter not in ("gaussian", "mode") and (job.scale < 1 or job.filter != "lanczos3")
        )
        width, height = job.size(self.case.source)
        return image.resize(width / image.width, vscale=height / image.height, kernel=job.filter)

    def warp(self, image: Picture, job: Warp) -> Picture:
        require(not job.widens and job.mapping != "perspective")
        names = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}
        options = {
            "interpolate": self.lib.Interpolate.new(choose(names, job.filter)),
            "extend": choose({"border": "black"}, job.address),
            "premultiplied": True,
        }
        centre = 0.5 * (job.filter != "nearest")
        if job.mapping == "map":
            return image.mapim(self.read(self.second) - centre, **options)
        a, b, dx, c, d, dy = job.matrix(self.case.source)[:6]
        area = [0, 0, *job.size(self.case.source)]
        shifts = {"idx": centre, "idy": centre, "odx": dx - 0.5, "ody": dy - 0.5}
        return image.affine([a, b, c, d], oarea=area, **shifts, **options)

    def write(self, image: Picture, target: Path) -> None:
        deflate = {
            "compression": "deflate",
            "predictor": "float" if image.format == "float" else "horizontal",
        }
        options: dict[str, dict[str, Any]] = {
            "plain": {},
            "png": {"bitdepth": 1} if self.case.source.content == "scan" else {},
            "deflate": deflate,
            "tiled": deflate | {"tile": True, "tile_width": 256, "tile_height": 256},
            "lzw": {"compression": "lzw"},
            "zstd": {"compression": "zstd"},
            "g4": {"compression": "ccittfax4", "bitdepth": 1},
        }
        image.write_to_file(str(target), **choose(options, self.case.output))


class OpenCV(Library):
    """With NumPy. Uncompressed TIFFs go through tifffile, which is faster than its own code."""

    module = "cv2"

    def use_threads(self, count: int) -> None:
        self.lib.setNumThreads(count)

    def read(self, source: Path) -> Picture:
        encoding = self.case.source.encoding
        require(self.case.source.content not in ("cmyk", "holes") and encoding != "zstd")
        if encoding in ("plain", "big-endian", "ome"):
            return tifffile.imread(source)
        if encoding == "npy":
            return np.load(source)
        image = self.lib.imread(source, self.lib.IMREAD_UNCHANGED)
        require(image is not None)
        return image

    def transform(self, image: Picture) -> Picture:
        match job := self.case.job:
            case Copy():
                return self.copy(image, job)
            case Convert():
                return self.convert(image, job)
            case Pages("max"):
                return image.max(axis=0)
            case Pages("mean"):
                return np.rint(image.mean(axis=0, dtype=np.float32)).astype(image.dtype)
            case Pages():
                return image
            case Resize() if self.case.source.pages > 1:
                return np.stack([self.resize(page, job) for page in image])
            case Resize():
                return self.resize(image, job)
            case Warp():
                return self.warp(image, job)
            case Gradient():
                return self.gradient(image, job)
            case Measure():
                return self.measure(image, job)

    def copy(self, image: Picture, job: Copy) -> Picture:
        cv, (left, top, width, height) = self.lib, crop_of(self.case)
        actions: dict[str, Callable[[], Picture]] = {
            "copy": lambda: image,
            "flip-x": lambda: cv.flip(image, 1),
            "flip-y": lambda: cv.flip(image, 0),
            "turn": lambda: cv.rotate(image, cv.ROTATE_90_CLOCKWISE),
            "crop": lambda: image[top : top + height, left : left + width].copy(),
            "reverse": lambda: cv.merge(cv.split(image)[::-1]),
            "pick": lambda: cv.extractChannel(image, 1),
        }
        return actions[job.action]()

    def convert(self, image: Picture, job: Convert) -> Picture:
        cv, gain = self.lib, gain_of(self.case, job)
        if job.stretch:
            return cv.normalize(image, None, 0, 255, cv.NORM_MINMAX, cv.CV_8U)
        if job.type == "u8":
            return cv.convertScaleAbs(image, alpha=gain)
        dtype = dtype_of(job.type)
        return image.astype(dtype) if gain == 1 else np.multiply(image, dtype.type(gain))

    def method(self, name: str) -> int:
        """Its Lanczos has four lobes, which is more work."""
        require(self.case.source.content != "alpha")
        names = {
            "nearest": "NEAREST",
            "linear": "LINEAR",
            "cubic": "CUBIC",
            "lanczos3": "LANCZOS4",
            "area": "AREA",
        }
        return int(getattr(self.lib, "INTER_" + choose(names, name)))

    def resize(self, image: Picture, job: Resize) -> Picture:
        require(not job.linear and (job.scale > 1 or job.filter in ("nearest", "area")))
        method = (
            self.lib.INTER_NEAREST_EXACT if job.filter == "nearest" else self.method(job.filter)
        )
        return self.lib.resize(image, job.size(self.case.source), interpolation=method)

    def warp(self, image: Picture, job: Warp) -> Picture:
        require(not job.widens)
        cv, method = self.lib, self.method(job.filter)
        names = {
            "border": "CONSTANT",
            "clamp": "REPLICATE",
            "wrap": "WRAP",
            "mirror": "REFLECT",
            "mirror101": "REFLECT_101",
        }
        border = getattr(cv, "BORDER_" + names[job.address])
        if job.mapping == "map":
            points = tifffile.imread(self.second)
            points -= 0.5
            return cv.remap(image, points, None, method, borderMode=border)
        matrix = inverse_matrix(self.case, job, 0)
        warp, matrix = (
            (cv.warpAffine, matrix[:2]) if job.mapping == "rotate" else (cv.warpPerspective, matrix)
        )
        size = job.size(self.case.source)
        return warp(image, matrix, size, flags=method | cv.WARP_INVERSE_MAP, borderMode=border)

    def gradient(self, image: Picture, job: Gradient) -> Picture:
        cv = self.lib
        if job.operator.startswith("gaussian"):
            sigma = int(job.operator.partition(":")[2])
            smooth = cv.getGaussianKernel(8 * sigma + 1, sigma).ravel()
        else:
            smooth = {"sobel": [1, 2, 1], "scharr": [3, 10, 3], "central": [0, 1, 0]}[job.operator]
        smooth = np.divide(smooth, np.sum(smooth))
        offsets = np.arange(len(smooth)) - len(smooth) // 2
        slope = offsets / 2 if len(smooth) == 3 else offsets * smooth / (offsets**2 @ smooth)
        depth = cv.CV_64F if image.dtype == np.float64 else cv.CV_32F
        x = cv.sepFilter2D(image, depth, slope, smooth)
        if job.kind == "x":
            return x
        y = cv.sepFilter2D(image, depth, smooth, slope)
        kinds: dict[str, Callable[[], Picture]] = {
            "magnitude": lambda: cv.magnitude(x, y),
            "xy": lambda: cv.merge([x, y]),
            "angle": lambda: np.arctan2(y, x) * np.float32(180 / np.pi),
            "slope": lambda: np.arctan(cv.magnitude(x, y)) * np.float32(180 / np.pi),
            "hillshade": lambda: np.maximum((x + y + 2**0.5) / (2 * np.sqrt(1 + x * x + y * y)), 0),
            "normal": lambda: cv.merge(
                [c * (1 + 64 * (x * x + y * y)) ** -0.5 for c in (-8 * x, 8 * y, 1)]
            ),
        }
        return kinds[job.kind]()

    def measure(self, image: Picture, job: Measure) -> Picture:
        cv = self.lib
        if job.what == "size":
            raise OtherJob
        if job.what == "sample":
            points = np.loadtxt(self.second, np.float32).reshape(-1, 1000, 2) - 0.5
            image = image.astype(np.float32, copy=False)  # or the values would be rounded
            values = cv.remap(image, points, None, cv.INTER_LINEAR, borderMode=cv.BORDER_REPLICATE)
            values = values.reshape(-1, self.case.source.channels)
            np.savetxt(self.second.with_name("printed.txt"), values, "%.9g")
            return values
        if job.what != "stats":
            return [cv.norm(image, self.read(self.second), cv.NORM_INF) > 1]
        if image.dtype.kind == "f":
            return [image.mean(), *np.percentile(image, PERCENTILES)]
        levels = full_scale(image.dtype) + 1
        channels = range(self.case.source.channels)
        counts = [cv.calcHist([image], [c], None, [levels], [0, levels]).ravel() for c in channels]
        return stats_of_histograms(np.array(counts))

    def write(self, image: Picture, target: Path) -> None:
        cv, case = self.lib, self.case
        own_reader = case.source.encoding not in ("plain", "big-endian", "ome", "npy")
        if case.output == "npy":
            np.save(target, image)
        elif case.job == Pages("split"):
            for number, page in enumerate(image):
                write_tiff(target.with_stem(f"{number:04}"), page, 1)
        elif case.output == "plain" and (image.ndim == 2 or not own_reader):
            flat = image.ndim == 2 or case.source.pages > 1 or case.job == Pages("stack")
            write_tiff(target, image, 1 if flat else image.shape[2])
        else:
            require(case.source.content != "scan")
            if image.ndim == 3 and not own_reader:
                image = cv.cvtColor(
                    image, cv.COLOR_RGB2BGR if image.shape[2] == 3 else cv.COLOR_RGBA2BGRA
                )
            code = choose({"png": 0, "plain": 1, "lzw": 5, "deflate": 8}, case.output)
            require(cv.imwrite(target, image, [cv.IMWRITE_TIFF_COMPRESSION, code] if code else []))


class Pillow(Library):
    def read(self, source: Path) -> Picture:
        kind = self.case.source
        modes = kind.type == "u8" and (kind.channels in (1, 3) or kind.content in ("alpha", "cmyk"))
        require(modes or (kind.channels == 1 and kind.type in ("u16", "f32")))
        require(kind.pages == 1 and kind.encoding != "npy" and kind.content != "holes")
        Image.MAX_IMAGE_PIXELS = None
        return Image.open(source)

    def hold(self, source: Path) -> Picture:
        return self.read(source).copy()

    def transform(self, image: Picture) -> Picture:
        methods = {"nearest": 0, "lanczos3": 1, "linear": 2, "cubic": 3}
        match job := self.case.job:
            case Copy() if self.case.source.encoding == "profiled":
                profile = io.BytesIO(image.info["icc_profile"])
                return ImageCms.profileToProfile(
                    image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
                )
            case Copy("copy"):
                return image.convert("RGB") if image.mode == "CMYK" else image
            case Copy("flip-x" | "flip-y" | "turn"):
                return image.transpose({"flip-x": 0, "flip-y": 1, "turn": 4}[job.action])
            case Copy("crop"):
                left, top, width, height = crop_of(self.case)
                return image.crop((left, top, left + width, top + height))
            case Resize(linear=False):
                image = image.convert("L") if image.mode == "1" else image
                return image.resize(job.size(self.case.source), choose(methods, job.filter))
            case Warp("rotate" | "perspective", "nearest" | "linear" | "cubic", "border"):
                require(not job.widens and image.mode != "I;16")
                kind = (
                    Image.Transform.AFFINE
                    if job.mapping == "rotate"
                    else Image.Transform.PERSPECTIVE
                )
                matrix = inverse_matrix(self.case, job, 0.5).ravel().tolist()
                return image.transform(
                    job.size(self.case.source), kind, matrix, methods[job.filter]
                )
            case Measure("size"):
                return image.size
        raise OtherJob

    def write(self, image: Picture, target: Path) -> None:
        names = {
            "plain": "raw",
            "png": "",
            "deflate": "tiff_adobe_deflate",
            "lzw": "tiff_lzw",
            "zstd": "zstd",
            "g4": "group4",
        }
        image.save(target, compression=choose(names, self.case.output))


class PicScale(Pillow):
    module = "pic_scale"

    def transform(self, image: Picture) -> Picture:
        job = self.case.job
        if self.case.route != "memory" or not isinstance(job, Resize):
            raise OtherJob
        name = {"linear": "BILINEAR", "cubic": "BICUBIC", "lanczos3": "LANCZOS"}[job.filter]
        return self.lib.resize(
            image, job.size(self.case.source), getattr(self.lib.Resampling, name)
        )


class Cykooz(Library):
    module = "cykooz_resizer"

    def read(self, source: Path) -> Picture:
        kind, job, lib = self.case.source, self.case.job, self.lib
        if self.case.route != "memory" or not isinstance(job, Resize):
            raise OtherJob
        layout = lib.PixelType[kind.type.upper() + f"x{kind.channels}" * (kind.channels > 1)]
        name = {"linear": "bilinear", "cubic": "catmull_rom"}.get(job.filter, job.filter)
        method = lib.ResizeAlg.convolution(lib.FilterType[name])
        self.options = lib.ResizeOptions(method, use_alpha=kind.content == "alpha")
        self.size = job.size(kind)
        self.resizer, self.result = lib.Resizer(), lib.ImageData(*self.size, layout)
        return lib.ImageData(*kind.size, layout, tifffile.imread(source).tobytes())

    def transform(self, image: Picture) -> Picture:
        self.resizer.resize(image, self.result, self.options)
        return self.result

    def samples(self, image: Picture) -> Samples:
        samples = np.frombuffer(image.get_buffer(), dtype_of(self.case.source.type))
        return samples.reshape(*self.size[::-1], -1)


LIBRARIES = {
    "libvips": Libvips,
    "opencv": OpenCV,
    "pillow": Pillow,
    "pic-scale": PicScale,
    "cykooz": Cykooz,
}
