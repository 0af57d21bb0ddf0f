"""Each file's notices are in its JSON, and the terminal gets each kind once."""

import json

import numpy as np
import pytest
import tifffile

NARROWED = "the narrower type leaves only"


@pytest.fixture
def dim(tmp_path):
    """Three stacks that lose nearly all their levels as u8, and one that loses none."""
    (tmp_path / "in").mkdir()
    ramp = np.arange(1024, dtype=np.uint16).reshape(32, 32)
    for n, name in enumerate("abc"):
        pages = np.stack([ramp // (n + 1)] * 5)
        tifffile.imwrite(tmp_path / f"in/{name}.tif", pages, photometric="minisblack")
    tifffile.imwrite(tmp_path / "in/fine.tif", ramp * 64)


def notices(done):
    return {line["input"]: line["notices"] for line in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("quiet", ["", "-q"])
def test_each_file_has_its_notices_in_json(texel, dim, quiet):
    done = texel(f"copy -t u8 --json {quiet} in -o out")
    told = notices(done)
    assert told.pop("in/fine.tif") == []
    assert [[NARROWED in text for text in texts] for texts in told.values()] == [[True]] * 3
    assert bool(done.stderr) != bool(quiet)


def test_the_terminal_gets_each_kind_once_and_a_count(texel, dim):
    first, count = texel("copy -t u8 -j 1 in -o out").stderr.splitlines()
    assert first.startswith(f"texel: in/a.tif: {NARROWED}")
    assert count.startswith("texel: 2 other files had")


def test_notices_start_afresh_on_each_line_of_a_script(texel, dim):
    done = texel.script([["copy -t u8 in/a.tif -o 1.tif"], ["copy -t u8 in/a.tif -o 2.tif"]])
    assert [NARROWED in line for line in done.stderr.splitlines()] == [True, True]


def test_standard_input_has_notices_too(texel, dim, tmp_path):
    with open(tmp_path / "in/a.tif", "rb") as image:
        assert len(notices(texel("copy -t u8 --json - -o out.tif", stdin=image))["-"]) == 1


def test_info_lists_notices(texel, tmp_path):
    with open(tmp_path / "two.npy", "wb") as file:
        np.save(file, np.zeros((2, 2), np.uint8))
        np.save(file, np.zeros((2, 2), np.uint8))
    (text,) = notices(texel("info --json -q two.npy"))["two.npy"]
    assert "only the first array" in text
