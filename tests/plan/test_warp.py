"""warp, against the reference."""

import numpy as np
import pytest

from harness import TYPES
from jobs import Job, check_all, transform, transform_all
from pictures import Picture, geo_tags, noise, pick, seeded
from random_jobs import (
    HOLES,
    WARPS,
    alpha_picture,
    holed_picture,
    random_edges,
    random_map,
    random_picture,
    random_warp,
    with_few_values,
)
from reference import (
    ADDRESSES,
    FILTERS,
    WEIGHTED_FILTERS,
    Affine,
    Map,
    Perspective,
    Rotate,
    Translate,
)

pytestmark = pytest.mark.kernels

LONGEST = 18


def warp_job(rng, picture, name, kind=None, address=None, **options):
    options |= random_edges(rng, picture, address)
    step = random_warp(rng, kind or pick(rng, WARPS), picture, filter=name, **options)
    return Job(picture, [step])


@pytest.mark.parametrize("name", FILTERS)
def test_every_mapping_and_type(texel, name):
    rng = seeded("warps", name)
    jobs = []
    for kind in WARPS:
        for type_name in TYPES:
            picture = random_picture(rng, type_name, longest=LONGEST)
            picture = with_few_values(rng, picture) if name == "mode" else picture
            jobs.append(warp_job(rng, picture, name, kind))
    check_all(texel, jobs)


@pytest.mark.parametrize("name", ["nearest", "linear", "lanczos3"])
def test_every_pair_of_address_modes(texel, name):
    rng = seeded("warp addresses", name)
    pairs = [(x, y) for x in ADDRESSES for y in ADDRESSES]
    check_all(
        texel, (warp_job(rng, random_picture(rng, longest=LONGEST), name, None, p) for p in pairs)
    )


@pytest.mark.parametrize("type_name", ["u8", "u16", "f32"])
def test_sizes_that_span_many_tiles(texel, type_name):
    rng = seeded("large warps", type_name)
    jobs = []
    for channels, kind, name in [(1, "affine", "linear"), (3, "rotate", "cubic")]:
        picture = random_picture(rng, type_name, channels, (277, 141))
        jobs.append(warp_job(rng, picture, name, kind))
    check_all(texel, jobs)


def test_defaults_are_cubic_and_a_border_of_zero_or_missing(texel):
    samples = noise(seeded(1), "u16", 9, 14) | 1
    pictures = [Picture(samples), Picture(samples, nodata=0)]
    pictures += [Picture(s, tags=geo_tags((10, 10))) for s in (samples, samples.astype("f4"))]
    check_all(texel, (Job(picture, [Rotate(30.0)]) for picture in pictures))


def test_without_antialiasing(texel):
    rng = seeded("aliased warps")
    pictures = [(random_picture(rng, longest=LONGEST), name) for name in WEIGHTED_FILTERS * 4]
    check_all(texel, (warp_job(rng, p, name, antialias=False) for p, name in pictures))


def test_alpha_weights_colour(texel):
    rng = seeded("alpha warps")
    check_all(texel, (warp_job(rng, alpha_picture(rng, longest=LONGEST), n) for n in FILTERS * 5))


def test_linear_light(texel):
    rng = seeded("light warps")
    pictures = [random_picture(rng, t, c, longest=LONGEST) for t in ("u8", "u16") for c in (1, 3)]
    pictures += [alpha_picture(rng, t, longest=LONGEST) for t in ("u8", "u16")]
    check_all(
        texel, (warp_job(rng, p, pick(rng, WEIGHTED_FILTERS), linear=True) for p in pictures * 4)
    )


@pytest.mark.parametrize("holes", HOLES)
def test_missing_samples_get_no_weight(texel, holes):
    rng = seeded("holed warps", holes)
    pictures = [(holed_picture(rng, holes, n == "mode", longest=LONGEST), n) for n in FILTERS * 5]
    check_all(texel, (warp_job(rng, picture, name) for picture, name in pictures))


def test_addressing_holds_far_outside(texel):
    rng = seeded("far")
    jobs = []
    for mode in ADDRESSES:
        for name in ("nearest", "cubic"):
            for distance in (1e4, -3e6, 5e9):
                shift = distance + rng.integers(1, 64, 2) / 64 + 1 / 128
                step = Translate(shift, filter=name, address=(mode, mode), border=(0.25,))
                jobs.append(Job(random_picture(rng, "f32", 1, (7, 5)), [step]))
    check_all(texel, jobs)


def test_coordinates_stay_exact_on_an_image_200000_wide(texel):
    wide = Picture(noise(seeded("wide"), "f32", 3, 200_000))
    tall = Picture(wide.samples.swapaxes(0, 1))
    far_end = {"inverse": True, "size": (40, 3), "address": ("clamp", "clamp")}
    points = np.stack(np.broadcast_arrays(199_900.123 + 0.77 * np.arange(99), [[1.3], [1.9]]), -1)
    check_all(
        texel,
        [
            Job(wide, [Affine([1.0000001, 0, 0.3, 0, 1, 0], filter="linear", antialias=False)]),
            Job(wide, [Affine([0.93, 0.1, 199_950.123, 0.01, 1, 0], **far_end)]),
            Job(tall, [Affine([0.01, 1, 0, 0.93, 0.1, 199_950.123], **far_end)]),
            Job(wide, [Perspective([0.93, 0.1, 199_950.123, 0, 1, 0, 1e-6, 0, 1], **far_end)]),
            Job(wide, [Map(points, "map.npy")]),
        ],
    )


