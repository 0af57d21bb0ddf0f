"""The tags that say what a TIFF's numbers mean, in the input and in its copy."""

import numpy as np
import pytest
import tifffile

from outside import first_tags, gdal_info, gdal_samples, read, tool
from pictures import GDAL_NODATA, Picture, assert_same_bits, geo_tags, load, noise, seeded

MIN_IS_WHITE, MIN_IS_BLACK = 0, 1
NO_PREDICTOR, LEFT_PREDICTOR, FLOAT_PREDICTOR = 1, 2, 3


@pytest.mark.parametrize("type_name", ["u8", "u16", "i16", "f32"])
def test_min_is_white_keeps_its_numbers_and_its_tag(texel, tmp_path, type_name):
    samples = noise(seeded("white"), type_name, 9, 11)
    nodata = [(GDAL_NODATA, "s", 0, "3")]
    tifffile.imwrite(tmp_path / "in.tif", samples, photometric="miniswhite", extratags=nodata)
    texel("copy in.tif -o out.tif")
    out = load(tmp_path / "out.tif")
    assert_same_bits(out.samples, samples)
    assert out.nodata == 3
    assert first_tags(tmp_path / "out.tif")["PhotometricInterpretation"] == MIN_IS_WHITE
    assert_same_bits(read(texel, "in.tif"), samples)


@pytest.mark.parametrize("options", ["--compress fast", "--compress none", "--tile 16"])
@pytest.mark.parametrize("photometric", [MIN_IS_WHITE, MIN_IS_BLACK])
def test_one_bit_keeps_its_bits_and_its_tag(texel, tmp_path, photometric, options):
    bits = seeded("bits").random((35, 41)) < 0.125
    tifffile.imwrite(tmp_path / "in.tif", bits, photometric=photometric, compression="zlib")
    texel("copy in.tif -o out.tif", options)
    assert first_tags(tmp_path / "out.tif")["PhotometricInterpretation"] == photometric
    assert (tifffile.imread(tmp_path / "out.tif") == bits).all()
    assert (gdal_samples(tmp_path / "out.tif", "-co NBITS=8") == bits).all()


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_shallow_min_is_white_keeps_its_bands_and_nodata(texel, tmp_path, bits):
    samples = seeded(bits).integers(0, 2**bits, (9, 21, 2)).astype(np.uint8)
    Picture(samples, nodata=1).save(tmp_path / "plain.tif")
    options = f"-co NBITS={bits} -co PHOTOMETRIC=MINISWHITE"
    tool("gdal_translate -q", options, "plain.tif in.tif", folder=tmp_path)
    texel("copy in.tif -o out.tif")
    tags = first_tags(tmp_path / "out.tif")
    assert (tags["PhotometricInterpretation"], tags["GDAL_NODATA"]) == (MIN_IS_WHITE, "1")
    assert_same_bits(gdal_samples(tmp_path / "out.tif", "-co NBITS=8"), samples)


@pytest.mark.parametrize(
    "text, dtype, nodata",
    [
        ("-3.4028226550889045e+38", "f4", -3.4028226550889045e38),
        ("-3.40282e+38", "f4", -3.40282e38),
        ("-3.4028235e+38", "f4", float(np.finfo("f4").min)),
        ("-1.7976931348623157e+308", "f4", -np.inf),
        ("0.1", "f4", 0.1),
        ("-1.#INF", "f4", -np.inf),
        ("-9999,5", "f8", -9999.5),
    ],
)
def test_gdal_reads_the_same_nodata_from_a_copy(texel, tmp_path, text, dtype, nodata):
    Picture(np.ones((2, 2), dtype), nodata=text).save(tmp_path / "in.tif")
    texel("copy in.tif -o out.tif")
    assert load(tmp_path / "out.tif").nodata == nodata
    before, after = (gdal_info(tmp_path / name)["bands"][0] for name in ("in.tif", "out.tif"))
    assert after["noDataValue"] == before["noDataValue"]


@pytest.mark.parametrize("text, nodata", [("1.5", 1), ("-9999", None), ("none", None)])
def test_nodata_that_is_no_value_of_an_integer_type(texel, tmp_path, text, nodata):
    Picture(np.ones((2, 2), "u1"), nodata=text).save(tmp_path / "in.tif")
    texel("copy in.tif -o out.tif")
    assert load(tmp_path / "out.tif").nodata == nodata


@pytest.mark.parametrize(
    "type_name, stored, options, predictor",
    [
        ("f32", {}, "", NO_PREDICTOR),
        ("f32", {}, "--compress lzw", NO_PREDICTOR),
        ("u16", {"predictor": True}, "-t f32", NO_PREDICTOR),
        ("f32", {"predictor": True}, "", FLOAT_PREDICTOR),
        ("f32", {"extratags": geo_tags((10, 10))}, "", FLOAT_PREDICTOR),
        ("u16", {}, "", NO_PREDICTOR),
        ("u16", {}, "--compress deflate", LEFT_PREDICTOR),
        ("u16", {"predictor": True}, "", LEFT_PREDICTOR),
        ("u16", {"imagej": True}, "", NO_PREDICTOR),
        ("f32", {"imagej": True}, "", NO_PREDICTOR),
    ],
)
def test_predictors_that_imagej_lacks(texel, tmp_path, type_name, stored, options, predictor):
    pages = noise(seeded("predictor"), type_name, 2, 20, 30)
    tifffile.imwrite(tmp_path / "in.tif", pages, compression="zlib", **stored)
    texel("resize -s 50% in.tif -o out.tif", options)
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert [page.predictor for page in tiff.pages] == [predictor] * 2
