"""sample: values at points, as text."""

import json
import re

import numpy as np
import pytest

from harness import TYPES
from jobs import Job, tolerance
from pictures import Picture, any_bits, assert_same_bits, seeded
from random_jobs import holed_picture, random_edges, random_picture
from reference import WEIGHTED_FILTERS, Sample

pytestmark = pytest.mark.kernels


@pytest.fixture
def grid(tmp_path):
    """grid.tif, 4x3, where the texel in column i and row j holds 10j + i + 1."""
    Picture(np.uint8([[1, 2, 3, 4], [11, 12, 13, 14], [21, 22, 23, 24]])).save(
        tmp_path / "grid.tif"
    )


@pytest.mark.parametrize("name", [None, *WEIGHTED_FILTERS])
def test_every_filter_type_and_address_mode(texel, name):
    rng = seeded("sample", name)
    pictures = [random_picture(rng, type_name) for type_name in [*TYPES] * 2]
    pictures += [holed_picture(rng, "nan") for _ in range(4)]
    jobs = []
    for n, picture in enumerate(pictures):
        picture.save(texel.folder / f"{n}.tif")
        points = rng.uniform(-0.5, 1.5, (30, 2)) * picture.samples.shape[1::-1]
        edges = random_edges(rng, picture) if n % 4 else {}
        jobs.append(Job(picture, [Sample(points, filter=name, **edges)]))
    printed = texel.script([job.command(), f"{n}.tif"] for n, job in enumerate(jobs)).stdout
    lines = iter(printed.splitlines())
    for n, job in enumerate(jobs):
        expected = job.steps[0].apply(job.picture.field())
        dtype = job.picture.samples.dtype
        got = np.array([[next(lines).split(" ") for _ in job.steps[0].points]], float)
        got = got.astype(dtype).astype(float) if dtype.kind == "f" else got
        got[np.isinf(got)] = np.nan
        wrong = abs(got - expected.values) > tolerance(job, dtype, expected)
        wrong |= np.isnan(got) != np.isnan(expected.values)
        assert not wrong[~expected.unsure].any(), (n, job.steps, got[wrong], expected.values[wrong])
    assert next(lines, None) is None


def test_colour_is_weighted_by_alpha(texel, tmp_path):
    Picture(np.uint8([[[200, 200], [0, 0]]]), alpha=True).save(tmp_path / "edge.png")
    printed = texel("sample -f linear --at 1,0.5 edge.png").stdout
    assert np.array(printed.split(), float) == pytest.approx([200, 100], abs=0.01)


@pytest.mark.parametrize("type_name", TYPES)
def test_a_region_is_printed_in_digits_that_round_trip(texel, tmp_path, type_name):
    samples = any_bits(seeded(type_name), type_name, 12, 15, 2)
    samples[np.isnan(samples)] = 1
    Picture(samples).save(tmp_path / "in.npy")
    printed = texel("sample --region 11x9+3+2 in.npy").stdout.split()
    got = np.array(printed, float).astype(samples.dtype).reshape(9, 11, 2)
    assert_same_bits(got, samples[2:11, 3:14])


def test_a_region_may_reach_outside(texel, grid):
    printed = texel("sample --region 3x2-1-1 -a wrap grid.tif").stdout
    assert list(map(int, printed.split())) == [24, 21, 22, 4, 1, 2]


def test_a_texel_covers_from_its_index_to_the_next(texel, grid):
    done = texel("sample --at 0,0 --at 0.999,1 --at 1,2.5 --at '3.5 0.5' --at=-7,99 grid.tif")
    assert (done.stdout, done.stderr) == ("1\n11\n22\n4\n21\n", "")


def test_normalized_coordinates(texel, grid):
    assert texel("sample --normalized --at 0.6,0.5 --at 1,1 grid.tif").stdout == "13\n24\n"


def test_a_coordinate_that_is_not_finite_gives_a_missing_sample(texel, grid):
    printed = texel("sample --at nan,1 --at 1,inf --at 1e300,1 grid.tif").stdout
    np.testing.assert_array_equal(np.array(printed.split(), float), [np.nan, np.nan, 14])


