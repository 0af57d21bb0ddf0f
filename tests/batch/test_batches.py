"""Folders, lists, names, shards and reports."""

import json
import os
import re
import select
import signal
import subprocess

import numpy as np
import pytest
import tifffile

from batches import (
    HALVE,
    SLOWLY,
    count_outputs,
    leftovers,
    make_inputs,
    many_names,
    redone,
    statuses,
    visible,
    wait_until,
)
from harness import tree
from pictures import Picture, assert_same_bits, load

NAMES = ["a.png", "b.tif", "sub/c.npy", "sub/deep/a.png"]


@pytest.fixture
def inputs(tmp_path):
    make_inputs(tmp_path / "in", NAMES)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.pipeline
@pytest.mark.parametrize("threads", [1, 5])
def test_a_tree_is_mirrored(texel, tmp_path, out, threads):
    names = many_names(60)
    make_inputs(tmp_path / "in", names)
    done = texel(f"copy --flip x -j {threads} in -o out")
    assert (done.stdout, done.stderr) == ("", "")
    assert sorted(visible(out)) == sorted(names) and not leftovers(out)
    for name in names:
        assert_same_bits(load(out / name).samples, load(tmp_path / "in" / name).samples[:, ::-1])


def test_when_the_output_is_a_folder(texel, tmp_path, inputs):
    (tmp_path / "exists.png").mkdir()
    texel("copy in/a.png -o exists.png")
    texel("copy in/a.png -o new/nested/")
    texel("copy in/a.png in/sub/c.npy -o several")
    texel("copy in/ -o slash")
    assert list(visible(tmp_path / "exists.png")) == ["a.png"]
    assert list(visible(tmp_path / "new")) == ["nested/a.png"]
    assert sorted(map(os.path.basename, visible(tmp_path / "several"))) == ["a.png", "c.npy"]
    assert list(visible(tmp_path / "slash")) == NAMES


@pytest.mark.parametrize(
    "listing",
    [
        "in/a.png\nin/sub/c.npy\n",
        "./in/a.png\r\n./in/sub/c.npy\r\n",
        "\ufeffin/a.png\n\nin/sub/c.npy",
    ],
    ids=["plain", "Windows", "byte order mark"],
)
def test_listed_files_keep_their_relative_paths(texel, tmp_path, inputs, out, listing):
    (tmp_path / "list.txt").write_bytes(listing.encode())
    texel("copy --files-from list.txt -o out")
    assert list(visible(out)) == ["in/a.png", "in/sub/c.npy"]


def test_a_list_of_one_still_makes_a_folder(texel, inputs, out):
    texel("copy --files-from - -o out", input="in/a.png\n")
    assert list(visible(out)) == ["in/a.png"]


def test_a_listed_path_never_leads_out_of_the_output_folder(texel, tmp_path, inputs, out):
    (tmp_path / "work").mkdir()
    listing = f"work/../../{tmp_path.name}/in/a.png\n{inputs}/b.tif\n"
    before = tree(tmp_path)
    texel(HALVE, "--files-from - -o out/inner", input=listing)
    assert len(visible(out / "inner")) == 2
    assert {n: c for n, c in tree(tmp_path).items() if not n.startswith("out/inner/")} == before


def test_format_and_name_set_the_output_names(texel, tmp_path, inputs):
    make_inputs(inputs, ["v1.2.tif"])
    texel("copy --format png in -o formatted")
    texel("copy --name {stem}_half.tif in -o named")
    stems = ["a", "b", "sub/c", "sub/deep/a", "v1.2"]
    assert list(visible(tmp_path / "formatted")) == [f"{stem}.png" for stem in stems]
    assert list(visible(tmp_path / "named")) == [f"{stem}_half.tif" for stem in stems]
    assert all(content[:4] == b"\x89PNG" for content in visible(tmp_path / "formatted").values())
    assert all(content[:3] == b"II*" for content in visible(tmp_path / "named").values())


def write_pages(path, count):
    pages = np.arange(count, dtype=np.uint8)[:, None, None] * np.ones((2, 2), np.uint8)
    tifffile.imwrite(path, pages, photometric="minisblack", metadata=None)


def test_name_expands_the_page(texel, tmp_path, out):
    write_pages(tmp_path / "stack.tif", 12)
    texel("copy --name {stem}-p{page}.tif stack.tif -o out/")
    found = {int(name[7:-4]): load(out / name).samples[0, 0, 0] for name in visible(out)}
    assert found == {page: page for page in range(12)}


