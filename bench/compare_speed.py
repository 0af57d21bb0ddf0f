#!/usr/bin/env python3
"""Times compare on two trees of 2048x1536 PNGs that differ within the tolerance.

The peers are ImageMagick's compare and OpenImageIO's idiff, with a process on every core.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from inputs import DIFFERENT_FILES, collage, load_sources

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))


def make_trees(images: Path, count: int, trees: list[Path]) -> None:
    for tree in trees:
        tree.mkdir()
    for number in range(min(count, DIFFERENT_FILES)):
        expected = collage(load_sources(images)["photo"], (2048, 1536), number)
        changed = np.random.default_rng(number).random(expected.shape) < 0.1
        for tree, samples in zip(trees, (expected, expected ^ changed), strict=True):
            Image.fromarray(samples).save(tree / f"{number}.png")
            for copy in range(number + DIFFERENT_FILES, count, DIFFERENT_FILES):
                shutil.copyfile(tree / f"{number}.png", tree / f"{copy}.png")


def commands(texel: str, trees: list[Path], listing: Path) -> dict[str, list[str]]:
    each_pair = ["xargs", "-0", f"-a{listing}", f"-P{CORES}", "-I{}"]
    pair = [f"{tree}/{{}}" for tree in trees]
    magick = ["magick", "compare"] if shutil.which("magick") else ["compare"]
    peers = {
        "ImageMagick": [
            *magick,
            "-limit",
            "thread",
            "1",
            "-metric",
            "AE",
            "-fuzz",
            "1%",
            *pair,
            "null:",
        ],
        "idiff": ["idiff", "-q", "-fail", "0.005", "-warn", "0.005", *pair],
    }
    own = [texel, "compare", "--tolerance", "1", *map(str, trees)]
    found = {name: each_pair + peer for name, peer in peers.items() if shutil.which(peer[0])}
    return {"texel": own, "texel --json": [*own, "--json"], **found}


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of the processors. Every tool must let all pairs pass."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, default=HERE.parent / "tests" / "images")
    parser.add_argument("--texel", default=str(HERE.parent / "build" / "texel"))
    parser.add_argument("--pairs", type=int, default=48)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", default="/dev/shm", help="where the trees are made")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        trees, listing = [Path(folder, "expected"), Path(folder, "actual")], Path(folder, "names")
        make_trees(options.images, options.pairs, trees)
        listing.write_text("\0".join(os.listdir(trees[0])))
        best = {
            name: min(measure(command) for _ in range(options.runs))
            for name, command in commands(options.texel, trees, listing).items()
        }
    peer = min((times[0] for name, times in best.items() if "texel" not in name), default=np.nan)
    print(f"{options.pairs} pairs, {CORES} cores\ntool           seconds  CPU seconds   speed")
    for name, (seconds, busy) in best.items():
        print(f"{name:13}{seconds:9.3f}{busy:13.3f}{peer / seconds:7.2f}x")


if __name__ == "__main__":
    main()
