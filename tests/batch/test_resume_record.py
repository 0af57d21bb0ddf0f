"""The resume record is a stored format: version 1 is what docs/batches.md says, for good."""

import lzma
import struct

import pytest

from batches import make_inputs, redone, statuses

FLIP = "copy --flip x --json --resume"
DOT = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2)}  \n\1\2"
# Says that `copy --flip x --in-place` replaced dot.npy with DOT.
DOT_LINE = (
    "\ntexel1 7c612ac35344e9ee 98474a0044feadea 0000000000000000 021eabeabe93b31d bb88598938daf875"
)


def crc(before, *parts):
    data = b"".join(
        part.encode() + b"\0"
        if isinstance(part, str)
        else struct.pack("=q", part)
        if isinstance(part, int)
        else part
        for part in parts
    )
    value = before ^ (2**64 - 1)
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ (0xC96C5795D7870F42 if value & 1 else 0)
    return value ^ (2**64 - 1)


def line(*fields):
    start = "texel1 " + "".join(f"{field:016x} " for field in fields)
    return f"\n{start}{crc(0, start.encode()):016x}"


def test_the_hash_is_that_of_xz():
    assert struct.pack("<Q", crc(0, DOT)) in lzma.compress(DOT, check=lzma.CHECK_CRC64)


def test_a_line_is_what_the_docs_say(texel, tmp_path):
    make_inputs(tmp_path / "in", ["sub/a.png"])
    texel("resize -s 50% + copy --flip x -t u16 -j 2 in -o out")
    source, made = (tmp_path / "in/sub/a.png").stat(), (tmp_path / "out/sub/a.png").stat()
    options = crc(0, b"\1\0") + crc(1, "size", "50%") + crc(2, "flip", "x") + crc(0, "type", "u16")
    times = *divmod(source.st_mtime_ns, 10**9), *divmod(source.st_ctime_ns, 10**9)
    assert (tmp_path / "out/.texel-resume").read_text() == line(
        crc(0, "sub/a.png"),
        options % 2**64,
        crc(crc(0, source.st_size, *times), "sub/a.png") | 1,
        crc(0, made.st_size, *divmod(made.st_mtime_ns, 10**9)),
    )


@pytest.fixture
def record(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/dot.npy").write_bytes(DOT)
    return tmp_path / "in/.texel-resume"


def test_a_stored_line_is_understood(texel, record):
    record.write_text(DOT_LINE)
    assert statuses(texel(FLIP, "--in-place in")) == {"in/dot.npy": "skipped"}
    assert record.with_name("dot.npy").read_bytes() == DOT


def test_a_line_that_fails_its_check_is_ignored(texel, record):
    record.write_text(DOT_LINE[:-1] + "x")
    assert redone(texel(FLIP, "--in-place in")) == ["in/dot.npy"]


def test_a_newer_record_is_refused(texel, record):
    record.write_text(DOT_LINE + "\ntexel2 anything")
    message = texel.refuses(FLIP, "--in-place in", status=2)
    assert ".texel-resume" in message and "newer" in message and "version 2" in message
