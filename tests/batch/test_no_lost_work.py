"""Other runs, other programs, signals and odd descriptors cost the user nothing."""

import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

from batches import HALVE, leftovers, make_inputs, many_names, paused, statuses
from harness import BINARY
from outside import tool
from pictures import Picture, load, noise, seeded

LONG_JOB = "resize -j 1 -s 4000x4000 + resize -s 16x16"


def test_two_runs_in_place_change_each_file_once(texel, tmp_path):
    names = many_names(60)
    make_inputs(tmp_path / "in", names, side=128)
    runs = [texel.start(HALVE, "--in-place --resume in") for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert {load(tmp_path / "in" / name).samples.shape for name in names} == {(64, 64, 3)}
    assert not leftovers(tmp_path / "in")


@pytest.mark.parametrize("how", ["rename", "overwrite"])
@pytest.mark.parametrize("options", ["", "--stack -o a.tif"])
def test_a_file_saved_meanwhile_is_left_alone(texel, tmp_path, how, options):
    make_inputs(tmp_path, ["a.tif", "new.tif"])
    new = (tmp_path / "new.tif").read_bytes()
    with paused(texel, LONG_JOB, "--in-place a.tif", options) as run:
        if how == "rename":
            (tmp_path / "new.tif").rename(tmp_path / "a.tif")
        else:
            (tmp_path / "a.tif").write_bytes(new)
    assert run.returncode == 1 and "changed" in run.said
    assert (tmp_path / "a.tif").read_bytes() == new and not leftovers(tmp_path)


def test_an_input_that_changes_while_it_is_read_fails(texel, tmp_path):
    make_inputs(tmp_path, ["a.tif", "new.tif"])
    with paused(texel, LONG_JOB, "a.tif -o out.tif") as run, open(tmp_path / "a.tif", "r+b") as old:
        old.write((tmp_path / "new.tif").read_bytes())
    assert run.returncode == 1 and "changed" in run.said and not (tmp_path / "out.tif").exists()


@pytest.mark.parametrize("closed", [">&- 2>&-", "<&- >&- 2>&-", "<&- 2>&-"])
def test_closed_streams_do_not_reach_the_image(texel, tmp_path, closed):
    labels = Image.fromarray(np.arange(64, dtype="u1").reshape(8, 8))
    labels.putpalette(range(192))
    labels.save(tmp_path / "labels.png")
    assert texel(HALVE, "labels.png -o wanted.png").stderr
    tool("bash -c", [f'"$0" {HALVE} --in-place labels.png {closed}', BINARY], folder=tmp_path)
    assert (tmp_path / "labels.png").read_bytes() == (tmp_path / "wanted.png").read_bytes()


def test_a_replaced_file_keeps_its_acl_and_attributes(texel, tmp_path):
    make_inputs(tmp_path, ["a.png", "b.png"])
    try:
        os.setxattr(tmp_path / "a.png", "user.origin", b"scanner 3")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    tool("setfacl -m u:1234:rw,g::- a.png", folder=tmp_path)
    tool("setfacl -d -m u:77:rwx .", folder=tmp_path)
    before = tool("getfacl -n a.png b.png", folder=tmp_path).stdout
    texel(HALVE, "--in-place a.png b.png")
    assert tool("getfacl -n a.png b.png", folder=tmp_path).stdout == before
    assert os.getxattr(tmp_path / "a.png", "user.origin") == b"scanner 3"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "-"])
def test_standard_output_by_name_is_appended_to(texel, tmp_path, name):
    make_inputs(tmp_path, ["a.png"])
    texel("copy a.png -o b.png")
    (tmp_path / "log").write_bytes(b"earlier\n")
    with open(tmp_path / "log", "ab") as log:
        texel("copy a.png -o", name, stdout=log)
    assert (tmp_path / "log").read_bytes() == b"earlier\n" + (tmp_path / "b.png").read_bytes()
    assert "--json" in texel.refuses("copy --json a.png -o", name, status=2)


