"""What new users tripped over: each gives the right result, or says what happened."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import UTM_SCALE

GEO_KEYS = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)


@pytest.fixture
def grey(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.arange(48, dtype="u1").reshape(6, 8), metadata=None)


@pytest.fixture
def hillside(tmp_path):
    """A plane on 10 m texels that rises 3 m a texel eastwards and 4 m southwards."""
    y, x = np.mgrid[:40, :40].astype("f4")
    tags = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]
    tags.append((34735, "H", len(GEO_KEYS), GEO_KEYS))
    tifffile.imwrite(tmp_path / "dem.tif", 3 * x + 4 * y, extratags=tags, metadata=None)


@pytest.mark.parametrize(
    "step", ["copy --flip y", "copy --flip x", "warp --rotate 30", "warp --affine 1,0.5,0,0,1,0"]
)
def test_slope_and_hillshade_belong_to_the_ground(texel, hillside, step):
    texel(step, "dem.tif -o moved.tif")
    rise = 0.5 * UTM_SCALE
    shade = (0.7 * rise + 0.5**0.5) / np.hypot(1, rise)
    for kind, expected in (("slope", np.degrees(np.arctan(rise))), ("hillshade", shade)):
        for command in (
            f"gradient --kind {kind} moved.tif",
            f"{step} + gradient --kind {kind} dem.tif",
        ):
            assert float(texel(command, "+ sample --at 25,22").stdout) == pytest.approx(
                expected, 1e-4
            )


def test_another_format_in_place_gets_its_own_name(texel, tmp_path, grey):
    before = (tmp_path / "a.tif").read_bytes()
    texel("copy --in-place --format npy a.tif")
    assert (tmp_path / "a.tif").read_bytes() == before
    assert np.load(tmp_path / "a.npy").shape == (6, 8)


@pytest.mark.parametrize(
    "options", ["-t i32 -o b.tif", "-t u16 --range keep -o b.tif", "-t f32 -o b.npy"]
)
def test_a_wider_type_keeps_the_labels_of_a_palette(texel, tmp_path, options):
    labels = Image.fromarray(np.uint8([[0, 7, 15]]))
    labels.putpalette(range(48))
    labels.save(tmp_path / "a.png")
    texel("copy a.png", options)
    assert texel("sample --region 3x1", options.split()[-1]).stdout == "0\n7\n15\n"


def test_flips_add_up(texel, grey):
    assert texel("copy --flip x --flip y + sample --at 0,0 a.tif").stdout == "47\n"


def test_an_array_with_its_channels_first_gets_a_notice(texel, tmp_path):
    np.save(tmp_path / "chw.npy", np.zeros((3, 20, 30), "u1"))
    assert "--axes chw" in texel("copy chw.npy -o b.tif").stderr


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("resize -s 50% gradient a.tif -o b.png", "+ gradient"),
        ("copy --stack --project max a.tif a.tif -o b.tif", "pipe"),
        ("copy -t f32 + sample --at 1,1 a.tif", "-t"),
        ("sample --points errors.csv a.tif", "#N/A"),
    ],
)
def test_a_request_that_would_be_misread_is_refused(texel, tmp_path, grey, command, advice):
    (tmp_path / "errors.csv").write_text("1,1\n#N/A,2\n")
    assert advice in texel.refuses(command, status=2)


def test_a_dry_run_finds_a_missing_input(texel, grey):
    assert "absent.png" in texel("copy -n absent.png a.tif -o out", status=1).stderr


def test_a_script_may_end_its_lines_with_carriage_returns(texel, tmp_path, grey):
    (tmp_path / "jobs.txt").write_bytes(
        b"# two jobs\rsample --at 1,0 a.tif\rsample --at 2,0 a.tif\r"
    )
    assert texel("run jobs.txt").stdout == "1\n2\n"


@pytest.mark.parametrize(
    "command, said",
    [
        ("copy --range 1:99 a.tif -o b.png", "1%:99%"),
        ("resize -s 50% + gradient -a wrap a.tif -o b.png", "only for its own step"),
        ("gradient --kind slope -t u8 a.tif -o b.tif", "0 to 90"),
        ("copy --range 1%:99% a.tif -o b.png", None),
        ("resize -s 50% -f cubic -a wrap + gradient -a wrap a.tif -o b.png", None),
        ("gradient --kind slope a.tif -o b.png", None),
    ],
)
def test_a_likely_slip_gets_a_notice(texel, grey, command, said):
    notice = texel(command).stderr
    assert said in notice if said else not notice


def test_dropped_overviews_get_a_notice(texel, hillside):
    texel("copy --tile 16 --pyramid dem.tif -o levels.tif")
    assert "--pyramid" in texel("copy levels.tif -o flat.tif").stderr
    assert not texel("copy --pyramid levels.tif -o again.tif").stderr


def test_a_gif_is_called_one(texel, tmp_path, grey):
    (tmp_path / "photos").mkdir()
    for name in ("photos/a.png", "photos/b.gif", "photos/c.gif"):
        Image.open(tmp_path / "a.tif").save(tmp_path / name)
    assert ".gif files" in texel.refuses("copy photos/b.gif -o b.png")
    said = texel("copy photos -o out/", status=1).stderr
    assert "b.gif" in said and "c.gif" in said and (tmp_path / "out/a.png").exists()


def test_a_padded_dump_is_told_its_pitch(texel, tmp_path):
    np.zeros((3, 8), "f4").tofile(tmp_path / "dump.bin")
    assert "--raw 5x3x1:f32:32" in texel.refuses("copy --raw 5x3x1:f32 dump.bin -o b.npy")


def test_compare_makes_the_folders_of_its_outputs(texel, tmp_path, grey):
    outputs = {"-o": "x/y/diff.png", "--report": "ci/out/r.html", "--junit": "ci/j/r.xml"}
    texel("compare a.tif a.tif", *(f"{option} {path}" for option, path in outputs.items()))
    assert all((tmp_path / path).stat().st_size for path in outputs.values())


def test_a_palette_s_alpha_can_be_ignored(texel, tmp_path):
    image = Image.fromarray(np.uint8([[0, 1]]), "P")
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.save(tmp_path / "in.png", transparency=0)
    read = texel("sample in.png --alpha ignore -f linear --at 1,0.5").stdout
    assert read.split() == ["127.5", "0", "127.5", "127.5"]
