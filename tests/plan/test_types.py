"""What happens to sample types, ranges, channels and pages on the way to a file."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import TYPES
from jobs import transform, transform_all
from pictures import Picture, assert_same_bits, full_scale, load, noise, seeded

SCALED_TYPES = ["u8", "u16", "f16", "f32", "f64"]
RAMP = np.linspace(-500, 3000, 1001, dtype=np.float32).reshape(7, 143)
EDGE = np.repeat([[0, 1]], 4, 1).repeat(4, 0)


def assert_close(got, expected, dtype, note=""):
    """`got` must be `expected` rounded to `dtype`, give or take single-precision arithmetic."""
    assert got.dtype == dtype, note
    if got.dtype.kind == "f":
        slack = max(np.finfo(dtype).eps, 2e-7) * abs(np.asarray(expected)).max()
    else:
        slack = 0.52
    assert abs(got[..., 0].astype(float) - expected).max() <= slack, note


def test_full_scale_converts_to_full_scale(texel):
    pairs = [(a, b) for a in SCALED_TYPES for b in SCALED_TYPES]
    sources = {name: noise(seeded(name), name, 20, 20) for name in SCALED_TYPES}
    for samples in sources.values():
        samples[0, :2] = 0, full_scale(samples.dtype)
    outputs = transform_all(texel, [(sources[a], f"copy -t {b}") for a, b in pairs])
    for (a, b), got in zip(pairs, outputs, strict=True):
        expected = sources[a].astype(float) / full_scale(TYPES[a]) * full_scale(TYPES[b])
        assert_close(got.samples, expected, TYPES[b], f"{a} to {b}")
        assert got.samples[0, :2, 0].tolist() == [0, full_scale(TYPES[b])]


def test_other_conversions_keep_the_numbers(texel):
    numbers = np.arange(128).reshape(8, 16)
    requests = []
    for a in TYPES:
        for b in TYPES:
            keep = "--range keep" if a in SCALED_TYPES and b in SCALED_TYPES else ""
            requests.append((numbers.astype(TYPES[a]), f"copy -t {b} {keep}"))
    for (_, command), got in zip(requests, transform_all(texel, requests), strict=True):
        assert_same_bits(got.samples, numbers.astype(TYPES[command.split()[2]]), command)


def test_wide_numbers_convert_without_loss(texel):
    numbers = np.array([[16777217, 2147483647, 0]])
    pairs = [(a, b) for a in ("u32", "i32", "f64") for b in ("u32", "i32", "f64")]
    outputs = transform_all(texel, [(numbers.astype(TYPES[a]), f"copy -t {b}") for a, b in pairs])
    for (_, b), got in zip(pairs, outputs, strict=True):
        assert_same_bits(got.samples, numbers.astype(TYPES[b]))


def test_ties_round_to_even(texel):
    got = transform(texel, np.float32([[-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.51]]), "copy -t i16")
    assert got.ravel().tolist() == [-2, -2, 0, 0, 2, 2, 3]


def test_nodata_and_alpha_follow_a_conversion(texel):
    holed = Picture(np.uint16([[65535, 65534, 257]]), nodata=65535)
    clear = Picture(np.uint16([[[257, 65535], [514, 0]]]), alpha=True)
    narrow, floats, alpha = transform_all(
        texel, [(holed, "copy -t u8"), (holed, "copy -t f32"), (clear, "copy -t u8")]
    )
    assert narrow.missing().ravel().tolist() == floats.missing().ravel().tolist() == [1, 0, 0]
    assert alpha.alpha and alpha.samples.tolist() == [[[1, 255], [2, 0]]]


def test_nan_stays_missing_in_an_integer_tiff(texel):
    (got,) = transform_all(texel, [(np.float32([[0, np.nan, 1]]), "copy -t u8")])
    np.testing.assert_array_equal(got.field().values.ravel(), [0, np.nan, 255])


@pytest.mark.parametrize(("largest", "noticed"), [(4095, True), (65535, False)])
def test_a_narrowing_that_leaves_few_levels_says_so(texel, tmp_path, largest, noticed):
    Picture(np.linspace(0, largest, 900).astype("u2").reshape(30, 30)).save(tmp_path / "in.tif")
    assert ("--range" in texel("copy -t u8 in.tif -o out.png").stderr) == noticed
    assert texel("copy -t u8 --range auto in.tif -o out.png").stderr == ""


def test_twelve_bits_keep_their_numbers_except_in_png(texel, tmp_path):
    pytest.importorskip("imagecodecs")
    numbers = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    packed = np.unpackbits(numbers.astype(">u2").view("u1").reshape(-1, 2), axis=1)[:, 4:]
    Picture(np.packbits(packed).reshape(64, 96)).save(tmp_path / "in.tif")
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.pages[0].tags["ImageWidth"].overwrite(64)
    texel.script([f"copy in.tif -o out.{extension}"] for extension in ("tif", "npy", "png"))
    assert_same_bits(load(tmp_path / "out.tif").samples, numbers)
    assert_same_bits(load(tmp_path / "out.npy").samples, numbers)
    assert_close(load(tmp_path / "out.png").samples, numbers / 4095 * 65535, np.uint16)
    assert b"\0\0\0\1sBIT\x0c" in (tmp_path / "out.png").read_bytes()


@pytest.mark.parametrize(
    ("window", "low", "high"),
    [("0:1000", 0, 1000), ("-600:-100", -600, -100), ("auto", -500, 3000), ("0%:100%", -500, 3000)],
)
def test_range_maps_a_window_onto_full_scale(texel, window, low, high):
    names = ["u8", "u16", "f32"]
    outputs = transform_all(texel, [(RAMP, f"copy --range={window} -t {name}") for name in names])
    shares = np.clip((RAMP.astype(float) - low) / (high - low), 0, 1)
    for name, got in zip(names, outputs, strict=True):
        assert_close(got.samples, shares * full_scale(TYPES[name]), TYPES[name], name)


def test_percentiles_are_not_thrown_by_an_outlier(texel):
    samples = RAMP.copy()
    samples[-1, -1] = 1e30
    got = transform(texel, samples, "copy --range 10%:90% -t u8")
    expected = np.clip((samples.astype(float) + 150) / 2800, 0, 1) * 255
    assert abs(got[..., 0] - expected).max() <= 1.5


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("name, full", [("u8", 255), ("u16", 65535), ("f32", 1)])
def test_a_window_of_no_width_keeps_what_lies_above_it(texel, dtype, name, full):
    sparse = np.full((40, 40), 100, dtype)
    sparse[3, 3:6] = 101, 4000, 7
    got = transform(texel, sparse, f"copy --range 1%:99% -t {name}")
    np.testing.assert_array_equal(got[..., 0], (sparse > 100) * full)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("step", ["resize -s 37%", "resize -s 7%", "warp --rotate 5 -a clamp"])
def test_a_window_does_not_stretch_a_filter_s_rounding(texel, dtype, step):
    flat = np.full((197, 231), 100.3).astype(dtype)
    for window in ("auto", "1%:99%"):
        assert not transform(texel, flat, f"{step} -f lanczos3 --range {window} -t u8").any()
    flat[80:110, 90:120] += 1
    assert transform(texel, flat, f"{step} --range auto -t u8").max() == 255


def test_auto_range_is_of_the_last_step_and_of_valid_samples(texel):
    picture = Picture(np.float32([[-9999, np.inf, 0, 20, 30, 50, 100, 120]] * 2), nodata=-9999)
    (got,) = transform_all(texel, [(picture, "resize -s 50% -f area --range auto -t u8")], ".png")
    assert got.samples[0, 1:, 0].tolist() in ([0, 76, 255], [0, 77, 255])
    assert got.samples[0, :, 1].tolist() == [0, 255, 255, 255]


def test_range_leaves_alpha_alone(texel):
    picture = Picture(np.uint8([[[10, 255], [20, 100], [30, 3]]]), alpha=True)
    got = transform(texel, picture, "copy --range auto")
    assert got.tolist() in ([[[0, 255], [middle, 100], [255, 3]]] for middle in (127, 128))


def test_auto_range_of_a_constant_is_no_error(texel):
    assert np.ptp(transform(texel, np.full((3, 3), 7, "f4"), "copy --range auto", ".png")) == 0


def test_a_shared_range_is_one_window_for_all_inputs(texel, tmp_path):
    Picture(np.float32([[0, 100]])).save(tmp_path / "a.tif")
    Picture(np.float32([[51, 255]])).save(tmp_path / "b.tif")
    texel("copy --range auto --shared-range -t u8 a.tif b.tif -o shared/")
    texel("copy --range auto -t u8 a.tif b.tif -o own/")
    names = ["shared/a.tif", "shared/b.tif", "own/a.tif", "own/b.tif"]
    got = [load(tmp_path / name).samples.ravel().tolist() for name in names]
    assert got == [[0, 100], [51, 255], [0, 255], [0, 255]]


@pytest.mark.parametrize("type_name", ["i8", "i16", "i32", "u32"])
def test_signed_and_wide_integers_go_to_png_as_16_bits(texel, type_name):
    numbers = np.arange(128).reshape(8, 16)
    got = transform(texel, numbers.astype(TYPES[type_name]), "copy", ".png")
    assert_same_bits(got, numbers.astype(np.uint16))


MISFITS = [  # samples, options and output, what --clip gives
    (np.int16([[-5, 300]]), "-o out.png", [0, 300]),
    (np.uint32([[7, 70000]]), "-o out.png", [7, 65535]),
    (np.float32([[0.25, 1.5]]), "-t u8 -o out.tif", [64, 255]),
    (np.uint16([[3, 300]]), "-t u8 --range keep -o out.tif", [3, 255]),
    (np.uint8([[3, 200]]), "-t i8 -o out.npy", [3, 127]),
    (np.float32([[2, 100000]]), "-t f16 -o out.npy", [2, 65504]),
]


@pytest.mark.parametrize(("samples", "options", "clipped"), MISFITS, ids=[m[1] for m in MISFITS])
def test_data_that_does_not_fit_needs_clip(texel, tmp_path, samples, options, clipped):
    Picture(samples).save(tmp_path / "in.tif")
    for command in ("copy", "resize -s 200% -f linear"):
        message = texel.refuses(command, "in.tif", options)
        assert all(f"{value:g}" in message for value in samples.flat), message
        assert "--range" in message or "--clip" in message
    texel("copy --clip in.tif", options)
    assert load(tmp_path / options.split()[-1]).samples.ravel().tolist() == clipped


def test_the_filters_own_overshoot_is_clipped_in_integers_and_kept_in_floats(texel):
    command = "resize -s 300% -f lanczos3"
    floats = transform(texel, EDGE.astype("f4"), command)[..., 0]
    assert floats.min() < -0.05 and floats.max() > 1.05
    picture = transform(texel, EDGE.astype("f4"), command, ".png")
    assert_close(picture, floats.clip(0, 1) * 65535.0, np.uint16)
    assert transform(texel, (EDGE * 255).astype("u1"), command + " -t f32").max() > 1.05


def test_a_png_gains_alpha_only_if_a_sample_is_missing(texel):
    colours = np.uint8([[[9, 9, 9], [9, 9, 8]]])
    sources = [np.float32([[1, np.nan]]), Picture(colours, nodata=9), Picture(colours, nodata=8)]
    sources += [Picture(np.uint8([[5, 6]]), mask=np.array([[False, True]]))]
    nan, nodata, whole, masked = transform_all(texel, [(s, "copy -t u8") for s in sources], ".png")
    assert [got.alpha for got in (nan, nodata, whole, masked)] == [True, True, False, True]
    assert nan.samples[0, :, 1].tolist() == [255, 0] and nan.samples[0, 0, 0] == 255
    assert nodata.samples[0, :, 3].tolist() == masked.samples[0, :, 1].tolist() == [0, 255]


@pytest.mark.parametrize(
    ("name", "ends"),
    [("viridis", [(68, 1, 84), (253, 231, 37)]), ("magma", [(0, 0, 4), (252, 253, 191)])],
)
def test_colormaps_show_missing_samples_in_a_colour_of_their_own(texel, name, ends):
    samples = np.append(np.linspace(10, 20, 500), np.nan).astype("f4")[None]
    got = transform(texel, samples, f"copy --colormap {name} --range auto", ".png")[0].astype(int)
    *ramp, missing = got
    assert abs(got[[0, -2], :3] - ends).max() <= 12
    assert np.diff(np.array(ramp)[::20, :3] @ [0.2126, 0.7152, 0.0722]).min() > 0
    assert abs(ramp - missing).max(1).min() > 30


def test_a_colormap_needs_one_channel(texel, tmp_path):
    Picture(np.zeros((2, 2, 3), np.uint8)).save(tmp_path / "in.tif")
    assert "--channels" in texel.refuses("copy --colormap viridis in.tif -o out.png")


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_bilevel_stays_bilevel_except_in_resize_and_gradient(texel, tmp_path, suffix):
    Image.fromarray(seeded(1).random((16, 16)) < 0.5).save(tmp_path / "in.png")
    modes = {"copy": "1", "warp --rotate 7": "1", "resize -s 50%": "L"}
    modes["gradient"] = "L" if suffix == ".png" else "F"
    for command, mode in modes.items():
        texel(command, f"in.png -o out{suffix}")
        with Image.open(tmp_path / f"out{suffix}") as image:
            assert image.mode == mode, command
            assert mode != "1" or suffix != ".tif" or image.info["compression"] == "group4"
            assert "warp" not in command or image.getpixel((0, 0)) == 255


def test_cmyk_stays_in_tiff_and_becomes_rgb_in_png(texel, tmp_path):
    inks = np.uint8([[[0, 0, 0, 0], [255, 0, 0, 0], [0, 102, 0, 85], [0, 0, 0, 255]]])
    tifffile.imwrite(tmp_path / "in.tif", inks, photometric="separated")
    assert texel("copy in.tif -o out.tif").stderr == ""
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert tiff.pages[0].photometric.name == "SEPARATED" and (tiff.asarray() == inks).all()
    assert "CMYK" in texel("copy in.tif -o out.png").stderr
    expected = [[[255, 255, 255], [0, 255, 255], [170, 102, 170], [0, 0, 0]]]
    assert load(tmp_path / "out.png").samples.tolist() == expected


def test_lab_stays_in_tiff_and_becomes_srgb_in_png(texel, tmp_path):
    lab = np.array([[[255, 0, 0], [0, 0, 0], [138, 81, 70], [128, -20, 0]]]).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", lab, photometric="cielab")
    texel.script([["copy in.tif -o out.tif"], ["copy in.tif -o out.png"]])
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert tiff.pages[0].photometric.name == "CIELAB" and (tiff.asarray() == lab).all()
    expected = [[[255, 255, 255], [0, 0, 0], [255, 0, 0], [77, 129, 119]]]
    assert abs(load(tmp_path / "out.png").samples.astype(int) - expected).max() <= 3


def test_lab_is_filtered_as_signed_numbers(texel, tmp_path):
    lab = np.array([[[100, -10, 20], [100, 14, -2]]]).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", lab, photometric="cielab")
    texel("resize -s 1x1 -f area in.tif -o out.tif")
    assert tifffile.imread(tmp_path / "out.tif").ravel().tolist() == [100, 2, 9]


def test_more_channels_than_a_png_holds(texel, tmp_path):
    samples = noise(seeded(2), "u8", 4, 4, 5)
    Picture(samples).save(tmp_path / "in.tif")
    assert "--channels" in texel.refuses("copy in.tif -o out.png")
    texel("copy --channels 4,2,0 in.tif -o out.png")
    assert_same_bits(load(tmp_path / "out.png").samples, samples[..., ::-2].copy())


@pytest.fixture
def pages(tmp_path):
    """Writes stack.tif, and gives its five pages."""
    samples = noise(seeded(3), "u16", 5, 6, 8)
    tifffile.imwrite(tmp_path / "stack.tif", samples, photometric="minisblack", metadata=None)
    return samples


def test_pages_are_kept_picked_and_projected(texel, tmp_path, pages):
    results = {
        "copy": pages,
        "resize -s 200% -f nearest": pages.repeat(2, 1).repeat(2, 2),
        "copy --page 3": pages[3],
        "copy --page 1-2": pages[1:3],
        "copy --project max": pages.max(0),
        "copy --project mean": np.rint(pages.mean(0)),
        "copy --page 2-4 --project max --flip y": pages[2:].max(0)[::-1],
    }
    for command, expected in results.items():
        texel.script([[command, "stack.tif -o out.tif"], [command, "stack.tif -o out.npy"]])
        for got in (tifffile.imread(tmp_path / "out.tif"), np.load(tmp_path / "out.npy")):
            assert_same_bits(got, expected.astype(np.uint16), command)
    assert "5" in texel.refuses("copy --page 5 stack.tif -o never.tif")


def test_a_projection_leaves_out_missing_samples(texel, tmp_path):
    np.save(tmp_path / "in.npy", np.float32([[[1, np.nan, np.nan]], [[3, 5, np.nan]]]))
    for how, expected in {"max": [[3, 5, np.nan]], "mean": [[2, 5, np.nan]]}.items():
        texel(f"copy --axes phw --project {how} in.npy -o out.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)


def test_a_projection_reduces_only_z_where_axes_are_named(texel, tmp_path):
    samples = noise(seeded(4), "u16", 2, 4, 3, 6, 8)
    tifffile.imwrite(tmp_path / "in.tif", samples, imagej=True, metadata={"axes": "TZCYX"})
    texel("copy --project max in.tif -o out.tif")
    assert_same_bits(tifffile.imread(tmp_path / "out.tif"), samples.max(1))


def test_more_pages_than_a_png_holds(texel, tmp_path, pages):
    message = texel.refuses("copy stack.tif -o out.png")
    assert "--page" in message and "--project" in message
    texel("copy --format png stack.tif -o out/")
    numbered = sorted((tmp_path / "out").glob("stack*.png"))
    assert_same_bits(np.array([load(path).samples[..., 0] for path in numbered]), pages)


def test_inputs_stack_into_pages(texel, tmp_path, pages):
    Picture(pages[0]).save(tmp_path / "b.png")
    Picture(pages[1]).save(tmp_path / "a.npy")
    texel("copy --stack b.png stack.tif a.npy -o out.tif")
    assert_same_bits(tifffile.imread(tmp_path / "out.tif"), pages[[0, 0, 1, 2, 3, 4, 1]])


def test_tiff_encoding_follows_the_input(texel, tmp_path):
    picture = Picture(noise(seeded(5), "u8", 70, 70))
    sources = {  # name: (how it is saved, and the output's compression, predictor and tiling)
        "plain.tif": ({}, ("NONE", 1, False)),
        "tiled.tif": ({"tile": (32, 32)}, ("NONE", 1, True)),
        "deflated.tif": ({"compression": "zlib", "tile": (16, 16)}, ("ADOBE_DEFLATE", 2, True)),
        "picture.png": ({}, ("ADOBE_DEFLATE", 2, False)),
    }
    for name, (options, expected) in sources.items():
        picture.save(tmp_path / name, **options)
        texel("copy", name, "-o out.tif")
        with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
            page = tiff.pages[0]
            assert (page.compression.name, page.predictor, page.is_tiled) == expected, name
            assert not tiff.is_bigtiff
            assert_same_bits(page.asarray(), picture.samples)


def test_npy_axes(texel, tmp_path):
    samples = noise(seeded(6), "i16", 2, 3, 4, 5)
    layouts = {  # options: (input, output)
        "": (samples[0], samples[0]),
        "--axes hwc": (samples[0, ..., :1], samples[0, ..., 0]),
        "--axes chw": (samples[0], samples[0].transpose(1, 2, 0)),
        "--axes phw": (samples[0], samples[0]),
        "--axes pchw": (samples, samples.transpose(0, 2, 3, 1)),
    }
    for options, (source, expected) in layouts.items():
        np.save(tmp_path / "in.npy", source)
        texel("copy in.npy -o out.npy", options)
        got = np.load(tmp_path / "out.npy")
        assert got.shape == expected.shape and (got == expected).all(), options


def test_npy_inputs_as_numpy_saves_them(texel, tmp_path):
    numbers = np.arange(24).reshape(2, 4, 3)
    for source in (-numbers, numbers.astype("u8"), np.asfortranarray(numbers.astype(">f4"))):
        np.save(tmp_path / "in.npy", source)
        texel("copy in.npy -o out.npy")
        assert (np.load(tmp_path / "out.npy") == source).all()
    np.save(tmp_path / "in.npy", numbers[0] % 2 == 1)
    texel("copy in.npy -o out.npy")
    assert ((np.load(tmp_path / "out.npy") != 0) == numbers[0] % 2).all()
    np.save(tmp_path / "in.npy", numbers + (1 << 60))
    assert "in.npy" in texel.refuses("copy in.npy -o never.npy")
