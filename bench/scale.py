#!/usr/bin/env python3
"""Shows how texel's time and memory grow: many small files, tall images, a gigapixel rotation.

Needs GNU time, and about 12 GB in the work folder at full size.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray
from PIL import Image

TILE = 512
SMALL_SIDE = 64
DISTINCT = 61  # cuts that the inputs repeat; prime, so that rows of tiles differ
HALVE = ["resize", "-s", "50%", "-f", "lanczos3"]

Samples = NDArray[np.uint8]


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    texel: list[str]  # the program, then options for every run
    picture: Samples
    scale: float
    work: Path

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def cuts(self, side: int) -> list[Samples]:
        rng = np.random.default_rng(0)
        height, width, _ = self.picture.shape
        padded = np.pad(self.picture, [(0, side), (0, side), (0, 0)], "symmetric")
        corners = rng.integers((height, width), size=(DISTINCT, 2))
        return [padded[y : y + side, x : x + side] for y, x in corners]

    def write_tiled(self, name: str, width: int, height: int) -> Path:
        """An RGB Deflate TIFF of any size, made in little memory."""
        zero = np.zeros((TILE, 1, 3), np.uint8)
        tiles = [zlib.compress(np.diff(c, axis=1, prepend=zero).tobytes()) for c in self.cuts(TILE)]
        count = -(-width // TILE) * -(-height // TILE)
        tifffile.imwrite(
            self.work / name,
            itertools.islice(itertools.cycle(tiles), count),
            shape=(height, width, 3),
            dtype=np.uint8,
            tile=(TILE, TILE),
            compression="zlib",
            predictor=True,
            bigtiff=True,
            metadata=None,
        )
        return self.work / name

    def measure(self, label: str, *command: str | Path) -> Cost:
        # A child of this process would start with its peak memory; a child of `time` does not.
        report = self.work / "cost"
        subprocess.run(["time", "-f", "%e %M", "-o", report, *command], check=True)
        seconds, kibibytes = map(float, report.read_text().split())
        cost = Cost(max(seconds, 0.01), kibibytes * 1024 / 1e6)
        print(f"{label:44}{cost.seconds:9.2f} s{cost.megabytes:8.0f} MB", flush=True)
        return cost

    def run_texel(self, label: str, command: list[str], source: Path, output: Path) -> Cost:
        program, *options = self.texel
        return self.measure(f"{label}, texel", program, *command, *options, source, "-o", output)

    def run_libvips(self, label: str, source: Path, output: Path) -> Cost:
        worker = [sys.executable, __file__, "--libvips"]
        return self.measure(f"{label}, libvips", *worker, source, output)


def halve_with_libvips(source: Path, output: Path) -> None:
    """libvips at its best: one process, with a worker on every core."""
    pyvips.cache_set_max(0)

    def halve(path: Path, target: Path, **options: object) -> None:
        image = pyvips.Image.new_from_file(path, access="sequential")
        image.resize(0.5, kernel="lanczos3").write_to_file(target, **options)

    if source.is_file():
        halve(source, output, tile=True, tile_width=TILE, tile_height=TILE, compression="deflate")
        return
    pyvips.concurrency_set(1)
    for folder in source.iterdir():
        (output / folder.name).mkdir(parents=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda p: halve(p, output / p.relative_to(source)), source.glob("*/*.png")))


def demand_alike(ours: pyvips.Image, theirs: pyvips.Image, steps: float) -> None:
    if (ours.width, ours.height) != (theirs.width, theirs.height):
        sys.exit("texel's output has the wrong size")
    if (ours - theirs).abs().avg() > steps:
        sys.exit("texel's output is not libvips' picture")


def demand_alike_files(ours: Path, theirs: Path) -> None:
    images = (pyvips.Image.new_from_file(path, access="sequential") for path in (ours, theirs))
    demand_alike(next(images), next(images), 1)


def many_files(bench: Bench) -> None:
    contents = [pyvips.Image.new_from_array(c).pngsave_buffer() for c in bench.cuts(SMALL_SIDE)]
    costs = []
    for count in (bench.scaled(10_000), bench.scaled(100_000)):
        source, ours, theirs = (bench.work / f"{name}-{count}" for name in ("in", "texel", "vips"))
        names = [f"{n // 1000:03}/{n:06}.png" for n in range(count)]
        for name, content in zip(names, itertools.cycle(contents)):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
        label = f"{count:,} files of {SMALL_SIDE}x{SMALL_SIDE}"
        costs.append(bench.run_texel(label, HALVE, source, ours))
        peer = bench.run_libvips(label, source, theirs)
        if not all((ours / name).is_file() for name in names):
            sys.exit("texel left files out")
        for name in names[:: max(1, count // 100)]:
            demand_alike_files(ours / name, theirs / name)
    few, many = costs
    print(f"  ten times the files take {many.seconds / few.seconds:.1f} times as long")
    print(f"  texel is {peer.seconds / many.seconds:.1f} times as fast as libvips")


def tall_images(bench: Bench) -> None:
    peaks = []
    for height in (bench.scaled(8192), 10 * bench.scaled(8192)):
        height += height % 2
        source = bench.write_tiled("tall.tif", 12288, height)
        ours, theirs = bench.work / "texel.tif", bench.work / "vips.tif"
        label = f"12288x{height} halved"
        peaks.append(bench.run_texel(label, HALVE, source, ours).megabytes)
        bench.run_libvips(label, source, theirs)
        demand_alike_files(ours, theirs)
    print(f"  ten times the height takes {peaks[1] / peaks[0]:.2f} times the memory")


def gigapixel(bench: Bench) -> None:
    side, memory = bench.scaled(32768), f"{max(16, bench.scaled(256))}M"
    source, turned = bench.write_tiled("huge.tif", side, side), bench.work / "turned.tif"
    command = ["warp", "--rotate", "7", "--memory", memory]
    bench.run_texel(f"{side}x{side} rotated in {memory}", command, source, turned)

    # libvips has texel centres at whole coordinates, so the middle of n texels is (n - 1) / 2.
    ours, original = pyvips.Image.new_from_file(turned), pyvips.Image.new_from_file(source)
    cos, sin = np.cos(np.radians(7)), np.sin(np.radians(7))
    left, top, size = ours.width // 3, ours.height // 2, min(256, side // 4)
    dx, dy = (
        pyvips.Image.xyz(size, size) + [left - (ours.width - 1) / 2, top - (ours.height - 1) / 2]
    ).bandsplit()
    points = (dx * cos + dy * sin).bandjoin(dy * cos - dx * sin) + (side - 1) / 2
    theirs = original.mapim(points, interpolate=pyvips.Interpolate.new("bicubic"))
    demand_alike(ours.crop(left, top, size, size), theirs, 1)


WORKLOADS: dict[str, Callable[[Bench], None]] = {
    "files": many_files,
    "height": tall_images,
    "gigapixel": gigapixel,
}


def main() -> None:
    if sys.argv[1:2] == ["--libvips"]:
        halve_with_libvips(Path(sys.argv[2]), Path(sys.argv[3]))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a picture to cut the inputs from")
    parser.add_argument("--only", choices=WORKLOADS, action="append")
    parser.add_argument("--scale", type=float, default=1, help="shrink every workload by this")
    parser.add_argument("--work", type=Path, help="where to put the inputs and outputs")
    parser.add_argument("--texel", default="build/texel")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    picture = np.asarray(Image.open(args.photo).convert("RGB"))
    for name in args.only or WORKLOADS:
        with tempfile.TemporaryDirectory(dir=args.work) as work:
            WORKLOADS[name](Bench([args.texel, "-d", args.device], picture, args.scale, Path(work)))


if __name__ == "__main__":
    main()
