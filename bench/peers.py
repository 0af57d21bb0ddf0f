"""The other tools, each at its best: one process, a worker on every core, default PNG effort.

    peers.py PEER WORKLOAD INPUT_FOLDER OUTPUT_FOLDER

Each imports its library only when it runs, since starting up is part of its time.
"""

import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from workloads import TILE, WORKLOADS, Workload

if TYPE_CHECKING:
    from PIL.Image import Image

Converter = Callable[[str, str], None]

SOBEL = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]


def libvips_options(workload: Workload) -> dict[str, Any]:
    deflate = {"compression": "deflate", "predictor": "horizontal"}
    options: dict[str, dict[str, Any]] = {
        "png": {"bitdepth": 1} if workload.content == "scan" else {},
        "plain": {},
        "deflate": deflate,
        "tiled": deflate | {"tile": 1, "tile_width": TILE, "tile_height": TILE},
    }
    return options[workload.output]


def libvips(workload: Workload, in_batch: bool) -> Converter:
    import pyvips

    pyvips.cache_set_max(0)
    if in_batch:
        pyvips.concurrency_set(1)

    def convert(source: str, target: str) -> None:
        access = "random" if workload.operation == "rotate" else "sequential"
        pages = {"n": -1} if workload.encoding == "pages" else {}
        image = pyvips.Image.new_from_file(source, access=access, **pages)
        if workload.operation == "resize":
            image = image.resize(workload.amount, kernel="lanczos3")
        elif workload.operation == "rotate":
            image = image.rotate(workload.amount, interpolate=pyvips.Interpolate.new("bicubic"))
        elif workload.operation == "gradient":
            mask = pyvips.Image.new_from_list(SOBEL, scale=8)
            x, y = (image.conv(m, precision="float") for m in (mask, mask.rot90()))
            image = x.complexform(y).abs()
        image.write_to_file(target, **libvips_options(workload))

    return convert


def vips_arguments(workload: Workload, source: str, target: str) -> list[str]:
    """For libvips' own command, which takes one file and has no gradient of floats."""
    options = ",".join(f"{key}={value}" for key, value in libvips_options(workload).items())
    own = {
        "copy": [],
        "resize": [str(workload.amount), "--kernel=lanczos3"],
        "rotate": [str(workload.amount), "--interpolate=bicubic"],
    }[workload.operation]
    pages = "[n=-1]" if workload.encoding == "pages" else ""
    return [workload.operation, source + pages, f"{target}[{options}]", *own]


def opencv(workload: Workload, in_batch: bool) -> Converter:
    import cv2

    if in_batch:
        cv2.setNumThreads(1)
    amount = workload.amount
    deflate = cv2.IMWRITE_TIFF_COMPRESSION_ADOBE_DEFLATE
    compression = cv2.IMWRITE_TIFF_COMPRESSION_NONE if workload.output == "plain" else deflate
    options = [] if workload.output == "png" else [cv2.IMWRITE_TIFF_COMPRESSION, compression]

    def convert(source: str, target: str) -> None:
        image: Any = cv2.imread(source, cv2.IMREAD_UNCHANGED)
        height, width = image.shape[:2]
        if workload.operation == "resize":  # only its area filter antialiases
            method = cv2.INTER_AREA if amount < 1 else cv2.INTER_LANCZOS4
            image = cv2.resize(image, None, fx=amount, fy=amount, interpolation=method)
        elif workload.operation == "rotate":
            cos, sin = (abs(f(math.radians(amount))) for f in (math.cos, math.sin))
            size = math.ceil(width * cos + height * sin), math.ceil(width * sin + height * cos)
            matrix: Any = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -amount, 1)
            matrix[:, 2] += (size[0] - width) / 2, (size[1] - height) / 2
            image = cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC)
        elif workload.operation == "gradient":
            x, y = (cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
            image = cv2.magnitude(x, y)
        cv2.imwrite(target, image, options)

    return convert


def transform_with_pillow(workload: Workload, image: "Image") -> "Image":
    from PIL.Image import Resampling

    if workload.operation == "resize":
        width, height = (round(side * workload.amount) for side in image.size)
        return image.resize((width, height), Resampling.LANCZOS)
    if workload.operation == "rotate":
        return image.rotate(-workload.amount, Resampling.BICUBIC, expand=True)
    return image


def pillow(workload: Workload, _in_batch: bool) -> Converter:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
    predictor = {317: 2}
    deflate: dict[str, Any] = {"compression": "tiff_adobe_deflate", "tiffinfo": predictor}

    def convert(source: str, target: str) -> None:
        image = transform_with_pillow(workload, Image.open(source))
        image.save(target, **({} if workload.output == "png" else deflate))

    return convert


PEERS = {"libvips": libvips, "opencv": opencv, "pillow": pillow}


def main(peer: str, name: str, inputs: str, outputs: str) -> None:
    workload = WORKLOADS[name]
    names = sorted(os.listdir(inputs))
    sources = [os.path.join(inputs, n) for n in names]
    targets = [
        os.path.join(outputs, os.path.splitext(n)[0] + workload.output_suffix) for n in names
    ]
    cores = len(os.sched_getaffinity(0))
    convert = PEERS[peer](workload, len(names) >= cores > 1)
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(convert, sources, targets))


if __name__ == "__main__":
    main(*sys.argv[1:])
