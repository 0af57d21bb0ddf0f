"""The sweep's table: what is read, what is done to it, and how it gets there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Source:
    """Files of one kind."""

    type: str = "u8"
    channels: int = 3
    content: Literal["photo", "alpha", "labels", "holes", "cmyk", "scan", "palette"] = "photo"
    encoding: str = "plain"
    size: tuple[int, int] = (2000, 1500)
    pages: int = 1
    files: int = 1

    @property
    def name(self) -> str:
        plain = Source()
        parts = [f"{self.type}x{self.channels}"]
        parts += [self.content] * (self.content != plain.content)
        parts += [self.encoding] * (self.encoding != plain.encoding)
        parts += ["{}x{}".format(*self.size)] * (self.size != plain.size)
        parts += [f"{self.pages}pages"] * (self.pages > 1)
        return ",".join(parts + [f"{self.files}files"] * (self.files > 1))


@dataclass(frozen=True)
class Copy:
    action: Literal["copy", "flip-x", "flip-y", "turn", "crop", "reverse", "pick"] = "copy"


@dataclass(frozen=True)
class Convert:
    type: str
    stretch: bool = False  # from minimum to maximum, not full scale to full scale


@dataclass(frozen=True)
class Pages:
    action: Literal["max", "mean", "split", "stack"]


@dataclass(frozen=True)
class Resize:
    scale: float
    filter: str = "lanczos3"
    linear: bool = False

    def size(self, source: Source) -> tuple[int, int]:
        width, height = (max(1, round(side * self.scale)) for side in source.size)
        return width, height


@dataclass(frozen=True)
class Warp:
    """Onto a canvas of the input's size, times `canvas`."""

    mapping: Literal["rotate", "perspective", "map"]
    filter: str = "cubic"
    address: str = "border"
    scale: float = 1
    canvas: float = 1
    antialias: bool = True

    @property
    def widens(self) -> bool:
        shrinks = self.mapping != "rotate" or self.scale < 1
        return shrinks and self.antialias and self.filter != "nearest"

    def size(self, source: Source) -> tuple[int, int]:
        return Resize(self.canvas).size(source)

    def matrix(self, source: Source) -> list[float]:
        """From the input to the output, rows first."""
        width, height = source.size
        if self.mapping == "perspective":
            return [1.3, 0.2, -0.1 * width, 0.05, 1.5, -0.05 * height, 0, 0.5 / height, 1]
        cos, sin = (self.scale * f(math.radians(20)) for f in (math.cos, math.sin))
        x, y = self.size(source)
        dx, dy = (x - cos * width + sin * height) / 2, (y - sin * width - cos * height) / 2
        return [cos, -sin, dx, sin, cos, dy, 0, 0, 1]


@dataclass(frozen=True)
class Gradient:
    kind: str = "magnitude"
    operator: str = "sobel"


@dataclass(frozen=True)
class Measure:
    """Prints numbers, and writes no image."""

    what: Literal["size", "stats", "sample", "same", "close"]


Job = Copy | Convert | Pages | Resize | Warp | Gradient | Measure


@dataclass(frozen=True)
class Case:
    source: Source
    job: Job
    output: str = "plain"  # "png", "npy", or a TIFF's encoding
    # Only other commands are peers of "pipe", and of "process", which starts one for a tiny file.
    # "memory" leaves out reading and writing.
    route: Literal["files", "pipe", "run", "process", "memory"] = "files"

    @property
    def name(self) -> str:
        usual = Warp("rotate") if isinstance(self.job, Warp) else None
        words = [type(self.job).__name__.lower()]
        for key, value in vars(self.job).items():
            if key in ("mapping", "filter") or value != getattr(usual, key, False):
                words.append(
                    {True: key, False: f"no-{key}"}[value]
                    if isinstance(value, bool)
                    else str(value)
                )
        route = [self.route] * (self.route != "files")
        output = [f"to-{self.output}"] * (self.output != "plain")
        return "/".join([*route, ":".join(words), self.source.name, *output])

    @property
    def suffix(self) -> str:
        return f".{self.output}" if self.output in ("png", "npy") else ".tif"


