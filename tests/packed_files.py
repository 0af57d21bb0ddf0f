"""Files in every layout that a GPU decodes, and damaged copies of them."""

import itertools
import struct
import zlib

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from pictures import seeded

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by PNG's colour type
DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
CODERS = {
    "zlib": zlib.compress,
    "stored": lambda data: zlib.compress(data, 0),
    "zlib-ng": imagecodecs.zlibng_encode,
    "libdeflate": imagecodecs.deflate_encode,
    "zopfli": lambda data: imagecodecs.zopfli_encode(data, numiterations=1),
}


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(size, depth, colour_type, stream, colours=256):
    """Its stream is cut into chunks of odd sizes."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, 0))
    entries = min(colours, 1 << depth)
    palette = chunk(b"PLTE", seeded("palette").bytes(3 * entries)) if colour_type == 3 else b""
    data = b"".join(chunk(b"IDAT", stream[i : i + 4999]) for i in range(0, len(stream), 4999))
    return b"\x89PNG\r\n\x1a\n" + header + palette + data + chunk(b"IEND")


def filtered_rows(rng, row_size, height):
    """Any bytes are valid after a filter byte, and small ones give matches as well as literals."""
    rows = (rng.geometric(0.4, (height, 1 + row_size)) * rng.choice([1, 85, 255])).astype("u1")
    rows[:, 0] = rng.integers(0, 5, height)
    return rows.tobytes()


def write_pngs(folder):
    kinds = [(kind, depth) for kind, depths in DEPTHS.items() for depth in depths]
    sizes = [(1, 1), (37, 530), (301, 7)]
    cases = [*itertools.product(kinds, sizes), ((2, 8), (2800, 520))]
    for number, ((kind, depth), size) in enumerate(cases):
        rng, coder = seeded("png", number), list(CODERS)[number % len(CODERS)]
        rows = filtered_rows(rng, (size[0] * CHANNELS[kind] * depth + 7) // 8, size[1])
        name = f"{kind}-{depth}-{size[0]}-{coder}.png"
        (folder / name).write_bytes(png(size, depth, kind, CODERS[coder](rows)))
    mask = np.zeros((700, 900), "u1")
    mask[100:400, 200:777] = 3
    Image.fromarray(mask).save(folder / "mask.png")
    Image.fromarray(np.dstack([mask] * 3)).quantize(5).save(folder / "few-colours.png", bits=8)


def write_tiffs(folder):
    shapes = [{"rowsperstrip": 1}, {"rowsperstrip": 23}, {"rowsperstrip": 99}, {"tile": (32, 48)}]
    types = ["u1", "u2", "i2", "u4", "f2", "f4", "f8"]
    cases = itertools.product(types, ["zlib", "lzw"], [False, True], "<>")
    for number, (dtype, compression, predictor, order) in enumerate(cases):
        rng = seeded("tiff", number)
        channels, planar = rng.choice([1, 3, 5]), rng.random() < 0.4
        samples = rng.integers(-9, 9, (70, 131, channels)).cumsum(1).astype(dtype)
        layout = {"planarconfig": "separate" if planar else "contig"} if channels > 1 else {}
        tifffile.imwrite(
            folder / f"{dtype}-{compression}-{number}.tif",
            (np.moveaxis(samples, 2, 0) if planar else samples).squeeze(),
            photometric="minisblack",
            compression=compression,
            predictor=predictor,
            byteorder=order,
            **layout,
            **shapes[rng.integers(len(shapes))],
        )
    rng = seeded("tiff")
    for compression in ("zlib", "lzw"):
        options = {"compression": compression, "photometric": "miniswhite"}
        tifffile.imwrite(folder / f"bits-{compression}.tif", rng.random((50, 77)) < 0.3, **options)
        tifffile.imwrite(folder / f"blank-{compression}.tif", np.zeros((600, 900), "u1"), **options)
    pages = rng.integers(0, 30, (7, 90, 640), "u2")
    tifffile.imwrite(folder / "pages.tif", pages, compression="zlib", predictor=True)
    Image.fromarray(rng.integers(0, 9, (300, 200, 3), "u1")).save(
        folder / "libtiff.tif", compression="tiff_lzw"
    )


def spoil(rng, data, start=0, end=None):
    data = bytearray(data)
    for at in rng.integers(start, end or len(data), rng.integers(1, 3)):
        data[at] ^= 1 << rng.integers(8)
    return bytes(data)


def write_damaged(folder, count):
    """PNGs keep true CRCs, so that the harm reaches the decoder."""
    for number in range(count):
        rng, path = seeded("damage", number), folder / f"{number:05}"
        if number % 2:
            rows = filtered_rows(rng, 40, 30)
            stream = (
                spoil(rng, zlib.compress(rows))
                if number % 8 > 3
                else zlib.compress(spoil(rng, rows))
            )
            path.with_suffix(".png").write_bytes(
                png((40, 30), 8, 3, stream, colours=rng.choice([9, 256]))
            )
            continue
        path = path.with_suffix(".tif")
        samples = rng.integers(0, 6, (30, 40), "u1")
        tifffile.imwrite(path, samples, compression="lzw" if number % 4 else "zlib")
        with tifffile.TiffFile(path) as tiff:
            start, size = tiff.pages[0].dataoffsets[0], tiff.pages[0].databytecounts[0]
        path.write_bytes(spoil(rng, path.read_bytes(), start, start + size))
