"""--resume redoes exactly what it must, however a batch ended."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from batches import HALVE, is_record, leftovers, make_inputs, many_names, redone, statuses, visible
from harness import tree
from pictures import load, seeded

NAMES = ["a.png", "b.tif", "sub/c.png"]
EVERYTHING = [f"in/{name}" for name in NAMES]
KILLS = 100


@pytest.fixture
def resume(texel, tmp_path):
    """Runs a batch, and gives a function that resumes it and lists the inputs that it redid."""
    make_inputs(tmp_path / "in", NAMES)
    texel(HALVE, "in -o out")
    return lambda command=HALVE: redone(texel(command, "--json --resume in -o out"))


def test_finished_work_is_left_alone(tmp_path, resume):
    before = (tmp_path / "out/a.png").stat()
    assert resume() == []
    assert resume(f"{HALVE} -d cpu -j 3 --memory 64M --bind pitch -q") == []
    after = (tmp_path / "out/a.png").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_missing_outputs_and_new_inputs_are_done(tmp_path, resume):
    (tmp_path / "out/b.tif").unlink()
    make_inputs(tmp_path / "in", ["new.png"])
    assert resume() == ["in/b.tif", "in/new.png"]
    assert resume() == []


def test_a_damaged_output_is_redone(tmp_path, resume):
    os.truncate(tmp_path / "out/a.png", 20)
    assert resume() == ["in/a.png"]


@pytest.mark.parametrize("seconds", [-1000, 1000])
def test_another_version_of_an_input_is_redone_even_if_older(tmp_path, resume, seconds):
    path = tmp_path / "in/b.tif"
    when, content = path.stat().st_mtime + seconds, path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 255]))
    os.utime(path, (when, when))
    assert resume() == ["in/b.tif"]


@pytest.mark.parametrize(
    "options",
    ["-f linear", "-a wrap", "--linear", "-t u16", "--compress none", "--strip", "+ copy --flip x"],
)
def test_other_options_redo_everything_and_so_does_going_back(tmp_path, resume, options):
    first = visible(tmp_path / "out")
    assert resume(f"{HALVE} {options}") == EVERYTHING
    assert resume() == EVERYTHING
    assert visible(tmp_path / "out") == first


def test_another_map_redoes_everything(tmp_path, resume):
    for side in (2, 3):
        np.save(tmp_path / "map.npy", np.ones((side, side, 2), np.float32))
        assert resume("warp --map map.npy") == EVERYTHING


def test_an_output_that_another_command_replaced_is_redone(texel, resume):
    texel("copy in/a.png -o out/a.png")
    assert resume() == ["in/a.png"]


def test_a_failed_input_is_tried_again(texel, tmp_path, resume):
    (tmp_path / "in/bad.png").write_text("no image")
    for _ in range(2):
        assert "bad.png" in texel(HALVE, "--resume in -o out", status=1).stderr


def test_work_is_recognised_under_another_sharding(texel, tmp_path):
    make_inputs(tmp_path / "in", many_names(20))
    for k in range(3):
        texel(HALVE, f"--shard {k}/3 in -o out")
    for options in ("", "--shard 1/2"):
        assert redone(texel(HALVE, "--json --resume in -o out", options)) == []


def test_a_record_cut_at_any_byte_costs_only_repeated_work(tmp_path, resume):
    out = tmp_path / "out"
    whole, records = visible(out), {n: c for n, c in tree(out).items() if is_record(n)}
    assert records
    for name, content in records.items():
        for length in seeded(1).integers(len(content), size=15):
            (out / name).write_bytes(content[:length])
            resume()
            assert resume() == [] and visible(out) == whole


def test_in_place_work_is_not_repeated(texel, tmp_path):
    make_inputs(tmp_path / "in", NAMES)
    texel(HALVE, "--in-place in -o in")
    make_inputs(tmp_path / "in", ["new.png"])
    assert redone(texel(HALVE, "--json --in-place --resume in -o in")) == ["in/new.png"]
    texel(HALVE, "-f linear --in-place --resume in -o in", status=None)
    assert {load(tmp_path / "in" / name).samples.shape for name in NAMES} == {(4, 4, 3)}


def test_an_in_place_shard_is_not_misled_by_another_s_new_files(texel, tmp_path):
    """A shard looks at all inputs, reads the records, and looks at all outputs. A pipe among the
    records holds it there while two files of the other shard come to have each other's inodes."""
    folder, command = tmp_path / "in", f"{HALVE} --in-place in --shard"
    make_inputs(folder, many_names(12))
    others = [tmp_path / name for name in statuses(texel(command, "1/2 --json -n"))]
    os.mkfifo(folder / ".texel-resume-1-of-2")
    shard = texel.start(command, "0/2", stdin=subprocess.DEVNULL)
    with open(folder / ".texel-resume-1-of-2", "w"):
        others[0].rename(tmp_path / "aside")
        others[1].rename(others[0])
        (tmp_path / "aside").rename(others[1])
    assert shard.wait() == 0


SCENARIOS = {  # name: the options of each of the processes that run at once
    "folder": ["in -o out"],
    "in place": ["--in-place out -o out"],
    "shards": [f"--shard {k}/3 in -o out" for k in range(3)],
    "shards in place": [f"--shard {k}/2 --in-place out -o out" for k in range(2)],
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_kills_at_random_moments_change_nothing(texel, tmp_path, scenario):
    rng, out = seeded(scenario), tmp_path / "out"
    make_inputs(tmp_path / "in", many_names(24), side=48)
    texel(HALVE, "in -o unbroken")
    unbroken = visible(tmp_path / "unbroken")
    originals = visible(tmp_path / "in") if "in place" in scenario else {}

    def run(options, kill_after=None):
        """Gives the number of processes that a kill stopped."""
        processes = [
            texel.start(HALVE, "-j 2", options, own, stdin=subprocess.DEVNULL)
            for own in SCENARIOS[scenario]
        ]
        if kill_after is not None:
            time.sleep(kill_after)
            for process in processes:
                process.kill()
        results = [process.wait() for process in processes]
        assert set(results) <= {0, -signal.SIGKILL}
        return results.count(-signal.SIGKILL)

    def start_afresh():
        shutil.rmtree(out, ignore_errors=True)
        if originals:
            shutil.copytree(tmp_path / "in", out)

    start_afresh()
    began = time.monotonic()
    run("")
    span = time.monotonic() - began

    kills = rounds = 0
    while kills < KILLS:
        rounds += 1
        assert rounds < 20 * KILLS, "the kills keep missing"
        start_afresh()
        finished = 0
        for options in ["", *["--resume"] * rng.integers(3)]:
            stopped = run(options, rng.uniform(0, span))
            found = visible(out)
            assert all(found[name] in (unbroken[name], originals.get(name)) for name in found)
            assert found.keys() >= originals.keys()
            # Only a kill among the files counts; the others steer the moment towards them.
            before, finished = finished, len(found.items() & unbroken.items())
            kills += stopped if finished else 0
            span *= 0.9 if not stopped and not before else 1.1 if not finished else 1
        run("--resume")
        assert visible(out) == unbroken and not leftovers(out)
