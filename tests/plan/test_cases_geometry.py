"""Mistakes of geometry that image tools make, each tried on the CPU and with every binding."""

import numpy as np
import pytest
from PIL import Image

from jobs import transform_all
from pictures import LOCAL_GRID, Picture, assert_same_bits, geo_tags, noise, seeded
from reference import FILTERS, WEIGHTED_FILTERS

pytestmark = pytest.mark.kernels


def results(texel, requests):
    """Pairs each request with its output's samples, less the channel axis."""
    outputs = transform_all(texel, requests)
    return [(*request, got.samples[..., 0]) for request, got in zip(requests, outputs, strict=True)]


def blob(side):
    line = np.exp(-(((np.arange(side) + 0.5) / side - 0.5) ** 2) * 40)
    return np.outer(line, line).astype(np.float32)


def test_a_centred_blob_stays_centred(bound_texel):
    sizes = [(16, 64), (101, 37)]
    requests = [(blob(n), f"resize -s {m}x -f {f}") for n, m in sizes for f in WEIGHTED_FILTERS]
    for _, command, got in results(bound_texel, requests):
        centres = np.mgrid[: len(got), : len(got)] + 0.5
        assert np.allclose((centres * got).sum((1, 2)) / got.sum(), len(got) / 2, 0, 1e-3), command


def test_nearest_from_5_to_3(bound_texel):
    ((*_, got),) = results(bound_texel, [(np.uint8([range(5)]), "resize -s 3x -f nearest")])
    assert got.tolist() == [[0, 2, 4]]


def test_fine_stripes_shrink_to_flat_grey(bound_texel):
    stripes = np.tile(np.uint8([0, 255]), (240, 120))
    scale = 31 / 240
    commands = [
        "resize -s 31x31 -a wrap",
        f"warp --affine {scale},0,0,0,{scale},0 -s 31x31 -a wrap",
    ]
    requests = [(samples, command) for samples in (stripes, stripes.T) for command in commands]
    for _, command, got in results(bound_texel, requests):
        assert got.shape == (31, 31) and np.ptp(got) <= 8 and abs(got.mean() - 127.5) < 1, command


def test_quarter_turns_are_exact(bound_texel):
    sources = [noise(seeded(1), "u8", h, w) for h in (6, 7) for w in (10, 11)]
    requests = [(s, f"warp --rotate {degrees}") for s in sources for degrees in (90, 180, 270)]
    for samples, command, got in results(bound_texel, requests):
        assert_same_bits(got, np.rot90(samples, -int(command.split()[-1]) // 90), command)


def test_constants_are_unchanged_to_the_edge(bound_texel):
    requests = [
        (np.full((n, n), value), f"resize -s {m}x{m} -f {name}")
        for value in (np.uint8(200), np.int16(-100))
        for n, m in [(1, 8), (50, 17)]
        for name in FILTERS
    ]
    for samples, command, got in results(bound_texel, requests):
        assert got.dtype == samples.dtype and (got == samples[0, 0]).all(), command


def test_extreme_shapes(bound_texel):
    shapes = [(1, 600), (4, 200_000), (40, 40_000)]
    line, ribbon, strip = (noise(seeded(2), "u16", *shape) for shape in shapes)
    commands = ["resize -s 10%", "resize -s 50% -f area", "resize -s 1x1 -f area"]
    (*_, tenth), (*_, half), (*_, dot) = results(
        bound_texel, list(zip([line, ribbon, strip], commands, strict=True))
    )
    assert (tenth.shape, half.shape, dot.shape) == ((1, 60), (2, 100_000), (1, 1))
    assert abs(half - ribbon.reshape(2, 2, -1, 2).mean((1, 3))).max() <= 1
    assert abs(dot[0, 0] - strip.mean()) <= 1


def test_a_wrapped_tile_has_no_seam(bound_texel):
    tile = noise(seeded(3), "u8", 48, 64)
    requests = [(t, "resize -s 50% -a wrap") for t in (tile, np.roll(tile, (24, 32), (0, 1)))]
    (*_, plain), (*_, rolled) = results(bound_texel, requests)
    assert_same_bits(rolled, np.roll(plain, (12, 16), (0, 1)))


def test_stripes_average_in_stored_values_or_in_light(bound_texel):
    stripes = np.tile(np.uint8([0, 255]), (16, 8))
    requests = [(stripes, "resize -s 50% -a wrap"), (stripes, "resize -s 50% -a wrap --linear")]
    (*_, stored), (*_, light) = results(bound_texel, requests)
    assert np.isin(stored, [127, 128]).all() and (light == 188).all()


def test_skip_matches_pillow(bound_texel):
    samples = noise(seeded(4), "f32", 41, 57)
    pillow = {"linear": Image.BILINEAR, "cubic": Image.BICUBIC, "lanczos3": Image.LANCZOS}
    cases = [(size, name) for size in [(20, 13), (130, 90), (9, 77)] for name in pillow]
    requests = [(samples, f"resize -s {w}x{h} --fit stretch -a skip -f {f}") for (w, h), f in cases]
    for (size, name), (*_, got) in zip(cases, results(bound_texel, requests), strict=True):
        assert (
            abs(got - np.asarray(Image.fromarray(samples).resize(size, pillow[name]))).max() < 1e-5
        )


def test_a_plane_has_one_slope_at_edges_and_holes(bound_texel):
    heights = np.mgrid[:20, :30][1].astype(np.float32) * 5
    heights[6:11, 9:16] = heights[15, 3] = -9999
    picture = Picture(heights, nodata=-9999, tags=geo_tags((10, 10), keys=LOCAL_GRID))
    operators = ["sobel", "scharr", "central", "gaussian:1"]
    requests = [(picture, f"gradient --kind slope --operator {name}") for name in operators]
    for got in transform_all(bound_texel, requests):
        assert (got.missing() == picture.missing()).all()
        assert abs(got.samples[~got.missing()] - 26.565).max() < 0.002
