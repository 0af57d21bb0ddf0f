"""World files, .aux.xml, .msk and .ovr are read as GDAL reads them, and never left stale."""

import numpy as np
import pytest
from PIL import Image

from batches import make_inputs, redone
from outside import gdal_info, gdal_samples, tool
from pictures import Picture, geo_tags, load

SAMPLES = np.arange(48 * 64, dtype="u2").reshape(48, 64)
WORLD = "10\n1\n2\n-10\n500005\n3999995\n"
CUSTOM = ["+proj=laea +lat_0=47 +lon_0=9 +ellps=GRS80"]


@pytest.fixture
def folder(tmp_path):
    Picture(SAMPLES).save(tmp_path / "plain.tif")
    Picture(SAMPLES, tags=geo_tags((10, 10))).save(tmp_path / "map.tif")
    return tmp_path


def meaning(path):
    info = gdal_info(path)
    system = tool("gdalsrsinfo -o proj4", path).stdout if "coordinateSystem" in info else None
    band = {key: info["bands"][0].get(key) for key in ("noDataValue", "scale", "offset")}
    return info["geoTransform"], system, band, info["metadata"].get("", {}).get("SOURCE")


@pytest.mark.parametrize(
    "image, world",
    [("a.tif", "a.tfw"), ("a.tif", "a.wld"), ("a.png", "a.pgw"), ("a.TIF", "a.TFW")],
)
@pytest.mark.parametrize("text", [WORLD, WORLD.replace("5\n", "5,0\r\n")])
def test_a_world_file_is_read(texel, folder, image, world, text):
    Image.fromarray(SAMPLES).save(folder / image)
    (folder / world).write_bytes(text.encode())
    texel("copy", image, "-o out.tif")
    assert (
        gdal_info(folder / "out.tif")["geoTransform"] == gdal_info(folder / image)["geoTransform"]
    )


@pytest.mark.parametrize("system", [["EPSG:32633"], ["EPSG:4326"], ["EPSG:26918+6360"], CUSTOM])
@pytest.mark.parametrize(
    "name, options", [("a.tif", "-co PROFILE=BASELINE -a_nodata 7"), ("a.png", "")]
)
def test_an_aux_xml_is_read(texel, folder, system, name, options):
    options += " -a_ullr 10 50 12 48 -a_scale 0.5 -a_offset 3 -mo SOURCE=a&b"
    tool("gdal_translate", options, "-a_srs", system, "plain.tif", name, folder=folder)
    assert (folder / f"{name}.aux.xml").exists()
    texel("copy", name, "-o out.tif")
    assert meaning(folder / "out.tif") == meaning(folder / name)


def test_a_mask_beside_the_file_is_read(texel, folder):
    options = "--config GDAL_TIFF_INTERNAL_MASK NO -mask 1"
    Picture(SAMPLES % 5).save(folder / "holes.tif")
    tool("gdal_translate", options, "holes.tif a.tif", folder=folder)
    texel("copy --in-place a.tif")
    assert not (folder / "a.tif.msk").exists()
    assert np.array_equal(gdal_samples(folder / "a.tif", "-b mask") != 0, SAMPLES % 5 != 0)


def test_no_stale_sidecar_is_left(texel, folder):
    tool("gdal_translate -co TFW=YES map.tif out.tif", folder=folder)
    tool("gdaladdo -ro out.tif 2", folder=folder)
    tool("gdalinfo -stats out.tif", folder=folder)
    (folder / "out.tif.msk").write_text("old")
    assert len(list(folder.glob("out.*"))) == 5
    assert "removed" in texel("resize -s 50% map.tif -o out.tif").stderr
    assert [path.name for path in folder.glob("out.*")] == ["out.tif"]


def test_in_place_a_world_file_moves_into_the_tiff(texel, folder):
    (folder / "plain.tfw").write_text(WORLD)
    corners = gdal_info(folder / "plain.tif")["cornerCoordinates"]
    texel("resize -s 50% --in-place plain.tif")
    assert not (folder / "plain.tfw").exists()
    assert gdal_info(folder / "plain.tif")["cornerCoordinates"] == corners


def test_in_place_what_only_a_sidecar_holds_is_not_lost(texel, folder):
    Picture(SAMPLES).save(folder / "a.png")
    (folder / "a.pgw").write_text(WORLD)
    assert "only a TIFF" in texel.refuses("resize -s 50% --in-place a.png")
    band = '<PAMRasterBand band="1"><CategoryNames><Category>sea</Category></CategoryNames>'
    (folder / "map.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMRasterBand></PAMDataset>")
    assert "beside it" in texel.refuses("resize -s 50% --in-place map.tif")
    assert "CategoryNames" in texel("copy map.tif -o out.tif").stderr


def test_a_world_file_of_another_image_stays(texel, folder):
    Picture(SAMPLES).save(folder / "plain.png")
    (folder / "plain.wld").write_text(WORLD)
    texel("copy plain.png -o plain.tif")
    assert (folder / "plain.wld").exists()


def test_a_changed_sidecar_makes_its_output_out_of_date(texel, folder):
    command = "copy --resume --json plain.tif map.tif -o out"
    texel(command)
    (folder / "plain.tfw").write_text(WORLD)
    assert redone(texel(command)) == ["plain.tif"]
    assert load(folder / "out/plain.tif").samples.shape == (48, 64, 1)


@pytest.mark.parametrize("sidecar", ["plain.tfw", "plain.tif.aux.xml", "plain.tif.msk"])
def test_a_damaged_sidecar_is_named(texel, folder, sidecar):
    (folder / sidecar).write_text("1\n")
    assert sidecar[-4:] in texel.refuses("copy plain.tif -o out.tif")


@pytest.mark.parametrize("sidecar", ["7.tfw", "7.WLD", "7.tifw"])
def test_one_sidecar_among_many_files(texel, tmp_path, sidecar):
    make_inputs(tmp_path / "in", [f"{number}.tif" for number in range(20)])
    (tmp_path / "in" / sidecar).write_text(WORLD)
    texel("copy --in-place in")
    assert "geoTransform" in gdal_info(tmp_path / "in/7.tif")
    assert not (tmp_path / "in" / sidecar).exists()