def test_a_numbered_page_never_replaces_another_output(texel, tmp_path):
    (tmp_path / "in").mkdir()
    write_pages(tmp_path / "in/stack.tif", 3)
    texel("copy --format png in -o first")
    taken = list(visible(tmp_path / "first"))[1]
    make_inputs(tmp_path / "in", [taken])
    assert taken in texel.refuses("copy --format png in -o second", status=2)


def test_existing_numbered_pages_stop_a_batch_and_are_resumed(texel, tmp_path, out):
    write_pages(tmp_path / "stack.tif", 3)
    texel("copy --format png stack.tif -o out/")
    whole = visible(out)
    texel.refuses("copy --format png stack.tif -o out/", status=2)
    (out / list(whole)[1]).unlink()
    texel("copy --format png --resume stack.tif -o out/")
    assert visible(out) == whole


def test_a_walk_goes_by_content(texel, tmp_path, inputs, out):
    make_inputs(inputs, [".hidden.png", ".git/x.png"])
    make_inputs(tmp_path, ["elsewhere/y.png"])
    (inputs / "linked").symlink_to("../elsewhere")
    (inputs / "alias.png").symlink_to("../elsewhere/y.png")
    (inputs / "notes.txt").write_text("no image")
    (inputs / "bare").write_bytes((inputs / "a.png").read_bytes())
    (inputs / "liar.png").write_bytes((inputs / "b.tif").read_bytes())
    os.mkfifo(inputs / "pipe")
    found = statuses(texel("copy --json --format npy in -o out"))
    stems = ["a", "alias", "b", "bare", "liar", "sub/c", "sub/deep/a"]
    assert list(visible(out)) == [f"{stem}.npy" for stem in stems]
    assert found["in/notes.txt"] == "skipped" and not leftovers(out)
    assert not any("hidden" in name or "linked" in name or ".git" in name for name in found)


def test_a_file_that_is_no_image_collides_with_nothing(texel, inputs, out):
    (inputs / "a.txt").write_text("a caption for a.png")
    texel("copy --format png in -o out")
    assert len(visible(out)) == len(NAMES)


@pytest.mark.pipeline
def test_a_bad_file_is_reported_and_the_rest_go_on(texel, tmp_path, inputs, out):
    bad = ["in/0.PNG", "in/sub/empty.Tiff", "in/sub/half.png", "notes.txt"]
    contents = [b"text", b"", (inputs / "a.png").read_bytes()[:120], b"text"]
    for name, content in zip(bad, contents, strict=True):
        (tmp_path / name).write_bytes(content)
    done = texel("copy --json in notes.txt absent.png -o out", status=1)
    failed = [name for name, status in statuses(done).items() if status == "failed"]
    assert sorted(failed) == sorted([*bad, "absent.png"]) and len(visible(out)) == len(NAMES)
    assert all(f"texel: {name}: " in done.stderr for name in failed) and not leftovers(out)
    for record in map(json.loads, done.stdout.splitlines()):
        assert bool(record["error"]) == (record["status"] == "failed")


def test_existing_outputs_stop_a_batch_before_it_starts(texel, inputs, out):
    make_inputs(out, ["sub/deep/a.png", "unrelated.png"], side=1)
    unrelated = (out / "unrelated.png").read_bytes()
    message = texel.refuses("copy in -o out", status=2)
    assert "--overwrite" in message and "--resume" in message
    texel("copy --overwrite in -o out")
    assert load(out / "sub/deep/a.png").samples.shape == (8, 8, 3)
    assert (out / "unrelated.png").read_bytes() == unrelated


def test_a_dry_run_lists_the_outputs_and_writes_nothing(texel, inputs, out):
    listing = texel("copy -n in -o out").stdout
    assert all(f"out/{name}" in listing for name in NAMES) and not out.exists()


def test_in_place_keeps_names_and_permissions(texel, tmp_path, inputs):
    texel(HALVE, "in -o out")
    (inputs / "b.tif").chmod(0o640)
    texel.refuses(HALVE, "--overwrite in -o in", status=2)
    texel(HALVE, "--in-place in -o in")
    assert visible(inputs) == visible(tmp_path / "out") and not leftovers(inputs)
    assert (inputs / "b.tif").stat().st_mode & 0o777 == 0o640


def test_in_place_never_processes_a_file_twice_through_a_link(texel, inputs):
    (inputs / "alias.png").symlink_to("a.png")
    done = texel(HALVE, "-j 1 --in-place in -o in", status=None)
    side = {0: 4, 2: 8}[done.returncode]
    assert load(inputs / "a.png").samples.shape == (side, side, 3)


