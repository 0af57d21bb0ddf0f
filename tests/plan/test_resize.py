"""resize, against the reference."""

import numpy as np
import pytest

from harness import TYPES
from jobs import Job, check_all, transform, transform_all
from pictures import Picture, assert_same_bits, full_scale, noise, pick, seeded
from random_jobs import (
    HOLES,
    alpha_picture,
    holed_picture,
    random_edges,
    random_picture,
    random_resize,
    with_few_values,
)
from reference import ADDRESSES, FILTERS, WEIGHTED_FILTERS, Resize

pytestmark = pytest.mark.kernels


def resize_job(rng, picture, name, address=None, **options):
    edges = random_edges(rng, picture, address)
    return Job(picture, [random_resize(rng, filter=name, **edges, **options)])


@pytest.mark.parametrize("name", FILTERS)
def test_every_type_and_channel_count(texel, name):
    rng = seeded("types", name)
    pictures = [random_picture(rng, t, channels) for t in TYPES for channels in range(1, 7)]
    if name == "mode":
        pictures = [with_few_values(rng, picture) for picture in pictures]
    check_all(texel, (resize_job(rng, picture, name) for picture in pictures))


@pytest.mark.parametrize("name", WEIGHTED_FILTERS)
def test_every_pair_of_address_modes(texel, name):
    rng = seeded("addresses", name)
    pairs = [(x, y) for x in ADDRESSES for y in ADDRESSES]
    check_all(texel, (resize_job(rng, random_picture(rng), name, pair) for pair in pairs))


def test_every_pair_of_tiny_sizes(texel):
    rng = seeded("tiny")
    check_all(
        texel,
        (
            Job(
                random_picture(rng, "f32", 1, (n, m)),
                [Resize(m, n, filter="lanczos3", address=(mode, mode))],
            )
            for n in range(1, 6)
            for m in range(1, 6)
            for mode in ADDRESSES
        ),
    )


@pytest.mark.parametrize("type_name", ["u8", "u16", "f32"])
def test_sizes_that_span_many_vectors_and_bands(texel, type_name):
    rng = seeded("large", type_name)
    sizes = [((517, 301), (259, 150)), ((131, 67), (523, 269)), ((1031, 97), (77, 389))]
    sizes += [((512, 256), (256, 128)), ((97, 1500), (97, 211))]
    jobs = []
    for n, (size, target) in enumerate(sizes):
        picture = random_picture(rng, type_name, n % 4 + 1, size)
        step = Resize(*target, filter=pick(rng, WEIGHTED_FILTERS), **random_edges(rng, picture))
        jobs.append(Job(picture, [step]))
    check_all(texel, jobs)


def test_defaults_are_cubic_and_clamp(texel):
    check_all(texel, [Job(random_picture(seeded(1), "f32", 2, (13, 9)), [Resize(7, 20)])])


def test_without_antialiasing(texel):
    rng = seeded("aliased")
    names = [name for name in WEIGHTED_FILTERS if name != "area"] * 6
    check_all(texel, (resize_job(rng, random_picture(rng), n, antialias=False) for n in names))


def test_alpha_weights_colour(texel):
    rng = seeded("alpha")
    check_all(texel, (resize_job(rng, alpha_picture(rng), name) for name in FILTERS * 10))


def test_with_alpha_a_texel_is_missing_as_a_whole(texel):
    rng = seeded("alpha and NaN")
    pictures = [alpha_picture(rng, "f32") for _ in range(20)]
    for picture in pictures:
        picture.samples[rng.random(picture.samples.shape) < 0.05] = np.nan
    check_all(texel, (resize_job(rng, p, pick(rng, WEIGHTED_FILTERS)) for p in pictures))


def test_alpha_can_be_ignored(texel):
    picture = alpha_picture(seeded(2), "u8", size=(20, 20))
    weighted, ignored, plain = transform_all(
        texel,
        [
            (picture, "resize -s 7x7"),
            (picture, "resize -s 7x7 --alpha ignore"),
            (Picture(picture.samples), "resize -s 7x7"),
        ],
    )
    assert_same_bits(ignored.samples, plain.samples)
    assert (weighted.samples != plain.samples).any()


