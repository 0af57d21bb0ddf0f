"""Judges outputs: their samples against Pillow and NumPy, their size against zlib level 6."""

import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from inputs import Samples
from peers import SOBEL, transform_with_pillow
from workloads import TILE, Workload

Image.MAX_IMAGE_PIXELS = None

WINDOW = 1024  # computed images are compared on a square from the middle
BAND_SIZE = 4 << 20


def read_pages(path: Path) -> list[Image.Image]:
    with Image.open(path) as image:
        return [page.copy() for page in ImageSequence.Iterator(image)]


def samples_of(image: Image.Image) -> Samples:
    plain = {"1": "L", "P": "RGB"}.get(image.mode)
    return np.asarray(image.convert(plain) if plain else image)


def middle_box(size: tuple[int, int], margin: int = 0) -> tuple[int, int, int, int]:
    """Leaves out the rim, where tools differ by design."""
    width, height = (min(side - 16, WINDOW) + 2 * margin for side in size)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return left, top, left + width, top + height


def middle(image: Image.Image, margin: int = 0) -> Samples:
    return np.asarray(image.crop(middle_box(image.size, margin)), np.float64)


def turned_size(size: tuple[int, int], degrees: float) -> Samples:
    cos, sin = np.abs([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return np.asarray(np.dot([[cos, sin], [sin, cos]], size))


def turned_middle(source: Image.Image, degrees: float, canvas: tuple[int, int]) -> Samples:
    """Tools round the canvas each in its own way, which moves the centre by half a texel."""
    left, top, right, bottom = middle_box(canvas)
    x, y = left - canvas[0] / 2, top - canvas[1] / 2
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = [cos, sin, cos * x + sin * y + source.width / 2]
    matrix += [-sin, cos, cos * y - sin * x + source.height / 2]
    size = (right - left, bottom - top)
    turned = source.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    return np.asarray(turned, np.float64)


class Reference:
    """What one input should become."""

    def __init__(self, workload: Workload, source: Path) -> None:
        self.workload = workload
        self.pages = read_pages(source)
        if workload.operation == "resize":
            self.pages = [transform_with_pillow(workload, self.pages[0])]

    def fault(self, output: Path, strict: bool) -> str:
        """What is wrong, if anything. Peers use other filters and centres, so they get leeway."""
        operation, amount = self.workload.operation, self.workload.amount
        pages = read_pages(output)
        if len(pages) != len(self.pages):
            return f"{len(pages)} pages"
        if operation == "copy":
            pairs = zip(pages, self.pages, strict=True)
            same = all(np.array_equal(samples_of(a), samples_of(b)) for a, b in pairs)
            return "" if same else "samples differ"

        actual, given = pages[0], self.pages[0]
        size = turned_size(given.size, amount) if operation == "rotate" else given.size
        if np.abs(np.subtract(actual.size, size)).max() > (2 if operation == "rotate" else 0):
            return f"size {actual.size}"
        if operation == "gradient":
            wanted = sobel_magnitude(middle(given, margin=1))
            allowed = 1e-3 * wanted.mean()
        elif operation == "rotate":  # Pillow's cubic is sharper than Catmull-Rom
            wanted, allowed = turned_middle(given, amount, actual.size), 2 if strict else 12
        else:
            wanted = middle(given)
            allowed = 0.5 if strict else max(12, wanted.std() / 4)
        error = np.abs(middle(actual) - wanted).mean()
        return "" if error <= allowed else f"mean error {error:.3g}"


def sobel_magnitude(samples: Samples) -> Samples:
    windows = np.lib.stride_tricks.sliding_window_view(samples, (3, 3))
    x, y = (np.einsum("...ij,ij", windows, mask) for mask in (SOBEL, np.transpose(SOBEL)))
    return np.asarray(np.hypot(x, y) / 8)


def filter_for_png(rows: Samples, texel: int) -> bytes:
    """Gives all rows but the first the filter with the least sum of magnitudes, as libpng does."""
    padded = np.pad(rows, ((0, 0), (texel, 0))).astype(np.int16)
    here, left = padded[1:, texel:], padded[1:, :-texel]
    above, corner = padded[:-1, texel:], padded[:-1, :-texel]
    to_left, to_above = np.abs(above - corner), np.abs(left - corner)
    to_corner = np.abs(left + above - 2 * corner)
    unless_left = np.where(to_above <= to_corner, above, corner)
    paeth = np.where(to_left <= np.minimum(to_above, to_corner), left, unless_left)
    predictions = (0, left, above, (left + above) >> 1, paeth)
    residues = np.stack([(here - prediction).astype(np.int8) for prediction in predictions])
    filters = np.abs(residues).view(np.uint8).sum(axis=2, dtype=np.uint32).argmin(axis=0)
    return np.column_stack([filters.astype(np.int8), residues[filters, range(len(here))]]).tobytes()


def zlib_size(workload: Workload, output: Path) -> int:
    """The size of an output's samples, filtered as is usual, at zlib's level 6."""

    def png_band(rows: Samples, texel: int) -> int:
        return len(zlib.compress(filter_for_png(rows, texel), 6))

    def tiff_block(block: Samples, predicted: bool) -> int:
        if predicted:
            block = np.diff(block, axis=1, prepend=np.zeros_like(block[:, :1]))
        return len(zlib.compress(block.tobytes(), 6))

    sizes = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for page in read_pages(output):
            samples = np.asarray(page)
            if page.mode == "1":
                sizes.append(pool.submit(tiff_block, np.packbits(samples, axis=1), False))
            elif workload.output == "png":
                big_endian = samples.astype(samples.dtype.newbyteorder(">"))
                rows = np.pad(big_endian.reshape(page.height, -1).view(np.uint8), ((1, 0), (0, 0)))
                step, texel = BAND_SIZE // rows.shape[1] + 1, rows.shape[1] // page.width
                for y in range(0, page.height, step):
                    sizes.append(pool.submit(png_band, rows[y : y + step + 1], texel))
            else:
                width = TILE if workload.output == "tiled" else page.width
                for y, x in product(range(0, page.height, TILE), range(0, page.width, width)):
                    block = samples[y : y + TILE, x : x + width]
                    sizes.append(pool.submit(tiff_block, block, page.mode != "P"))
    return sum(size.result() for size in sizes)
