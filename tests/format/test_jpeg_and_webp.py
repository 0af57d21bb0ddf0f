"""JPEG and WebP, held to Pillow, libvips and ExifTool."""

import csv
import hashlib
import io
import json

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, JpegImagePlugin, PngImagePlugin

from batches import statuses, visible
from outside import tool
from pictures import noise, seeded


def photo(mode="RGB", size=(131, 70)):
    coarse = Image.fromarray(noise(seeded("photo"), "u8", 9, 17, 4))
    smooth = np.dstack([band.resize(size, Image.Resampling.BICUBIC) for band in coarse.split()])
    samples = smooth[..., : len(mode)]
    return Image.frombytes(mode, size, samples.tobytes())


def encoded(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def samples(source):
    return np.asarray(Image.open(io.BytesIO(source) if isinstance(source, bytes) else source))


def read(texel, name):
    texel("copy --no-orient", name, "-o read.npy")
    return np.load(texel.folder / "read.npy")


def tags(texel, name):
    return json.loads(tool("exiftool -j -n", name, folder=texel.folder).stdout)[0]


def test_the_corpus(texel, shared):
    with open(shared / "corpus/manifest-jpeg-webp-exr.tsv") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    rows = [row for row in rows if not row["path"].startswith("exr/")]
    assert len(rows) > 20
    for row in rows:
        got = read(texel, shared / "corpus" / row["path"])
        assert hashlib.sha256(got.tobytes()).hexdigest() == row["sha256"], row["path"]


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize(
    "options",
    [{}, {"subsampling": 1}, {"progressive": True}, {"restart_marker_rows": 1, "subsampling": 0}],
)
def test_jpeg_gives_pillows_samples(texel, tmp_path, mode, options):
    data = encoded(photo(mode, (900, 333)), "jpeg", **options)
    (tmp_path / "in.jpg").write_bytes(data)
    assert np.array_equal(read(texel, "in.jpg"), samples(data))


@pytest.mark.parametrize(
    ("options", "pillows"),
    [
        ("", {"quality": 90, "subsampling": 0}),
        ("--quality 85", {"quality": 85, "subsampling": 2}),
        ("--quality 5 --chroma 444", {"quality": 5, "subsampling": 0}),
        ("--chroma 420 --progressive", {"quality": 90, "subsampling": 2, "progressive": True}),
    ],
)
def test_jpeg_is_written_as_libjpeg_does_by_default(texel, tmp_path, options, pillows):
    image = photo(size=(900, 333))
    image.save(tmp_path / "in.png")
    texel("copy in.png -o out.jpg", options)
    expected = encoded(image, "jpeg", **pillows)
    written = (tmp_path / "out.jpg").read_bytes()
    assert np.array_equal(samples(written), samples(expected)) and len(written) <= len(expected)
    assert Image.open(tmp_path / "out.jpg").info.get("progressive") == pillows.get("progressive")
    assert np.array_equal(pyvips.Image.new_from_buffer(written, "").numpy(), samples(written))


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("options", ["", "--strip", "--progressive"])
def test_a_copy_of_a_jpeg_loses_nothing(texel, tmp_path, mode, options):
    photo(mode).save(tmp_path / "in.jpg", quality=40)
    texel("copy in.jpg -o out.jpg", options)
    assert np.array_equal(samples(tmp_path / "out.jpg"), samples(tmp_path / "in.jpg"))
    assert (
        Image.open(tmp_path / "out.jpg").quantization
        == Image.open(tmp_path / "in.jpg").quantization
    )


def test_a_changed_jpeg_is_coded_anew(texel, tmp_path):
    photo().save(tmp_path / "in.jpg", quality=40)
    texel("copy --flip x in.jpg -o out.jpg")
    flipped = samples(tmp_path / "in.jpg")[:, ::-1]
    assert np.abs(samples(tmp_path / "out.jpg") - flipped.astype(int)).mean() < 4
    texel("copy --quality 95 in.jpg -o out.jpg")
    assert JpegImagePlugin.get_sampling(Image.open(tmp_path / "out.jpg")) == 0


def test_a_cmyk_jpeg_stays_cmyk_as_jpeg_alone(texel, tmp_path):
    Image.new("CMYK", (40, 40), (255, 0, 0, 0)).save(tmp_path / "in.jpg", quality=100)
    texel.script([["resize -s 50% in.jpg -o", name] for name in ("out.jpg", "out.png")])
    assert Image.open(tmp_path / "out.jpg").getpixel((5, 5)) == (255, 0, 0, 0)
    assert Image.open(tmp_path / "out.png").getpixel((5, 5)) == (0, 255, 255)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_webp_is_exact_by_default(texel, tmp_path, mode):
    image = photo(mode)
    image.putpixel((0, 0), (9, 8, 7, 0)[-len(mode) :])
    image.save(tmp_path / "in.png")
    texel("copy in.png -o out.webp")
    expected = np.asarray(image.convert("RGBA" if "A" in mode else "RGB"))
    assert np.array_equal(samples(tmp_path / "out.webp"), expected)
    assert np.array_equal(read(texel, "out.webp"), expected)


def test_lossy_webp_is_copied_as_it_is_coded(texel, tmp_path):
    photo("RGBA").save(tmp_path / "in.png")
    texel("copy --quality 70 in.png -o lossy.webp")
    assert (
        np.abs(samples(tmp_path / "lossy.webp") - samples(tmp_path / "in.png").astype(int)).mean()
        < 9
    )
    assert np.array_equal(read(texel, "lossy.webp"), samples(tmp_path / "lossy.webp"))
    texel("copy --strip lossy.webp -o copy.webp")
    assert (tmp_path / "copy.webp").read_bytes() == (tmp_path / "lossy.webp").read_bytes()


def test_an_animation_is_refused_by_name(texel, tmp_path):
    photo().save(tmp_path / "in.webp", save_all=True, append_images=[photo().rotate(180)])
    assert "animated" in texel.refuses("copy in.webp -o out.png")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jpg", {}),
        ("a.jpg", {"progressive": True}),
        ("a.webp", {}),
        ("a.webp", {"lossless": True}),
    ],
)
def test_a_file_that_ends_early_is_refused(texel, tmp_path, name, options):
    photo().save(tmp_path / name, **options)
    whole = (tmp_path / name).read_bytes()
    for size in (20, 200, len(whole) // 2, len(whole) - 30):
        (tmp_path / name).write_bytes(whole[:size])
        assert "truncated" in texel.refuses("resize -s 10%", name, "-o out.png")


def test_jpeg_damage_and_what_is_not(texel, tmp_path):
    whole = encoded(photo(), "jpeg")
    expected, scan = samples(whole), whole.index(b"\xff\xda")
    for harmless in (whole[:scan] + b"stray" + whole[scan:], whole + b"trailer", whole[:-2]):
        (tmp_path / "in.jpg").write_bytes(harmless)
        assert np.array_equal(read(texel, "in.jpg"), expected)
    (tmp_path / "in.jpg").write_bytes(whole[: len(whole) * 3 // 4] + b"\xff\xd9")
    assert "--salvage" in texel.refuses("copy in.jpg -o out.png")
    assert "salvaged" in texel("copy --salvage in.jpg -o out.png").stderr
    assert np.array_equal(samples(tmp_path / "out.png")[:15], expected[:15])


@pytest.mark.parametrize(
    "route", ["jpg webp", "jpg png jpg", "jpg tif jpg", "jpg webp tif", "jpg jpg"]
)
def test_metadata_follows_a_resize_between_formats(texel, tmp_path, route):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo(size=(160, 80)).save(tmp_path / "0.jpg", icc_profile=profile, dpi=(300, 300))
    photo(size=(8, 8)).save(tmp_path / "preview.jpg")
    written = (
        "-Artist=Ann -ISO=200 -GPSLatitude=1.5 -XMP:Title=Sea -IPTC:Keywords=gull -Orientation=6"
    )
    tool(
        "exiftool -n -overwrite_original -ThumbnailImage<=preview.jpg",
        written,
        "0.jpg",
        folder=tmp_path,
    )
    names = [f"{number}.{kind}" for number, kind in enumerate(route.split())]
    texel("resize -s 50%", names[0], "-o", names[1])
    for source, target in zip(names[1:], names[2:], strict=False):
        texel("copy", source, "-o", target)
    got, image = tags(texel, names[-1]), Image.open(tmp_path / names[-1])
    assert (got["Artist"], got["ISO"], got["GPSLatitude"], got["Title"]) == ("Ann", 200, 1.5, "Sea")
    assert got.get("Keywords") == (None if "webp" in route else "gull")
    assert image.size == (40, 80) and got.get("Orientation", 1) == 1 and "ThumbnailImage" not in got
    assert image.info["icc_profile"] == profile and got["XResolution"] == 150


def test_strip_leaves_no_place_or_name(texel, tmp_path):
    photo().save(tmp_path / "in.jpg", comment="private")
    tool("exiftool -overwrite_original -Artist=private -XMP:Title=private in.jpg", folder=tmp_path)
    for name in ("kept.jpg", "kept.png"):
        texel("copy in.jpg -o", name)
        assert tags(texel, name)["Comment"] == "private"
    for name in ("out.jpg", "out.webp"):
        texel("copy --strip in.jpg -o", name)
        assert b"private" not in (tmp_path / name).read_bytes()


def test_iptc_in_a_tiff_tag_reaches_a_jpeg(texel, tmp_path):
    photo().save(tmp_path / "in.tif")
    tool("exiftool -overwrite_original -IPTC:Keywords=gull in.tif", folder=tmp_path)
    texel("copy in.tif -o out.jpg")
    assert tags(texel, "out.jpg")["Keywords"] == "gull"


def test_jpeg_drops_only_an_alpha_that_hides_nothing(texel, tmp_path):
    image = photo().convert("RGBA")
    image.save(tmp_path / "opaque.png")
    texel("copy opaque.png -o opaque.jpg")
    expected = encoded(photo(), "jpeg", quality=90, subsampling=0)
    assert np.array_equal(samples(tmp_path / "opaque.jpg"), samples(expected))
    image.putpixel((130, 69), (0, 0, 0, 254))
    image.save(tmp_path / "faint.png")
    assert "--background" in texel.refuses("copy faint.png -o faint.jpg")
    texel("copy --background white faint.png -o faint.jpg")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("copy --quality 80 in.png -o out.png", "--quality is for JPEG and WebP"),
        ("copy --progressive in.png -o out.webp", "are for JPEG"),
        ("copy --quality 0 in.png -o out.jpg", "1 to 100"),
        ("copy -t u16 in.png -o out.jpg", "JPEG holds u8"),
        ("resize -s 70000x1 --fit stretch in.png -o out.jpg", "65,500"),
        ("resize -s 17000x1 --fit stretch in.png -o out.webp", "16,383"),
        ("resize -s 9000x9000 --memory 64M in.png -o out.webp", "--memory"),
    ],
)
def test_what_cannot_be_written_is_named(texel, tmp_path, command, cause):
    photo().save(tmp_path / "in.png")
    done = texel(command, status=None)
    assert done.returncode and cause in done.stderr and list(visible(tmp_path)) == ["in.png"]


def test_deep_samples_are_scaled_to_8_bits(texel, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.full((8, 8), 257 * 100, "u2"))
    texel.script([["copy in.tif -o", name] for name in ("out.jpg", "out.webp")])
    assert (samples(tmp_path / "out.jpg") == 100).all() and (
        samples(tmp_path / "out.webp") == 100
    ).all()


@pytest.mark.parametrize("kind", ["jpg", "webp"])
def test_pipes(texel, kind):
    data = encoded(photo(), "png")
    there = texel("copy - -o - --format", kind, input=data, text=False).stdout
    back = texel("copy - -o - --format png", input=there, text=False).stdout
    assert np.array_equal(samples(back), samples(there))


def test_only_picks_the_formats_of_a_walk(texel, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.png", "b.jpg", "c.webp", "d.tif", "e.gif"):
        photo().save(tmp_path / "in" / name)
    done = statuses(texel("resize -s 50% --json --only png,jpg in -o out"))
    assert [name for name, status in sorted(done.items()) if status == "ok"] == [
        "in/a.png",
        "in/b.jpg",
    ]
    assert list(visible(tmp_path / "out")) == ["a.png", "b.jpg"]


@pytest.mark.parametrize("kind", ["jpg", "webp"])
def test_compare_reads_them_and_draws_in_them(texel, tmp_path, kind):
    photo().save(tmp_path / f"a.{kind}")
    Image.open(tmp_path / f"a.{kind}").save(tmp_path / "same.png")
    photo().save(tmp_path / "other.png")
    texel(f"compare a.{kind} same.png")
    texel(f"compare a.{kind} other.png -o difference.{kind}", status=1)
    assert Image.open(tmp_path / f"difference.{kind}").width > 131


def test_what_follows_a_jpeg_is_kept_by_a_copy_and_else_mentioned(texel, tmp_path):
    camera = "http://ns.google.com/photos/1.0/camera/"
    xmp = f'<x xmlns:GCamera="{camera}" GCamera:MicroVideoOffset="900"/>'.encode()
    whole = encoded(photo(), "jpeg", xmp=xmp) + b"ftypmp42." * 100
    (tmp_path / "in.jpg").write_bytes(whole)
    assert not texel("copy --in-place in.jpg").stderr
    assert (tmp_path / "in.jpg").read_bytes() == whole
    for command in ("resize -s 50%", "copy --progressive"):
        assert "video" in texel(command, "in.jpg -o out.jpg").stderr
        assert b"MicroVideo" not in (tmp_path / "out.jpg").read_bytes()
    (tmp_path / "in.jpg").write_bytes(encoded(photo(), "jpeg") + bytes(50))
    assert not texel("resize -s 50% in.jpg -o out.jpg").stderr


def test_a_wrong_extension_does_not_make_a_file_lossy(texel, tmp_path):
    photo().save(tmp_path / "a.jpg", "png")
    texel("copy --flip x a.jpg -o out/")
    texel("copy --flip x --in-place a.jpg")
    texel("copy a.jpg -o asked.jpg")
    formats = [Image.open(tmp_path / name).format for name in ("out/a.jpg", "a.jpg", "asked.jpg")]
    assert formats == ["PNG", "PNG", "JPEG"]


@pytest.mark.parametrize(("gamma", "told"), [(100000, True), (45455, False)])
def test_a_gamma_that_viewers_will_miss_is_mentioned(texel, tmp_path, gamma, told):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", gamma.to_bytes(4))
    photo().save(tmp_path / "in.png", pnginfo=chunks)
    assert ("gamma" in texel("copy in.png -o out.jpg").stderr) == told
