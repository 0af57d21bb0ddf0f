"""Profiles, EXIF, XMP, text, resolution and orientation, between TIFF and PNG."""

import json
import struct
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from outside import exiftool, first_tags, gdal_info, tool
from pictures import Picture, assert_same_bits, geo_tags, noise, seeded

ORIENTATION, XMP, PHOTOSHOP, IPTC, EXIF, GPS = 274, 700, 34377, 33723, 0x8769, 0x8825
PIXEL_X, PIXEL_Y, EXPOSURE, MAKER_NOTE = 40962, 40963, 33434, 37500
SAMPLES = noise(seeded("metadata"), "u8", 24, 40, 3)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PREVIEW = b"\xff\xd8 the whole picture \xff\xd9"

each_format = pytest.mark.parametrize("suffix", ["png", "tif"])
each_source = pytest.mark.parametrize("source", ["in.png", "in.tif"])


def packet(attributes="", elements=""):
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" '
        'xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:xap="http://ns.adobe.com/xap/1.0/" '
        f'{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + b"\0" * (len(data) % 2)


def block(code, data):
    return code, 1, len(data), data


def save(path, exif=None, xmp=None, **options):
    exif = exif or Image.Exif()
    if xmp and path.suffix == ".png":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp.decode())
    elif xmp:
        exif[XMP] = xmp
    Image.fromarray(SAMPLES).save(path, exif=exif.tobytes() if exif else b"", **options)


def camera_exif():
    exif = Image.Exif()
    exif.update({271: "Maker", 272: "Camera", 306: "2001:02:03 04:05:06", 315: "Artist"})
    exif[EXIF] = {EXPOSURE: 0.125, PIXEL_X: 40, PIXEL_Y: 24}
    exif[GPS] = {1: "N", 2: (51.0, 30.0, 0.0)}
    return exif


def opened(path):
    image = Image.open(path)
    image.getexif().get_ifd(EXIF)
    image.getexif().get_ifd(GPS)
    return image


def test_a_profile_survives_a_resized_png_and_the_way_back(texel, tmp_path):
    save(tmp_path / "in.tif", icc_profile=PROFILE)
    texel("resize -s 50% in.tif -o half.png")
    texel("copy half.png -o back.tif")
    for name in ("half.png", "back.tif"):
        assert Image.open(tmp_path / name).info["icc_profile"] == PROFILE


@each_format
@pytest.mark.parametrize("command", ["gradient", "gradient --kind normal", "copy --channels 1"])
def test_a_profile_goes_when_it_no_longer_fits(texel, tmp_path, suffix, command):
    save(tmp_path / "in.tif", icc_profile=PROFILE)
    texel(command, f"in.tif -o out.{suffix}")
    written = (tmp_path / f"out.{suffix}").read_bytes()
    assert b"iCCP" not in written and PROFILE not in written


def test_cmyk_becomes_srgb_through_its_profile(texel, tmp_path):
    pyvips = pytest.importorskip("pyvips")
    rgb = pyvips.Image.new_from_array(SAMPLES, interpretation="srgb")
    rgb.icc_transform("cmyk", input_profile="srgb").write_to_file(tmp_path / "in.tif")
    assert not texel("copy in.tif -o out.png").stderr
    # Versions of Little CMS disagree by tens of steps, so Pillow's copy is no reference.
    tool("tificc -t0 -c0 in.tif rgb.tif", folder=tmp_path)
    out = Image.open(tmp_path / "out.png")
    np.testing.assert_allclose(np.asarray(out, int), Image.open(tmp_path / "rgb.tif"), atol=1)
    assert "icc_profile" not in out.info


def test_an_invalid_profile_is_left_out_of_a_png(texel, tmp_path):
    save(tmp_path / "in.tif", icc_profile=PROFILE[:36] + b"junk" + PROFILE[40:])
    assert "profile" in texel("copy in.tif -o out.png").stderr
    assert "icc_profile" not in Image.open(tmp_path / "out.png").info


