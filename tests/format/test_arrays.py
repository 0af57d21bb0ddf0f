"""Raw dumps and .npy files, against NumPy."""

import itertools

import numpy as np
import pytest
import tifffile

from harness import TYPES


def numbers(shape, dtype):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


def expect(path, expected):
    actual = np.load(path)
    assert actual.dtype == expected.dtype and actual.shape == expected.shape
    assert np.array_equal(actual, expected)


def test_every_type_byte_order_and_memory_order(texel, tmp_path):
    cases = list(itertools.product(TYPES.values(), "<>", "CF", [(5, 7), (5, 7, 3), (2, 5, 7, 4)]))
    for n, (dtype, byte_order, order, shape) in enumerate(cases):
        stored = numbers(shape, np.dtype(dtype).newbyteorder(byte_order))
        np.save(tmp_path / f"{n}.npy", np.asarray(stored, order=order))
    texel.script([f"copy {n}.npy -o out{n}.npy"] for n in range(len(cases)))
    for n, (dtype, _, _, shape) in enumerate(cases):
        expect(tmp_path / f"out{n}.npy", numbers(shape, dtype))


def test_every_order_of_axes(texel, tmp_path):
    stack = numbers((2, 5, 7, 3), np.uint16)
    orders = ["".join(axes) for axes in itertools.permutations("phwc")]
    for axes in orders:
        stored = np.ascontiguousarray(np.einsum(f"phwc->{axes}", stack))
        np.save(tmp_path / f"{axes}.npy", stored)
        stored.tofile(tmp_path / f"{axes}.raw")
    cases = list(itertools.product(orders, ["npy", "raw"]))
    layouts = {"npy": "", "raw": "--raw 7x5x3:u16"}
    texel.script([f"copy {layouts[e]} --axes {a} {a}.{e} -o {a}-{e}.npy"] for a, e in cases)
    for axes, extension in cases:
        expect(tmp_path / f"{axes}-{extension}.npy", stack)


@pytest.mark.parametrize("axes", ["chw", "cwh", "whc"])
def test_a_crop_of_a_large_array_out_of_order(texel, tmp_path, axes):
    image = numbers((700, 900, 3), np.float32)
    np.save(tmp_path / "in.npy", np.ascontiguousarray(np.einsum(f"hwc->{axes}", image)))
    texel(f"copy --axes {axes} --crop 801x650+30+20 in.npy -o out.npy")
    expect(tmp_path / "out.npy", image[20:670, 30:831])


def test_bool_is_bilevel(texel, tmp_path):
    mask = numbers((5, 7), np.uint8) > 50
    np.save(tmp_path / "in.npy", mask)
    texel("copy in.npy -o out.npy")
    expect(tmp_path / "out.npy", mask.astype(np.uint8) * 255)


@pytest.mark.parametrize(
    ("wide", "narrow", "edge", "beyond"),
    [
        ("<i8", "i4", -(2**31), 2**31),
        (">i8", "i4", 2**31 - 1, -(2**31) - 1),
        ("<u8", "u4", 2**32 - 1, 2**32),
    ],
)
def test_64_bit_integers_are_read_only_if_they_fit(texel, tmp_path, wide, narrow, edge, beyond):
    np.save(tmp_path / "fits.npy", np.array([[1, edge]], wide))
    np.save(tmp_path / "large.npy", np.array([[1, beyond]], wide))
    texel("copy fits.npy -o out.npy")
    expect(tmp_path / "out.npy", np.array([[1, edge]], narrow))
    assert str(beyond) in texel.refuses("copy large.npy -o out.npy")


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions_of_npy(texel, tmp_path, version):
    with open(tmp_path / "in.npy", "wb") as file:
        np.lib.format.write_array(file, numbers((3, 4), np.int16), version)
    texel("copy in.npy -o out.npy")
    expect(tmp_path / "out.npy", numbers((3, 4), np.int16))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2), complex), "c16"),
        (np.zeros((2, 2), [("x", "u1")]), "records"),
        (np.zeros(5, np.uint8), "axes"),
        (np.zeros((0, 5), np.uint8), "empty"),
        (np.zeros((3, 2, 2000), np.uint8), "--axes"),
    ],
)
def test_arrays_that_are_no_images(texel, tmp_path, array, cause):
    np.save(tmp_path / "in.npy", array)
    assert cause in texel.refuses("copy in.npy -o out.npy")


def test_a_cut_npy(texel, tmp_path):
    np.save(tmp_path / "in.npy", numbers((9, 9), np.uint8))
    (tmp_path / "in.npy").write_bytes((tmp_path / "in.npy").read_bytes()[:-1])
    assert "truncated" in texel.refuses("copy in.npy -o out.npy")


@pytest.mark.parametrize("last_padding", [0, 7])
def test_pitch_and_offset(texel, tmp_path, last_padding):
    image = numbers((4, 5, 2), np.uint16)
    rows = (b"\xff" * 7).join(row.tobytes() for row in image)
    (tmp_path / "in.raw").write_bytes(b"abc" + rows + b"\xff" * last_padding)
    texel("copy --raw 5x4x2:u16:27:3 in.raw -o out.raw")
    assert (tmp_path / "out.raw").read_bytes() == image.tobytes()


@pytest.mark.parametrize(
    "layout", ["5x4x1:u16", "5x3x1:u8", "5x4x1:u8:6", "5x4x1:u8:5:1", "5x5x1:u8:4"]
)
def test_a_layout_that_does_not_fit_the_file(texel, tmp_path, layout):
    (tmp_path / "in.raw").write_bytes(bytes(20))
    done = texel(f"copy --raw {layout} in.raw -o out.npy", status=None)
    assert done.returncode in (1, 2) and "--raw" in done.stderr
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.parametrize("output", ["out.npy", "out.raw"])
def test_pages_of_different_shapes_cannot_share_an_array(texel, tmp_path, output):
    for shape in [(4, 6), (6, 4)]:
        tifffile.imwrite(tmp_path / "in.tif", np.zeros(shape, np.uint8), append=True, metadata=None)
    assert "--page" in texel.refuses(f"copy in.tif -o {output}")
