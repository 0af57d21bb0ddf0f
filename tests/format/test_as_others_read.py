"""Files as other programs write them mean to texel what they mean to those programs."""

import json
import struct
import zlib

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, PngImagePlugin

from outside import first_tags, read
from pictures import Picture, geo_tags, load, noise, seeded

VOLUME = noise(seeded("volume"), "u16", 2, 3, 8, 10)
OME = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
SLIDE = (
    "Aperio Image Library v11\n128x96 [0,0 128x96] (32x32) RGB|AppMag = 20|MPP = 0.4990|User = me"
)


def with_chunks(path, *chunks):
    Image.new("RGB", (4, 4)).save(path)
    content = path.read_bytes()
    added = b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
    path.write_bytes(content[:33] + added + content[33:])
    return added


def test_a_colour_table_on_grey_is_a_palette(texel, tmp_path):
    colours = np.zeros((3, 256), "u2")
    colours[0, 11] = colours[2, 95] = 65535
    tags = [*geo_tags((10, 10)), (320, "H", 768, colours.ravel())]
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        tiff.write(
            np.tile(np.uint8([11, 95]), (8, 4)),
            colormap=colours,
            extratags=tags[:-1],
            metadata=None,
        )
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(1)
    texel("resize -s 50% -f mode in.tif -o out.tif")
    with rasterio.open(tmp_path / "in.tif") as old, rasterio.open(tmp_path / "out.tif") as new:
        assert new.colormap(1) == old.colormap(1)
    assert read(texel, "in.tif", "--expand")[0, :2].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_text_keeps_its_kind_of_chunk(texel, tmp_path):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("workflow", "node " * 280_000)
    texts.add_text("small", "packed", zip=True)
    texts.add_itxt("note", "größe " * 500)
    Image.new("L", (4, 4)).save(tmp_path / "in.png", pnginfo=texts)
    texel("copy in.png -o out.png")
    texel("copy in.png -o out.tif")
    texel("copy out.tif -o back.png")
    for name in ("out.png", "back.png"):
        assert Image.open(tmp_path / name).text == Image.open(tmp_path / "in.png").text
    assert b"zTXtsmall" in (tmp_path / "out.png").read_bytes()


@pytest.mark.parametrize("count", [3000, 21000])
def test_many_texts_are_kept_or_mentioned(texel, tmp_path, count):
    with_chunks(tmp_path / "in.png", *((b"tEXt", b"key%d\0text" % n) for n in range(count)))
    said = texel("copy in.png -o out.png").stderr
    assert (len(Image.open(tmp_path / "out.png").text) == count) == (count < 20000) == (not said)


def test_png_chunks_are_kept_or_mentioned(texel, tmp_path):
    exif = Image.Exif()
    exif[315] = "An artist"
    hdr = [(b"cICP", bytes([9, 16, 0, 1])), (b"mDCV", bytes(range(24))), (b"cLLI", bytes(range(8)))]
    added = with_chunks(tmp_path / "in.png", *hdr)
    with_chunks(tmp_path / "in.png", *hdr, (b"eXIf", exif.tobytes()), (b"npTc", b"nine"))
    assert exif.tobytes().startswith(b"Exif\0\0")
    assert "npTc" in texel("resize -s 50% in.png -o out.png").stderr
    assert added in (tmp_path / "out.png").read_bytes()
    assert Image.open(tmp_path / "out.png").getexif()[315] == "An artist"


def test_a_fourth_sample_without_its_tag_is_alpha(texel, tmp_path):
    samples = np.zeros((8, 8, 4), "u1")
    samples[:, :3] = 200, 100, 50, 255
    Picture(samples, alpha=True).save(tmp_path / "in.tif")
    content = (tmp_path / "in.tif").read_bytes()
    (tmp_path / "in.tif").write_bytes(
        content.replace(struct.pack("<HH", 338, 3), struct.pack("<HH", 337, 3))
    )
    texel("resize -s 50% -f area in.tif -o out.png")
    assert load(tmp_path / "out.png").samples[0, 1].tolist() == [200, 100, 50, 128]


@pytest.mark.parametrize("model, channels", [("rgb", 4), ("separated", 5), ("minisblack", 2)])
def test_an_unspecified_channel_does_not_become_alpha_unasked(texel, tmp_path, model, channels):
    samples = noise(seeded(model), "u8", 8, 8, channels)
    tifffile.imwrite(tmp_path / "in.tif", samples, photometric=model, extrasamples=[0])
    said = texel.refuses("copy -q in.tif -o out.png")
    assert "--channels" in said and "--alpha last" in said
    texel("copy --alpha last in.tif -o out.png")
    picture = load(tmp_path / "out.png")
    assert picture.alpha and np.array_equal(picture.samples[..., -1], samples[..., -1])


