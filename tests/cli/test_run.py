"""texel run: many commands in one process."""

import json

import numpy as np
import pytest

from batches import HALVE, make_inputs, many_names, visible
from pictures import assert_same_bits, load


@pytest.fixture
def run(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])

    def run_text(text, **options):
        (tmp_path / "script.txt").write_bytes(text.encode())
        return texel("run script.txt", **options)

    return run_text


@pytest.mark.pipeline
def test_a_line_may_read_what_an_earlier_line_wrote(run, tmp_path):
    lines = ["copy a.png -o 0.tif"]
    lines += [f"warp --translate 1,0 -a wrap {n % 2}.tif -o {(n + 1) % 2}.tif" for n in range(21)]
    run("\n".join(lines))
    expected = np.roll(load(tmp_path / "a.png").samples, 21, 1)
    assert_same_bits(load(tmp_path / "1.tif").samples, expected)


@pytest.mark.pipeline
def test_lines_may_be_batches_with_settings_of_their_own(run, texel, tmp_path):
    make_inputs(tmp_path / "in", many_names(12))
    run(f"{HALVE} -j 3 in -o half\ncopy --flip y -j 1 --memory 8M half -o flipped\n")
    texel(HALVE, "+ copy --flip y in -o chained")
    assert visible(tmp_path / "flipped") == visible(tmp_path / "chained")


def test_options_do_not_leak_into_later_lines(run, texel, tmp_path):
    done = run(f"{HALVE} -f nearest -t u16 --json a.png -o b.png\n{HALVE} a.png -o c.png\n")
    texel(HALVE, "a.png -o alone.png")
    assert (tmp_path / "c.png").read_bytes() == (tmp_path / "alone.png").read_bytes()
    assert json.loads(done.stdout)["output"] == "b.png"


def test_words_are_quoted_as_in_a_shell_but_nothing_is_expanded(run, tmp_path):
    spellings = {
        "'one two.png'": "one two.png",
        '"it\'s.png"': "it's.png",
        "three\\ four.png": "three four.png",
        "a#b.png # a comment": "a#b.png",
        "$HOME.png": "$HOME.png",
        "*.png": "*.png",
        "`id`;>x.png": "`id`;>x.png",
        "~.png": "~.png",
    }
    run("# a comment\n\n" + "".join(f"  copy\ta.png -o {word}\n" for word in spellings))
    assert set(visible(tmp_path)) == {"a.png", "script.txt", *spellings.values()}


def test_a_script_saved_on_windows(run, tmp_path):
    run("\ufeffcopy a.png -o b.png\r\n\r\ncopy b.png -o c.png\r\n")
    assert set(visible(tmp_path)) == {"a.png", "b.png", "c.png", "script.txt"}


def test_a_script_on_standard_input(texel, run, tmp_path):
    texel("run -", input="copy a.png -o b.png\n")
    assert (tmp_path / "b.png").exists()


def test_a_failed_line_is_reported_and_the_rest_go_on(run, tmp_path):
    done = run("copy absent.png -o b.png\ncopy a.png -o c.png\n", status=1)
    assert "absent.png" in done.stderr and (tmp_path / "c.png").exists()


@pytest.mark.parametrize(
    "line", ["copy --frobnicate a.png -o b.png", "copy 'a.png", "run script.txt"]
)
def test_a_bad_line_is_named_by_its_number(run, line):
    message = run("\n" * 16 + line, status=2).stderr
    assert "script.txt" in message and "17" in message
