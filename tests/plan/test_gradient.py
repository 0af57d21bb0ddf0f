"""gradient, against the reference."""

import numpy as np
import pytest
import tifffile

from harness import TYPES
from jobs import Job, check_all, transform, transform_all
from pictures import LOCAL_GRID, MASK_PAGE, Picture, geo_tags, noise, pick, seeded
from random_jobs import (
    HOLES,
    OPERATORS,
    alpha_picture,
    holed_picture,
    random_edges,
    random_gradient,
    random_picture,
)
from reference import ADDRESSES, KINDS, Gradient

pytestmark = pytest.mark.kernels

LONGEST = 24


def channels_for(rng, kind):
    return pick(rng, range(1, 7) if kind in KINDS[:4] else [1, 3])


def gradient_job(rng, picture, kind, operator=None, address=None):
    edges = random_edges(rng, picture, address) if address or rng.random() < 0.5 else {}
    return Job(picture, [random_gradient(rng, kind, operator, **edges)])


@pytest.mark.parametrize("kind", KINDS)
def test_every_operator_and_type(texel, kind):
    rng = seeded("gradients", kind)
    jobs = []
    for operator in OPERATORS:
        for type_name in TYPES:
            picture = random_picture(rng, type_name, channels_for(rng, kind), longest=LONGEST)
            jobs.append(gradient_job(rng, picture, kind, operator))
    check_all(texel, jobs)


@pytest.mark.parametrize("kind", ["slope", "hillshade", "normal", "angle"])
def test_gentle_terrain(texel, kind):
    rng = seeded("terrain", kind)
    pictures = [Picture(noise(rng, t, 19, 23) * 4) for t in ("f32", "f64") * 5]
    check_all(texel, (gradient_job(rng, picture, kind) for picture in pictures))


def test_every_pair_of_address_modes(texel):
    rng = seeded("gradient addresses")
    pairs = [(x, y) for x in ADDRESSES for y in ADDRESSES] * 2
    pictures = [(random_picture(rng, longest=LONGEST), pair) for pair in pairs]
    check_all(texel, (gradient_job(rng, p, "xy", None, pair) for p, pair in pictures))


@pytest.mark.parametrize("holes", HOLES)
def test_planes_are_fitted_to_the_valid_texels(texel, holes):
    rng = seeded("holed gradients", holes)
    jobs = []
    for kind in KINDS * 6:
        picture = holed_picture(rng, holes, channels=channels_for(rng, kind), longest=LONGEST)
        jobs.append(gradient_job(rng, picture, kind))
    check_all(texel, jobs)


def test_sizes_that_span_many_vectors_and_bands(texel):
    rng = seeded("large gradients")
    holed = holed_picture(rng, "nan", channels=1, size=(301, 203))
    check_all(
        texel,
        [
            Job(random_picture(rng, "f32", 1, (533, 301)), [Gradient()]),
            Job(random_picture(rng, "u8", 3, (131, 277)), [Gradient("scharr", "xy")]),
            Job(holed, [Gradient("sobel", "y")]),
            Job(random_picture(rng, "u16", 1, (41, 37)), [Gradient("gaussian:5", "x")]),
        ],
    )


@pytest.mark.parametrize("kind", ["xy", "slope"])
def test_what_alpha_hides_is_missing(texel, kind):
    rng = seeded("alpha gradients", kind)
    pictures = [alpha_picture(rng, longest=LONGEST) for _ in range(24)]
    pictures = [p for p in pictures if kind == "xy" or p.samples.shape[2] < 5]
    check_all(texel, (gradient_job(rng, picture, kind) for picture in pictures))


@pytest.mark.parametrize("layout", ["last", "middle", "premultiplied", "masked"])
def test_a_transparent_hole_is_no_cliff(texel, tmp_path, layout):
    heights = np.broadcast_to(1000 + 4 * np.arange(12, dtype=np.uint16), (9, 12)).copy()
    alpha, shown = np.full_like(heights, 65535), np.ones(heights.shape, bool)
    alpha[3:6, 4:7] = heights[3:6, 4:7] = 0
    bands, extras = [heights, alpha], [2]
    if layout == "middle":
        bands, extras = [heights, alpha, heights], [2, 0]
    elif layout == "premultiplied":
        alpha[:2] //= 3
        bands, extras = [np.where(alpha < 65535, heights, 3 * heights), alpha], [1]
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        options = {"photometric": "minisblack", "planarconfig": "contig", "metadata": None}
        tiff.write(np.dstack(bands), extrasamples=extras, **options)
        if layout == "masked":
            shown[7, 9] = False
            tiff.write(shown, photometric="mask", subfiletype=MASK_PAGE, metadata=None)
    texel("gradient --kind x in.tif -o out.npy")
    expected = np.where(shown & (alpha > 0), 12 if layout == "premultiplied" else 4, np.nan)
    for band in np.atleast_3d(np.load(tmp_path / "out.npy")).transpose(2, 0, 1):
        np.testing.assert_allclose(band, expected, atol=1e-3)


def test_an_opaque_alpha_changes_nothing(texel, tmp_path):
    samples = noise(seeded("opaque"), "u8", 9, 12, 4)
    samples[..., 3] = 255
    Picture(samples, alpha=True).save(tmp_path / "rgba.png")
    Picture(samples[..., :3]).save(tmp_path / "rgb.png")
    for kind in ("magnitude", "normal"):
        texel(f"gradient --kind {kind} rgb.png rgba.png -o {kind}/")
        assert (tmp_path / kind / "rgb.png").read_bytes() == (
            tmp_path / kind / "rgba.png"
        ).read_bytes()


