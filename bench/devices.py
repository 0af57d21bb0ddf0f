#!/usr/bin/env python3
"""Times texel's devices against each other, where the choice between them is hard.

The cases are batches of 1 file and up, a folder of mixed sizes and writers, a script with a line
for each file, and four cores. Exits with 1 if two devices give different files.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import inputs
from options import parse_with_shared_options
from workloads import WORKLOADS

THUMBNAIL = ["resize", "-s", "512x512", "-f", "lanczos3"]
MIXED_FILES = 48  # the rest of the folder are links to them


def write_mixed(images: Path, number: int, folder: Path, texel: str) -> None:
    """From 0.3 to 12 megapixels, half of them below 2."""
    random = np.random.default_rng(number)
    width = int(640 * 6.3 ** random.random())
    photo = inputs.collage(inputs.load_sources(images)["photo"], (width, width * 3 // 4), number)
    image, path = Image.fromarray(photo), folder / f"{number:05}"
    match number % 8:
        case 0:
            image.save(path.with_suffix(".png"), compress_level=1)
        case 1:
            image.convert("L").save(path.with_suffix(".png"))
        case 2:
            image.quantize(method=Image.Quantize.FASTOCTREE).save(path.with_suffix(".png"))
        case 3:
            image.save(path.with_suffix(".tif"), compression="tiff_lzw")
        case 4:
            inputs.write_tiff(image, path.with_suffix(".tif"), "tiled")
        case 5:
            image.save(path, format="tiff")
            subprocess.run([texel, "copy", "-q", path, "-o", path.with_suffix(".png")], check=True)
            path.unlink()
        case 6:
            image.convert("RGBA").save(path.with_suffix(".png"))
        case _:
            image.save(path.with_suffix(".png"))


def link(sources: list[Path], count: int, folder: Path) -> Path:
    folder.mkdir()
    for number in range(count):
        source = sources[number % len(sources)]
        os.link(source, folder / f"{number:05}{source.suffix}")
    return folder


def digest(folder: Path) -> bytes:
    total = hashlib.sha256()
    for path in sorted(folder.glob("[!.]*")):
        total.update(path.read_bytes())
    return total.digest()


def contest(command: list[str], output: Path, repeats: int) -> dict[str, float]:
    best = dict.fromkeys(("cpu", "gpu", "auto"), float("inf"))
    digests = set()
    for repeat in range(repeats):
        for device, seconds in best.items():
            if repeat and seconds > 2 * min(best.values()):
                continue
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
            start = time.perf_counter()
            subprocess.run([*command, "-q", "-d", device], check=True)
            best[device] = min(seconds, time.perf_counter() - start)
            if not repeat:
                digests.add(digest(output))
    if len(digests) > 1:
        sys.exit(f"the devices differ: {' '.join(command)}")
    return best


def make_cases(args: argparse.Namespace, work: Path) -> dict[str, list[str]]:
    inputs.make(args.images, WORKLOADS["thumbs"], inputs.DIFFERENT_FILES, work / "photos")
    (work / "kinds").mkdir()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        numbers = range(min(MIXED_FILES, args.batch))
        list(pool.map(lambda n: write_mixed(args.images, n, work / "kinds", args.texel), numbers))
    photos, kinds = (sorted((work / name).iterdir()) for name in ("photos", "kinds"))

    def shrink(folder: Path) -> list[str]:
        return [args.texel, *THUMBNAIL, str(folder), "-o", str(work / "output")]

    counts = sorted({min(count, args.batch) for count in (1, 16, 64, 128, 256, 512, args.batch)})
    cases = {f"{n} files": shrink(link(photos, n, work / str(n))) for n in counts}
    whole = work / str(args.batch)
    lines = (f"{' '.join(THUMBNAIL)} {p} -o {work / 'output' / p.name}\n" for p in whole.iterdir())
    (work / "script").write_text("".join(lines))
    four = ",".join(map(str, sorted(os.sched_getaffinity(0))[:4]))
    return cases | {
        "mixed": shrink(link(kinds, args.batch, work / "mixed")),
        "script": [args.texel, "run", str(work / "script")],
        "4 cores": ["taskset", "-c", four, *shrink(whole)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of images to cut the inputs from")
    parser.add_argument("--batch", type=int, default=2048, help="default: %(default)s files")
    args = parse_with_shared_options(parser)
    results = []
    print("case            cpu      gpu     auto   cpu / auto   auto / best")
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        for name, command in make_cases(args, Path(scratch)).items():
            best = contest(command, Path(scratch) / "output", args.repeats)
            cpu, gpu, auto = best.values()
            ratios = f"{cpu / auto:13.2f}{auto / min(cpu, gpu):14.2f}"
            print(f"{name:10}{cpu:9.3f}{gpu:9.3f}{auto:9.3f}{ratios}", flush=True)
            results.append({"case": name, **best})
    if args.json:
        args.json.write_text("".join(json.dumps(result) + "\n" for result in results))


if __name__ == "__main__":
    main()