@pytest.mark.parametrize("holes", HOLES)
def test_missing_samples_get_no_weight(texel, holes):
    rng = seeded("holes", holes)
    check_all(
        texel, (resize_job(rng, holed_picture(rng, holes, n == "mode"), n) for n in FILTERS * 8)
    )


def test_linear_light(texel):
    rng = seeded("light")
    jobs = []
    for name in WEIGHTED_FILTERS * 8:
        # The curve is not defined for the overshoot that floats would keep.
        never_rings = name in ("linear", "gaussian", "area")
        type_name = pick(rng, ["u8", "u16", *["f32", "f64"] * never_rings])
        picture = alpha_picture(rng, type_name)
        if rng.random() < 0.6:
            picture = Picture(noise(rng, type_name, *picture.samples.shape[:2], pick(rng, [1, 3])))
        jobs.append(resize_job(rng, picture, name, linear=True))
    check_all(texel, jobs)


def test_nothing_is_rounded_or_clamped_between_passes(texel):
    rng = seeded("passes")
    picture = Picture(255 * rng.integers(2, size=(23, 21, 3), dtype=np.uint8))
    steps = [Resize(60, 50, filter="lanczos3"), Resize(15, 40, filter="lanczos3")]
    check_all(texel, (Job(picture, [step], t) for step in steps for t in (None, "f32")))


@pytest.mark.parametrize("type_name", ["u8", "u16", "f32", "i32"])
def test_very_long_sums(texel, type_name):
    rng = seeded("long", type_name)
    full = full_scale(TYPES[type_name])
    jobs = []
    for name in ("area", "lanczos3"):
        bright = (full * rng.uniform(0.9, 1, (2, 60000))).astype(TYPES[type_name])
        jobs.append(Job(Picture(bright), [Resize(1, 2, filter=name)]))
        jobs.append(Job(Picture(bright.T), [Resize(2, 3, filter=name, address=("skip", "skip"))]))
    check_all(texel, jobs)


