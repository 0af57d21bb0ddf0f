"""Test images in memory, and in files that other libraries write and read."""

import zlib
from dataclasses import dataclass, field

import numpy as np
import tifffile
from PIL import Image

from harness import TYPES
from reference import Field

GDAL_NODATA, PIXEL_SCALE, TIE_POINTS, GEO_KEYS = 42113, 33550, 33922, 34735
UNASSOCIATED_ALPHA, MASK_PAGE = 2, 4


@dataclass
class Picture:
    samples: np.ndarray  # height x width x channels; the channel axis may be left out
    alpha: bool = False  # the last channel is alpha
    nodata: float | None = None
    mask: np.ndarray | None = None  # true where valid
    rgb: bool | None = None  # by default, if there are three colour channels
    tags: list = field(default_factory=list)

    def __post_init__(self):
        self.samples = np.atleast_3d(self.samples)
        if self.rgb is None:
            self.rgb = self.samples.shape[2] - self.alpha == 3

    def missing(self):
        missing = ~np.isfinite(self.samples)
        if self.nodata is not None:
            declared = self.samples == self.nodata
            if self.rgb:
                declared[..., :3] = declared[..., :3].all(-1, keepdims=True)
            missing |= declared
        return missing if self.mask is None else missing | ~self.mask[..., None]

    def field(self):
        values = np.where(self.missing(), np.nan, self.samples.astype(float))
        georeferenced = any(tag[0] == GEO_KEYS for tag in self.tags)
        border = np.nan if self.nodata is not None or georeferenced else 0.0
        return Field(values, full_scale(self.samples.dtype), self.alpha, border)

    def save(self, path, **tiff_options):
        channels = self.samples.shape[2]
        samples = self.samples[..., 0] if channels == 1 else self.samples
        if path.suffix == ".npy":
            return np.save(path, samples)
        if path.suffix == ".png":
            return Image.fromarray(samples).save(path, compress_level=1)
        extras = [0] * (channels - (3 if self.rgb else 1) - self.alpha)
        nodata = [] if self.nodata is None else [(GDAL_NODATA, "s", 0, str(self.nodata))]
        with tifffile.TiffWriter(path) as tiff:
            tiff.write(
                samples,
                photometric="rgb" if self.rgb else "minisblack",
                planarconfig="contig" if channels > 1 else None,
                extrasamples=extras + [UNASSOCIATED_ALPHA] * self.alpha,
                extratags=self.tags + nodata,
                metadata=None,
                **tiff_options,
            )
            if self.mask is not None:
                tiff.write(self.mask, photometric="mask", subfiletype=MASK_PAGE, metadata=None)


def load(path):
    """A file of one page. Pillow narrows a 16-bit PNG of several channels to 8 bits."""
    if path.suffix == ".npy":
        return Picture(np.load(path))
    if path.suffix == ".png":
        with Image.open(path) as image:
            return Picture(np.asarray(image), alpha=image.mode.endswith("A"))
    with tifffile.TiffFile(path) as tiff:
        page, *masks = tiff.pages
        assert all(mask.subfiletype == MASK_PAGE for mask in masks)
        shape = page.imagelength, page.imagewidth
        nodata = page.tags.valueof(GDAL_NODATA)
        return Picture(
            page.asarray().reshape(*shape, -1),
            alpha=UNASSOCIATED_ALPHA in page.extrasamples,
            nodata=None if nodata is None else float(nodata),
            mask=masks[0].asarray().reshape(shape) != 0 if masks else None,
            rgb=page.photometric == tifffile.PHOTOMETRIC.RGB,
        )


UTM_SCALE = 0.9996  # map metres in a ground metre, on the zone's middle meridian
LOCAL_GRID = ((1024, 1), (3076, 9001))  # metres, and no place on the globe


def geo_tags(spacing, corner=(500000, 4000000), keys=((1024, 1), (3072, 32633))):
    """GeoTIFF tags; `keys` are (key, value) pairs, by default those of a UTM zone."""
    keys = sorted([(1025, 1), *keys])
    directory = [1, 1, 0, len(keys), *(n for key, value in keys for n in (key, 0, 1, value))]
    return [
        (PIXEL_SCALE, "d", 3, (*spacing, 0)),
        (TIE_POINTS, "d", 6, (0, 0, 0, *corner, 0)),
        (GEO_KEYS, "H", len(directory), directory),
    ]


def full_scale(dtype):
    return 1.0 if np.dtype(dtype).kind == "f" else float(np.iinfo(dtype).max)


def seeded(*words):
    """A generator whose seed depends on the words alone."""
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def pick(rng, choices):
    choices = list(choices)
    return choices[rng.integers(len(choices))]


def noise(rng, type_name, *shape):
    """Integers over their whole range, floats in 0..1."""
    dtype = TYPES[type_name]
    if type_name.startswith("f"):
        return rng.random(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def any_bits(rng, type_name, *shape):
    """Random bits, with NaN payloads, infinities, -0 and subnormals made common among floats."""
    dtype = np.dtype(TYPES[type_name])
    bits = np.frombuffer(rng.bytes(np.prod(shape) * dtype.itemsize), f"u{dtype.itemsize}")
    if dtype.kind == "f":
        sign, exponent = np.array([-0.0, np.inf], dtype).view(bits.dtype)
        kinds = [bits, bits | exponent, bits & ~exponent, bits & sign, bits & sign | exponent]
        bits = np.choose(rng.integers(len(kinds), size=bits.shape), kinds)
    return bits.view(dtype).reshape(shape).copy()


def assert_same_bits(got, expected, note=""):
    got, expected = np.atleast_3d(got), np.atleast_3d(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), note
    bits = f"u{got.dtype.itemsize}"
    np.testing.assert_array_equal(got.view(bits), expected.view(bits), err_msg=note)
