"""Mistakes with sample values that image tools make."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from jobs import transform, transform_all
from pictures import Picture, assert_same_bits, load, noise, seeded
from reference import FILTERS

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_transparent_black_does_not_darken_white(texel, suffix):
    samples = np.zeros((20, 20, 4), np.uint8)
    samples[:, :9] = 255
    requests = [
        (Picture(samples, alpha=True), f"resize -s {size} -f {name}")
        for size in ("35%", "270%")
        for name in FILTERS
    ]
    for got in transform_all(texel, requests, suffix):
        visible = got.samples[..., 3] > 0
        assert visible.any() and (got.samples[visible, :3] == 255).all()


def test_copy_keeps_colour_under_zero_alpha(texel, tmp_path):
    samples = noise(seeded(1), "u8", 9, 9, 4)
    samples[::2, :, 3] = 0
    Picture(samples).save(tmp_path / "in.png")
    texel.script([["copy in.png -o out.tif"], ["copy out.tif -o out.png"]])
    assert_same_bits(load(tmp_path / "out.tif").samples, samples)
    assert_same_bits(load(tmp_path / "out.png").samples, samples)


def test_premultiplied_alpha_becomes_straight_in_png_only(texel, tmp_path):
    samples = np.tile(np.uint8([100, 100, 100, 128]), (4, 4, 1))
    tifffile.imwrite(tmp_path / "in.tif", samples, photometric="rgb", extrasamples=["assocalpha"])
    for command in ("copy", "resize -s 50%"):
        texel.script([[command, "in.tif -o out.png"], [command, "in.tif -o out.tif"]])
        assert (load(tmp_path / "out.png").samples == [199, 199, 199, 128]).all()
        with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
            assert (tiff.asarray() == samples[0, 0]).all() and tiff.pages[0].extrasamples == (1,)


def test_a_fourth_band_is_not_alpha(texel):
    band = noise(seeded(2), "u8", 20, 20)
    alone, together = transform_all(
        texel,
        [(band, "resize -s 7x7"), (Picture(np.dstack([band] * 4), rgb=True), "resize -s 7x7")],
    )
    assert not together.alpha and (together.samples == alone.samples).all()


def test_sixteen_bits_become_eight_by_rounding(texel):
    samples = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_same_bits(transform(texel, samples, "copy -t u8"), np.rint(samples / 257).astype("u1"))


def test_a_float_ramp_fills_a_16_bit_png(texel):
    levels = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_same_bits(transform(texel, np.float32(levels / 65535), "copy", ".png"), levels)


def test_floats_that_do_not_fit_a_png_are_refused(texel, tmp_path):
    Picture(np.linspace(-500, 3000, 64, dtype="f4").reshape(8, 8)).save(tmp_path / "in.tif")
    message = texel.refuses("copy in.tif -o out.png")
    assert all(word in message for word in ("in.tif", "-500", "3000", "--range"))


def test_large_labels_are_not_mixed_or_rounded(texel):
    labels = [1, 70000, 16777217]
    samples = seeded(3).choice(np.uint32(labels), (30, 30))
    commands = ["resize -s 40%", "resize -s 170%", "warp --rotate 10 -a clamp"]
    requests = [(samples, f"{c} -f {name}") for c in commands for name in ("nearest", "mode")]
    for got in transform_all(texel, requests):
        assert np.unique(got.samples).tolist() == labels


@pytest.fixture
def palette_mask(tmp_path):
    """Writes mask.png, and gives its indices and palette."""
    indices = seeded(4).choice(np.uint8([0, 7, 15, 255]), (12, 12))
    palette = noise(seeded(5), "u8", 256, 3)
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    image.save(tmp_path / "mask.png")
    return indices, palette


@pytest.mark.parametrize("output", ["out.png", "out.tif"])
def test_a_palette_mask_keeps_indices_and_palette(texel, tmp_path, palette_mask, output):
    indices, palette = palette_mask
    doubled = indices.repeat(2, 0).repeat(2, 1)
    commands = {"copy": indices, "resize -s 200% -f nearest": doubled}
    commands |= {
        "resize -s 200% -f mode": doubled,
        "warp --rotate 180 -f nearest": np.flip(indices),
    }
    for command, expected in commands.items():
        assert texel(command, "mask.png -o", output).stderr == ""
        with Image.open(tmp_path / output) as image:
            assert image.mode == "P" and image.getpalette() == palette.ravel().tolist()
            assert_same_bits(np.asarray(image), expected)


def test_other_filters_expand_a_palette_and_say_so_once(texel, tmp_path, palette_mask):
    indices, palette = palette_mask
    (tmp_path / "second.png").write_bytes((tmp_path / "mask.png").read_bytes())
    done = texel("resize -s 50% -f area mask.png second.png -o out/")
    assert done.stderr.count("-f nearest") == 1 and "-f mode" in done.stderr
    expected = palette[indices].reshape(6, 2, 6, 2, 3).mean((1, 3))
    assert abs(load(tmp_path / "out/mask.png").samples - expected).max() <= 1
    assert texel("resize -q -s 50% mask.png -o quiet.png").stderr == ""


@pytest.mark.parametrize(
    ("kind", "options", "warned"),
    [
        ("64 labels", "", True),
        ("0 and 255", "", True),
        ("64 labels", "-f cubic", False),
        ("ramp", "", False),
        ("dim noise", "", False),
    ],
)
def test_the_default_filter_warns_of_a_grey_label_mask(texel, tmp_path, kind, options, warned):
    y, x = np.mgrid[:400, :400]
    samples = {
        "64 labels": y // 50 * 8 + x // 50,
        "0 and 255": (np.hypot(x - 200, y - 150) < 60) * 255,
        "ramp": (x + y) // 8,
        "dim noise": seeded(kind).integers(0, 8, x.shape),
    }[kind]
    Picture(samples.astype("u1")).save(tmp_path / "in.png")
    assert ("-f nearest" in texel("resize -s 50% in.png -o out.png", options).stderr) == warned


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_nodata_does_not_bleed(texel, dtype):
    heights = np.full((20, 20), 100, dtype)
    heights[6:13, 5:14] = -9999
    (got,) = transform_all(texel, [(Picture(heights, nodata=-9999), "resize -s 50%")])
    hole = got.samples == -9999
    assert got.nodata == -9999 and 10 < hole.sum() < 22
    assert np.allclose(got.samples[~hole], 100, rtol=1e-5)


def test_nodata_can_be_declared(texel):
    heights = np.int16([[100, 100, -1, -1], [100, -1, -1, 100], [-1, -1, 50, 50], [-1, -1, 50, 50]])
    (got,) = transform_all(texel, [(heights, "resize -s 50% -f area --nodata=-1")])
    assert got.nodata == -1 and got.samples[..., 0].tolist() == [[100, -1], [-1, 50]]


def test_one_nan_does_not_spread(texel):
    samples = np.full((20, 20), 0.3, np.float32)
    samples[9, 9] = np.nan
    assert np.allclose(transform(texel, samples, "resize -s 50%"), 0.3, rtol=1e-5)


def test_min_is_white_is_inverted_for_png(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.full((3, 3), 55, np.uint8), photometric="miniswhite")
    texel("copy in.tif -o out.png")
    assert (load(tmp_path / "out.png").samples == 200).all()


def test_normals_do_not_depend_on_the_type_of_the_heights(texel):
    heights = noise(seeded(6), "u8", 16, 16) // 4
    sources = [heights, heights.astype(np.uint16) * 257, np.float32(heights / 255)]
    first, *others = transform_all(texel, [(s, "gradient --kind normal") for s in sources])
    assert first.samples[..., 0].std() > 0.1
    for got in others:
        assert np.allclose(got.samples, first.samples, atol=1e-5)
