"""Georeferencing and GDAL's metadata, as GDAL reads them."""

import json

import numpy as np
import pytest

from outside import first_tags, gdal_info, read, tool
from pictures import GEO_KEYS, TIE_POINTS, UTM_SCALE, Picture, geo_tags, noise, seeded

WIDTH, HEIGHT = 40, 24
UTM = "-a_srs EPSG:32633 -a_ullr 500000 4000000 500400 3999760"


@pytest.fixture
def make(tmp_path):
    def translate(options, samples=None):
        samples = noise(seeded("geo"), "u16", HEIGHT, WIDTH) if samples is None else samples
        Picture(samples).save(tmp_path / "plain.tif")
        tool("gdal_translate -q", options, "plain.tif in.tif", folder=tmp_path)

    return translate


def transform(path):
    x, a, b, y, d, e = gdal_info(path)["geoTransform"]
    return np.array([[a, b, x], [d, e, y], [0, 0, 1]])


@pytest.mark.parametrize("raster", ["Area", "Point"])
def test_halving_doubles_the_texel_and_keeps_the_corners(texel, tmp_path, make, raster):
    make(f"{UTM} -mo AREA_OR_POINT={raster}")
    assert not texel("resize -s 50% in.tif -o out.tif").stderr
    before, after = gdal_info(tmp_path / "in.tif"), gdal_info(tmp_path / "out.tif")
    assert after["geoTransform"] == [500000, 20, 0, 4000000, 0, -20]
    assert after["metadata"][""]["AREA_OR_POINT"] == raster
    for key in ("cornerCoordinates", "coordinateSystem"):
        assert after[key] == before[key]


@pytest.mark.parametrize("raster", ["Area", "Point"])
@pytest.mark.parametrize(
    "command",
    [
        "copy --crop 9x7+5+3",
        "copy --flip y --strip",
        "warp --rotate 30",
        "resize -s 9x30 --fit pad",
    ],
)
def test_every_texel_stays_where_it_is_on_the_map(texel, tmp_path, make, raster, command):
    make(f"{UTM} -mo AREA_OR_POINT={raster}")
    for source, output in (("in.tif", "once.tif"), ("once.tif", "twice.tif")):
        numbers = np.ravel(json.loads(texel(command, source, "--json -o", output).stdout)["matrix"])
        matrix = np.append(numbers, [0, 0, 1])[:9].reshape(3, 3)
        np.testing.assert_allclose(
            transform(tmp_path / output) @ matrix, transform(tmp_path / source), rtol=0, atol=1e-6
        )


def test_control_points_follow(texel, tmp_path, make):
    make("-a_srs EPSG:4326 -gcp 0 0 10 50 -gcp 40 0 11 50.1 -gcp 8 24 10.2 49")
    texel("resize -s 50% + copy --crop 10x10+2+1 in.tif -o out.tif")
    points = gdal_info(tmp_path / "out.tif")["gcps"]["gcpList"]
    assert [(p["pixel"], p["line"], p["x"]) for p in points] == [
        (-2, -1, 10), (18, -1, 11), (2, 11, 10.2),
    ]  # fmt: skip


def test_a_sensor_model_follows(texel, tmp_path):
    model = [0, 0, 11.5, 19.5, 50, 10, 0, 12, 20, 1, 1, 1] + [1] * 80
    Picture(np.ones((HEIGHT, WIDTH), "u1"), tags=[(50844, "d", 92, model)]).save(
        tmp_path / "in.tif"
    )
    texel("resize -s 50% in.tif -o out.tif")
    rpc = gdal_info(tmp_path / "out.tif")["metadata"]["RPC"]
    keys = ("LINE_OFF", "SAMP_OFF", "LINE_SCALE", "SAMP_SCALE")
    assert [float(rpc[key]) for key in keys] == [5.5, 9.5, 6, 10]


def test_what_cannot_be_kept_goes_with_a_notice(texel, tmp_path, make):
    make(UTM)
    assert "georeferencing" in texel("copy in.tif -o out.png").stderr
    done = texel("warp --perspective 1,0,0,0,1,0,0.01,0,1 in.tif -o out.tif")
    assert "georeferencing" in done.stderr
    assert "geoTransform" not in gdal_info(tmp_path / "out.tif")


def test_statistics_and_calibration_last_while_they_are_true(texel, tmp_path, make):
    make(f"{UTM} -stats -a_scale 0.5 -a_offset 3 -mo SOURCE=survey")
    for command, statistics, scale in [
        ("copy --compress lzw", True, 0.5),
        ("copy --crop 5x5+0+0", False, 0.5),
        ("copy -t u8", False, 1),
        ("gradient", False, 1),
    ]:
        texel(command, "in.tif -o out.tif")
        info = gdal_info(tmp_path / "out.tif")
        assert ("STATISTICS" in first_tags(tmp_path / "out.tif")["GDAL_METADATA"]) == statistics
        assert info["bands"][0].get("scale", 1) == scale
        assert info["metadata"][""]["SOURCE"] == "survey"


def test_band_names_follow_their_bands(texel, tmp_path):
    items = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>'
        for band, name in enumerate("abcde")
    )
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    Picture(np.ones((2, 2, 5), "u1"), tags=tags).save(tmp_path / "in.tif")
    texel("copy --channels 4,1 in.tif -o out.tif")
    assert [band["description"] for band in gdal_info(tmp_path / "out.tif")["bands"]] == ["e", "b"]


@pytest.mark.parametrize(
    "options, rise",
    [
        ("-a_srs EPSG:2263", 1 / 0.3048006),
        ("-a_srs EPSG:2263+6360", 1),
        ("-a_srs EPSG:32633+8228", 0.3048 * UTM_SCALE),
        ("-a_srs EPSG:32633 -a_scale 0.1", 0.1 * UTM_SCALE),
    ],
)
def test_slope_heeds_the_units_of_map_and_height(texel, make, options, rise):
    ramp = np.tile(np.arange(WIDTH, dtype=np.float32), (HEIGHT, 1))
    east = 500000 if "32633" in options else 1000
    make(f"{options} -a_ullr {east} 2000 {east + WIDTH} {2000 - HEIGHT}", ramp)
    notice = texel("gradient --kind slope in.tif -o slope.tif").stderr
    np.testing.assert_allclose(read(texel, "slope.tif"), np.degrees(np.arctan(rise)), rtol=1e-4)
    assert ("--strength 0.3048006" in notice) == options.endswith("2263")


def test_slope_asks_for_spacing_if_the_unit_is_unknown(texel, tmp_path):
    unknown = geo_tags((1, 1), keys=((1024, 1), (3072, 1234)))
    like_degrees = [tag for tag in geo_tags((0.001, 0.001), (10, 50)) if tag[0] != GEO_KEYS]
    control_points = [(TIE_POINTS, "d", 18, list(range(18)))]
    for tags in (unknown, like_degrees, control_points):
        Picture(np.ones((4, 4), "f4"), tags=tags).save(tmp_path / "in.tif")
        assert "--spacing" in texel.refuses("gradient --kind slope in.tif -o out.tif")
