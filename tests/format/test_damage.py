"""Slight damage is read with a notice. Worse is refused, and --salvage reads what is left."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from outside import read
from pictures import Picture, geo_tags, noise, seeded

SAMPLES = noise(seeded("damage"), "u8", 128, 96) | 1


def cut(path, count):
    path.write_bytes(path.read_bytes()[:-count])


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def salvage(texel, name):
    assert "--salvage" in texel.refuses("copy", name, "-o out.npy")
    assert "salvaged" in texel("copy --salvage", name, "-o out.npy").stderr
    return np.load(texel.folder / "out.npy")


@pytest.mark.parametrize(
    "tag", ["ColorMap", "GeoKeyDirectoryTag", "GDAL_NODATA", "ImageDescription"]
)
@pytest.mark.parametrize("beyond", [-4, 500])
def test_a_tag_that_gives_meaning_is_not_lost_to_truncation(texel, tmp_path, tag, beyond):
    path = tmp_path / "in.tif"
    tags = [*geo_tags((10, 10)), (42113, "s", 0, "0.000000")]
    tifffile.imwrite(path, SAMPLES, colormap=noise(seeded(1), "u16", 3, 256), extratags=tags)
    with tifffile.TiffFile(path) as tiff:
        entry = tiff.pages[0].tags[tag].offset
    overwrite(path, entry + 8, struct.pack("<I", path.stat().st_size + beyond))
    assert "truncated" in texel.refuses("info in.tif")
    assert np.array_equal(salvage(texel, "in.tif"), SAMPLES)


def test_a_png_without_iend(texel, tmp_path):
    Picture(SAMPLES).save(tmp_path / "in.png")
    cut(tmp_path / "in.png", 12)
    assert "IEND" in texel("copy in.png -o out.npy").stderr
    assert np.array_equal(np.load(tmp_path / "out.npy"), SAMPLES)


def test_a_png_with_a_bad_checksum_on_text(texel, tmp_path):
    Picture(SAMPLES).save(tmp_path / "in.png")
    content = (tmp_path / "in.png").read_bytes()
    (tmp_path / "in.png").write_bytes(content[:33] + b"\0\0\0\3tEXta\0b1234" + content[33:])
    assert "tEXt" in texel("copy in.png -o out.npy").stderr
    assert np.array_equal(np.load(tmp_path / "out.npy"), SAMPLES)


def test_an_index_past_the_palette_is_opaque_black(texel, tmp_path):
    image = Image.fromarray(np.uint8([[0, 2, 3]]))
    image.putpalette([9] * 9)
    image.save(tmp_path / "in.png", transparency=0)
    for name in ("out.png", "out.tif"):
        assert "palette" in texel("copy in.png -o", name).stderr
        assert read(texel, name, "--expand")[0, 2, :3].tolist() == [0, 0, 0]
    assert read(texel, "in.png", "--expand").tolist() == [
        [[9, 9, 9, 0], [9, 9, 9, 255], [0, 0, 0, 255]]
    ]


@pytest.mark.parametrize("wounds", [2, 80])
def test_a_fax_with_bad_lines(texel, tmp_path, wounds):
    page = np.tile(np.arange(1728) % 97 < 40, (2328, 1))
    Image.fromarray(page).save(tmp_path / "in.tif", compression="group3", strip_size=1 << 30)
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        (start,), (size,) = tiff.pages[0].dataoffsets, tiff.pages[0].databytecounts
    for wound in range(wounds):
        overwrite(tmp_path / "in.tif", start + size * (20 * wound + 100) // 2328 + 12, b"\xff\xff")
    if wounds == 2:
        assert "2 bad lines in 2328" in texel("copy in.tif -o out.npy").stderr
    else:
        assert "--salvage" in texel.refuses("copy in.tif -o out.npy")
        assert f"{wounds} bad lines" in texel("copy --salvage in.tif -o out.npy").stderr
    assert ((np.load(tmp_path / "out.npy") != 0) != page).any(1).sum() == wounds


@pytest.mark.parametrize(
    "name, options",
    [
        ("in.png", {}),
        ("in.tif", {}),
        ("in.tif", {"rowsperstrip": 8}),
        ("in.tif", {"compression": "zlib"}),
        ("in.tif", {"compression": "lzw"}),
        ("in.tif", {"compression": "zlib", "tile": (16, 16)}),
    ],
)
def test_a_file_that_is_cut_short_keeps_its_first_rows(texel, tmp_path, name, options):
    Picture(SAMPLES).save(tmp_path / name, **options)
    cut(tmp_path / name, 5000)
    rescued = salvage(texel, name)
    assert np.array_equal(rescued[:60], SAMPLES[:60]) and not rescued[-20:].any()


def test_a_damaged_strip_costs_only_itself(texel, tmp_path):
    Picture(SAMPLES).save(tmp_path / "in.tif", compression="zlib", rowsperstrip=16)
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        overwrite(tmp_path / "in.tif", tiff.pages[0].dataoffsets[2], b"\xff" * 9)
    expected = SAMPLES.copy()
    expected[32:48] = 0
    assert np.array_equal(salvage(texel, "in.tif"), expected)


@pytest.mark.parametrize("target", [1 << 30, 3000])
def test_a_pointer_that_leads_nowhere(texel, tmp_path, target):
    Picture(SAMPLES).save(tmp_path / "in.tif")
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        link = tiff.pages.next_page_offset
    overwrite(tmp_path / "in.tif", link, struct.pack("<I", target))
    assert np.array_equal(salvage(texel, "in.tif"), SAMPLES)


def test_a_stack_that_is_cut_short_keeps_its_first_pages(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.stack([SAMPLES] * 5), imagej=True, truncate=True)
    cut(tmp_path / "in.tif", 20000)
    assert salvage(texel, "in.tif").shape[0] == 3


def test_salvaging_never_works_in_place(texel, tmp_path):
    Picture(SAMPLES).save(tmp_path / "in.png")
    assert "in place" in texel.refuses("copy --salvage --in-place in.png", status=2)


@pytest.mark.parametrize("code, name", [(34712, "jpeg 2000"), (50002, "jpeg xl"), (32909, "")])
def test_a_missing_codec_is_named(texel, tmp_path, code, name):
    Picture(SAMPLES).save(tmp_path / "in.tif")
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as tiff:
        tiff.pages[0].tags["Compression"].overwrite(code)
    said = texel.refuses("copy in.tif -o out.npy")
    assert name in said and "\\n" not in said


def test_a_cut_array_from_tifffile_keeps_its_whole_pages(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.stack([SAMPLES] * 9))
    cut(tmp_path / "in.tif", 30000)
    assert "6 of its 9 pages" in texel("copy --salvage in.tif -o out.tif").stderr
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), [SAMPLES] * 6)
