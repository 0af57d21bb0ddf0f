"""Makes a workload's files: collages of cuts from real images, saved as common tools save them."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from workloads import TILE, Workload

Samples = NDArray[Any]

DIFFERENT_FILES = 8  # in a batch; the rest are copies
PAGE_COUNT = 8
CUT_SIDES = (192, 448)


def is_mostly_flat(photo: Samples) -> bool:
    """True of screenshots and drawings."""
    return bool((photo[:, 1:] == photo[:, :-1]).all(axis=2).mean() > 0.6)


@cache
def load_sources(folder: Path) -> dict[str, list[Samples]]:
    """Sorts the images by content. What the folder lacks is made from its photographs."""
    colour, frames, terrain = [], [], []
    for path in sorted(folder.rglob("*")):
        try:
            image = Image.open(path)
        except OSError:
            continue
        if image.mode.startswith("I;16"):
            frames.append(np.asarray(image).astype(np.uint16))
        elif image.mode == "F":
            terrain.append(np.asarray(image))
        else:
            colour.append((image.has_transparency_data, np.asarray(image.convert("RGB"))))
    photos = [rgb for clear, rgb in colour if not clear and not is_mostly_flat(rgb)]
    photos = photos or [rgb for _, rgb in colour]
    if not photos:
        raise SystemExit(f"{folder} holds no 8-bit image")
    sums = [photo.sum(axis=2, dtype=np.uint16) for photo in photos]
    return {
        "photo": photos,
        "frame": frames or sums,
        "terrain": terrain or [total.astype(np.float32) / 3 for total in sums],
    }


def collage(sources: list[Samples], size: tuple[int, int], seed: int) -> Samples:
    """Shelves of cuts from random places, so that little repeats within Deflate's reach."""
    random = np.random.default_rng(seed)
    width, height = size
    result = np.empty((height, width, *sources[0].shape[2:]), sources[0].dtype)
    lowest = min(len(source) for source in sources)
    top = 0
    while top < height:
        rows = min(int(random.integers(*CUT_SIDES)), lowest, height - top)
        left = 0
        while left < width:
            source = sources[random.integers(len(sources))]
            columns = min(int(random.integers(*CUT_SIDES)), source.shape[1], width - left)
            y, x = random.integers(np.subtract(source.shape[:2], (rows, columns)) + 1)
            result[top : top + rows, left : left + columns] = source[y : y + rows, x : x + columns]
            left += columns
        top += rows
    return result


def picture(sources: dict[str, list[Samples]], workload: Workload, seed: int) -> Image.Image:
    width, height = workload.size
    size = (width, height * (PAGE_COUNT if workload.encoding == "pages" else 1))
    image = Image.fromarray(collage(sources.get(workload.content, sources["photo"]), size, seed))
    if workload.content == "scan":
        return image.convert("L").convert("1", dither=Image.Dither.NONE)
    if workload.content == "palette":
        return image.quantize(method=Image.Quantize.FASTOCTREE)
    if workload.content == "cutout":
        distance = Image.radial_gradient("L").resize(size)
        image.putalpha(distance.point([min(255, max(0, 8 * (190 - v))) for v in range(256)]))
    return image


def write_tiff(image: Image.Image, path: Path, encoding: str) -> None:
    samples = np.asarray(image)
    layouts: dict[str, dict[str, Any]] = {
        "plain": {},
        "strips": {},
        "tiled": {"tile": (TILE, TILE)},
        "one-strip": {"rowsperstrip": image.height},
        "planar": {"planarconfig": "separate", "photometric": "rgb"},
        "pages": {},
    }
    if encoding == "planar":
        samples = np.moveaxis(samples, 2, 0)
    elif encoding == "pages":
        samples = samples.reshape(PAGE_COUNT, -1, image.width)
    options = layouts[encoding]
    if encoding != "plain":
        options |= {"compression": "zlib", "predictor": True}
    tifffile.imwrite(path, samples, metadata=None, **options)


WRITERS: dict[str, Callable[[Image.Image, Path], None]] = {
    "png": lambda image, path: image.save(path),
    "lzw": lambda image, path: image.save(path, compression="tiff_lzw"),
    "packbits": lambda image, path: image.save(path, compression="packbits"),
    "zstd": lambda image, path: image.save(path, compression="zstd"),
    "g4": lambda image, path: image.save(path, compression="group4"),
}


def make(images: Path, workload: Workload, batch: int, folder: Path) -> None:
    """The folder appears only when it is complete, so that a later run can trust it."""
    sources = load_sources(images)
    count = max(1, round(batch * workload.share))
    draft = folder.with_name(f".{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    paths = [
        draft / f"{n:05}.{'png' if workload.encoding == 'png' else 'tif'}" for n in range(count)
    ]

    def write(number: int) -> None:
        image = picture(sources, workload, number)
        if workload.encoding in WRITERS:
            WRITERS[workload.encoding](image, paths[number])
        else:
            write_tiff(image, paths[number], workload.encoding)
        for copy in paths[number + DIFFERENT_FILES :: DIFFERENT_FILES]:
            shutil.copyfile(paths[number], copy)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, range(min(count, DIFFERENT_FILES))))
    draft.rename(folder)
