"""Bad usage and bad input: one line that names the cause, the right status, and no output."""

import numpy as np
import pytest
import tifffile

from pictures import Picture, assert_same_bits, load, noise, seeded

SAMPLES = noise(seeded(1), "u8", 6, 8, 3)

BAD_OPTIONS = {  # command: what the message must name
    "shrink": "shrink",
    "copy --frobnicate": "--frobnicate",
    "copy -s 50%": "-s",
    "copy --rotate 5": "--rotate",
    "copy + shrink": "shrink",
    "copy -f sinc": "sinc",
    "copy -a repeat": "repeat",
    "copy -a wrap,wrap,wrap": "wrap",
    "copy --border red": "red",
    "copy -t u9": "u9",
    "copy --range 5": "--range",
    "copy --range 5:5": "--range",
    "copy --range 10%:200%": "--range",
    "copy --range nan:1": "--range",
    "copy --colormap plaid": "plaid",
    "copy --crop 5x5+1": "5x5+1",
    "copy --crop 0x5+0+0": "0x5",
    "copy --flip z": "--flip",
    "copy --channels 0,,1": "--channels",
    "copy --channels=-1": "--channels",
    "copy --page 3-1": "--page",
    "copy --project sum": "sum",
    "copy --raw 4x4x1": "--raw",
    "copy --raw 4x4x1:f33": "f33",
    "copy --axes hww": "hww",
    "copy --format gif": "gif",
    "copy --compress tight": "tight",
    "copy --tile 0": "--tile",
    "copy --bind surface": "surface",
    "copy -d tpu": "tpu",
    "copy -j 0": "0",
    "copy -j 2x": "2x",
    "copy --memory lots": "lots",
    "copy --memory 99999999999999999999G": "--memory",
    "copy --shard 4/4": "4/4",
    "copy --shard 0/0": "0/0",
    "copy --name '{nonsense}.png'": "nonsense",
    "resize": "-s",
    "resize -s big": "big",
    "resize -s 0%": "0%",
    "resize -s 0x0": "0x0",
    "resize -s x": "x",
    "resize -s nan%": "nan",
    "resize -s=-5x5": "-5x5",
    "resize -s 5x5x5": "5x5x5",
    "resize -s 5x5 --fit squash": "squash",
    "resize -s 3000000x1 --fit stretch": "000",
    "warp": "--rotate",
    "warp --rotate 5 --translate 1,1": "--translate",
    "warp --rotate nan": "nan",
    "warp --rotate 5deg": "5deg",
    "warp --translate 1": "--translate",
    "warp --affine 1,0,0,0,1": "--affine",
    "warp --affine 1,0,0,0,1,inf": "--affine",
    "warp --affine 1,2,0,2,4,0": "singular",
    "warp --affine 0.1,0.2,0,0.3,0.6,0": "singular",
    "warp --perspective 1,2,3,4,5,6,7,8,9": "singular",
    "gradient --operator prewitt": "prewitt",
    "gradient --operator gaussian:0": "gaussian",
    "gradient --operator gaussian:33": "32",
    "gradient --kind curl": "curl",
    "gradient --kind slope --spacing 0,1": "--spacing",
    "gradient --kind normal --green left": "left",
}


@pytest.fixture(autouse=True)
def picture(tmp_path):
    Picture(SAMPLES).save(tmp_path / "in.png")


@pytest.mark.parametrize("command", BAD_OPTIONS)
def test_a_bad_option_is_named(texel, command):
    assert BAD_OPTIONS[command] in texel.refuses(command, "in.png -o out.png", status=2)


@pytest.mark.parametrize(
    "command, meant",
    [
        ("copy -a reflect", "mirror or mirror101"),
        ("copy -a clamp,repeat", "wrap"),
        ("copy -t float32", "f32"),
        ("copy --raw 4x4x1:Uint16", "u16"),
        ("copy -f bicubic", "cubic"),
        ("copy -f lanczos", "lanczos3 or lanczos2"),
        ("copy -f mitchel", "mitchell"),
        ("copy -f average", "area"),
        ("copy --project average", "mean"),
        ("copy -filter cubic", "--filter"),
        ("copy -q -crop=1x1", "--crop"),
        ("copy + warp -rotate 5", "--rotate"),
        ("rotate", "warp"),
        ("slope", "gradient --kind slope"),
        ("gradient --hillshade", "--kind hillshade"),
        ("gradient --green directx", "down"),
        ("resize --width=9", "-s 800x"),
        ("copy --force", "--overwrite"),
        ("compare --html", "--report"),
    ],
)
def test_another_program_s_word_gets_a_suggestion(texel, command, meant):
    assert f"did you mean {meant}?" in texel.refuses(command, "in.png -o out.png", status=2)


def test_a_file_may_be_named_like_an_option(texel, tmp_path):
    texel("copy in.png -o -filter")
    texel("copy -o out.png -- -filter")
    assert_same_bits(load(tmp_path / "out.png").samples, SAMPLES)