POINT_FILES = {
    "commas": b"0.5,0.5\n2.5,1.5\n",
    "spaces": b"0.5 0.5\n2.5 1.5\n",
    "tabs": b"0.5\t0.5\n2.5\t1.5\n",
    "no last newline": b"0.5,0.5\n2.5,1.5",
    "Windows": b"0.5,0.5\r\n2.5,1.5\r\n",
    "byte order mark": b"\xef\xbb\xbf0.5,0.5\r\n2.5,1.5\r\n",
    "padded": b"  0.5 , 0.5  \n\n2.5,  1.5\n\n",
    "numpy.savetxt": b"# x y\n5.000000000000000000e-01 5.0e-01\n2.5e+00 1.5e+00\n",
}


@pytest.mark.parametrize("style", POINT_FILES)
def test_points_files_as_people_save_them(texel, tmp_path, grid, style):
    (tmp_path / "points.txt").write_bytes(POINT_FILES[style])
    assert texel("sample --points points.txt grid.tif").stdout == "1\n13\n"


@pytest.mark.parametrize(
    "content",
    [
        b"x,y\n0.5,0.5\n2.5,1.5\n",
        b"0.5,0.5\r2.5,1.5\r",
        b'"0.5","0.5"\n"2.5","1.5"\n',
        b"0,5;0,5\n2,5;1,5\n",
    ]
    + [b"0,5 0,5\n2,5 1,5\n", "0.5\t0.5\r\n2.5\t1.5\r\n".encode("utf-16")],
    ids=["header", "old Mac", "quoted", "semicolons", "decimal commas", "UTF-16"],
)
def test_an_odd_points_file_is_read_rightly_or_refused(texel, tmp_path, grid, content):
    (tmp_path / "points.txt").write_bytes(content)
    done = texel("sample --points points.txt grid.tif", status=None)
    assert (done.returncode, done.stdout) in [(0, "1\n13\n"), (2, "")]
    assert done.returncode == 0 or "points.txt" in done.stderr


def test_points_from_standard_input(texel, grid):
    assert texel("sample --points - grid.tif", input="3.5,2.5\n" * 5000).stdout == "24\n" * 5000


@pytest.mark.parametrize("point", ["1", "1,2,3", "1,two", "1,2x", "1,,2"])
def test_a_malformed_point_is_named(texel, tmp_path, grid, point):
    assert point in texel.refuses("sample grid.tif --at", [point], status=2)
    (tmp_path / "points.txt").write_text(f"1,1\n1,1\n1,1\n1,1\n1,1\n1,1\n{point}\n")
    message = texel.refuses("sample --points points.txt grid.tif", status=2)
    assert "points.txt" in message and "7" in message


def test_explain_lists_texels_and_weights(texel, grid):
    printed = texel("sample --explain -f linear --at 1.75,0.875 grid.tif").stdout
    lines = [set(map(float, re.findall(r"\d+(?:\.\d+)?", line))) for line in printed.splitlines()]
    taps = {(1, 0, 2): 0.46875, (2, 0, 3): 0.15625, (1, 1, 12): 0.28125, (2, 1, 13): 0.09375}
    for column_row_value, weight in taps.items():
        assert any({*column_row_value, weight} <= line for line in lines), printed
    assert any(6.0 in line for line in lines), printed


@pytest.mark.parametrize(
    "picture",
    [
        Picture(np.int16([[10, -9999]]), nodata=-9999),
        Picture(np.float32([[10, np.inf]])),
        Picture(np.uint8([[10, 50]]), mask=np.array([[True, False]])),
    ],
    ids=["nodata", "infinity", "mask"],
)
def test_explain_marks_missing_texels(texel, tmp_path, picture):
    picture.save(tmp_path / "in.tif")
    command = "sample --explain -f linear --at 0.75,0.5 in.tif"
    value, *taps = texel(command).stdout.splitlines()
    assert value.endswith(": 10") and ["(missing)" in tap for tap in taps] == [False, True]
    taps = json.loads(texel(command, "--json").stdout)["taps"]
    assert [tap["missing"] for tap in taps] == [False, True]
