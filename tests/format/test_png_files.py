"""PNG files that are odd or broken. tests/unit/png.c covers the sound ones."""

import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from packed_files import chunk

ROWS = b"\0\1\2\3\0\4\5\6"
STREAM = zlib.compress(ROWS)
SAMPLES = [[1, 2, 3], [4, 5, 6]]


def png(*chunks, size=(3, 2), colour_type=0, interlace=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, colour_type, 0, 0, interlace))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND")


def spoil_end(data):
    return data[:-1] + bytes([data[-1] ^ 1])


DATA = chunk(b"IDAT", STREAM)
TEXT = chunk(b"tEXt", b"Comment\0late")

HARMLESS = {
    "a byte to a chunk": png(*(chunk(b"IDAT", bytes([byte])) for byte in STREAM)),
    "empty chunks": png(chunk(b"IDAT"), DATA, chunk(b"IDAT")),
    "a row too many": png(chunk(b"IDAT", zlib.compress(ROWS + b"\0\7\7\7"))),
    "bytes after the stream": png(chunk(b"IDAT", STREAM + b"spare")),
    "bytes after the end": png(DATA) + b"spare",
    "an unknown chunk": png(chunk(b"prVt", b"x"), DATA, chunk(b"prVt", b"y")),
    "a gamma of zero": png(chunk(b"gAMA", bytes(4)), DATA),
}

BROKEN = [
    (png(spoil_end(DATA)), "checksum"),
    (png(chunk(b"IDAT", spoil_end(STREAM))), "checksum"),
    (png(DATA, spoil_end(chunk(b"IDAT", b"spare"))), "checksum"),
    (png(spoil_end(chunk(b"tRNS", b"\0\1")), DATA), "tRNS chunk fails its checksum"),
    (png(chunk(b"IDAT", STREAM[:-2])), "truncated"),
    (png(DATA)[:-13], "truncated"),
    (png(chunk(b"IDAT", STREAM[:9]))[:-12], "truncated"),
    (png(chunk(b"IDAT", zlib.compress(ROWS[:-1]))), "too few"),
    (png(chunk(b"IDAT", zlib.compress(b"\5" + ROWS[1:]))), "filter"),
    (png(chunk(b"IDAT", STREAM[:5]), TEXT, chunk(b"IDAT", STREAM[5:])), "IDAT"),
    (png(DATA, size=(200_000, 200_000)), "too small"),
    (png(DATA, size=(200_000, 200_000), interlace=1), "too small"),
    (png(DATA, size=(2_000_001, 1)), "2,000,000"),
    (png(DATA).replace(b"\r\n", b"\n", 1), "text mode"),
]


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_oddities_are_read_in_silence(texel, tmp_path, name):
    (tmp_path / "in.png").write_bytes(HARMLESS[name])
    assert texel("copy in.png -o out.npy").stderr == ""
    assert np.load(tmp_path / "out.npy").tolist() == SAMPLES


@pytest.mark.parametrize(("content", "cause"), BROKEN, ids=range(len(BROKEN)))
def test_broken_files_are_refused(texel, tmp_path, content, cause):
    (tmp_path / "in.png").write_bytes(content)
    assert cause in texel.refuses("copy in.png -o out.npy")


def test_an_interlaced_file_with_a_bad_checksum_is_refused(texel, tmp_path):
    stream = spoil_end(zlib.compress(b"\0\1"))
    for pieces in ([stream], [stream[:-4], stream[-4:]]):
        data = (chunk(b"IDAT", piece) for piece in pieces)
        (tmp_path / "in.png").write_bytes(png(*data, size=(1, 1), interlace=1))
        assert "corrupt" in texel.refuses("copy in.png -o out.npy")


def test_transparency_after_the_samples_is_left_out_with_a_notice(texel, tmp_path):
    (tmp_path / "in.png").write_bytes(png(DATA, chunk(b"tRNS", b"\0\1")))
    assert "opaque" in texel("copy in.png -o out.npy").stderr
    assert np.load(tmp_path / "out.npy").tolist() == SAMPLES


def test_an_animation_is_refused(texel, tmp_path):
    first, second = (Image.new("L", (4, 4), grey) for grey in (0, 255))
    first.save(tmp_path / "in.png", save_all=True, append_images=[second])
    assert "animated" in texel.refuses("copy in.png -o out.png")


def test_text_after_the_samples_is_kept(texel, tmp_path):
    (tmp_path / "in.png").write_bytes(png(DATA, chunk(b"prVt"), TEXT, chunk(b"prVt")))
    texel("copy in.png -o out.png")
    assert Image.open(tmp_path / "out.png").text["Comment"] == "late"


def test_each_effort_gives_the_same_samples_and_less_bytes(texel, tmp_path):
    random = np.random.default_rng(2)
    image = np.tile(random.integers(0, 30, (300, 70, 3), np.uint8), (3, 5, 1))
    np.save(tmp_path / "in.npy", image)
    sizes = []
    for effort in ["none", "fast", "deflate", "best"]:
        texel(f"copy --compress {effort} in.npy -o out.png")
        subprocess.run(["pngcheck", "-q", tmp_path / "out.png"], check=True)
        assert np.array_equal(Image.open(tmp_path / "out.png"), image)
        sizes.append((tmp_path / "out.png").stat().st_size)
    assert sizes == sorted(set(sizes), reverse=True)