@pytest.mark.parametrize(
    "chunks, keys",
    [
        ({b"gAMA": [70000], b"cHRM": [31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000]},
         ["gamma", "chromaticity"]),
        ({b"sRGB": None}, ["srgb"]),
    ],
)  # fmt: skip
def test_gamma_chromaticities_and_srgb_survive_a_tiff(texel, tmp_path, chunks, keys):
    info = PngImagePlugin.PngInfo()
    for name, numbers in chunks.items():
        info.add(name, np.array(numbers, ">u4").tobytes() if numbers else b"\0")
    save(tmp_path / "in.png", pnginfo=info)
    texel("copy in.png -o out.tif")
    texel("copy --strip in.png -o bare.png")
    texel("copy out.tif -o back.png")
    before = Image.open(tmp_path / "in.png").info
    for name in ("back.png", "bare.png"):
        after = Image.open(tmp_path / name).info
        assert [after[key] for key in keys] == [before[key] for key in keys]
        assert "exif" not in after


def test_a_png_keeps_its_colour_code_points(texel, tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes([9, 16, 0, 1]))
    save(tmp_path / "in.png", pnginfo=info)
    texel("resize -s 50% in.png -o out.png")
    assert b"cICP" + bytes([9, 16, 0, 1]) in (tmp_path / "out.png").read_bytes()
    assert "cICP" in texel("copy in.png -o out.tif").stderr


@each_source
@each_format
def test_exif_and_gps_carry_over_with_the_new_size(texel, tmp_path, source, suffix):
    save(tmp_path / source, camera_exif())
    assert not texel("resize -s 50%", source, f"-o out.{suffix}").stderr
    exif = opened(tmp_path / f"out.{suffix}").getexif()
    assert [exif[code] for code in (271, 272, 306, 315)] == [
        "Maker", "Camera", "2001:02:03 04:05:06", "Artist",
    ]  # fmt: skip
    assert exif.get_ifd(EXIF) == {EXPOSURE: 0.125, PIXEL_X: 20, PIXEL_Y: 12}
    assert exif.get_ifd(GPS) == {1: "N", 2: (51, 30, 0)}


@each_source
@each_format
def test_orientation_is_applied_once(texel, tmp_path, source, suffix):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        save(tmp_path / "oracle.png", exif)
        upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "oracle.png")))
        save(tmp_path / source, exif, packet(f'tiff:Orientation="{orientation}"'), dpi=(100, 200))
        texel("copy", source, f"-o out.{suffix}")
        with Image.open(tmp_path / f"out.{suffix}") as image:
            assert image.getexif().get(ORIENTATION, 1) == 1
            assert b'tiff:Orientation="1"' in image.info["xmp"]
            assert_same_bits(np.asarray(image), upright)
            assert image.info["dpi"] == pytest.approx(
                (200, 100) if orientation > 4 else (100, 200), 1e-3
            )


@pytest.mark.parametrize("options", ["", "--no-orient"])
def test_the_matrix_takes_the_coordinates_that_crop_takes(texel, tmp_path, options):
    for orientation in range(1, 9):
        Picture(SAMPLES, tags=[(ORIENTATION, "H", 1, orientation)]).save(tmp_path / "in.tif")
        done = texel("copy --crop 8x6+3+2 + resize -s 50% --json in.tif -o out.png", options)
        assert json.loads(done.stdout)["matrix"] == [[0.5, 0, -1.5], [0, 0.5, -1], [0, 0, 1]]


def test_an_orientation_stated_only_in_xmp_is_applied(texel, tmp_path):
    save(tmp_path / "in.png", xmp=packet(elements="<tiff:Orientation>3</tiff:Orientation>"))
    texel("copy in.png -o out.png")
    with Image.open(tmp_path / "out.png") as image:
        assert_same_bits(np.asarray(image), SAMPLES[::-1, ::-1])
        assert b"<tiff:Orientation>1<" in image.info["xmp"]


@pytest.mark.parametrize("options", ["", "--strip"])
def test_no_orient_keeps_the_tag(texel, tmp_path, options):
    Picture(SAMPLES, tags=[(ORIENTATION, "H", 1, 6)]).save(tmp_path / "in.tif")
    texel("copy --no-orient in.tif -o out.png", options)
    texel("copy --no-orient out.png -o back.tif", options)
    assert Image.open(tmp_path / "out.png").getexif()[ORIENTATION] == 6
    assert first_tags(tmp_path / "back.tif")["Orientation"] == 6
    assert_same_bits(tifffile.imread(tmp_path / "back.tif"), SAMPLES)


