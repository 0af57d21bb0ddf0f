"""An option that would do nothing is an error, and so is a check that cannot fail."""

import json

import numpy as np
import pytest
import tifffile

from harness import ROOT
from pictures import Picture, geo_tags, load, noise, seeded

IDLE = {
    "copy a.png -o b.png -o c.png": "--output is given twice",
    "resize -s 50% -s 25% a.png -o b.png": "--size is given twice",
    "resize -s 50% -t u8 + copy -t u16 a.png -o b.png": "--type is given twice",
    "copy --axes chw a.png -o b.png": "--axes",
    "copy --axes chw a.png map.tif -o out/": "--axes",
    "info --axes chw a.png": "--axes",
    "sample --at 1,1 --axes chw a.png": "--axes",
    "compare --axes chw a.png a.png": "--axes",
    "copy --raw 8x8x1:u8 a.png -o b.png": "--raw",
    "copy a.png map.tif -o one.png": "--stack",
    "resize -s 50% --border 9 a.png -o b.png": "-a border",
    "copy --border 9 a.png -o b.png": "--crop",
    "copy -f gaussian a.png -o b.png": "blur",
    "copy -f lanczos3 --pyramid a.png -o b.tif": "overviews",
    "copy --linear a.png -o b.png": "--linear",
    "gradient -f cubic a.png -o b.png": "--operator",
    "gradient --no-antialias a.png -o b.png": "--no-antialias",
    "gradient --green down a.png -o b.png": "--kind normal",
    "resize -s 50% --fit pad a.png -o b.png": "both sides",
    "copy --shared-range --range keep a.png -o out/": "--shared-range",
    "copy -0 a.png -o out/": "--files-from",
    "copy --compress best a.png -o b.npy": "--compress",
    "copy --samples-only a.png -o b.png": "--stack",
    "copy --strip + sample --at 1,1 a.png": "--strip",
    "compare --report-size 1M a.png a.png": "--report",
    "compare --allow 100% a.png a.png": "any image",
    "compare --tolerance 255 a.png a.png": "any image",
    "sample --at 500010,3999990 map.tif": "takes texels",
}
SCALE = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">{}</Item></GDALMetadata>'
DISAGREEMENTS = {
    "places": (geo_tags((10, 10)), geo_tags((10, 10), (600000, 4000000))),
    "systems": (geo_tags((10, 10)), geo_tags((10, 10), keys=((1024, 1), (3072, 32634)))),
    "scales": tuple([(42112, "s", 0, SCALE.format(scale))] for scale in (0.1, 1)),
}
SAMPLES = np.arange(64, dtype="u1").reshape(8, 8)


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    Picture(SAMPLES).save(tmp_path / "a.png")
    Picture(SAMPLES, tags=geo_tags((10, 10))).save(tmp_path / "map.tif")


@pytest.fixture
def photo():
    return (load(ROOT / "tests/images/spheres.png").samples / 255).astype("f4")


def compare(texel, expected, actual, options, status):
    np.save(texel.folder / "expected.npy", expected)
    np.save(texel.folder / "actual.npy", actual)
    return json.loads(
        texel("compare --json expected.npy actual.npy", options, status=status).stdout
    )


@pytest.mark.parametrize("command", IDLE)
def test_an_idle_option_is_a_usage_error(texel, command):
    assert IDLE[command] in texel.refuses(command, status=2)


def test_what_is_not_idle_is_taken(texel):
    texel("resize -s 50% -s 50% + resize -s 200% a.png -o b.png")
    assert texel("sample -a clamp --at 500010,3999990 map.tif").stdout == "63\n"


def test_every_failed_line_of_a_script_has_its_json(texel):
    lines = (
        "copy --bad a.png\ncopy a.png -o b.png\ncopy 'a.png\nsample --at 1,1 no.png\ninfo no.png"
    )
    done = texel("run --json -", input=lines, status=2)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["status"] for record in records] == ["failed", "ok", *["failed"] * 3]
    assert records[0]["line"] == 1 and "--bad" in records[0]["error"]


def test_a_stack_has_a_matrix_for_each_input(texel, tmp_path):
    Picture(SAMPLES[:4, :4]).save(tmp_path / "b.png")
    inputs = json.loads(texel("resize -s 16x16 --stack --json a.png b.png -o s.tif").stdout)[
        "inputs"
    ]
    assert [(entry["input"], entry["matrix"][0][0]) for entry in inputs] == [
        ("a.png", 2),
        ("b.png", 4),
    ]


def test_a_stack_takes_a_pipe(texel, tmp_path):
    texel(
        "copy --stack a.png - a.png -o s.tif", input=(tmp_path / "a.png").read_bytes(), text=False
    )
    assert np.array_equal(tifffile.imread(tmp_path / "s.tif"), [SAMPLES] * 3)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2.5,\n3.5,0.5,\n",
        "column,row\n1.5,2.5\n3.5,0.5\n,\n",
        '"X (px)";"Y (px)"\r\n1,5;2,5;\r\n3,5;0,5;\r\n',
        "x\ty\n1,5\t2,5\n3,5\t0,5\t\n",
        '\ufeff"1,5","2,5"\n\n"3,5","0,5"\n',
        "1.5,\t2.5\n3.5 0.5 # last\n",
    ],
)
def test_points_as_spreadsheets_save_them(texel, text):
    assert texel("sample --points - a.png", input=text).stdout == "17\n3\n"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("1,1\n,\n2,2\n", "line 2"),
        ("NA,NA\n1,1\n", "line 1"),
        ("y,x\n1,1\n", "Y first"),
        ("lon,lat\n1,1\n", "takes texels"),
    ],
)
def test_points_that_would_shift_or_swap_are_refused(texel, text, cause):
    assert cause in texel.refuses("sample --points - a.png", input=text, status=2)


def test_one_hot_texel_does_not_set_the_peak(texel, photo):
    dim = photo / 2
    photo[5, 5, 0] = dim[5, 5, 0] = 5000
    assert compare(texel, photo, dim, "--min-ssim 0.99", 1)["peak"] == 1
    assert compare(texel, photo, dim, "--min-ssim 0.99 --peak 5000", 0)["peak"] == 5000


@pytest.mark.parametrize("gate", ["--min-ssim 0.9", "--min-psnr 30"])
def test_small_floats_are_not_zeros(texel, photo, gate):
    compare(texel, photo * 1e-4, photo * 0, gate, 1)
    compare(texel, photo * 0, photo * 1e-4, gate, 1)
    compare(texel, photo * 1e-4, photo * 1.0001e-4, gate, 0)


@pytest.mark.parametrize("what", DISAGREEMENTS)
def test_equal_samples_that_mean_other_things(texel, tmp_path, what):
    for name, tags in zip(("p.tif", "q.tif"), DISAGREEMENTS[what], strict=True):
        Picture(SAMPLES, tags=tags).save(tmp_path / name)
    assert what in texel("compare p.tif q.tif", status=1).stdout
    assert what in texel.refuses("copy --stack a.png p.tif q.tif -o s.tif")
    texel("compare p.tif a.png")
    texel("compare --samples-only p.tif q.tif")
    texel("copy --stack --samples-only p.tif q.tif -o s.npy")


def test_min_is_white_equals_its_copies_but_not_its_negative(texel, tmp_path):
    samples = noise(seeded(2), "u16", 8, 8)
    tifffile.imwrite(tmp_path / "white.tif", samples, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "black.tif", samples)
    for name in ("out.png", "out.npy", "out.tif"):
        texel("copy white.tif -o", name)
        texel("compare white.tif", name)
    texel("compare white.tif black.tif", status=1)
