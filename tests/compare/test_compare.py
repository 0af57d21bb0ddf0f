"""Verdicts, scores, trees and the outputs of compare."""

import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from batches import visible
from comparing import compare, kinds, results, save_trees, spheres
from harness import TYPES
from pictures import Picture, any_bits, noise, seeded

BLACK = np.zeros((8, 8), np.uint8)


def changed(samples, place, value):
    samples = samples.copy()
    samples[place] = value
    return samples


def test_nan_against_a_number(texel):
    half = np.full((8, 8), 0.5, np.float32)
    hole = changed(half, (2, 3), np.nan)
    for options in ("", "--tolerance 0.3", "--min-psnr 1", "--min-ssim 0", "--allow 1 --limit 9"):
        for pair in ((half, hole), (hole, half)):
            result = compare(texel, *pair, options, status=1)
            assert (result["differing"], result["worst"]) == (1, {"x": 3, "y": 2})
            assert kinds(result) == ["nan"]
    assert compare(texel, hole, hole)["verdict"] == "same"
    assert compare(texel, hole, changed(half, (2, 3), np.inf))["verdict"] == "different"


@pytest.mark.parametrize("shape", [(12, 8), (8, 12), (8, 8, 3), (4, 16), (2, 8, 8, 1)])
def test_black_of_another_shape(texel, shape):
    result = compare(texel, BLACK, np.zeros(shape, np.uint8), "--allow 99%", status=1)
    assert ", not " in result["summary"] and not result["causes"]


def test_one_16_bit_step(texel):
    samples = noise(seeded("step"), "u16", 40, 30) & 0xFFFE
    Picture(samples).save(texel.folder / "a.png")
    Picture(changed(samples, (39, 29), samples[39, 29] + 1)).save(texel.folder / "b.tif")
    (result,) = results(texel, "a.png b.tif", status=1)
    assert (result["differing"], result["max_abs"], result["causes"]) == (1, 1, [])


def test_only_alpha_differs(texel):
    samples = np.zeros((8, 8, 4), np.uint8)
    Picture(samples).save(texel.folder / "a.png")
    Picture(changed(samples, (1, 1, 3), 1)).save(texel.folder / "b.png")
    assert "1 of 64 pixels differs" in texel("compare a.png b.png", status=1).stdout


def test_only_the_third_page_differs(texel):
    pages = noise(seeded("pages"), "u8", 5, 20, 20)
    for name, samples in (("a", pages), ("b", pages), ("c", changed(pages, 2, pages[2, ::-1]))):
        tifffile.imwrite(texel.folder / f"{name}.tif", samples, photometric="minisblack")
    done = texel("compare a.tif b.tif")
    assert done.stdout == done.stderr == ""
    (result,) = results(texel, "a.tif c.tif", status=1)
    assert (result["page"], kinds(result)) == (2, ["flip"])
    texel("compare a.tif c.tif --page 3-4")


@pytest.mark.parametrize("type_name", TYPES)
def test_figures_of_every_type(texel, type_name):
    rng = seeded("figures", type_name)
    expected = noise(rng, type_name, 37, 2100, 3)
    actual = np.where(
        rng.random(expected.shape) < 0.01, noise(rng, type_name, 37, 2100, 3), expected
    )
    gaps = np.abs(actual.astype(float) - expected)
    tolerance = np.median(gaps[gaps > 0])
    result = compare(texel, expected, actual, f"--tolerance {float(tolerance)!r}")
    assert result["differing"] == gaps.any(axis=2).sum()
    assert result["failing"] == (gaps > tolerance).any(axis=2).sum()
    assert result["max_abs"] == gaps.max() == gaps[result["worst"]["y"], result["worst"]["x"]].max()
    assert result["rmse"] == pytest.approx(np.sqrt(np.mean(gaps**2)), rel=1e-12)


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 90, 2), (45, 2, 4), (41, 43, 20)])
def test_any_bits(texel, type_name, shape):
    rng = seeded("bits", type_name, shape)
    first, second = (any_bits(rng, type_name, *shape) for _ in range(2))
    assert compare(texel, first, first)["verdict"] == "same"
    result = compare(texel, first, second, "-o picture.png --report report.html")
    assert (result["verdict"] == "same") == np.array_equal(first, second, equal_nan=True)