def test_a_georeferenced_image_is_never_turned(texel, tmp_path):
    Picture(SAMPLES, tags=[(ORIENTATION, "H", 1, 6), *geo_tags((1, 1))]).save(tmp_path / "in.tif")
    texel("copy in.tif -o out.tif")
    assert_same_bits(tifffile.imread(tmp_path / "out.tif"), SAMPLES)


@each_source
@each_format
def test_xmp_is_kept_true(texel, tmp_path, source, suffix):
    xmp = packet(
        'exif:PixelXDimension="40" xap:Label="a &amp; &quot;b&quot;" tiff:XResolution="300/1"',
        "<tiff:ImageLength>24</tiff:ImageLength><xap:Nickname><![CDATA[<é>]]></xap:Nickname>"
        "<xap:Thumbnails><rdf:Alt><rdf:li>PREVIEW</rdf:li></rdf:Alt></xap:Thumbnails>",
    )
    save(tmp_path / source, xmp=xmp, dpi=(300, 300))
    texel("copy", source, f"-o same.{suffix}")
    assert Image.open(tmp_path / f"same.{suffix}").info["xmp"] == xmp

    texel("resize -s 50%", source, f"-o half.{suffix}")
    half = Image.open(tmp_path / f"half.{suffix}").info["xmp"]
    description = ElementTree.fromstring(half)[0][0]
    assert list(description.attrib.values()) == ["", "20", 'a & "b"', "150/1"]
    assert [child.text for child in description] == ["12", "<é>"]
    assert half.endswith(b'<?xpacket end="w"?>')


def test_malformed_xmp_goes_when_it_might_be_stale(texel, tmp_path):
    save(tmp_path / "in.png", xmp=packet()[:-40])
    assert "XMP" in texel("resize -s 50% in.png -o out.png").stderr
    assert "xmp" not in Image.open(tmp_path / "out.png").info


@each_format
def test_a_crop_carries_no_photoshop_preview(texel, tmp_path, suffix):
    iptc = b"\x1c\x02\x05\x00\x07Caption"
    resources = resource(0x40C, PREVIEW) + resource(0x40B, b"a.b") + resource(0x422, PREVIEW)
    tags = [block(PHOTOSHOP, resources), block(IPTC, iptc), (37724, 7, len(PREVIEW), PREVIEW)]
    Picture(SAMPLES, tags=tags).save(tmp_path / "in.tif")
    assert "layers" in texel(f"copy --crop 8x8+1+1 in.tif -o crop.{suffix}").stderr
    texel(f"copy crop.{suffix} -o back.tif")
    assert first_tags(tmp_path / "back.tif")["ImageResources"] == resource(0x40B, b"a.b")
    assert PREVIEW not in (tmp_path / "back.tif").read_bytes()
    assert exiftool(tmp_path / f"crop.{suffix}")["IPTC:ObjectName"] == "Caption"


@each_format
def test_a_crop_carries_no_exif_preview(texel, tmp_path, suffix):
    exif = camera_exif()
    exif[EXIF] = {MAKER_NOTE: b"FUJIFILM\x0c\0\0\0\0\0\0\0\0\0" + PREVIEW}
    save(tmp_path / "in.png", exif)
    (tmp_path / "preview.jpg").write_bytes(PREVIEW)
    tool("exiftool -m -overwrite_original -ThumbnailImage<=preview.jpg in.png", folder=tmp_path)
    assert PREVIEW in (tmp_path / "in.png").read_bytes()
    texel(f"copy --crop 8x8+1+1 in.png -o crop.{suffix}")
    assert PREVIEW not in (tmp_path / f"crop.{suffix}").read_bytes()
    assert exiftool(tmp_path / f"crop.{suffix}")["IFD0:Model"] == "Camera"


