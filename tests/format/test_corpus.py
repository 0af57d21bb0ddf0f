"""Files from scanners, cameras, editors, microscopes and GIS tools, against their known samples."""

import csv
import hashlib
import re

import numpy as np
import pytest

from harness import SHARED, TYPES
from outside import read, tool
from pictures import assert_same_bits, full_scale

MANIFEST = SHARED / "corpus" / "manifest.tsv"
AS_STORED = "--page 0 --expand --no-orient"


def rows(expect):
    lines = MANIFEST.read_text().splitlines() if MANIFEST.is_file() else []
    chosen = [row for row in csv.DictReader(lines, delimiter="\t") if row["expect"] == expect]
    return pytest.mark.parametrize("row", chosen, ids=lambda row: row["path"])


def read_row(texel, shared, row):
    samples = np.atleast_3d(read(texel, shared / "corpus" / row["path"], AS_STORED))
    assert samples.shape == tuple(int(row[key]) for key in ("height", "width", "channels"))
    assert samples.dtype == TYPES[row["dtype"]]
    return samples


def png_holds(row):
    """The same numbers: other depths are scaled, inks converted and alpha made straight."""
    changed = r"separated|cielab| associated|unspecified|\b(10|12|14)-bit|nodata"
    if row["path"].startswith("tiff") and "palette" in row["notes"] and row["dtype"] == "u16":
        return False
    return row["dtype"] in ("u8", "u16") and not re.search(changed, row["notes"])


@rows("exact")
def test_exact_files_are_read_and_survive_copies(texel, shared, tmp_path, row):
    samples = read_row(texel, shared, row)
    assert hashlib.sha256(samples.tobytes()).hexdigest() == row["sha256"]

    source = shared / "corpus" / row["path"]
    texel("copy --no-orient", source, "-o copy.tif")
    assert_same_bits(read(texel, "copy.tif", AS_STORED), samples)
    if png_holds(row):
        texel("copy --page 0 --no-orient copy.tif -o copy.png")
        assert_same_bits(read(texel, "copy.png", AS_STORED), samples)
        tool("pngcheck", tmp_path / "copy.png")


@rows("approx")
def test_lossy_files_have_the_right_means(texel, shared, row):
    samples = read_row(texel, shared, row)
    means = re.search(r"channel means (?:as \w+ )?([\d.,]+)", row["notes"])[1].split(",")
    np.testing.assert_allclose(
        samples.mean((0, 1), float), np.array(means, float), atol=0.01 * full_scale(samples.dtype)
    )


@rows("refuse")
def test_invalid_files_are_refused(texel, shared, row):
    assert row["path"] in texel.refuses("copy", shared / "corpus" / row["path"], "-o out.npy")