@pytest.mark.parametrize(
    "dtype, full, channels", [(np.uint8, 255, 3), (np.uint16, 65535, 1), (np.float32, 1, 3)]
)
def test_scores_agree_with_scikit_image(texel, dtype, full, channels):
    shares = spheres()[..., :channels] / 255
    noisy = (shares + seeded("scores").normal(0, 0.03, shares.shape)).clip(0, 1)
    expected, actual = (shares * full).astype(dtype), (noisy * full).astype(dtype)
    result = compare(texel, expected, actual)
    pair = expected.astype(float), actual.astype(float)
    assert result["psnr"] == pytest.approx(
        peak_signal_noise_ratio(*pair, data_range=full), abs=1e-9
    )
    ssim = structural_similarity(*pair, data_range=full, channel_axis=2)
    assert result["ssim"] == pytest.approx(ssim, abs=1e-9)
    for option, score in (("--min-psnr", result["psnr"]), ("--min-ssim", ssim)):
        texel("compare expected.npy actual.npy", option, score * 0.999)
        texel("compare expected.npy actual.npy", option, score * 1.001, status=1)


@pytest.mark.pipeline
def test_results_do_not_depend_on_the_machine(texel):
    expected = np.tile(spheres(), (2, 2, 1)).astype(np.float32) / 255
    first = compare(texel, expected, np.roll(expected, 2, 1) * 0.7, "-j 1")
    for options, isa in (("-j 5", "portable"), ("--memory 16M", "")):
        again = results(texel, "expected.npy actual.npy", options, status=1, env={"TEXEL_ISA": isa})
        assert again == [first]


