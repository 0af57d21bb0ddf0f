"""Each program that users have reads from texel's copy what it read from the input."""

import csv
from fnmatch import fnmatch

import numpy as np
import pytest
import tifffile

from harness import SHARED
from pictures import geo_tags, noise, seeded
from readers import READERS

# Why a reader may differ: the files, and the facts of each reader, that this explains.
DELIBERATE = {
    "a transparent colour becomes an alpha channel": (
        "tbbn0g04.png tbbn2c16.png tbgn2c16.png tbrn2c08.png tbwn0g16.png",
        "gdal:*, rasterio:samples, rasterio:nodata, rasterio:colours, pillow:mode, pillow:samples",
    ),
    "JPEG and YCbCr are stored as the RGB or CMYK that libtiff decodes, and decoders differ": (
        "*jpg* *jpeg* *ycbcr* pics-dscf0013.tif rasterio-cogeo.tif",
        "rasterio:samples, tifffile:samples, tifffile:photometric, imagej:samples",
    ),
    "LogLuv becomes floats": (
        "pics-off_luv32.tif",
        "gdal:checksum, gdal:type, rasterio:samples, rasterio:colours",
    ),
    "overviews are dropped, with a notice": ("*_with_overviews.tif", "pillow:samples"),
    "every page gets a directory of its own in the main chain": (
        "made-imagej-one-directory-stack.tif libtiff-tiff_with_subifd_chain.tif",
        "pillow:samples, tifffile:series",
    ),
    "pages get one encoding, so tifffile groups more of them": (
        "extiffs-shapes_multi_color.tif",
        "tifffile:samples, tifffile:axes, tifffile:series",
    ),
    "a missing photometric tag is supplied": ("pillow-10ct_32bit_128.tiff", "tifffile:photometric"),
    "a size that EXIF or OME states is also stated as the resolution": (
        "exif2c08.png made-ome-subifd-pyramid.ome.tif",
        "pillow:dpi",
    ),
    "a resolution of 0 is left out": ("ome-multi-channel.ome.tif", "imagej:scale"),
    "GDAL 3.6 swaps the bytes of interlaced 16-bit inputs": ("b??i??16.png", "gdal:checksum"),
    "maps get a predictor, which older ImageJ lacks under Deflate": (
        "libtiff-deflate-last-strip-extra-data.tiff",
        "imagej:samples",
    ),
    "ImageJ misreads these inputs: old LZW, and compressed 16-bit RGBA": (
        "libtiff-quad-lzw-compat.tiff pillow-tiff_16bit_RGBa.tiff rasterio-RGBA.uint16.tif",
        "imagej:samples",
    ),
}


def made_files(folder):
    """Kinds that the corpus lacks."""
    rng = seeded("round trip")
    stack = noise(rng, "f32", 3, 2, 20, 30) * 500
    words = noise(rng, "u16", 20, 30)
    lowest = (42113, "s", 0, "-3.4028226550889045e+38")
    kinds = {
        "imagej-floats": (
            stack,
            {
                "imagej": True,
                "compression": "zlib",
                "resolution": (2, 2),
                "metadata": {"unit": "um", "spacing": 3},
            },
        ),
        "imagej-words": (noise(rng, "u16", 4, 20, 30), {"imagej": True, "compression": "zlib"}),
        "ome": (stack, {"ome": True, "photometric": "minisblack", "compression": "zlib"}),
        "floats": (stack[0, 0], {"compression": "zlib"}),
        "white-words": (words, {"photometric": "miniswhite"}),
        "white-floats": (stack[0, 0], {"photometric": "miniswhite"}),
        "black-bits": (words > 50000, {"photometric": "minisblack"}),
        "map": (
            np.where(words > 9000, stack[0, 0], np.float32(lowest[3])),
            {"extratags": [*geo_tags((10, 10)), lowest]},
        ),
    }
    for name, (samples, options) in kinds.items():
        tifffile.imwrite(folder / f"made-{name}.tif", samples, **options)
    return sorted(folder.glob("made-*"))


def corpus_files():
    with open(SHARED / "corpus/manifest.tsv") as manifest:
        rows = csv.DictReader(manifest, delimiter="\t")
        return [
            SHARED / "corpus" / row["path"] for row in rows if row["expect"] in ("exact", "approx")
        ]


def differences(before, after):
    if after is None:
        return {"opens": (True, False)}
    return {fact: (value, after[fact]) for fact, value in before.items() if value != after[fact]}


def reasons_for(name, reader, fact):
    return {
        reason
        for reason, (files, facts) in DELIBERATE.items()
        if any(fnmatch(name, pattern) for pattern in files.split())
        and any(fnmatch(f"{reader}:{fact}", pattern) for pattern in facts.split(", "))
    }


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("source", ["made", "corpus"])
def test_a_copy_reads_as_its_input_did(texel, tmp_path, request, source, reader):
    if source == "corpus":
        request.getfixturevalue("shared")
    inputs = corpus_files() if source == "corpus" else made_files(tmp_path)
    copies = [tmp_path / f"copy-{path.name}" for path in inputs]
    texel.script(
        ["copy -q --no-orient", path, "-o", copy] for path, copy in zip(inputs, copies, strict=True)
    )
    facts = READERS[reader](inputs + copies)
    pairs = zip(inputs, facts[: len(inputs)], facts[len(inputs) :], strict=True)
    opened = [(path.name, before, after) for path, before, after in pairs if before]
    assert len(opened) > len(inputs) / 4
    unexplained = [
        f"{name} {fact}: {before!r:.150} became {after!r:.150}"
        for name, *both in opened
        for fact, (before, after) in differences(*both).items()
        if not reasons_for(name, reader, fact)
    ]
    assert not unexplained, "\n".join(unexplained)