def test_the_default_is_sobel_divided_by_8(texel):
    samples = noise(seeded(1), "u8", 3, 3)
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    expected = np.hypot((sobel * samples).sum(), (sobel.T * samples).sum()) / 8
    assert transform(texel, samples, "gradient")[1, 1, 0] == pytest.approx(expected, abs=1e-3)


def test_an_undetermined_direction_gives_zero(texel):
    row, diagonal = np.float32([[1, 3, 5]]), np.full((3, 3), np.nan, np.float32)
    np.fill_diagonal(diagonal, [1, 3, 5])
    dot, across, down, slanted = transform_all(
        texel, [(samples, "gradient --kind xy") for samples in (row[:, :1], row, row.T, diagonal)]
    )
    assert dot.samples.tolist() == [[[0, 0]]]
    assert np.allclose(across.samples, [2, 0]) and np.allclose(down.samples, [0, 2])
    assert np.allclose(slanted.samples[[0, 1, 2], [0, 1, 2]], [1, 1])


def test_the_sun_is_in_the_north_west(texel):
    y, x = np.mgrid[:4, :4].astype(np.float32) / np.sqrt(np.float32(2))
    facing, flat, away = transform_all(
        texel, [(plane, "gradient --kind hillshade") for plane in (x + y, 0 * x, -2 * (x + y))]
    )
    assert np.allclose(facing.samples, 1) and np.allclose(flat.samples, np.sqrt(0.5))
    assert (away.samples == 0).all()


ROWS, EARTH_RADIUS = 40, 6378137.0


def wgs84_metres_per_radian(latitude):
    """Eastwards and northwards."""
    squash = 1 - 0.00669437999014 * np.sin(latitude) ** 2
    return np.array([np.cos(latitude) / squash**0.5, 0.99330562 / squash**1.5]) * EARTH_RADIUS


def in_degrees():
    latitude = np.radians(70 - 0.5 * (np.arange(ROWS) + 0.5))
    tags = geo_tags((0.25, 0.5), (10, 70), [(1024, 2), (2048, 4326)])
    return tags, wgs84_metres_per_radian(latitude) * np.radians([[0.25], [0.5]])


def in_web_mercator():
    northing = 9e6 - 5e4 * (np.arange(ROWS) + 0.5)
    latitude = np.arctan(np.sinh(northing / EARTH_RADIUS))
    tags = geo_tags((3e4, 5e4), (0, 9e6), [(1024, 1), (3072, 3857)])
    return tags, np.cos(latitude) * [[3e4], [5e4]]


def in_units(code, metres):
    tags = geo_tags((10, 30), keys=[(1024, 1), (3072, 32767), (3076, code)])
    return tags, np.ones(ROWS) * [[10], [30]] * metres


GRIDS = {  # name: ((tags, ground metres per texel on each row), a margin that allows a sphere)
    "metres": (in_units(9001, 1), 1e-5),
    "feet": (in_units(9002, 0.3048), 1e-5),
    "survey feet": (in_units(9003, 1200 / 3937), 1e-5),
    "degrees": (in_degrees(), 6e-3),
    "Web Mercator": (in_web_mercator(), 6e-3),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_slope_takes_ground_spacing_from_geotiff_tags(texel, grid):
    (tags, spacing), margin = GRIDS[grid]
    rise = spacing.mean()
    planes = np.mgrid[:ROWS, :5][::-1] * rise
    requests = [(Picture(plane, tags=tags), "gradient --kind slope") for plane in planes]
    for got, metres in zip(transform_all(texel, requests), spacing, strict=True):
        assert np.allclose(np.tan(np.radians(got.samples[..., 0])).T, rise / metres, rtol=margin)


def test_spacing_overrides_the_tags_which_leave_other_kinds_alone(texel):
    plane = Picture(np.mgrid[:4, :4][1].astype(np.float32) * 5, tags=geo_tags((10, 10)))
    assert np.allclose(transform(texel, plane, "gradient --kind slope --spacing 5,5"), 45)
    assert np.allclose(transform(texel, plane, "gradient --kind x"), 5)


def test_spacing_follows_an_earlier_resize(texel):
    plane = Picture(
        np.mgrid[:8, :8][1].astype(np.float32) * 10, tags=geo_tags((10, 10), keys=LOCAL_GRID)
    )
    assert np.allclose(transform(texel, plane, "resize -s 50% -f area + gradient --kind slope"), 45)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_png_shows_gradients_on_a_fixed_scale(texel, dtype):
    full = 1 if dtype == np.float32 else np.iinfo(dtype).max
    y, x = np.mgrid[:3, :3]
    plane = (full * (2 + x - y) / 5).astype(dtype)  # rises and falls by a fifth of full scale
    kinds = {
        "magnitude": [0.4 * np.sqrt(2)],
        "x": [0.7],
        "y": [0.3],
        "xy": [0.7, 0.3],
        "normal": 0.5 + 0.5 * np.array([-1.6, -1.6, 1]) / np.sqrt(2 * 1.6**2 + 1),
    }
    outputs = transform_all(texel, [(plane, f"gradient --kind {kind}") for kind in kinds], ".png")
    for (kind, expected), got in zip(kinds.items(), outputs, strict=True):
        assert got.samples.shape[2] == (3 if len(expected) > 1 else 1), kind
        assert np.allclose(
            got.samples[..., : len(expected)] / got.field().full_scale, expected, atol=1 / 255
        ), kind
