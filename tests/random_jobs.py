"""Random pictures and steps for the property tests."""

import numpy as np

from harness import TYPES
from pictures import Picture, full_scale, noise, pick
from reference import (
    ADDRESSES,
    KINDS,
    Affine,
    Gradient,
    Map,
    Perspective,
    Resize,
    Rotate,
    Translate,
)

ALPHA_TYPES = ["u8", "u16", "f32", "f64"]
HOLES = ["nan", "nodata", "mask"]
WARPS = ["rotate", "translate", "affine", "perspective", "map"]
OPERATORS = ["sobel", "scharr", "central", "gaussian:0.5", "gaussian:1.3"]


def random_side(rng, longest):
    """Favours the smallest sizes, where edges meet."""
    return int(rng.integers(1, pick(rng, [3, 9, longest, longest]), endpoint=True))


def random_picture(rng, type_name=None, channels=None, size=None, longest=40):
    type_name, channels = type_name or pick(rng, TYPES), channels or pick(rng, range(1, 7))
    width, height = size or (random_side(rng, longest), random_side(rng, longest))
    samples = noise(rng, type_name, height, width, channels)
    if type_name.startswith("f"):
        samples = (samples - pick(rng, [0, 0.5])) * pick(rng, [1, 3000])
    return Picture(samples)


def with_few_values(rng, picture):
    """The picture redrawn with four of its texels, so that `mode` has majorities and ties."""
    height, width, channels = picture.samples.shape
    texels = rng.choice(picture.samples.reshape(-1, channels), 4)
    texels[1, 0] = texels[0, 0]
    return Picture(texels[rng.integers(4, size=(height, width))], picture.alpha)


def alpha_picture(rng, type_name=None, **options):
    type_name = type_name or pick(rng, ALPHA_TYPES)
    shape = random_picture(rng, type_name, pick(rng, [2, 4, 4, 5]), **options).samples.shape
    samples = noise(rng, type_name, *shape)
    samples[blotches(rng, shape[:2]), -1] = full_scale(samples.dtype)
    samples[blotches(rng, shape[:2]), -1] = 0
    return Picture(samples, alpha=True)


def blotches(rng, shape):
    """Lone texels and a rectangle."""
    chosen = rng.random(shape) < pick(rng, [0.02, 0.15, 0.4])
    (top, bottom), (left, right) = (np.sort(rng.integers(0, n + 1, 2)) for n in shape[:2])
    chosen[top:bottom, left:right] = True
    return chosen


def holed_picture(rng, holes, whole_texels=False, **options):
    types = [name for name in TYPES if holes != "nan" or name.startswith("f")]
    picture = random_picture(rng, pick(rng, types), **options)
    if whole_texels:
        picture = with_few_values(rng, picture)
    samples, dtype = picture.samples, picture.samples.dtype
    if holes == "mask":
        picture.mask = ~blotches(rng, samples.shape[:2])
        return picture
    where = blotches(rng, samples.shape[:2] if whole_texels else samples.shape)
    if holes == "nan":
        # Whole texels are for `mode`, which moves bits: to it an infinity is a value.
        gaps = [np.nan] if whole_texels else [np.nan, np.nan, np.inf, -np.inf]
        samples[where] = rng.choice(gaps, samples[where].shape)
        return picture
    limits = (-9984, 0) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max, 100)
    picture.nodata = int(pick(rng, limits))
    samples[samples == picture.nodata] = 1
    samples[where] = picture.nodata
    return picture


def random_edges(rng, picture, address=None):
    """The address modes and border of a step. A masked picture always gets a border."""
    address = address or (pick(rng, ADDRESSES), pick(rng, ADDRESSES))
    if picture.mask is None and rng.random() < 0.5:
        return {"address": address}
    channels, dtype = picture.samples.shape[2], picture.samples.dtype
    border = rng.integers(1, 99, pick(rng, [1, channels])) / (128 if dtype.kind == "f" else 1)
    return {"address": address, "border": tuple(border)}


def random_resize(rng, longest=40, **options):
    return Resize(random_side(rng, longest), random_side(rng, longest), **options)


def random_affine(rng, width, height):
    """Turns, shears, flips, shrinks and enlarges, about a point near the middle."""

    def turn(angle):
        return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    scales = np.exp(rng.uniform(-1, 1, 2)) * [1, pick(rng, [1, 1, -1])]
    linear = turn(rng.uniform(0, 7)) * scales @ turn(rng.uniform(0, 7))
    middle = np.array([width, height]) / 2
    return np.column_stack([linear, middle - linear @ middle + rng.uniform(-2, 2, 2)])


def random_map(rng, width, height, size):
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    points = np.stack([x, y, np.ones_like(x)], -1) @ random_affine(rng, width, height).T
    return points + 2 * np.sin(np.stack([y, x], -1) / 3 + rng.uniform(0, 7, 2))


def random_warp(rng, kind, picture, **options):
    height, width, _ = picture.samples.shape
    size = random_side(rng, max(width, 12)), random_side(rng, max(height, 12))
    if kind == "rotate":
        return Rotate(float(rng.uniform(-400, 400)), **options)
    if kind == "map":
        points = random_map(rng, width, height, size).astype(pick(rng, [np.float32, np.float64]))
        return Map(points, f"map{rng.integers(1 << 60)}{pick(rng, ['.npy', '.tif'])}", **options)
    options |= {"inverse": pick(rng, [False, True]), "size": pick(rng, [None, size])}
    if kind == "translate":
        return Translate(rng.uniform(-3, 3, 2) * pick(rng, [1, 1, 40]), **options)
    affine = random_affine(rng, width, height)
    if kind == "affine":
        return Affine(affine, **options)
    lean = np.eye(3)
    lean[2, :2] = rng.uniform(-0.15, 0.3, 2) / max(width, height, 12)
    to_source = np.vstack([affine, [0, 0, 1]]) @ lean * pick(rng, [1, -2.5])
    return Perspective(to_source if options["inverse"] else np.linalg.inv(to_source), **options)


def random_gradient(rng, kind=None, operator=None, **options):
    kind = kind or pick(rng, KINDS)
    if kind in ("slope", "hillshade"):
        options["spacing"] = pick(rng, [None, tuple(rng.uniform(0.5, 30, 2))])
    if kind == "normal":
        options |= {"strength": pick(rng, [None, 2.5]), "green": pick(rng, [None, "up", "down"])}
    return Gradient(operator or pick(rng, OPERATORS), kind, **options)