RGB, GREY, RGBA = Source(), Source(channels=1), Source(channels=4, content="alpha")
FRAME, FLOATS = Source("u16", 1), Source("f32", 1)
LABELS, HOLES = Source("u16", 1, "labels"), Source("f32", 1, "holes")
LAYOUTS = [
    *(Source("u8", channels) for channels in (1, 2, 3, 4, 12)),
    *(Source("u16", channels) for channels in (1, 3, 4)),
    Source("i16", 1),
    *(Source("f32", channels) for channels in (1, 3)),
    Source("f64", 1),
]
SMOOTH_FILTERS = ["linear", "cubic", "mitchell", "lanczos2", "lanczos3", "gaussian", "area"]


def small(source: Source) -> Source:
    return replace(source, size=(800, 600))


def copies() -> Iterator[Case]:
    for source in (GREY, RGB, Source("u16", 4), FLOATS):
        for job in (Copy(), Copy("flip-x"), Copy("flip-y"), Copy("turn"), Copy("crop")):
            yield Case(source, job)
    for source in (RGB, Source("u16", 4)):
        yield from (Case(source, Copy("reverse")), Case(source, Copy("pick")))
    for before, after in (("u8", "u16"), ("u8", "f32"), ("u16", "u8"), ("f32", "u8")):
        yield Case(Source(before), Convert(after))
    for before, after in (("i16", "f32"), ("f64", "f32"), ("f32", "f16"), ("i32", "f64")):
        yield Case(Source(before, 1), Convert(after))
    yield from (Case(source, Convert("u8", stretch=True)) for source in (FRAME, FLOATS))


def encodings() -> Iterator[Case]:
    for encoding in ("png", "deflate", "tiled", "one-strip", "planar", "lzw", "packbits", "zstd"):
        yield Case(replace(RGB, encoding=encoding), Copy())
    for source in (GREY, RGBA, FRAME, Source(content="palette")):
        yield Case(replace(source, encoding="png"), Copy())
    for encoding in ("deflate", "big-endian", "npy"):
        yield Case(replace(FRAME, encoding=encoding), Copy())
    scan = Source("u8", 1, "scan", "g4", (2480, 3508))
    yield from (Case(scan, Copy(), "png"), Case(scan, Copy(), "g4"), Case(scan, Resize(0.25)))
    for source in (GREY, RGB, RGBA, FRAME):
        yield from (Case(small(source), Copy(), output) for output in ("png", "deflate"))
    yield from (Case(small(RGB), Copy(), output) for output in ("lzw", "zstd", "tiled"))
    yield from (Case(small(FLOATS), Copy(), "deflate"), Case(FLOATS, Copy(), "npy"))
    for encoding in ("plain", "profiled"):
        yield Case(small(Source("u8", 4, "cmyk", encoding)), Copy(), "png")


def stacks() -> Iterator[Case]:
    deep = replace(FRAME, size=(512, 512), pages=40)
    many = replace(FRAME, size=(64, 64), pages=600)
    for source in (deep, many):
        yield from (Case(source, job) for job in (Copy(), Pages("max"), Pages("mean")))
        yield Case(source, Resize(0.5, "area"))
        yield Case(replace(source, pages=1, files=source.pages), Pages("stack"))
    yield from (Case(replace(many, encoding=e), Pages("split")) for e in ("plain", "ome"))


def resizes() -> Iterator[Case]:
    for name in ("nearest", *SMOOTH_FILTERS):
        yield from (Case(RGB, Resize(scale, name)) for scale in (0.5, 0.37))
        yield Case(small(RGB), Resize(2.3, name))
    yield from (Case(RGB, Resize(scale)) for scale in (0.02, 0.125, 0.9))
    for source in (*LAYOUTS, RGBA, Source("u16", 2, "alpha")):
        yield from (Case(source, Resize(0.31)), Case(small(source), Resize(2, "cubic")))
    yield from (Case(source, Resize(0.25, "area")) for source in (GREY, FRAME, FLOATS))
    for source in (RGB, RGBA, Source("u16")):
        yield Case(source, Resize(0.31, linear=True))
    yield from (Case(small(RGB), Resize(2, "cubic", linear=True)), Case(HOLES, Resize(0.31)))
    yield Case(GREY, Resize(0.13, "mode"))
    for source in (LABELS, replace(LABELS, type="u8")):
        yield from (Case(source, Resize(scale, "mode")) for scale in (0.5, 0.13))