@pytest.mark.parametrize(
    "command",
    [
        "copy in.png",
        "copy -o out.png",
        "copy in.png -o",
        "copy in.png -o out.png +",
        "sample in.png",
    ]
    + ["copy in.png -o out.gif", "run", "run absent.txt"],
)
def test_an_incomplete_command(texel, command):
    texel.refuses(command, status=2)


@pytest.mark.parametrize("shape", [(4, 4), (4, 4, 3)])
def test_a_map_of_the_wrong_shape_is_named(texel, tmp_path, shape):
    np.save(tmp_path / "map.npy", np.zeros(shape, np.float32))
    assert "map.npy" in texel.refuses("warp --map map.npy in.png -o out.png", status=2)


@pytest.mark.parametrize("option", ["--channels 3", "--crop 9x9+0+0 --border 1,2"])
def test_an_option_that_does_not_suit_the_image(texel, option):
    message = texel.refuses("copy in.png -o out.png", option)
    assert "in.png" in message and option.split()[-2] in message


def test_a_border_that_the_type_cannot_hold_is_refused(texel):
    assert "300" in texel.refuses("warp --rotate 5 --border 300 in.png -o out.png")


def test_a_gpu_that_is_not_there_is_an_error_not_a_fall_back(texel):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    message = texel.refuses("copy -d gpu in.png -o out.png", status=2, env=hidden)
    assert "GPU" in message or "CUDA" in message


def test_an_unknown_instruction_set(texel):
    assert "sse9" in texel.refuses("copy in.png -o out.png", status=2, env={"TEXEL_ISA": "sse9"})


@pytest.mark.parametrize("command", ["copy -o out.png", "info", "sample --at 1,1"])
@pytest.mark.parametrize("content", [None, b"", b"<html>Not found</html>", b"II*\0", b"\x89PNG"])
def test_an_input_that_is_absent_or_no_image(texel, tmp_path, command, content):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    assert texel.refuses(command, "bad.png").startswith("texel: bad.png: ")


@pytest.mark.parametrize("layout", ["4x5x1:u8", "4x4x1:u8:5", "4x4x1:u8:4:1", "2x2x1:f64"])
def test_a_dump_that_is_too_short_for_its_layout(texel, tmp_path, layout):
    (tmp_path / "dump").write_bytes(bytes(16))
    assert "dump" in texel.refuses("copy dump -o out.npy --raw", layout)


def test_limits_are_refused_by_name(texel, tmp_path):
    np.save(tmp_path / "deep.npy", np.zeros((1, 1, 1025), np.uint8))
    assert "1024" in texel.refuses("copy deep.npy -o out.npy").replace(",", "")
    assert "2000000" in texel.refuses("resize -s 30000000% in.png -o out.png").replace(",", "")
    assert "2^36" in texel.refuses("resize -s 1000000x in.png -o out.tif")


def test_an_output_that_cannot_be_made(texel):
    assert "in.png/out.png" in texel.refuses("copy in.png -o in.png/out.png")


def test_success_is_quiet_and_options_may_follow_operands(texel, tmp_path):
    done = texel("copy -o out.png in.png --flip x")
    assert (done.stdout, done.stderr) == ("", "")
    assert_same_bits(load(tmp_path / "out.png").samples, SAMPLES[:, ::-1])


@pytest.mark.parametrize("command", ["", "copy", "resize", "warp", "gradient", "sample", "run"])
def test_help_goes_to_standard_output(texel, command):
    done = texel(command, "--help")
    assert f"texel {command}" in done.stdout and not done.stderr


@pytest.mark.parametrize("name", ["png", "tiff", "npy"])
def test_standard_input_and_output(texel, tmp_path, name):
    encoded = texel(f"copy --format {name} in.png -o -", text=False).stdout
    flipped = texel("copy --flip y - -o -", input=encoded, text=False).stdout
    (tmp_path / f"out.{name}").write_bytes(flipped)
    assert_same_bits(load(tmp_path / f"out.{name}").samples, SAMPLES[::-1])


def test_two_passes_over_standard_input(texel, tmp_path):
    Picture(np.float32([[-3, 7]])).save(tmp_path / "in.tif")
    texel("copy --range auto - -o out.png", input=(tmp_path / "in.tif").read_bytes(), text=False)
    assert load(tmp_path / "out.png").samples.ravel().tolist() == [0, 65535]


def test_the_format_comes_from_the_option_the_extension_or_the_input(texel, tmp_path):
    texel.script([f"copy in.png -o {output}"] for output in ("bare", "UP.TIFF", "b --format npy"))
    assert (tmp_path / "bare").read_bytes().startswith(b"\x89PNG")
    assert_same_bits(tifffile.imread(tmp_path / "UP.TIFF"), SAMPLES)
    assert_same_bits(np.load(tmp_path / "b"), SAMPLES)