def test_a_closed_pipe_leaves_no_temporary_file(texel, tmp_path):
    make_inputs(tmp_path / "in", many_names(200))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with texel.start("resize -j 4 -s 600x600 --json in -o out", **pipes) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait() == -signal.SIGPIPE and not run.stderr.read()
    assert not leftovers(tmp_path / "out")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGALRM", "SIGXCPU", "SIGUSR1"])
def test_a_repeated_signal_leaves_no_temporary_file(texel, tmp_path, name):
    make_inputs(tmp_path, ["a.png"])
    number = getattr(signal, name)
    no_core = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))}
    with paused(texel, LONG_JOB, "a.png -o out.png", **no_core) as run:
        run.send_signal(signal.SIGCONT)
        for _ in range(50):
            run.send_signal(number)
    assert run.returncode == -number and os.listdir(tmp_path) == ["a.png"]


@pytest.mark.parametrize("locks", ["nfs", "none"])
def test_two_runs_on_a_network_folder_publish_whole_files(texel, tmp_path, locks):
    shim = BINARY.with_name("libflock_shim.so")
    if not shim.exists():
        pytest.skip("the shim is built only with -DTEXEL_TESTS=ON")
    env = os.environ | {"LD_PRELOAD": str(shim), "FLOCK_SHIM": locks}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    make_inputs(tmp_path, ["a.png"])
    with paused(texel, LONG_JOB, "a.png -o out.png", env=env) as first:
        (held,) = tmp_path.glob(".*.tmp")
        inode = held.stat().st_ino
        second = texel.start("copy a.png -o out.png", env=env)
        time.sleep(0.3)
        assert held.stat().st_ino == inode
    assert (first.returncode, second.wait()) == (0, 0)
    assert load(tmp_path / "out.png").samples.size and not leftovers(tmp_path)


def test_a_run_that_waited_replaces_what_was_written_meanwhile(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])
    with paused(texel, LONG_JOB, "a.png -o out.png", umask=0o077) as first:
        second = texel.start("copy a.png -o out.png", umask=0o022, stderr=subprocess.PIPE)
        assert b"waiting" in second.stderr.read1()
    assert (first.returncode, second.wait()) == (0, 0)
    second.stderr.close()
    assert (tmp_path / "out.png").stat().st_mode & 0o777 == 0o600


def test_an_image_in_another_format_fails_by_name(texel, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.gif", "b.gif"):
        Image.new("L", (2, 2)).save(tmp_path / "in" / name)
    (tmp_path / "in/notes.pdf").write_text("%PDF")
    assert statuses(texel("copy --json in -o out", status=1)) == {
        "in/a.gif": "failed",
        "in/b.gif": "failed",
        "in/notes.pdf": "skipped",
    }
    assert "b.gif" in texel("info in", status=1).stderr


def test_a_folder_without_images_is_an_error(texel, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/notes.txt").write_text("nothing")
    for command in ("copy in -o out", "info in"):
        assert "no image" in texel.refuses(command, status=2)


def test_the_memory_budget_heeds_ulimit(texel, tmp_path):
    limit = 400 << 20
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))}
    if texel("--version", status=None, **limited).returncode:
        pytest.skip("a sanitizer needs more address space")
    assert json.loads(texel("devices --json", **limited).stdout.splitlines()[0])["memory"] == limit
    Picture(noise(seeded(1), "u8", 64, 64, 3)).save(tmp_path / "a.tif")
    texel(
        "resize -d cpu -j 8 -s 12000x12000 + warp --rotate 90 + resize -s 9x9 a.tif -o b.tif",
        **limited,
    )


def test_a_batch_does_not_replace_what_another_wrote_meanwhile(texel, tmp_path):
    make_inputs(tmp_path, ["in/a.png", "in/b.png"])
    with paused(texel, LONG_JOB, "in -o .") as run:
        (tmp_path / "b.png").write_text("theirs")
    assert run.returncode == 1 and (tmp_path / "b.png").read_text() == "theirs"
