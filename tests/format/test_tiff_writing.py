"""What texel writes, as tifffile, libvips, Pillow and GDAL read it."""

import itertools

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import TYPES
from outside import first_tags, gdal_info, gdal_samples, read, tool, vips_image
from pictures import Picture, any_bits, assert_same_bits, geo_tags, load, noise, pick, seeded

COMPRESSIONS = {"none": 1, "fast": 8, "deflate": 8, "best": 8, "lzw": 5, "zstd": 50000}
LAYOUTS = ["", "--tile 32"]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_every_type_and_layout(texel, tmp_path, compression):
    rng, expected, commands = seeded("writing", compression), {}, []
    for index, (type_name, layout) in enumerate(itertools.product(TYPES, LAYOUTS)):
        channels = pick(rng, [1, 2, 3, 4, 5, 40])
        expected[index] = any_bits(rng, type_name, *rng.integers(1, 80, 2), channels)
        Picture(expected[index]).save(tmp_path / f"{index}.npy")
        commands.append((f"copy --compress {compression} {layout} {index}.npy -o {index}.tif",))
    texel.script(commands)
    for index, samples in expected.items():
        assert_same_bits(load(tmp_path / f"{index}.tif").samples, samples)
        assert first_tags(tmp_path / f"{index}.tif")["Compression"] == COMPRESSIONS[compression]


@pytest.mark.parametrize("options", ["--compress none", "--compress lzw", "", "--tile 256"])
@pytest.mark.parametrize("type_name, channels", [("u8", 3), ("u8", 4), ("u16", 1), ("f32", 1)])
def test_other_programs_read_the_samples(texel, tmp_path, options, type_name, channels):
    samples = noise(seeded("others"), type_name, 450, 620, channels)
    Picture(samples, alpha=channels == 4).save(tmp_path / "in.tif", compression="zlib")
    texel("copy in.tif -o out.tif", options)
    out = tmp_path / "out.tif"
    assert_same_bits(np.asarray(Image.open(out)), samples)
    assert_same_bits(vips_image(out).numpy(), samples)
    assert_same_bits(gdal_samples(out), samples)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("bits", [2, 4, 5, 12, 24, 27])
def test_odd_depths_are_kept(texel, tmp_path, bits, layout):
    dtype = np.uint8 if bits <= 8 else np.uint16 if bits <= 16 else np.uint32
    samples = seeded(bits).integers(0, 2**bits, (40, 35)).astype(dtype)
    Picture(samples).save(tmp_path / "plain.tif")
    tool(f"gdal_translate -q -co NBITS={bits} plain.tif in.tif", folder=tmp_path)
    texel("copy --compress deflate in.tif -o out.tif", layout)
    assert first_tags(tmp_path / "out.tif")["BitsPerSample"] == bits
    assert_same_bits(
        gdal_samples(tmp_path / "out.tif", "-co NBITS=" + str(8 * dtype().nbytes)), samples
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bilevel_is_g4(texel, tmp_path, layout):
    bits = seeded("g4").random((1100, 2021)) < 0.02
    Image.fromarray(bits).save(tmp_path / "in.png")
    texel("copy in.png -o out.tif", layout)
    with Image.open(tmp_path / "out.tif") as image:
        assert image.info["compression"] == "group4"
        assert (np.asarray(image) == bits).all()


@pytest.mark.parametrize("options", ["--compress none", "--compress lzw", "--tile 32"])
def test_gdal_reads_the_mask(texel, tmp_path, options):
    samples = noise(seeded("mask"), "u8", 50, 70, 3)
    valid = samples[..., 0] > 80
    Picture(samples, mask=valid).save(tmp_path / "in.tif")
    texel("copy in.tif -o out.tif", options)
    assert_same_bits(gdal_samples(tmp_path / "out.tif"), samples)
    assert ((gdal_samples(tmp_path / "out.tif", "-b mask -mask none") != 0) == valid).all()


def test_other_programs_count_the_pages(texel, tmp_path):
    pages = noise(seeded("count"), "u8", 5, 600, 530)
    tifffile.imwrite(tmp_path / "in.tif", pages)
    texel("copy --pyramid in.tif -o out.tif")
    out = tmp_path / "out.tif"
    assert_same_bits(tifffile.imread(out), pages)
    assert Image.open(out).n_frames == 5
    assert_same_bits(vips_image(out, n=-1).numpy(), np.vstack(pages))
    assert vips_image(out, page=4, subifd=0).width == 265
    assert len(gdal_info(out)["metadata"]["SUBDATASETS"]) == 2 * 5


def test_gdal_and_libvips_read_the_overviews(texel, tmp_path):
    y, x = np.mgrid[:1024, :1200]
    Picture((x + y).astype(np.uint16), tags=geo_tags((10, 10))).save(tmp_path / "in.tif")
    texel("copy --pyramid in.tif -o out.tif")
    sizes = [level["size"] for level in gdal_info(tmp_path / "out.tif")["bands"][0]["overviews"]]
    assert sizes[:2] == [[600, 512], [300, 256]]
    half = vips_image(tmp_path / "out.tif", page=1).numpy()
    np.testing.assert_allclose(half, (x + y + 1)[::2, ::2], atol=1)
    assert read(texel, "out.tif").shape == (1024, 1200)


def test_a_small_output_is_classic_tiff_without_a_time(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.ones((9, 9), "u1"), bigtiff=True)
    texel("copy in.tif -o out.tif")
    assert (tmp_path / "out.tif").read_bytes()[:4] == b"II*\0"
    assert "DateTime" not in first_tags(tmp_path / "out.tif")
    assert not tool("tiffinfo -D out.tif", folder=tmp_path).stderr