@pytest.mark.parametrize(
    "options, passes",
    [
        ("--tolerance 5", True),
        ("--tolerance 4.9", False),
        ("--relative 0.05", True),
        ("--relative 0.049", False),
        ("--ulp 5", True),
        ("--ulp 4", False),
        ("--allow 2", True),
        ("--allow 1", False),
        ("--allow 2%", True),
        ("--allow 1.9%", False),
        ("--allow 1 --tolerance 1", True),
        ("--allow 2 --limit 5", True),
        ("--allow 2 --limit 4", False),
        ("--min-psnr 20 --tolerance 1", False),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_tolerances(texel, options, passes, dtype):
    expected = np.full((10, 10, 3), 100, dtype)
    actual = changed(changed(expected, (1, 1), 105), (2, 2, 0), 99)
    verdict = compare(texel, expected, actual, options)["verdict"]
    assert verdict == ("within" if passes else "different")


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_ulps_across_powers_of_two_and_zero(texel, dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    for start in (np.nextafter(dtype(2), dtype(0)), -tiny, dtype(-1000)):
        expected = actual = np.full((1, 1), start, dtype)
        for _ in range(3):
            actual = np.nextafter(actual, dtype(np.inf))
        compare(texel, expected, actual, "--ulp 3", status=0)
        compare(texel, expected, actual, "--ulp 2", status=1)


def test_units_are_those_of_expected(texel):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    wide, shares = ramp.astype(np.uint16) * 257, (ramp / 255).astype(np.float32)
    for expected in (ramp, wide, shares):
        for actual in (ramp, wide, shares):
            assert compare(texel, expected, actual)["verdict"] == "same"
    assert compare(texel, ramp, changed(wide, (0, 0), 1))["max_abs"] == pytest.approx(1 / 257)
    assert compare(texel, ramp, ramp.astype(np.int16))["verdict"] == "same"
    assert compare(texel, ramp, ramp.astype(np.float32))["causes"][0]["gain"] == 255
    assert compare(texel, ramp, ramp.astype(np.float32), "--range keep")["verdict"] == "same"


def test_missing_equals_missing(texel):
    heights = noise(seeded("missing"), "i16", 9, 9) // 8
    Picture(changed(heights, (4, 4), -9999), nodata=-9999).save(texel.folder / "nodata.tif")
    Picture(changed(heights, (4, 4), -9999)).save(texel.folder / "number.tif")
    Picture(heights, mask=changed(np.ones((9, 9), bool), (4, 4), False)).save(
        texel.folder / "mask.tif"
    )
    np.save(texel.folder / "nan.npy", changed(heights.astype(np.float32), (4, 4), np.nan))
    texel("compare nodata.tif nan.npy")
    texel("compare mask.tif nodata.tif")
    texel("compare nodata.tif number.tif", status=1)


def test_upright_and_with_straight_alpha(texel):
    straight = np.full((4, 6, 4), (255, 0, 85, 51), np.uint8)
    straight[0, 0] = 255
    stored = np.rot90(straight.astype(int) * straight[..., 3:] // 255).astype(np.uint8)
    stored[..., 3] = np.rot90(straight[..., 3])
    Picture(straight).save(texel.folder / "a.png")
    tifffile.imwrite(
        texel.folder / "b.tif",
        stored,
        photometric="rgb",
        extrasamples=[1],
        extratags=[(274, "H", 1, 6)],
    )
    texel("compare a.png b.tif")
    texel("compare a.png b.tif --no-orient", status=1)


def test_palettes_as_colours_and_indices(texel):
    for name, index in (("a", 1), ("b", 2)):
        image = Image.fromarray(changed(BLACK, (1, 1), index), "P")
        image.putpalette([0, 0, 0, 9, 8, 7, 9, 8, 7])
        image.save(texel.folder / f"{name}.png")
    image.convert("RGB").save(texel.folder / "colours.png")
    texel("compare a.png colours.png")
    assert "palette index" in texel("compare a.png b.png", status=1).stdout
    texel("compare a.png b.png --expand")


def test_a_raw_dump_from_a_pipe(texel):
    expected = spheres()[:100, :400, 1].astype(np.float32)
    np.save(texel.folder / "expected.npy", expected)
    dump = np.pad(expected, ((0, 0), (0, 512 - expected.shape[1]))).tobytes()
    command = f"compare expected.npy - --report r.html --raw {expected.shape[1]}x100x1:f32"
    done = texel(command, input=dump[: expected.nbytes], text=False, status=1)
    assert b"written with pitch 2048 bytes (512 texels)" in done.stdout
    assert 'id="tile-0-0-0"' in (texel.folder / "r.html").read_text()
    texel(command + ":2048", input=dump, text=False)


def test_a_longer_dump_never_passes(texel):
    expected = spheres()[:100, :400, 1]
    np.save(texel.folder / "expected.npy", expected)
    np.pad(expected, ((0, 0), (0, 112))).tofile(texel.folder / "pitched.bin")
    np.pad(expected, ((0, 1), (0, 0))).tofile(texel.folder / "longer.bin")
    (result,) = results(texel, "expected.npy pitched.bin --raw 400x100x1:u8", status=1)
    assert (result["causes"][0]["pitch"], result["causes"][0]["read_pitch"]) == (512, 400)
    assert "has 40400" in texel.refuses(
        "compare expected.npy longer.bin --raw 400x100x1:u8", status=2
    )


@pytest.mark.pipeline
def test_trees(texel):
    part = spheres()[100:180, 100:200]
    pairs = {"a/same.png": (part, part), "near.png": (part | 1, part), "z2.png": (part, part[::-1])}
    save_trees(texel.folder, pairs | {"z10.png": (part, None), "other.png": (part, None)})
    Picture(part).save(texel.folder / "actual" / "other.tif")
    (texel.folder / "actual" / "notes.txt").write_text("not an image")
    found = results(
        texel, "expected actual --tolerance 1 -o pictures --report r.html -j 4", status=1
    )
    assert [(result["name"], result["verdict"]) for result in found] == [
        ("a/same.png", "same"),
        ("near.png", "within"),
        ("other.png", "same"),
        ("z2.png", "different"),
        ("z10.png", "different"),
    ]
    assert os.listdir(texel.folder / "pictures") == ["z2.png"]
    for tree in ("expected", "actual"):
        (texel.folder / tree / "z2.png").unlink()
    for trees, side in (("expected actual", "EXPECTED"), ("actual expected", "ACTUAL")):
        assert f"only in {side}" in texel("compare --tolerance 1", trees, status=1).stdout


def test_a_bad_file_is_trouble_and_the_rest_go_on(texel):
    save_trees(texel.folder, {"bad.png": (spheres(), spheres()), "good.png": (BLACK, BLACK + 1)})
    bad = texel.folder / "actual" / "bad.png"
    bad.write_bytes(bad.read_bytes()[:5000])
    done = texel("compare expected actual --junit j.xml --report r.html", status=2)
    assert (
        done.stderr.startswith("texel: actual/bad.png: ") and "good.png: different" in done.stdout
    )
    suite = ElementTree.parse(texel.folder / "j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "1"]


@pytest.mark.parametrize(
    "name, options, cause",
    [("k.bin", "", "--raw"), ("k.gif", "", ".gif files")],
)
def test_trees_do_not_pass_over_an_image(texel, name, options, cause):
    save_trees(texel.folder, {"a.png": (BLACK, BLACK)})
    for tree in ("expected", "actual"):
        BLACK.tofile(texel.folder / tree / name)
    said = texel("compare expected actual", options, status=2).stderr
    assert f"{name}: " in said and cause in said and said.count("\n") == 1


def test_a_stray_file_is_no_dump(texel):
    save_trees(texel.folder, {"a.png": (BLACK, BLACK)})
    (texel.folder / "actual" / "stdout").write_text("launched")
    for tree in ("expected", "actual"):
        BLACK.tofile(texel.folder / tree / "b.bin")
    texel("compare expected actual --raw 8x8x1:u8")
    BLACK.tofile(texel.folder / "actual" / "k.dat")
    assert "k.dat" in texel("compare expected actual --raw 8x8x1:u8", status=1).stdout


@pytest.mark.parametrize("size", [9, 64])
def test_a_log_beside_dumps_is_no_dump(texel, size):
    for tree in ("expected", "actual"):
        (texel.folder / tree).mkdir()
        BLACK.tofile(texel.folder / tree / "k.dat")
        for name in ("log.txt", "k.json"):
            (texel.folder / tree / name).write_text(tree.ljust(size))
    found = results(texel, "expected actual --raw 8x8x1:u8")
    assert [result["name"] for result in found] == ["k.dat"]
    texel("copy --raw 8x8x1:u8 --format png actual -o pictures")
    assert list(visible(texel.folder / "pictures")) == ["k.png"]


def test_a_rerun_leaves_no_stale_picture(texel):
    save_trees(texel.folder, dict.fromkeys(("a/x.png", "y.npy", "z.png"), (BLACK, BLACK + 1)))
    command, diffs = "compare expected actual -o diffs/", texel.folder / "diffs"
    texel(command, status=1)
    assert list(visible(diffs)) == ["a/x.png", "y.png", "z.png"]
    save_trees(texel.folder, {"a/x.png": (BLACK, BLACK)})
    (texel.folder / "actual" / "y.npy").unlink()
    assert not texel(command, status=1).stderr
    assert list(visible(diffs)) == ["z.png"]


def test_only_its_own_pictures_are_removed_or_replaced(texel):
    save_trees(texel.folder, {"bad.png": (BLACK, BLACK + 1), "good.png": (BLACK, BLACK)})
    texel("copy expected -o mine/")
    before = visible(texel.folder / "mine")
    said = texel("compare expected actual -o mine/", status=2).stderr
    assert "mine/bad.png: it is not a picture" in said and "mine/good.png: its pair" in said
    assert visible(texel.folder / "mine") == before


@pytest.mark.parametrize(
    "options, failed",
    [
        ("--allow 100% --limit 2", ["--limit 2"]),
        ("--allow 1 --limit 9", ["--allow 1"]),
        ("--min-psnr 99 --min-ssim 0.01", ["--min-psnr 99"]),
        ("--min-psnr 1 --min-ssim 0.9999 --limit 1", ["--limit 1", "--min-ssim 0.9999"]),
    ],
)
def test_the_rule_that_failed_is_named(texel, options, failed):
    summary = compare(texel, spheres(), spheres() ^ 3, options, status=1)["summary"]
    assert re.findall(r"fails (--\S+ [\d.]+)", summary) == failed


def test_scores_do_not_speak_for_a_nan(texel):
    half = np.full((8, 8), 0.5, np.float32)
    command = "compare expected.npy actual.npy --min-psnr 1"
    compare(texel, half, changed(half, (2, 3), np.nan))
    said = texel(command, status=1).stdout
    assert "RMSE" not in said and "every other sample is equal" in said and "--min-psnr" in said
    compare(texel, half, changed(half / 2, (2, 3), np.nan))
    assert "over the other samples RMSE 0.25" in texel(command, status=1).stdout


@pytest.mark.parametrize(
    "partner, held, given",
    [
        ("f32", "f32", "u32"),
        ("i32", "i32", "f32"),
        ("u16", "u16", "f16"),
        ("u16", "u16", "i16"),
        ("u8", "u8", "i8"),
        ("f32", "f16", "u16"),
        ("u8", "f32", "i32"),
    ],
)
def test_a_dump_of_another_type(texel, partner, held, given):
    def as_type(name):
        full = {"u8": 255, "u16": 65535, "i32": 25500}.get(name, 1)
        return (spheres()[100:180, 100:200, 1] / 255 * full).round(9).astype(TYPES[name])

    np.save(texel.folder / "a.npy", as_type(partner))
    as_type(held).tofile(texel.folder / "k.bin")
    for files in ("a.npy k.bin", "k.bin a.npy"):
        (result,) = results(texel, files, f"--raw 100x80x1:{given}", status=1)
        assert kinds(result) == ["type"] and result["causes"][0]["type"] == held


@pytest.mark.parametrize("type_name", ["u16", "u32"])
def test_unwritten_ones_are_not_another_type(texel, type_name):
    expected = (spheres()[100:180, 100:200, 1] // 128).astype(TYPES[type_name]) * 100
    np.save(texel.folder / "a.npy", expected)
    expected[:, -4:] = np.iinfo(expected.dtype).max
    expected.tofile(texel.folder / "k.bin")
    (result,) = results(texel, f"a.npy k.bin --raw 100x80x1:{type_name}", status=1)
    assert kinds(result) == ["unwritten"]


@pytest.mark.parametrize("low, span", [(30000, 2000), (1000, 300), (5000, 500)])
def test_a_gamma_and_a_gain_on_a_narrow_range(texel, low, span):
    expected = (low + spheres()[..., 1] / 255 * span).round().astype(np.uint16)
    for power in (2.2, 1 / 2.2):
        curved = (65535 * (expected / 65535) ** power).round().astype(np.uint16)
        (cause,) = compare(texel, expected, curved)["causes"]
        assert cause["gamma"] == pytest.approx(power, rel=0.01)
    for gain, offset in ((0.5, 0), (1.7, 0), (1, 9000)):
        scaled = (expected * gain + float(offset)).round().astype(np.uint16)
        assert kinds(compare(texel, expected, scaled)) == ["gain"]


def test_a_tolerance_that_covers_all_floats(texel):
    expected = (spheres() / 255).astype(np.float32)
    compare(texel, expected, expected * 0)
    command = "compare expected.npy actual.npy --tolerance"
    assert "covers the range" in texel(command, "1", status=2).stderr
    assert not texel(command, "0.004", status=1).stderr


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_the_limit_holds_within_the_tolerance(texel, dtype):
    black = BLACK.astype(dtype)
    assert "limit" in compare(texel, black, black + 1, "--tolerance 1 --limit 0", 1)["summary"]
    compare(texel, black, black + 1, "--tolerance 1 --limit 1", 0)


def test_axes_are_for_the_dump(texel):
    expected = spheres()[100:130, 100:140]
    np.save(texel.folder / "a.npy", expected)
    planes = np.moveaxis(expected, 2, 0).tobytes()
    (texel.folder / "chw.bin").write_bytes(planes)
    command = "compare --raw 40x30x3:u8 --axes chw"
    texel(command, "a.npy chw.bin")
    texel(command, "chw.bin a.npy")
    texel(command, "a.npy -", input=planes, text=False)


def test_refusals(texel):
    save_trees(texel.folder, {"x.png": (BLACK, BLACK), "x.npy": (None, BLACK)})
    save_trees(texel.folder / "apart", {"x.png": (BLACK, None), "y.png": (None, BLACK)})
    (texel.folder / "link.png").symlink_to("actual/x.png")
    files = "expected/x.png actual/x.png"
    for arguments, cause in {
        "expected actual": "ambiguous",
        "apart/expected apart/actual": "no pairs",
        "expected actual/x.png": "two files or two folders",
        "expected nowhere": "cannot open",
        "expected/x.png nowhere.png": "cannot open",
        "expected": "EXPECTED and ACTUAL",
        f"{files} -o link.png": "one of the inputs",
        f"{files} --report expected/x.png": "one of the inputs",
        "expected expected --junit expected/x.png": "one of the inputs",
        f"{files} --report actual/x.png/r.html": "actual/x.png/r.html",
        f"{files} --report r.html --report-size 1K": "need --report-size",
        f"{files} --json --junit -": "standard output",
        f"{files} --report --json": "not an option",
        f"{files} --junit --json": "not an option",
        f"{files} -o --json": "not an option",
        f"{files} -o d.gif": "cannot write this format",
        "expected expected -o d.gif": "cannot write this format",
        f"{files} --tolerance -1": "not negative",
        f"{files} --allow 1.5": "0.1%",
    }.items():
        assert cause in texel.refuses("compare", arguments, status=2)


def test_names_stay_text_in_junit_and_on_the_terminal(texel):
    name = ']]><a b="&amp;">\x1b[2J\n\uffff\udcff\'.png'
    save_trees(texel.folder, {name: (spheres(), spheres()[::-1]), "ok.png": (BLACK, BLACK)})
    done = texel("compare expected actual --junit j.xml", status=1)
    assert "\x1b" not in done.stdout and "\\x1b[2J\\n" in done.stdout
    failed, passed = ElementTree.parse(texel.folder / "j.xml").iter("testcase")
    assert failed.get("name") == ']]><a b="&amp;">\ufffd[2J\n\ufffd\ufffd\'.png'
    assert "upside down" in failed.find("failure").text and not len(passed)


def test_the_picture_shows_one_bad_pixel_in_a_large_image(texel):
    expected = np.full((3000, 4000), 90, np.uint8)
    compare(texel, expected, changed(expected, (2000, 1000), 91), "-o picture.png")
    picture = np.asarray(Image.open(texel.folder / "picture.png"))
    left, right = np.array_split(picture[40:540], [picture.shape[1] * 2 // 3], axis=1)
    assert (np.abs(left[250, 100].astype(int) - 90) <= 1).all()
    rows, columns = np.nonzero(right.min(axis=2) > 180)
    assert len(rows) > 50
    assert rows.mean() == pytest.approx(2000 / 6, abs=2)
    assert columns.mean() == pytest.approx(1000 / 6 + 5, abs=4)