@pytest.mark.parametrize("type_name", ["u8", "i8", "u16", "i16"])
def test_rounding_has_no_bias(texel, type_name):
    rng = seeded("bias", type_name)
    picture = Picture(noise(rng, type_name, 200, 200) // 2 + 50)
    steps = [Resize(n, n, filter=name) for name in ("linear", "cubic", "area") for n in (100, 313)]
    outputs = transform_all(texel, [(picture, step.command()) for step in steps])
    limits = np.iinfo(picture.samples.dtype)
    for step, got in zip(steps, outputs, strict=True):
        error = got.samples - step.apply(picture.field()).values.clip(limits.min, limits.max)
        assert abs(error.mean()) < 0.02, step


@pytest.mark.parametrize("type_name", [name for name in TYPES if not name.startswith("f")])
def test_a_constant_integer_image_stays_constant(texel, type_name):
    rng = seeded("constant", type_name)
    limits = np.iinfo(TYPES[type_name])
    requests = []
    for name in FILTERS:
        for value in (limits.min, limits.max, limits.max - 1, limits.max // 3):
            samples = np.full_like(random_picture(rng, type_name, longest=150).samples, value)
            address = tuple(rng.choice([mode for mode in ADDRESSES if mode != "border"], 2))
            step = random_resize(rng, 150, filter=name, address=address)
            requests.append((samples, step.command()))
    for (samples, command), got in zip(requests, transform_all(texel, requests), strict=True):
        assert (got.samples == samples.flat[0]).all(), command


def test_a_computed_nan_is_the_positive_quiet_one(texel):
    quiet = {"f16": 0x7E00, "f32": 0x7FC00000, "f64": 0x7FF8 << 48}
    for type_name, bits in quiet.items():
        unsigned = f"u{np.dtype(TYPES[type_name]).itemsize}"
        odd_nans = (~np.zeros((6, 6), unsigned)).view(TYPES[type_name])
        for command in ("resize -s 50%", "warp --translate 0.3,0.3 -a wrap"):
            assert (transform(texel, odd_nans, command).view(unsigned) == bits).all(), command


SIZES = [  # source, options, output
    ((100, 50), "-s 50%", (50, 25)),
    ((5, 3), "-s 50%", (3, 2)),
    ((7, 1), "-s 12.5%", (1, 1)),
    ((10, 10), "-s 35%", (4, 4)),
    ((50, 90), "-s 115%", (58, 104)),
    ((100, 50), "-s 30x", (30, 15)),
    ((100, 50), "-s x30", (60, 30)),
    ((100, 50), "-s 25x", (25, 13)),
    ((100, 1), "-s 10x", (10, 1)),
    ((100, 50), "-s 40x40", (40, 20)),
    ((50, 100), "-s 40x40 --fit contain", (20, 40)),
    ((10, 5), "-s 40x40", (40, 20)),
    ((100, 50), "-s 40x40 --fit cover", (40, 40)),
    ((100, 50), "-s 40x40 --fit pad", (40, 40)),
    ((100, 50), "-s 40x41 --fit stretch", (40, 41)),
    ((10, 5), "-s 40x40 --shrink-only", (10, 5)),
    ((10, 5), "-s 200% --shrink-only", (10, 5)),
    ((100, 5), "-s 40x40 --shrink-only", (40, 2)),
]


def test_sizes_round_half_up(texel):
    requests = [(np.zeros(size[::-1], np.uint8), f"resize {options}") for size, options, _ in SIZES]
    sizes = [got.samples.shape[1::-1] for got in transform_all(texel, requests)]
    assert sizes == [size for *_, size in SIZES]


def test_size_in_dots_per_inch(texel, tmp_path):
    picture = Picture(np.zeros((60, 90), np.uint8))
    picture.save(tmp_path / "scan.tif", resolution=(600, 300), resolutionunit="INCH")
    texel("resize -s 200dpi scan.tif -o out.npy")
    assert np.load(tmp_path / "out.npy").shape == (40, 30)
    picture.save(tmp_path / "unknown.npy")
    assert "resolution" in texel.refuses("resize -s 200dpi unknown.npy -o never.npy")


@pytest.mark.parametrize("turn", [lambda a: a, lambda a: a.swapaxes(0, 1)], ids=["wide", "tall"])
def test_pad_and_cover_are_centred(texel, turn):
    samples = turn(noise(seeded(3), "u16", 30, 60, 3))
    inside, padded, around, covered = transform_all(
        texel,
        [
            (samples, "resize -s 22x22"),
            (samples, "resize -s 22x22 --fit pad --border 1,2,3"),
            (samples, "resize -s 44x44"),
            (samples, "resize -s 22x22 --fit cover"),
        ],
    )
    expected = np.tile(np.uint16([1, 2, 3]), (22, 22, 1))
    expected[5:16] = turn(inside.samples)
    assert_same_bits(turn(padded.samples), expected)
    assert_same_bits(turn(covered.samples), turn(around.samples)[:, 11:33])


def test_padding_is_missing_where_there_is_nodata(texel):
    picture = Picture(np.full((4, 8), 7, np.int16), nodata=-9999)
    padded = transform(texel, picture, "resize -s 4x4 --fit pad")
    assert padded[:, :, 0].tolist() == [[-9999] * 4, [7] * 4, [7] * 4, [-9999] * 4]


def test_a_valid_output_never_lands_on_nodata(texel):
    for dtype in (np.uint8, np.int16, np.int32, np.float32, np.float64):
        stripes = Picture(np.tile(np.array([99, 101], dtype), (4, 8)), nodata=100)
        got = transform(texel, stripes, "resize -s 50% -f area")
        assert (got != 100).all() and (abs(got.astype(float) - 100) <= 1).all()