@pytest.mark.parametrize("value", [float("inf"), float("nan"), -(10**30), "NaN"])
def test_pythons_json_is_read_and_kept(texel, tmp_path, value):
    metadata = {"axes": "CZYX", "gain": value}
    options = {"photometric": "minisblack", "truncate": True, "metadata": metadata}
    tifffile.imwrite(tmp_path / "in.tif", VOLUME, **options)
    texel("copy in.tif -o out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert np.array_equal(tiff.asarray(), VOLUME)
        assert repr(tiff.shaped_metadata[0]["gain"]) == repr(value)


@pytest.mark.parametrize("axes", ["PZYX", "ZPYX", "QZYX"])
def test_other_axes_are_not_projected(texel, tmp_path, axes):
    tifffile.imwrite(tmp_path / "in.tif", VOLUME, photometric="minisblack", metadata={"axes": axes})
    texel("copy --project max in.tif -o out.tif")
    assert np.array_equal(
        tifffile.imread(tmp_path / "out.tif").squeeze(), VOLUME.max(axes.index("Z"))
    )


def ome_of_positions():
    """Two stage positions of two channels and three planes, each in a file of its own."""
    images = "".join(
        f'<Image ID="Image:{p}" Name="Pos{p}"><Pixels ID="Pixels:{p}" DimensionOrder="XYZCT" '
        'Type="uint16" SizeX="10" SizeY="8" SizeZ="3" SizeC="2" SizeT="1">'
        f'<TiffData IFD="0" PlaneCount="6"><UUID FileName="pos{p}.ome.tif">urn:uuid:{p}</UUID>'
        "</TiffData></Pixels></Image>"
        for p in range(2)
    )
    return f'<?xml version="1.0"?><OME xmlns="{OME}">{images}</OME>'


def save_described(path, description):
    tifffile.imwrite(
        path,
        VOLUME.reshape(6, 8, 10),
        description=description,
        metadata=None,
        photometric="minisblack",
    )


@pytest.mark.parametrize("companion", [None, "set.companion.ome", "pos0.ome.tif"])
def test_one_file_of_an_ome_set_keeps_its_axes(texel, tmp_path, companion):
    only = f'<OME xmlns="{OME}" UUID="urn:uuid:1"><BinaryOnly MetadataFile="{companion}"/></OME>'
    save_described(tmp_path / "pos1.ome.tif", only if companion else ome_of_positions())
    command = "copy --project max pos1.ome.tif -o out.ome.tif"
    if companion:
        assert "--page" in texel.refuses(command)
    save_described(tmp_path / "pos0.ome.tif", ome_of_positions())
    (tmp_path / "set.companion.ome").write_text(ome_of_positions())
    texel(command)
    with tifffile.TiffFile(tmp_path / "out.ome.tif") as tiff:
        assert (tiff.series[0].axes, tiff.series[0].name) == ("CYX", "Pos1")
        assert np.array_equal(tiff.asarray(), VOLUME.max(1))


def test_a_slide_is_one_page_with_a_true_mpp(texel, tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.svs") as tiff:
        for side, tile in ((128, (32, 32)), (16, None), (32, (32, 32)), (20, None)):
            samples = np.zeros((side * 3 // 4, side, 3), "u1")
            tiff.write(samples, tile=tile, description=SLIDE, metadata=None, subfiletype=side == 20)
    assert json.loads(texel("info --json in.svs").stdout)["pages"] == 1
    said = texel("resize -s 50% in.svs -o out.tif").stderr
    assert "label" in said and "overviews" in said
    assert first_tags(tmp_path / "out.tif")["ImageDescription"].endswith(
        "|AppMag = 10|MPP = 0.998|User = me"
    )
    assert "MPP" in texel("resize -s 64x9 --fit stretch in.svs -o out.tif").stderr


@pytest.mark.parametrize("output", ["out.tif", "out.png"])
def test_a_lost_texel_size_gets_a_notice(texel, tmp_path, output):
    options = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "in.tif", VOLUME[0, 0], **options)
    assert "resolution" in texel("warp --affine 1,0.02,0,0,1,0 in.tif -o", output).stderr
