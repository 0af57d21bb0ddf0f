"""Ways in which image tools lose or spoil files."""

import ctypes
import os
import resource
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile

from batches import HALVE, leftovers, make_inputs, statuses, visible, wait_until
from harness import tree
from pictures import Picture, assert_same_bits, load, noise, seeded

NOISE = Picture(noise(seeded(1), "u8", 300, 400, 3))
ENCODINGS = {
    "in.png": {},
    "in.npy": {},
    "strips.tif": {"rowsperstrip": 16},
    "tiles.tif": {"tile": (64, 64), "compression": "zlib"},
}


@pytest.mark.pipeline
@pytest.mark.parametrize("name", ENCODINGS)
def test_a_file_cut_in_half(texel, tmp_path, name):
    NOISE.save(tmp_path / name, **ENCODINGS[name])
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size // 2)
    for command in ("copy", HALVE, "warp --rotate 5"):
        assert texel.refuses(command, name, "-o out.png").startswith(f"texel: {name}: ")


def flip_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("command", ["copy", "resize -s 2x2 -f nearest"])
def test_a_bad_checksum(texel, tmp_path, command):
    NOISE.save(tmp_path / "in.png")
    flip_bit(tmp_path / "in.png", -13)  # the last byte before IEND
    NOISE.save(tmp_path / "in.tif", compression="zlib", rowsperstrip=300)
    with tifffile.TiffFile(tmp_path / "in.tif") as tiff:
        end = tiff.pages[0].dataoffsets[0] + tiff.pages[0].databytecounts[0]
    flip_bit(tmp_path / "in.tif", end - 1)
    for name in ("in.png", "in.tif"):
        message = texel.refuses(command, name, "-o out.npy").lower()
        assert name in message and any(word in message for word in ("crc", "check", "corrupt"))


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


@pytest.mark.pipeline
@pytest.mark.parametrize("output", ["out.png", "out.tif", "out.npy"])
def test_a_write_that_fails_part_way_leaves_the_old_output(texel, tmp_path, output):
    NOISE.save(tmp_path / "in.png")
    (tmp_path / output).write_text("old")
    message = texel.refuses("copy in.png -o", output, preexec_fn=limit_file_size)
    assert output in message and "too large" in message


def test_a_failed_write_in_a_batch_is_redone_by_resume(texel, tmp_path):
    make_inputs(tmp_path / "in", ["a.png", "c.png"])
    NOISE.save(tmp_path / "in/b.png")
    done = texel("copy --json in -o out", status=1, preexec_fn=limit_file_size)
    assert statuses(done) == {"in/a.png": "ok", "in/b.png": "failed", "in/c.png": "ok"}
    assert list(visible(tmp_path / "out")) == ["a.png", "c.png"] and not leftovers(tmp_path / "out")
    texel("copy --resume in -o out")
    assert_same_bits(load(tmp_path / "out/b.png").samples, NOISE.samples)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128k", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system is not allowed here")
    yield disk
    subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize("output", ["out.png", "out.tif"])
def test_a_full_disk(texel, tmp_path, small_disk, output):
    NOISE.save(tmp_path / "in.png")
    (small_disk / output).write_text("old")
    assert "No space left" in texel.refuses(f"copy in.png -o disk/{output}")


@pytest.mark.parametrize(
    "command",
    ["copy a.png -o -", "copy a.png -o - --format tiff", "info a.png", "sample --at 1,1 a.png"]
    + ["copy --json a.png -o b.png"],
)
def test_a_full_standard_output(texel, tmp_path, command):
    make_inputs(tmp_path, ["a.png"])
    with open("/dev/full", "w") as full:
        assert "No space left" in texel(command, status=1, stdout=full).stderr


def obey_permissions():
    """Takes away root's right to ignore file modes. For others it fails, and need not work."""
    drop_from_bounding_set, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


@pytest.fixture
def unprivileged(tmp_path_factory):
    """Options for a process that file modes bind."""
    probe = tmp_path_factory.mktemp("modes") / "locked"
    probe.touch(0)
    options = {"preexec_fn": obey_permissions}
    if subprocess.run(["cat", probe], capture_output=True, **options).returncode == 0:
        pytest.skip("file modes cannot be made to bind this user")
    return options


