"""Slopes are in ground metres and light comes from true north, in any coordinate system."""

import numpy as np
import pytest
import rasterio
import rasterio.warp

from outside import gdal_info
from pictures import PIXEL_SCALE, Picture, geo_tags, load, seeded

SIDE = 48
WGS84 = "EPSG:4326"
PLACES = {
    "EPSG:3395": (10, 60),
    "EPSG:3857": (10, 60),
    "EPSG:6933": (10, 60),
    "EPSG:2263": (-74, 40.7),
    "EPSG:23301": (-89.7, 42.3),
    "EPSG:7855+5711": (149.9, -37),
    "EPSG:32633": (21, 70),
    "EPSG:3413": (40, 75),
    "EPSG:3035": (-20, 64),
    "EPSG:27572": (7, 48),
    "EPSG:4326": (10, 60),
    "EPSG:4258": (10, 60),
    "+proj=laea +lat_0=20 +lon_0=-30 +datum=WGS84": (10, 60),
    "+proj=sinu +lon_0=0 +datum=WGS84": (100, 50),
    "+proj=moll +lon_0=0 +datum=WGS84": (100, 50),
}


def save(path, heights, system, transform):
    shape = {"height": heights.shape[0], "width": heights.shape[1], "count": 1, "dtype": "float64"}
    with rasterio.open(path, "w", crs=system, transform=transform, **shape) as raster:
        raster.write(heights, 1)


def grid_around(system, place, texel, side=SIDE):
    """A transform, and a function that gives its texels' centres in another system."""
    (x,), (y,) = rasterio.warp.transform(WGS84, system, [place[0]], [place[1]])
    transform = rasterio.Affine(texel, 0, x - texel * side / 2, 0, -texel, y + texel * side / 2)
    rows, columns = np.mgrid[:side, :side].reshape(2, -1) + 0.5
    xs, ys = transform.c + texel * columns, transform.f - texel * rows
    return transform, lambda to: np.reshape(
        rasterio.warp.transform(system, to, xs, ys), (2, side, side)
    )


def local_map(place):
    return f"+proj=aeqd +lon_0={place[0]} +lat_0={place[1]} +datum=WGS84"


@pytest.mark.parametrize("system", PLACES)
def test_a_plane_on_the_ground(texel, tmp_path, system):
    degrees = rasterio.CRS.from_user_input(system).is_geographic
    transform, centres = grid_around(system, PLACES[system], 1e-4 if degrees else 10)
    east, north = centres(local_map(PLACES[system]))
    save(tmp_path / "dem.tif", 0.06 * east + 0.08 * north, system, transform)
    light = np.array([-0.5, 0.5, 0.5**0.5])
    expected = {
        "slope": np.degrees(np.arctan(0.1)),
        "hillshade": np.dot([-0.06, -0.08, 1], light) / np.hypot(1, 0.1),
    }
    for kind, value in expected.items():
        done = texel("gradient --kind", kind, "dem.tif -o out.tif", status=None)
        if system == "EPSG:23301" and "PROJ does not know" in done.stderr:
            assert done.returncode == 1 and "--spacing" in done.stderr
            return
        np.testing.assert_allclose(load(tmp_path / "out.tif").samples, value, rtol=2e-4)


def test_the_scale_changes_across_a_continent_round_the_pole(texel, tmp_path):
    transform, centres = grid_around("EPSG:3031", (0, -90), 15000, 300)
    from_pole = np.hypot(*centres(local_map((0, -90))))
    save(tmp_path / "dem.tif", 0.1 * from_pole, "EPSG:3031", transform)
    texel("gradient --kind slope dem.tif -o out.tif")
    slope = load(tmp_path / "out.tif").samples[..., 0]
    inner = (from_pole > 4e5) & (from_pole < 2e6)
    np.testing.assert_allclose(slope[inner], np.degrees(np.arctan(0.1)), rtol=1e-3)
    assert "true north" in texel("gradient --kind hillshade dem.tif -o out.tif").stderr


def test_every_device_agrees_where_the_scale_changes_along_a_row(bound_texel, tmp_path):
    heights = seeded(1).random((70, 300), "f4") * 1e4
    Picture(heights, tags=geo_tags((0.1, 0.1), (0, 70), ((1024, 2), (2048, 4326)))).save(
        tmp_path / "a.tif"
    )
    for kind in ("slope", "hillshade"):
        command = f"warp --rotate 20 + gradient --kind {kind} a.tif"
        bound_texel(command, "-o got.npy")
        bound_texel(command, "-d cpu --memory 1M -o wanted.npy", env={"TEXEL_ISA": "portable"})
        assert (tmp_path / "got.npy").read_bytes() == (tmp_path / "wanted.npy").read_bytes()


def test_without_proj_it_asks_for_spacing(texel, tmp_path):
    Picture(np.ones((4, 4), "f4"), tags=geo_tags((10, 10))).save(tmp_path / "dem.tif")
    for name in ("libproj.so.25", "libproj.so.22", "libproj.so.19", "libproj.so"):
        (tmp_path / name).write_text("not a library")
    hidden = {"env": {"LD_LIBRARY_PATH": str(tmp_path)}}
    said = texel.refuses("gradient --kind slope dem.tif -o out.tif", **hidden)
    assert "PROJ" in said and "--spacing" in said
    texel("gradient --kind slope --spacing 10,10 dem.tif -o out.tif", **hidden)
    assert (
        "libproj" not in texel("resize -s 50% dem.tif -o out.tif", env={"LD_DEBUG": "files"}).stderr
    )


def test_heights_scaled_by_the_maps_z(texel, tmp_path):
    tags = geo_tags((10, 10), keys=((1024, 1), (3072, 32633), (4096, 5773)))
    tags[0] = (PIXEL_SCALE, "d", 3, (10, 10, 0.01))
    tags[2][3][2] = 1  # GeoTIFF 1.1, without which GDAL leaves heights out of the system
    Picture((np.mgrid[:8, :8][1] * 100).astype("u2"), tags=tags).save(tmp_path / "dem.tif")
    assert gdal_info(tmp_path / "dem.tif")["bands"][0]["scale"] == 0.01
    for command, scale in (
        ("resize -s 50%", 0.01),
        ("copy -t f32", 0.01),
        ("gradient --kind slope", 1),
    ):
        texel(command, "dem.tif -o out.tif")
        assert gdal_info(tmp_path / "out.tif")["bands"][0].get("scale", 1) == scale
    np.testing.assert_allclose(load(tmp_path / "out.tif").samples, 5.708, atol=1e-3)
