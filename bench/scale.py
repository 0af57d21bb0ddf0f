#!/usr/bin/env python3
"""Shows how texel's time and memory grow: many small files, tall images, a gigapixel rotation.

Needs about 12 GB in the work folder at full size.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
import tifffile

from inputs import Samples, collage, load_sources
from workloads import JOBS, TILE

HERE = Path(__file__).parent
SMALL_SIDE = 64
DISTINCT = 61  # cuts that the inputs repeat; prime, so that rows of tiles differ


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    texel: list[str]  # the program, then options for every run
    photos: list[Samples]
    scale: float
    work: Path

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def cuts(self, side: int) -> list[Samples]:
        return [collage(self.photos, (side, side), seed) for seed in range(DISTINCT)]

    def write_tiled(self, name: str, width: int, height: int) -> Path:
        """An RGB Deflate TIFF of any size, made in little memory."""
        zero = np.zeros((TILE, 1, 3), np.uint8)
        tiles = [zlib.compress(np.diff(c, axis=1, prepend=zero).tobytes()) for c in self.cuts(TILE)]
        count = -(-width // TILE) * -(-height // TILE)
        path = self.work / name / "image.tif"
        path.parent.mkdir()
        tifffile.imwrite(
            path,
            itertools.islice(itertools.cycle(tiles), count),
            shape=(height, width, 3),
            dtype=np.uint8,
            tile=(TILE, TILE),
            compression="zlib",
            predictor=True,
            bigtiff=True,
            metadata=None,
        )
        return path

    def measure(self, label: str, *command: str | Path) -> Cost:
        stopwatch = [sys.executable, "-I", "-S", str(HERE / "stopwatch.py")]
        seconds, peak = subprocess.check_output([*stopwatch, *command]).split()
        cost = Cost(float(seconds), int(peak) / 1e6)
        print(f"{label:44}{cost.seconds:9.2f} s{cost.megabytes:8.0f} MB", flush=True)
        return cost

    def run_texel(self, label: str, command: list[str], source: Path, output: Path) -> Cost:
        program, *options = self.texel
        return self.measure(f"{label}, texel", program, *command, *options, source, "-o", output)

    def race(self, label: str, job: str, source: Path) -> tuple[Cost, Cost]:
        """What texel and libvips spend on one of the usual jobs, for all files in a folder."""
        ours, theirs = (source.with_name(f"{source.name}-{tool}") for tool in ("texel", "vips"))
        theirs.mkdir()
        cost = self.run_texel(label, JOBS[job].texel_command(), source, ours)
        peer = [sys.executable, str(HERE / "peers.py"), "libvips", job]
        peer_cost = self.measure(f"{label}, libvips", *peer, source, theirs)
        names = sorted(path.name for path in source.iterdir())
        if not all((ours / name).is_file() for name in names):
            sys.exit("texel left files out")
        for name in names[:: max(1, len(names) // 100)]:
            demand_alike(
                *(pyvips.Image.new_from_file(f / name, access="sequential") for f in (ours, theirs))
            )
        return cost, peer_cost


def demand_alike(ours: pyvips.Image, theirs: pyvips.Image) -> None:
    if (ours.width, ours.height) != (theirs.width, theirs.height):
        sys.exit("texel's output has the wrong size")
    if (ours - theirs).abs().avg() > 1:
        sys.exit("texel's output is not libvips' picture")


def many_files(bench: Bench) -> None:
    contents = [pyvips.Image.new_from_array(c).pngsave_buffer() for c in bench.cuts(SMALL_SIDE)]
    costs = []
    for count in (bench.scaled(10_000), bench.scaled(100_000)):
        source = bench.work / str(count)
        source.mkdir()
        for n in range(count):
            (source / f"{n:06}.png").write_bytes(contents[n % DISTINCT])
        costs.append(bench.race(f"{count:,} files of {SMALL_SIDE}x{SMALL_SIDE}", "small", source))
    (few, _), (many, peer) = costs
    print(f"  ten times the files take {many.seconds / few.seconds:.1f} times as long")
    print(f"  texel is {peer.seconds / many.seconds:.1f} times as fast as libvips")


def tall_images(bench: Bench) -> None:
    width, rows = JOBS["big"].size
    peaks = []
    for height in (2 * bench.scaled(rows // 2), 20 * bench.scaled(rows // 2)):
        source = bench.write_tiled(str(height), width, height).parent
        peaks.append(bench.race(f"{width}x{height} halved", "big", source)[0].megabytes)
    print(f"  ten times the height takes {peaks[1] / peaks[0]:.2f} times the memory")


def gigapixel(bench: Bench) -> None:
    side, memory = bench.scaled(32768), f"{max(16, bench.scaled(256))}M"
    source, turned = bench.write_tiled("huge", side, side), bench.work / "turned.tif"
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
    demand_alike(ours.crop(left, top, size, size), theirs)


WORKLOADS: dict[str, Callable[[Bench], None]] = {
    "files": many_files,
    "height": tall_images,
    "gigapixel": gigapixel,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs to cut the inputs from")
    parser.add_argument("--only", choices=WORKLOADS, action="append")
    parser.add_argument("--scale", type=float, default=1, help="shrink every workload by this")
    parser.add_argument("--work", type=Path, help="where to put the inputs and outputs")
    parser.add_argument("--texel", default="build/texel")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    photos = load_sources(args.images)["photo"]
    for name in args.only or WORKLOADS:
        with tempfile.TemporaryDirectory(dir=args.work) as work:
            WORKLOADS[name](Bench([args.texel, "-d", args.device], photos, args.scale, Path(work)))


if __name__ == "__main__":
    main()
