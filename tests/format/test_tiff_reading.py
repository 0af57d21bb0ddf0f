"""Every layout of TIFF, as tifffile, libtiff and GDAL write it."""

import itertools
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import TYPES
from outside import gdal_samples, read, tool
from pictures import GDAL_NODATA, Picture, any_bits, assert_same_bits, load, noise, pick, seeded

GREY = {"photometric": "minisblack", "metadata": None}


def write(path, samples, planar=False, **options):
    """Writes height x width x channels."""
    if samples.shape[2] == 1:
        return tifffile.imwrite(path, samples[..., 0], **{**GREY, **options})
    layout = "separate" if planar else "contig"
    stored = np.moveaxis(samples, 2, 0) if planar else samples
    return tifffile.imwrite(path, stored, planarconfig=layout, **{**GREY, **options})


def set_tag(path, name, value, page=0):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[page].tags[name].overwrite(value)


def assert_all_read(texel, expected):
    """Each file whole, and a part that starts and ends inside its blocks."""
    commands = []
    for name, samples in expected.items():
        height, width = samples.shape[:2]
        crop = f"--crop {(width + 1) // 2}x{(height + 1) // 2}+{width // 3}+{height // 3}"
        commands += [("copy", name, f"-o {name}.npy"), ("copy", crop, name, f"-o {name}.part.npy")]
    texel.script(commands)
    for name, samples in expected.items():
        height, width = samples.shape[:2]
        part = samples[height // 3 :, width // 3 :][: (height + 1) // 2, : (width + 1) // 2]
        assert_same_bits(np.load(texel.folder / f"{name}.npy"), samples, name)
        assert_same_bits(np.load(texel.folder / f"{name}.part.npy"), part, name)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "zstd", "lzma", "packbits"])
def test_every_type_and_layout(texel, tmp_path, compression):
    rng, expected = seeded("layouts", compression), {}
    for type_name, tiled, planar, order in itertools.product(TYPES, (0, 1), (0, 1), "<>"):
        name = f"{type_name}-{tiled}-{planar}-{'le' if order == '<' else 'be'}.tif"
        samples = any_bits(rng, type_name, *rng.integers(1, 70, 2), pick(rng, [1, 2, 3, 4, 7]))
        write(
            tmp_path / name,
            samples,
            planar,
            compression=compression,
            predictor=compression is not None and rng.random() < 0.7,
            tile=(16, 32) if tiled else None,
            rowsperstrip=pick(rng, [1, 5, 1000]),
            byteorder=order,
            bigtiff=rng.random() < 0.3,
        )
        expected[name] = samples
    assert_all_read(texel, expected)


def test_what_libtiff_writes(texel, tmp_path):
    rng, expected = seeded("tiffcp"), {}
    codecs = ["none", "zip", "zip:2", "lzw:2", "zstd:2", "packbits", "lerc"]
    for codec, layout, type_name in itertools.product(codecs, ("-r 3", "-t -w 32 -l 16"), "ab"):
        name = f"{len(expected)}.tif"
        expected[name] = noise(rng, {"a": "u8", "b": "u16"}[type_name], 37, 45, 3)
        write(tmp_path / "plain.tif", expected[name])
        order = pick(rng, ["-B", "-L"]) if codec != "lerc" else "-L"
        fill = pick(rng, ["lsb2msb", "msb2lsb"])
        tool(f"tiffcp -c {codec} {layout} {order} -f {fill} plain.tif {name}", folder=tmp_path)
    assert_all_read(texel, expected)


@pytest.mark.parametrize("codec", ["g3:1d", "g3:2d:fill", "g4", "jbig", "zip", "none"])
def test_bilevel_codecs(texel, tmp_path, codec):
    bits = seeded(codec).random((50, 77)) < 0.3
    tifffile.imwrite(tmp_path / "plain.tif", bits, photometric="miniswhite")
    tool(f"tiffcp -c {codec} -r 50 plain.tif in.tif", folder=tmp_path)
    assert_all_read(texel, {"in.tif": np.where(bits, 0, 255).astype(np.uint8)})


@pytest.mark.pipeline
@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "zstd"])
@pytest.mark.parametrize("layout", [{"rowsperstrip": 700}, {"rowsperstrip": 3}, {"tile": (64, 64)}])
def test_images_of_many_bands(texel, tmp_path, compression, layout):
    samples = noise(seeded("bands"), "u16", 700, 500, 3) >> 9
    options = {"compression": compression, "predictor": bool(compression), **layout}
    write(tmp_path / "contig.tif", samples, **options)
    write(tmp_path / "planar.tif", samples, True, **options)
    assert_all_read(texel, {"contig.tif": samples, "planar.tif": samples})


def test_rows_too_long_to_batch(texel, tmp_path):
    samples = noise(seeded("long"), "u16", 4, 9000, 2)
    write(tmp_path / "contig.tif", samples, byteorder=">")
    write(tmp_path / "planar.tif", samples, True, byteorder=">")
    assert_all_read(texel, {"contig.tif": samples, "planar.tif": samples})