def test_strong_shrinking_is_exact_up_to_32(texel):
    picture = random_picture(seeded("strong"), "f32", 1, (90, 70))
    options = {"inverse": True, "size": (4, 3), "address": ("mirror", "wrap")}
    matrices = [[31, 0, 0.2, 0, 0.7, 9.1], [15, -14, 20.1, 16, 15, 3.3], [20, 1, 0.1, 19, 2, 0.3]]
    steps = [Affine(m, filter=name, **options) for m in matrices for name in ("cubic", "area")]
    check_all(texel, (Job(picture, [step]) for step in steps))


@pytest.mark.parametrize("type_name", ["u8", "f32"])
def test_a_coordinate_that_is_not_finite_gives_a_missing_sample(texel, type_name):
    rng = seeded("lost", type_name)
    jobs = []
    for n, name in enumerate(FILTERS):
        points = random_map(rng, 12, 9, (11, 10)).astype(np.float32)
        lost = rng.random(points.shape) < 0.1
        points[lost] = rng.choice([np.nan, np.inf, -np.inf], lost.sum())
        step = Map(points, f"map{n}.npy", filter=name, address=("wrap", "clamp"))
        jobs.append(Job(random_picture(rng, type_name, 2, (12, 9)), [step]))
    check_all(texel, jobs)


@pytest.mark.pipeline
@pytest.mark.parametrize("row", [0, 70, 134])
def test_one_lost_coordinate_is_found_anywhere_in_a_tall_map(texel, row):
    rng = seeded("tall map", row)
    points = random_map(rng, 40, 100, (70, 135)).astype(np.float32)
    points[row, 69, 1] = np.nan
    step = Map(points, "map.npy", filter="linear", address=("clamp", "clamp"))
    check_all(texel, [Job(random_picture(rng, "u8", 3, (40, 100)), [step])])


@pytest.mark.parametrize("width", [9, 1100])
def test_a_map_with_its_channels_first_is_refused_with_the_right_shape(texel, tmp_path, width):
    np.save(tmp_path / "map.npy", np.zeros((2, 5, width), np.float32))
    np.save(tmp_path / "in.npy", np.zeros((5, 9), np.uint8))
    assert "height x width x" in texel("warp --map map.npy in.npy -o out.npy", status=2).stderr


def test_a_wild_map_finishes_and_keeps_a_constant(texel, tmp_path):
    rng = seeded("wild")
    points = rng.choice([-1, 1], (24, 24, 2)) * 10 ** rng.uniform(0, 30, (24, 24, 2))
    np.save(tmp_path / "wild.npy", points.astype(np.float32))
    flat = np.full((50, 60), 200, np.uint8)
    commands = [f"warp --map wild.npy -f linear -a {mode}" for mode in ("wrap", "clamp", "mirror")]
    for got in transform_all(texel, [(flat, command) for command in commands]):
        assert got.samples.shape == (24, 24, 1) and (got.field().values == 200).all()


def test_a_chequered_plane_fades_to_grey_at_the_horizon(texel):
    board = np.kron([[0, 255], [255, 0]], np.ones((4, 4))).astype(np.uint8)
    floor = "warp --inverse --perspective 20,0,-960,0,0,4000,0,1,0 -s 96x64 -a wrap -f linear"
    got = transform(texel, board, floor).astype(float)
    assert abs(got[:14] - 127.5).max() < 16
    assert got[-8:].std() > 80
    assert transform(texel, board, floor + " --no-antialias")[:14].std() > 80


def test_the_filter_widens_only_in_the_direction_that_shrinks(texel):
    upright_stripes = np.tile(np.uint8([0, 255]), (200, 8))
    got = transform(texel, upright_stripes, "warp --affine 1,0,0,0,0.05,0 -s 16x10 -a wrap")
    assert (got[..., 0] == upright_stripes[:10]).all()


def test_a_constant_integer_image_stays_constant(texel):
    rng = seeded("constant warps")
    requests = []
    for name in FILTERS:
        for type_name in ("u8", "u16", "i16", "u32"):
            flat = Picture(
                np.full((17, 19, 3), np.iinfo(TYPES[type_name]).max - 1, TYPES[type_name])
            )
            kind = pick(rng, WARPS[:4])
            step = random_warp(rng, kind, flat, filter=name, address=("mirror", "clamp"))
            requests.append((flat, step.command()))
    for (flat, command), got in zip(requests, transform_all(texel, requests), strict=True):
        assert (got.samples == flat.samples.flat[0]).all(), command