def test_json_describes_each_result(texel, inputs):
    done = texel("copy --crop 6x4+2+1 + resize -s 3x8 --fit stretch --json in/a.png -o b.tif")
    record = json.loads(done.stdout)
    expected = {"input": "in/a.png", "output": "b.tif", "status": "ok", "width": 3, "height": 8}
    assert record | expected == record and not record["error"]
    assert re.match("cpu|gpu", record["device"])
    assert np.ravel(record["matrix"])[:6].tolist() == [0.5, 0, -1, 0, 2, -2]


def shard_names(texel, source, shard):
    done = texel(f"copy --json --overwrite --shard {shard} {source} -o out-{source}")
    return {name.split("/", 1)[1] for name in redone(done)}


def test_shards_share_the_work_by_relative_name_alone(texel, tmp_path):
    names = many_names(60)
    make_inputs(tmp_path / "all", names)
    make_inputs(tmp_path / "some", names[17:], side=3)
    shares = [shard_names(texel, "all", f"{k}/4") for k in range(4)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert all(5 <= len(share) <= 30 for share in shares)
    assert shard_names(texel, "some", "2/4") == shares[2] - set(names[:17])


def test_a_shard_checks_only_its_own_outputs(texel, tmp_path, out):
    make_inputs(tmp_path / "in", many_names(20))
    texel("copy --shard 0/2 in -o out")
    texel("copy --shard 1/2 in -o out")
    assert len(visible(out)) == 20
    texel.refuses("copy --shard 1/2 in -o out", status=2)


def test_a_shared_range_spans_all_shards_and_resumed_runs(texel, tmp_path, out):
    (tmp_path / "in").mkdir()
    for n in range(12):
        Picture(np.float32([[n, 3 * n + 1]])).save(tmp_path / f"in/{n}.tif")
    command = "copy --range auto --shared-range --format png in"
    texel(command, "-o whole")
    for k in range(3):
        texel(command, f"--shard {k}/3 -o out")
    assert visible(out) == visible(tmp_path / "whole")
    (out / "5.png").unlink()
    texel(command, "--resume -o out")
    assert visible(out) == visible(tmp_path / "whole")

    Picture(np.float32([[0, 1000]])).save(tmp_path / "in/wider.tif")
    texel(command, "--overwrite -o whole")
    texel(command, "--resume -o out")
    assert visible(out) == visible(tmp_path / "whole")


LONG_JOBS = {
    "many files": f"{SLOWLY} long -o out",
    "one large file": "copy --crop 30000x1900000+0+0 -a wrap + resize -s 1% in/a.png -o out/a.png",
}


@pytest.fixture
def long_job(request, tmp_path, inputs, out):
    """A command that would run for far longer than any test waits."""
    (tmp_path / "long").mkdir()
    out.mkdir()
    for n in range(3000):
        (tmp_path / f"long/{n}.png").hardlink_to(inputs / "a.png")
    return LONG_JOBS[request.param]


def interrupt(process, signal_number):
    process.send_signal(signal_number)
    try:
        assert process.wait(60) in (-signal_number, 128 + signal_number)
    finally:
        process.kill()


def allow_interrupts():
    """A test suite started in the background hands down an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.pipeline
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("long_job", ["many files"], indirect=True)
def test_an_interrupt_leaves_only_whole_files(texel, out, long_job, signal_number):
    process = texel.start(long_job, stderr=subprocess.PIPE, preexec_fn=allow_interrupts)
    wait_until(lambda: count_outputs(out) >= 3 or process.poll() is not None)
    interrupt(process, signal_number)
    assert b"\r" not in process.communicate()[1]
    outputs = visible(out)
    assert len(outputs) < 3000 and len(set(outputs.values())) == 1 and not leftovers(out)


@pytest.mark.pipeline
@pytest.mark.parametrize(
    ("long_job", "unit"),
    [("many files", b"files"), ("one large file", b"rows")],
    indirect=["long_job"],
)
def test_a_terminal_shows_progress(texel, out, long_job, unit):
    terminal, their_end = os.openpty()
    process = texel.start(long_job, stderr=their_end, preexec_fn=allow_interrupts)
    shown = b""
    while not re.search(rb"\r[^\r]*/s[^\r]*left", shown) and len(shown) < 20_000:
        if not select.select([terminal], [], [], 30)[0]:
            break
        shown += os.read(terminal, 4096)
    interrupt(process, signal.SIGINT)
    os.close(their_end)
    os.close(terminal)
    assert unit in shown and b"/s" in shown and b"left" in shown
    assert not leftovers(out) and not (out / "a.png").exists()
