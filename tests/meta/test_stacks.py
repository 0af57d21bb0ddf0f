"""ImageJ, OME and tifffile stacks, as tifffile reads them."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image

from outside import first_tags, read
from pictures import assert_same_bits, noise, seeded

STACK = noise(seeded("stack"), "u16", 2, 3, 2, 16, 20)  # T, Z, C, Y, X
PAGES = STACK.reshape(-1, 16, 20)

each_kind = pytest.mark.parametrize("kind", ["imagej", "ome", "shaped"])


def save(path, kind, stack=STACK, axes="TZCYX", metadata=(), **options):
    sizes = {
        "imagej": {"unit": "um", "spacing": 2.0},
        "ome": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2.0},
        "shaped": {},
    }
    if kind == "imagej":
        options["resolution"] = (2, 2)
    options.setdefault("photometric", "minisblack")
    described = {"axes": axes, **sizes[kind], **dict(metadata)}
    tifffile.imwrite(path, stack, metadata=described, **{kind: True}, **options)


def series(path):
    with tifffile.TiffFile(path) as tiff:
        first = tiff.series[0]
        axes = "".join(axis for axis, size in zip(first.axes, first.shape, strict=True) if size > 1)
        return first.kind, axes, first.asarray().squeeze()


def ome(path):
    return tifffile.xml2dict(first_tags(path)["ImageDescription"])["OME"]


def imagej(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.imagej_metadata


@each_kind
@pytest.mark.parametrize("options", ["", "--compress lzw --tile 16", "--strip"])
def test_halving_keeps_axes_and_pages_and_doubles_the_texel(texel, tmp_path, kind, options):
    save(tmp_path / "in.tif", kind, byteorder=">")
    assert not texel("resize -s 50% -f nearest in.tif -o out.tif", options).stderr
    out = tmp_path / "out.tif"
    assert series(out)[:2] == (kind, "TZCYX")
    assert_same_bits(series(out)[2].reshape(-1, 8, 10), PAGES[:, 1::2, 1::2])
    if kind == "imagej":
        assert first_tags(out)["XResolution"] == first_tags(out)["YResolution"] == (1, 1)
        assert (imagej(out)["unit"], imagej(out)["spacing"]) == ("um", 2)
    if kind == "ome":
        pixels = ome(out)["Image"]["Pixels"]
        assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [1, 1, 2]
        assert (pixels["SizeX"], pixels["SizeY"]) == (10, 8)


@pytest.mark.parametrize(
    "kind, axes", [("imagej", "TZCYX"), ("ome", "TZCYX"), ("ome", "TCZYX"), ("shaped", "TCZYX")]
)
def test_one_page_of_a_projection_is_a_result(texel, tmp_path, kind, axes):
    save(tmp_path / "in.tif", kind, STACK if axes == "TZCYX" else STACK.swapaxes(1, 2), axes)
    for page, expected in enumerate(STACK.max(1).reshape(-1, 16, 20)):
        texel(f"copy --project max --page {page} in.tif -o out.tif")
        assert series(tmp_path / "out.tif")[1] == "YX"
        assert_same_bits(series(tmp_path / "out.tif")[2], expected)
    assert "makes 4 pages" in texel.refuses("copy --project max --page 4 in.tif -o none.tif")
    texel("copy --project max --page 0-0 in.tif -o out.tif")
    assert_same_bits(series(tmp_path / "out.tif")[2], PAGES[0])


@each_kind
def test_projection_removes_z(texel, tmp_path, kind):
    save(tmp_path / "in.tif", kind)
    texel("copy --project max in.tif -o out.tif")
    assert series(tmp_path / "out.tif")[:2] == (kind, "TCYX")
    assert (series(tmp_path / "out.tif")[2] == STACK.max(1)).all()
    texel("copy --project max --page 8-11 in.tif -o part.tif")
    assert (series(tmp_path / "part.tif")[2] == STACK[1, 1:].max(0)).all()


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.parametrize(
    "pages, axes, expected",
    [("6-11", "ZCYX", STACK[1]), ("2-3", "CYX", STACK[0, 1]), ("5", "YX", PAGES[5])],
)
def test_picked_pages_keep_the_axes_that_they_fill(texel, tmp_path, kind, pages, axes, expected):
    save(tmp_path / "in.tif", kind)
    assert not texel(f"copy --page {pages} in.tif -o out.tif").stderr
    assert series(tmp_path / "out.tif")[1] == axes
    assert (series(tmp_path / "out.tif")[2] == expected).all()
    assert json.loads(texel("info --json out.tif").stdout)["texel_size"] == [0.5, 0.5]


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_without_axes_the_size_of_a_texel_remains(texel, tmp_path, kind):
    save(tmp_path / "in.tif", kind)
    assert "dropped" in texel("copy --page 1-3 in.tif -o out.tif").stderr
    assert_same_bits(tifffile.imread(tmp_path / "out.tif"), PAGES[1:4])
    texel("copy --page 2 out.tif -o out.png")
    assert Image.open(tmp_path / "out.png").info["dpi"] == pytest.approx((50800, 50800))
    texel("copy --stack in.tif in.tif -o both.tif")
    assert_same_bits(tifffile.imread(tmp_path / "both.tif"), np.vstack([PAGES, PAGES]))
    assert first_tags(tmp_path / "both.tif", 13)["XResolution"] == (20000, 1)


@pytest.mark.parametrize("kind", ["imagej", "shaped"])
def test_a_stack_behind_one_directory(texel, tmp_path, kind):
    path = tmp_path / "in.tif"
    save(path, kind, truncate=True)
    texel("copy in.tif -o out.tif")
    assert series(tmp_path / "out.tif")[1] == "TZCYX"
    assert_same_bits(tifffile.imread(tmp_path / "out.tif", key=range(12)), PAGES)
    path.write_bytes(path.read_bytes()[:-1000])
    assert "truncated" in texel.refuses("copy in.tif -o out.tif")


def test_a_page_that_was_cut_from_a_stack_is_one_page(texel, tmp_path):
    Image.fromarray(PAGES[0]).save(
        tmp_path / "in.tif", description="ImageJ=1.5\nimages=9\nslices=9"
    )
    assert_same_bits(read(texel, "in.tif"), PAGES[0])


def test_uncompressed_imagej_frames_lie_back_to_back(texel, tmp_path):
    """ImageJ reads only the first directory of such a file."""
    save(tmp_path / "in.tif", "imagej")
    texel("copy in.tif -o out.tif")
    start = first_tags(tmp_path / "out.tif")["StripOffsets"][0]
    assert (tmp_path / "out.tif").read_bytes()[start:].startswith(PAGES.tobytes())


@pytest.mark.parametrize("order", "<>")
def test_imagej_labels_and_tables_follow_their_pages(texel, tmp_path, order):
    tables = list(noise(seeded("luts"), "u8", 2, 3, 256))
    extras = {"Labels": list("abcdefghijkl"), "Info": "µ", "LUTs": tables, "Ranges": (1, 2, 3, 4)}
    save(tmp_path / "in.tif", "imagej", metadata={**extras, "ROI": b"Iout" * 20}, byteorder=order)
    texel("copy in.tif -o same.tif")
    same = imagej(tmp_path / "same.tif")
    assert (same["Labels"], same["ROI"]) == (extras["Labels"], b"Iout" * 20)
    assert "overlays" in texel("copy --page 3 --crop 4x4+1+1 in.tif -o one.tif").stderr
    one = imagej(tmp_path / "one.tif")
    assert (one["Labels"], one["Info"], one["Ranges"], one.get("ROI")) == ("d", "µ", (3, 4), None)
    assert (one["LUTs"] == tables[1]).all()


def test_ome_channels_and_planes_follow_their_pages(texel, tmp_path):
    extras = {"Channel": {"Name": ["a", "b"]}, "Plane": {"DeltaT": list(range(12))}}
    save(tmp_path / "in.tif", "ome", metadata=extras)
    texel("copy --page 9 -t f32 in.tif -o out.tif")
    pixels = ome(tmp_path / "out.tif")["Image"]["Pixels"]
    assert (pixels["Channel"]["Name"], pixels["Type"]) == ("b", "float")
    assert pixels["Plane"] == {"TheC": 0, "TheZ": 0, "TheT": 0, "DeltaT": 9}


def test_ome_series_and_planar_colour(texel, tmp_path):
    colour = noise(seeded("colour"), "u8", 2, 3, 8, 10)
    with tifffile.TiffWriter(tmp_path / "in.tif", ome=True) as tiff:
        tiff.write(colour, photometric="rgb", planarconfig="separate", metadata={"axes": "ZSYX"})
        tiff.write(STACK, photometric="minisblack", metadata={"axes": "TZCYX"})
    texel("copy in.tif -o out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert [each.axes for each in tiff.series] == ["ZYXS", "TZCYX"]
        assert (tiff.series[0].asarray() == np.moveaxis(colour, 1, 3)).all()
        assert (tiff.series[1].asarray() == STACK).all()
    texel("resize -s 50% --page 2-13 in.tif -o second.tif")
    assert series(tmp_path / "second.tif")[2].shape == (2, 3, 2, 8, 10)


def test_a_users_members_outlast_tifffiles_shape(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", PAGES[0], metadata={"stain": "DAPI"})
    texel("resize -s 50% in.tif -o out.tif")
    assert json.loads(first_tags(tmp_path / "out.tif")["ImageDescription"]) == {"stain": "DAPI"}


def test_info_names_the_axes(texel, tmp_path):
    save(tmp_path / "in.tif", "ome")
    told = json.loads(texel("info --json in.tif").stdout)
    assert (told["stack"], told["axes"], told["texel_unit"]) == ("ome", "T=2 Z=3 C=2", "µm")


def test_arrays_of_tifffile_stay_apart_but_stack_into_one(texel, tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        tiff.write(PAGES[:5])
        tiff.write(PAGES[5:])
    texel("resize -s 50% in.tif -o out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert [each.shape for each in tiff.series] == [(5, 8, 10), (7, 8, 10)]
    save(tmp_path / "one.tif", "shaped", PAGES[0], "YX")
    texel("copy --stack one.tif one.tif -o both.tif")
    assert tifffile.imread(tmp_path / "both.tif").shape == (2, 16, 20)


def test_a_projection_without_z_says_so_once(texel, tmp_path):
    frames = np.zeros((5, 4, 6), np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", frames, imagej=True, metadata={"axes": "TYX"})
    done = texel("copy --project max --format png in.tif -o out/")
    assert done.stderr.count("--project changes nothing") == 1