@pytest.mark.parametrize("locked", ["in/sub/b.png", "in/sub"])
def test_an_unreadable_file_or_folder_is_a_failure(texel, tmp_path, unprivileged, locked):
    make_inputs(tmp_path / "in", ["a.png", "sub/b.png", "z.png"])
    (tmp_path / locked).chmod(0)
    done = texel("copy in -o out", status=1, **unprivileged)
    (tmp_path / locked).chmod(0o700)
    assert locked in done.stderr and "Permission denied" in done.stderr
    assert list(visible(tmp_path / "out")) == ["a.png", "z.png"]


def test_an_unwritable_folder(texel, tmp_path, unprivileged):
    make_inputs(tmp_path, ["a.png"])
    (tmp_path / "out").mkdir(0o555)
    message = texel.refuses("copy a.png -o out/a.png", **unprivileged)
    assert "out/a.png" in message and "Permission denied" in message


def test_symbolic_link_loops(texel, tmp_path):
    make_inputs(tmp_path / "in", ["a.png"])
    (tmp_path / "in/up").symlink_to("..")
    (tmp_path / "in/loop.png").symlink_to("loop.png")
    assert "symbolic links" in texel.refuses("copy in/loop.png -o out.png")
    assert "symbolic links" in texel("copy in/a.png -o in/loop.png", status=1).stderr
    assert (tmp_path / "in/loop.png").is_symlink()
    assert "in/loop.png" in texel("copy in -o out", status=1).stderr
    assert list(visible(tmp_path / "out")) == ["a.png"]


@pytest.mark.pipeline
@pytest.mark.parametrize("name", ENCODINGS)
def test_an_input_that_shrinks_while_it_is_read(texel, tmp_path, name):
    Picture(np.tile(NOISE.samples, (40, 1, 1))).save(tmp_path / name, **ENCODINGS[name])
    out = tmp_path / "out"
    out.mkdir()
    slowly = "resize -s 1000% + resize -s 1% -j 2 --memory 32M"
    with texel.start(slowly, name, "-o out/small.png", stderr=subprocess.PIPE) as process:
        wait_until(lambda: process.poll() is not None or has_open_file_in(process, out))
        os.truncate(tmp_path / name, 4096)
        _, message = process.communicate()
    assert process.returncode == 1 and message.startswith(f"texel: {name}: ".encode())
    assert not tree(out)


def has_open_file_in(process, folder):
    descriptors = Path(f"/proc/{process.pid}/fd")
    with suppress(FileNotFoundError):
        return any(link.readlink().parent == folder for link in descriptors.iterdir())


@pytest.mark.parametrize(
    "output", ["a.png", "./sub/../a.png", "soft.png", "hard.png", ".", "here/"]
)
def test_the_output_is_the_input(texel, tmp_path, output):
    make_inputs(tmp_path, ["a.png", "sub/b.png"])
    (tmp_path / "soft.png").symlink_to("a.png")
    (tmp_path / "hard.png").hardlink_to(tmp_path / "a.png")
    (tmp_path / "here").symlink_to(".")
    for option in ("", "--overwrite"):
        assert "--in-place" in texel.refuses(HALVE, "a.png -o", output, option, status=2)


def test_one_inputs_output_is_another_input(texel, tmp_path):
    make_inputs(tmp_path / "in", ["a.png", "a_half.png"])
    texel.refuses(HALVE, "--overwrite --name {stem}_half.png in -o in", status=2)


def test_the_output_is_the_map(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])
    np.save(tmp_path / "map.npy", np.ones((2, 2, 2), np.float32))
    texel.refuses("warp --map map.npy a.png -o map.npy", status=2)


ODD_NAMES = ["a[1].png", "#b.png", "%d%s%n.png", "@c.png", "two  words.png", "café ñ.png"]
ODD_NAMES += ["line\nbreak.png", "-rf.png", "{stem}.png", "*.png", "a\\b'\".png", "$(x).png"]
ODD_NAMES += [os.fsdecode(b"latin\xe9.png"), "x" * 251 + ".png"]