def test_exif_in_a_raw_profile_is_read(texel, tmp_path):
    exif = camera_exif()
    exif[ORIENTATION] = 3
    info, data = PngImagePlugin.PngInfo(), exif.tobytes()
    info.add_text("Raw profile type exif", f"\nexif\n{len(data):8}\n{data.hex()}\n", zip=True)
    info.add_text("exif:Orientation", "3")
    save(tmp_path / "in.png", pnginfo=info)
    texel("copy in.png -o out.png")
    with Image.open(tmp_path / "out.png") as image:
        assert_same_bits(np.asarray(image), SAMPLES[::-1, ::-1])
        assert not image.text
        assert (image.getexif()[272], image.getexif().get(ORIENTATION)) == ("Camera", None)


def test_text_survives_a_tiff(texel, tmp_path):
    texts = {
        "Title": "Café",
        "Description": "日本語",
        "Comment": 'a <b> &amp; "c"\nd',
        "Long": "word " * 500 + "end",
    }
    info = PngImagePlugin.PngInfo()
    for keyword, text in texts.items():
        info.add_text(keyword, text)
    save(tmp_path / "in.png", pnginfo=info)
    texel("resize -s 50% in.png -o out.png")
    texel("copy out.png -o out.tif")
    texel("copy out.tif -o back.png")
    assert Image.open(tmp_path / "out.png").text == Image.open(tmp_path / "back.png").text == texts
    assert first_tags(tmp_path / "out.tif")["ImageDescription"] == texts["Description"]
    assert gdal_info(tmp_path / "out.tif")["metadata"][""]["Comment"] == texts["Comment"]


@each_source
@each_format
@pytest.mark.parametrize(
    "command, dpi",
    [
        ("copy --crop 9x9+3+3", (300, 600)),
        ("resize -s 20x6 --fit stretch", (150, 150)),
        ("resize -s 75dpi", (75, 75)),
        ("warp --rotate 90", (600, 300)),
    ],
)
def test_resolution_follows_the_geometry(texel, tmp_path, source, suffix, command, dpi):
    save(tmp_path / source, dpi=(300, 600))
    texel(command, source, f"-o out.{suffix}")
    assert Image.open(tmp_path / f"out.{suffix}").info["dpi"] == pytest.approx(dpi, abs=0.02)


def test_a_perspective_leaves_no_resolution(texel, tmp_path):
    save(tmp_path / "in.png", dpi=(300, 300))
    done = texel("warp --perspective 1,0,0,0,1,0,0.01,0,1 in.png -o out.png")
    assert "resolution" in done.stderr and "dpi" not in Image.open(tmp_path / "out.png").info


@each_source
@each_format
def test_strip_keeps_only_profile_and_resolution(texel, tmp_path, source, suffix):
    save(tmp_path / source, camera_exif(), packet(), dpi=(254, 254), icc_profile=PROFILE)
    texel("copy --strip", source, f"-o out.{suffix}")
    with Image.open(tmp_path / f"out.{suffix}") as image:
        assert (image.info["icc_profile"], image.info["dpi"]) == (PROFILE, (254, 254))
        assert not {271, 306, 315, EXIF, GPS, XMP} & set(image.getexif())
        assert not {"xmp", "Author"} & set(image.info)


def test_private_tags_last_as_long_as_the_samples(texel, tmp_path):
    Picture(SAMPLES, tags=[(65001, "s", 0, "PixelWidth=3nm")]).save(tmp_path / "in.tif")
    texel("copy --compress lzw in.tif -o same.tif")
    assert first_tags(tmp_path / "same.tif")["65001"] == "PixelWidth=3nm"
    assert "private tags" in texel("resize -s 50% in.tif -o half.tif").stderr
    assert "65001" not in first_tags(tmp_path / "half.tif")


def test_damaged_exif_costs_only_itself(texel, tmp_path):
    save(tmp_path / "in.tif", camera_exif())
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        pointer = tiff.pages[0].tags[EXIF].offset + 8
    with open(tmp_path / "in.tif", "r+b") as file:
        file.seek(pointer)
        file.write(struct.pack("<I", 2**30))
    assert "EXIF" in texel("copy in.tif -o out.png").stderr
    assert_same_bits(np.asarray(Image.open(tmp_path / "out.png")), SAMPLES)