@pytest.mark.parametrize("options", ["", "-co TILED=YES -co COMPRESS=DEFLATE -co INTERLEAVE=BAND"])
def test_odd_depths_keep_their_numbers(texel, tmp_path, options):
    rng, expected = seeded("depths"), {}
    for bits in (1, 2, 3, 4, 7, 9, 12, 15, 17, 24, 31):
        dtype = np.uint8 if bits <= 8 else np.uint16 if bits <= 16 else np.uint32
        samples = rng.integers(0, 2**bits, (9, 21, 2)).astype(dtype)
        write(tmp_path / "plain.tif", samples)
        tool(f"gdal_translate -q -co NBITS={bits} {options} plain.tif {bits}.tif", folder=tmp_path)
        expected[f"{bits}.tif"] = samples * dtype(255 // (2**bits - 1) if 8 % bits == 0 else 1)
    assert_all_read(texel, expected)


@pytest.mark.parametrize("wide, narrow", [(np.uint64, np.uint32), (np.int64, np.int32)])
def test_64_bit_integers_are_read_if_they_fit(texel, tmp_path, wide, narrow):
    ends = np.array([[np.iinfo(narrow).min, 7, np.iinfo(narrow).max]], wide)
    tifffile.imwrite(tmp_path / "fits.tif", ends, byteorder=">")
    assert_same_bits(read(texel, "fits.tif"), ends.astype(narrow))
    tifffile.imwrite(tmp_path / "wide.tif", ends + wide(1))
    assert "fit in 32 bits" in texel.refuses("copy wide.tif -o out.tif")


def test_24_bit_floats(texel, tmp_path):
    stored = np.frombuffer(bytes.fromhex("00003f 0080bf 000000 00007f"), np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", np.resize(stored, (1, 16)).view(np.float32), **GREY)
    set_tag(tmp_path / "in.tif", "BitsPerSample", 24)
    assert read(texel, "in.tif").tolist() == [[1, -1.5, 0, np.inf]]


@pytest.mark.parametrize("factor, dtype", [(257, "u1"), (256, "u1"), (1, "u1"), (255, "u2")])
def test_colour_maps_of_8_and_16_bits(texel, tmp_path, factor, dtype):
    colours, indices = noise(seeded("map"), "u8", 3, 256).astype("u2"), noise(seeded(1), "u8", 5, 9)
    tifffile.imwrite(tmp_path / "in.tif", indices, colormap=colours * factor)
    expected = (colours * (factor if dtype == "u2" else 1)).astype(dtype).T[indices]
    assert_same_bits(read(texel, "in.tif", "--expand"), expected)


def test_icc_lab_becomes_cie_lab(texel, tmp_path):
    write(tmp_path / "in.tif", np.array([[[200, 128, 100]]], np.uint8), photometric="icclab")
    assert read(texel, "in.tif").tolist() == [[[200, 0, 256 - 28]]]


@pytest.mark.parametrize("options", ["", "-co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=32"])
def test_ycbcr_jpeg_is_rgb(texel, tmp_path, options):
    y, x = np.mgrid[:70, :90]
    Picture(np.dstack([x * 2, y * 3, x + y]).astype(np.uint8)).save(tmp_path / "plain.tif")
    jpeg = "-co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR"
    tool("gdal_translate -q", jpeg, options, "plain.tif in.tif", folder=tmp_path)
    assert_all_read(texel, {"in.tif": gdal_samples(tmp_path / "in.tif")})


def test_plain_ycbcr_is_rgb(texel, tmp_path):
    image = Image.fromarray(noise(seeded("ycbcr"), "u8", 20, 30, 3)).convert("YCbCr")
    write(tmp_path / "in.tif", np.asarray(image), photometric="ycbcr", rowsperstrip=7)
    np.testing.assert_allclose(read(texel, "in.tif").astype(int), image.convert("RGB"), atol=2)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
def test_tiles_that_are_not_stored_are_nodata(texel, tmp_path, compression):
    tile = np.full((16, 16), 5, np.int16)
    tifffile.imwrite(
        tmp_path / "in.tif",
        iter([tile, None]),
        shape=(16, 30),
        dtype=np.int16,
        tile=(16, 16),
        compression=compression,
        extratags=[(GDAL_NODATA, "s", 0, "-9")],
    )
    assert (read(texel, "in.tif") == [5] * 16 + [-9] * 14).all()


def test_overviews_thumbnails_and_masks_are_not_pages(texel, tmp_path):
    pages = noise(seeded("pages"), "u8", 2, 32, 48)
    valid = pages[1] > 50
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        tiff.write(pages[0, :4, :6], subfiletype=1, **GREY)
        tiff.write(pages[0], subifds=1, **GREY)
        tiff.write(pages[0, ::2, ::2], **GREY)
        tiff.write(pages[1], rowsperstrip=5, compression="zlib", **GREY)
        tiff.write(valid, photometric="mask", subfiletype=4, tile=(16, 16), metadata=None)
        tiff.write(pages[1, ::2, ::2], subfiletype=1, **GREY)
    assert_same_bits(read(texel, "in.tif", "--page 0"), pages[0])
    texel("copy --page 1 in.tif -o out.tif")
    out = load(tmp_path / "out.tif")
    assert_same_bits(out.samples, pages[1])
    assert (out.mask == valid).all()
    assert texel("copy --page 2 in.tif -o none.tif", status=None).returncode != 0


def test_pages_of_mixed_size_and_type(texel, tmp_path):
    rng = seeded("mixed")
    pages = [noise(rng, "u8", 5, 9, 3), noise(rng, "f32", 20, 4), noise(rng, "i16", 1, 1)]
    for page in pages:
        tifffile.imwrite(tmp_path / "in.tif", page, append=True)
    texel("copy in.tif -o out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        for got, page in zip(tiff.pages, pages, strict=True):
            assert_same_bits(got.asarray(), page)


def test_a_chain_of_directories_that_loops_ends(texel, tmp_path):
    pages = noise(seeded("loop"), "u8", 2, 4, 5)
    tifffile.imwrite(tmp_path / "in.tif", pages, **GREY)
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        first, link = tiff.pages[0].offset, tiff.pages.next_page_offset
    with open(tmp_path / "in.tif", "r+b") as file:
        file.seek(link)
        file.write(struct.pack("<I", first))
    assert_same_bits(read(texel, "in.tif"), pages)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "jpeg"])
@pytest.mark.parametrize("pages", [1, 3])
def test_a_file_cut_short_is_refused(texel, tmp_path, compression, pages):
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, noise(seeded(0), "u8", pages, 64, 64), compression=compression, **GREY)
    whole = path.read_bytes()
    for size in (6, 20, len(whole) // 2, len(whole) - 30):
        path.write_bytes(whole[:size])
        assert "truncated" in texel.refuses("copy in.tif -o out.tif")


@pytest.mark.parametrize("codec", ["zip", "lzw", "g4", "jpeg", "packbits", "zstd"])
def test_data_that_ends_early_is_refused(texel, tmp_path, codec):
    samples = noise(seeded(codec), "u8", 64, 64)
    tifffile.imwrite(tmp_path / "plain.tif", samples > 128 if codec == "g4" else samples)
    tool(f"tiffcp -c {codec} -r 64 plain.tif in.tif", folder=tmp_path)
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        size = tiff.pages[0].databytecounts[0]
    set_tag(tmp_path / "in.tif", "StripByteCounts", size // 2)
    texel.refuses("copy in.tif -o out.tif")


@pytest.mark.parametrize("height", [20, 1500])
def test_a_bad_checksum_is_refused(texel, tmp_path, height):
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, np.zeros((height, 1000), "u1"), compression="zlib", rowsperstrip=height)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "checksum" in texel.refuses("copy in.tif -o out.tif")


@pytest.mark.parametrize("layout", [{}, {"compression": "zlib"}, {"tile": (16, 16)}])
@pytest.mark.parametrize(
    "width, height, cause",
    [(200000, 200000, "damaged"), (2000001, 4, "2,000,000"), (2000000, 2000000, "2^36")],
)
def test_a_small_file_that_claims_a_huge_image(texel, tmp_path, layout, width, height, cause):
    tifffile.imwrite(tmp_path / "in.tif", np.zeros((4, 4), np.uint8), **layout)
    set_tag(tmp_path / "in.tif", "ImageWidth", width)
    set_tag(tmp_path / "in.tif", "ImageLength", height)
    assert cause in texel.refuses("copy in.tif -o out.tif")


def test_limits_and_unsupported_kinds_are_named(texel, tmp_path):
    write(tmp_path / "wide.tif", np.zeros((1, 1, 1025), np.uint8))
    assert "1,024" in texel.refuses("copy wide.tif -o out.tif")
    tifffile.imwrite(tmp_path / "complex.tif", np.zeros((2, 2), np.complex64))
    assert "complex" in texel.refuses("copy complex.tif -o out.tif")
    tifffile.imwrite(tmp_path / "png.tif", np.zeros((2, 2), np.uint8), compression="png")
    assert "compression, png," in texel.refuses("copy png.tif -o out.tif")
    tifffile.imwrite(
        tmp_path / "xmp.tif", np.zeros((2, 2), "u1"), extratags=[(700, 1, 9, b"x" * 9)]
    )
    with tifffile.TiffFile(tmp_path / "xmp.tif") as tiff:
        count_offset = tiff.pages[0].tags[700].offset + 4
    with open(tmp_path / "xmp.tif", "r+b") as file:
        file.seek(count_offset)
        file.write(struct.pack("<I", 2**26 + 1))
        file.truncate(2**27)
    assert "64 MiB" in texel.refuses("copy xmp.tif -o out.tif")


def test_unknown_tags_cause_no_noise(texel, tmp_path):
    tags = [(65000, "s", 0, "private"), (40000, "d", 2, (1, 2))]
    tifffile.imwrite(tmp_path / "in.tif", np.zeros((2, 2), np.uint8), extratags=tags)
    assert not texel("copy in.tif -o out.tif").stderr