def test_names_are_literal(texel, tmp_path):
    make_inputs(tmp_path, ODD_NAMES)
    sources = {name: load(tmp_path / name).samples for name in ODD_NAMES}
    texel("copy -o named --", ODD_NAMES)
    assert len(statuses(texel("copy --json named -o walked"))) == len(ODD_NAMES)
    texel("copy -0 --files-from - -o listed", input="\0".join(ODD_NAMES))
    (tmp_path / "single").mkdir()
    for name in ODD_NAMES:
        texel("copy -o", [f"single/{name}", "--", name])
    for folder in ("named", "walked", "listed", "single"):
        assert sorted(visible(tmp_path / folder)) == sorted(ODD_NAMES)
        for name, samples in sources.items():
            assert_same_bits(load(tmp_path / folder / name).samples, samples)
    assert set(statuses(texel("copy --json --resume named -o walked")).values()) == {"skipped"}


def test_a_name_cannot_steer_the_terminal(texel):
    assert "\x1b" not in texel.refuses("copy -o out.png", ["\x1b[2Jtwo\nlines.png"])


def test_two_inputs_for_one_output(texel, tmp_path):
    make_inputs(tmp_path / "in", ["a.png", "x.tif", "x.png"])
    for option in ("", "--overwrite", "--resume", "--shard 0/3", "--shard 1/3", "--shard 2/3"):
        message = texel.refuses("copy --format png in -o out", option, status=2)
        assert "in/x.tif" in message and "in/x.png" in message


def test_outputs_inside_the_input_folder_are_never_inputs(texel, tmp_path):
    make_inputs(tmp_path / "in", ["a.png", "z/b.png"])
    for spelling in ("in/small", "./in/z/../small/ --overwrite", f"{tmp_path}/in/small --resume"):
        texel(HALVE, "in -o", spelling)
        assert list(visible(tmp_path / "in")) == [
            "a.png",
            "small/a.png",
            "small/z/b.png",
            "z/b.png",
        ]


@pytest.mark.parametrize("name", ["pipe.png", "pipe.tif"])
def test_a_named_pipe_receives_the_image_and_stays_a_pipe(texel, tmp_path, name):
    NOISE.save(tmp_path / "in.npy")
    os.mkfifo(tmp_path / name)
    with open(tmp_path / f"got-{name}", "wb") as got:
        reader = subprocess.Popen(["cat", tmp_path / name], stdout=got)
    try:
        texel("copy in.npy -o", name)
        assert (tmp_path / name).is_fifo()
        assert reader.wait(60) == 0
    finally:
        reader.kill()
    assert_same_bits(load(tmp_path / f"got-{name}").samples, NOISE.samples)


def test_a_device_is_written_to_and_never_replaced(texel, tmp_path):
    make_inputs(tmp_path, ["a.png"])
    try:
        os.mknod(tmp_path / "full", stat.S_IFCHR | 0o600, os.stat("/dev/full").st_rdev)
        open(tmp_path / "full", "w").close()
    except PermissionError:
        pytest.skip("making a device file is not allowed here")
    assert "No space left" in texel.refuses("copy a.png -o full")
    assert (tmp_path / "full").is_char_device()


def test_a_linked_output_is_followed_and_keeps_its_permissions(texel, tmp_path):
    make_inputs(tmp_path, ["a.png", "far/old.png"])
    (tmp_path / "far/old.png").chmod(0o604)
    (tmp_path / "link.png").symlink_to("far/old.png")
    (tmp_path / "dangling.png").symlink_to("far/new.png")
    for link, target, mode in [("link", "old", 0o604), ("dangling", "new", 0o640)]:
        texel(HALVE, f"a.png -o {link}.png", umask=0o027)
        assert (tmp_path / f"{link}.png").is_symlink()
        assert load(tmp_path / f"far/{target}.png").samples.shape == (4, 4, 3)
        assert stat.S_IMODE((tmp_path / f"far/{target}.png").stat().st_mode) == mode


@pytest.mark.parametrize("output", ["out.png", "out.tif", "out.npy"])
def test_the_same_command_gives_the_same_bytes_even_when_racing(texel, tmp_path, output):
    NOISE.save(tmp_path / "in.png")
    texel(HALVE, "in.png -o", output)
    first = tree(tmp_path)
    os.utime(tmp_path / "in.png", (0, 0))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: texel(HALVE, "in.png -o", output), range(4)))
    assert tree(tmp_path) == first