def resizes_in_memory() -> Iterator[Case]:
    for source in (GREY, RGB, Source(channels=4), RGBA, FRAME, FLOATS):
        for name in ("linear", "cubic", "lanczos3"):
            yield Case(replace(source, size=(3000, 2000)), Resize(0.31, name), route="memory")
            yield Case(replace(source, size=(1000, 750)), Resize(2.3, name), route="memory")


def warps() -> Iterator[Case]:
    for name in ("nearest", "linear", "cubic", "lanczos3"):
        yield from (Case(source, Warp("rotate", name)) for source in (GREY, RGB, FLOATS))
        yield Case(RGB, Warp("perspective", name, antialias=False))
        yield Case(RGB, Warp("map", name, antialias=False))
    for source in (Source(channels=4), RGBA, FRAME, Source("f32"), Source("f64", 1)):
        yield from (Case(source, Warp("rotate", name)) for name in ("linear", "cubic"))
    for address in ("clamp", "wrap", "mirror", "mirror101"):
        yield from (Case(RGB, Warp("rotate", name, address)) for name in ("nearest", "linear"))
    yield Case(small(RGB), Warp("rotate", "cubic", scale=2.5, canvas=2))
    yield Case(RGB, Warp("rotate", "linear", "wrap", 0.1, 0.5, antialias=False))
    for name in ("linear", "cubic", "lanczos3"):
        for scale in (0.7, 0.2):
            yield Case(small(RGB), Warp("rotate", name, scale=scale, canvas=scale))
        yield Case(small(RGB), Warp("perspective", name))
    yield from (Case(small(source), Warp("map")) for source in (GREY, RGB))
    yield Case(small(RGB), Warp("rotate", "linear", "wrap", 0.1, 0.25))
    yield Case(small(LABELS), Warp("rotate", "mode"))


def gradients() -> Iterator[Case]:
    for kind in ("magnitude", "x", "xy", "angle", "slope", "hillshade", "normal"):
        yield Case(FLOATS, Gradient(kind))
    for operator in ("scharr", "central", "gaussian:1", "gaussian:5"):
        yield Case(FLOATS, Gradient(operator=operator))
    yield from (Case(source, Gradient()) for source in (GREY, RGB, FRAME, Source("f64", 1), HOLES))


def measures() -> Iterator[Case]:
    for source in (GREY, RGB, FRAME, FLOATS):
        yield from (Case(source, Measure(what)) for what in ("stats", "same", "close"))
    yield from (Case(source, Measure("sample")) for source in (RGB, FLOATS))


def sizes_and_routes() -> Iterator[Case]:
    for encoding in ("png", "plain"):
        icons = Source(encoding=encoding, size=(32, 32), files=400)
        yield Case(icons, Measure("size"))
        for job in (Copy(), Resize(0.5), Warp("rotate")):
            yield Case(icons, job, encoding)
        yield Case(icons, Resize(0.5), encoding, "run")
        yield Case(replace(icons, files=1), Resize(0.5), encoding, "process")
        yield Case(replace(RGB, encoding=encoding), Resize(0.5), "png", "pipe")
    yield Case(Source(encoding="png", size=(400, 300), files=64), Resize(0.5), "png", "run")
    for size in ((200_000, 16), (16, 200_000)):
        yield from (Case(Source(size=size), job) for job in (Resize(0.5), Copy("turn")))
    huge = replace(GREY, size=(10_000, 8_000))
    jobs = Resize(0.1), Copy("turn"), Warp("rotate", "linear"), Measure("stats")
    yield from (Case(huge, job) for job in jobs)


GROUPS = [
    copies,
    encodings,
    stacks,
    resizes,
    resizes_in_memory,
    warps,
    gradients,
    measures,
    sizes_and_routes,
]
CASES = [case for group in GROUPS for case in group()]
