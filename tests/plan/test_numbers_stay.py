"""Numbers that mean something come through unchanged, and filters invent none."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from outside import gdal_samples, read
from pictures import Picture, assert_same_bits, geo_tags, load, noise, seeded

LOWEST = np.finfo("f4").min


@pytest.mark.parametrize("value", [LOWEST, -LOWEST, np.finfo("f8").min])
@pytest.mark.parametrize(
    "command", ["resize -s 150%", "resize -s 30% -f lanczos3", "warp --rotate 9 -a clamp"]
)
def test_finite_data_gives_finite_results(bound_texel, tmp_path, value, command):
    samples = np.full((40, 40), value)
    samples[:, 25:] = 100
    np.save(tmp_path / "in.npy", samples)
    bound_texel(command, "in.npy -o out.npy")
    result = np.load(tmp_path / "out.npy")
    assert np.isfinite(result).all()
    assert result[len(result) // 2, 1] == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize("how", ["mean", "max"])
@pytest.mark.parametrize("fill", [-9999.9, 9999.9])
def test_a_projection_leaves_out_a_fill_that_floats_round(texel, tmp_path, how, fill):
    pages = np.full((3, 4, 4), 5, "f4")
    pages[1] = fill
    tifffile.imwrite(tmp_path / "in.tif", pages, photometric="minisblack")
    assert (read(texel, "in.tif", f"--project {how} --nodata {fill}") == 5).all()


@pytest.mark.parametrize("kind", ["georeferenced", "imagej", "ome", "scaled", "picture"])
def test_a_measurement_keeps_its_numbers_as_floats(texel, tmp_path, kind):
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
    options = {
        "georeferenced": {"extratags": geo_tags((10, 10))},
        "scaled": {"extratags": [(42112, "s", 0, scale)]},
        "picture": {},
    }.get(kind, {kind: True})
    tifffile.imwrite(tmp_path / "in.tif", np.full((8, 8), 1000, "u2"), **options)
    for name in ("out.tif", "out.npy"):
        texel("copy -t f32 in.tif -o", name)
        expected = 1000 / 65535 if kind == "picture" else 1000
        assert load(tmp_path / name).samples == pytest.approx(expected)
        texel("compare in.tif", name)


@pytest.mark.parametrize(
    "command, values",
    [
        ("copy -f mode", {11, 95}),
        ("copy -f nearest", {11, 95}),
        ("resize -s 100% -f mode", {11, 95}),
        ("copy", {53}),
    ],
)
def test_overviews_follow_the_filter(texel, tmp_path, command, values):
    Picture(np.tile(np.uint8([11, 95]), (64, 32))).save(tmp_path / "in.tif")
    texel(command, "--tile 16 --pyramid in.tif -o out.tif")
    assert set(tifffile.imread(tmp_path / "out.tif", key=1).flat) <= values


def test_overviews_follow_linear_light(texel, tmp_path):
    Picture(np.tile(np.uint8([0, 255]), (64, 32))).save(tmp_path / "in.tif")
    texel("copy --linear --tile 16 --pyramid in.tif -o out.tif")
    assert set(tifffile.imread(tmp_path / "out.tif", key=1).flat) == {188}


@pytest.mark.parametrize(
    "command", ["resize -s 170%", "resize -s 70% -f lanczos3", "warp --rotate 20"]
)
def test_colours_stay_sane_where_alpha_nearly_cancels(bound_texel, tmp_path, command):
    rng = seeded("soft")
    samples = rng.integers(80, 180, (60, 60, 4), "u1")
    samples[..., 3] = rng.choice([0, 0, 0, 1, 9, 255], (60, 60))
    Picture(samples, alpha=True).save(tmp_path / "in.tif")
    bound_texel(command, "-t f32 in.tif -o out.tif")
    result = load(tmp_path / "out.tif").samples
    visible = result[result[..., 3] > 0][:, :3]
    assert visible.min() > -0.5 and visible.max() < 1.5


def test_a_jump_in_a_map_widens_no_filter(bound_texel, tmp_path):
    samples = noise(seeded("roll"), "u8", 20, 768, 3)
    y, x = np.mgrid[:20, :768]
    np.save(tmp_path / "map.npy", np.dstack([(x + 300) % 768, y]).astype("f4") + 0.5)
    np.save(tmp_path / "in.npy", samples)
    bound_texel("warp -a wrap,clamp --map map.npy in.npy -o out.npy")
    assert_same_bits(np.load(tmp_path / "out.npy"), np.roll(samples, -300, 1))


@pytest.mark.parametrize("name", ["nearest", "mode"])
def test_a_fax_stays_bilevel(texel, tmp_path, name):
    Image.fromarray(seeded(1).random((40, 40)) < 0.5).save(
        tmp_path / "in.tif", compression="group4"
    )
    texel("resize -s 50% -f", name, "in.tif -o out.tif")
    assert Image.open(tmp_path / "out.tif").mode == "1"


@pytest.mark.parametrize("type_name", ["u8", "u16"])
def test_a_hardware_warp_gives_the_floats_that_sample_prints(bound_texel, tmp_path, type_name):
    rng = seeded(type_name)
    np.save(tmp_path / "in.npy", noise(rng, type_name, 13, 14))
    points = (rng.random((1, 300, 2)) * 13).astype("f4")
    np.save(tmp_path / "map.npy", points)
    np.savetxt(tmp_path / "points.txt", points[0])
    bound_texel("warp --map map.npy -f hw-linear -a clamp -t f32 in.npy -o out.npy")
    printed = bound_texel("sample -f hw-linear --points points.txt in.npy").stdout
    assert_same_bits(np.load(tmp_path / "out.npy"), np.float32([printed.split()]))


@pytest.mark.parametrize("shape", [(121, 26, 4), (208, 3, 1), (43, 215, 1)])
def test_a_perspective_whose_terms_cancel(texel, tmp_path, shape):
    np.save(tmp_path / "in.npy", np.full(shape, 7, "u1"))
    matrix = "3,-1,1e150,0,0,0.5,1e-150,-2.5,0"
    texel("warp --perspective", matrix, "-s 19x18 -a clamp in.npy -o out.npy")
    assert (np.load(tmp_path / "out.npy") == 7).all()


def test_extreme_matrices_give_a_result_or_a_refusal(texel, tmp_path):
    rng = seeded("extreme")
    np.save(tmp_path / "in.npy", noise(rng, "u8", 121, 26, 4))
    sizes = [0, 0, 1, -1, 3, 0.5, -2.5, 1e-150, 1e150, -1e150, 1e17, 1e-17, 1e300, 1e8]
    matrices = [[3, -1, 1e150, 0, 0, 0.5, 1e-150, -2.5, 0], *rng.choice(sizes, (400, 9))]
    lines = [
        [
            f"warp --perspective={','.join(map(str, matrix))} -s 19x18 in.npy -o out.npy",
            "-a",
            ["clamp", "border", "wrap", "mirror"][i % 4],
            "--no-antialias" * (i % 20 > 0),
            "--inverse" * (i % 3 == 1),
        ]
        for i, matrix in enumerate(matrices)
    ]
    assert texel.script(lines, status=None).returncode in (0, 1, 2)


def test_a_colormap_masks_holes(texel, tmp_path):
    heights = np.arange(64, dtype="f4").reshape(8, 8)
    heights[2:4, 3:6] = -9999
    Picture(heights, nodata=-9999, tags=geo_tags((10, 10))).save(tmp_path / "in.tif")
    texel("copy --colormap viridis --range auto in.tif -o out.tif")
    assert np.array_equal(gdal_samples(tmp_path / "out.tif", "-b mask") == 0, heights == -9999)


def test_nodata_does_not_pass_for_a_number_in_an_array(texel, tmp_path):
    heights = np.arange(500, 564, dtype="u2").reshape(8, 8)
    heights[2, 3] = 65535
    Picture(heights, nodata=65535, tags=geo_tags((10, 10))).save(tmp_path / "in.tif")
    for command in ("copy -t f32", "gradient --kind slope"):
        texel(command, "in.tif -o out.npy")
        assert np.argwhere(np.isnan(np.load(tmp_path / "out.npy"))).tolist() == [[2, 3]]
    assert "just 65535" in texel("copy in.tif -o out.npy").stderr
    heights[0] = 955
    Picture(heights, nodata=65535).save(tmp_path / "in.tif")
    assert "3 levels" in texel("copy -t u8 in.tif -o out.tif").stderr


def test_min_is_white_made_rgb_looks_the_same(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.full((4, 4), 10, "u1"), photometric="miniswhite")
    texel("copy --channels 0,0,0 in.tif -o out.tif")
    assert Image.open(tmp_path / "out.tif").getpixel((0, 0)) == (245, 245, 245)
