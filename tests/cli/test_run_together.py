"""Lines of a script run at once where they can, with the results of running them in turn."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from PIL import Image

from batches import leftovers, make_inputs, paused, visible, wait_until
from harness import words
from pictures import load, pick, seeded

pytestmark = pytest.mark.pipeline

SLOW = "resize -s 4000x4000 + resize -s 8x8"


def test_a_line_that_waits_holds_up_only_the_reports(texel, tmp_path):
    make_inputs(tmp_path, ["a.png", "b.png"])
    (tmp_path / "jobs").write_text("copy a.png -o held.png\ncopy b.png -o free.png\n")
    with paused(texel, SLOW, "-j 1 a.png -o held.png"):
        run = texel.start("run -q -j 2 --json jobs", stdout=subprocess.PIPE)
        wait_until((tmp_path / "free.png").exists)
        assert not (tmp_path / "held.png").exists()
    lines = run.communicate()[0].splitlines()
    assert [json.loads(line)["output"] for line in lines] == ["held.png", "free.png"]


@pytest.mark.parametrize("seed", range(4))
def test_any_script_does_what_its_lines_do_in_turn(texel, tmp_path, seed):
    rng = seeded("script", seed)
    names = [f"{stem}.{kind}" for stem in "abcdefghijkl" for kind in ("png", "tif")]
    make_inputs(tmp_path / "together", names[::4], side=40)
    (tmp_path / "together/link.png").symlink_to("b.png")
    (tmp_path / "together/c.pgw").write_text("2\n0\n0\n-2\n10\n20\n")
    shutil.copytree(tmp_path / "together", tmp_path / "alone", symlinks=True)
    steps = ["copy --flip x", "resize -s 90%", "warp --rotate 90", "copy --channels 7", "copy -z"]
    names.append("link.png")
    lines = [f"{pick(rng, steps)} {pick(rng, names)} -o {pick(rng, names)}" for _ in range(80)]

    alone = type(texel)(tmp_path / "alone", texel.device_options)
    runs = [alone(line, status=None) for line in lines]
    expected = [
        text.replace("texel: ", f"texel: -:{number}: ", 1)
        for number, run in enumerate(runs, 1)
        for text in run.stderr.splitlines()
    ]
    together = type(texel)(tmp_path / "together")
    done = together("run -j 4 -", input="\n".join(lines), status=max(r.returncode for r in runs))
    assert done.stderr.splitlines() == expected
    assert visible(tmp_path / "together") == visible(tmp_path / "alone")


def test_a_line_waits_for_the_one_that_replaces_its_input(texel, tmp_path):
    make_inputs(tmp_path, ["a.png", "map.png"])
    Image.new("L", (4, 4)).save(tmp_path / "b.png")
    texel.script(
        [[SLOW, "a.png -o map.png"], ["copy map.png -o map2.tif"], ["copy b.png -o c.png"]]
    )
    assert (load(tmp_path / "map2.tif").samples == load(tmp_path / "map.png").samples).all()


def test_an_interruption_leaves_nothing_half_done(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])
    (tmp_path / "jobs").write_text("".join(f"{SLOW} a.png -o out{n}.png\n" for n in range(400)))
    run = texel.start(words("run -d cpu -j 3 jobs"), stderr=subprocess.PIPE)
    wait_until(lambda: (tmp_path / "out1.png").exists())
    os.kill(run.pid, signal.SIGTERM)
    assert run.communicate()[1] == b"" and run.returncode == -signal.SIGTERM
    assert not leftovers(tmp_path) and not (tmp_path / "out399.png").exists()


def test_a_line_cannot_swallow_the_script(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])
    done = texel("run -", input="copy - -o b.png\ncopy a.png -o c.png\n", status=2)
    assert "holds the script" in done.stderr and (tmp_path / "c.png").exists()
