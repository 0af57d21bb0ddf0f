"""copy --background, against the formula in double."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import Picture, full_scale, load, noise, seeded

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("type_name", ["u8", "u16", "f32"])
@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("alpha", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize(("word", "under"), [("white", [1]), ("#f80", [1, 8 / 15, 0])])
def test_it_is_the_formula(texel, tmp_path, type_name, colours, alpha, word, under):
    stored = noise(seeded("over", type_name), type_name, 9, 40, colours + 1)
    full = full_scale(stored.dtype)
    stored = np.clip(stored, 0, full).astype(stored.dtype)
    if alpha == "assocalpha":
        stored[..., :-1] = np.minimum(stored[..., :-1], stored[..., -1:])
    model = "rgb" if colours == 3 else "minisblack"
    tifffile.imwrite(tmp_path / "in.tif", stored, photometric=model, extrasamples=[alpha])
    texel("copy in.tif -o out.tif --background", [word])
    opacity = stored[..., -1:] / float(full)
    own = stored[..., :-1] * (opacity if alpha == "unassalpha" else 1.0)
    got = load(tmp_path / "out.tif").samples
    expected = own + (1 - opacity) * np.multiply(under, full)
    assert got.dtype == stored.dtype and got.shape == expected.shape
    assert np.abs(got - expected).max() <= (1e-6 if type_name == "f32" else 0.51)


def test_missing_samples_and_transparent_entries_take_the_colour(texel, tmp_path):
    Picture(np.array([[5, 7]], "u1"), nodata=7).save(tmp_path / "in.tif")
    texel("copy --background 200 in.tif -o out.png")
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[5, 200]]
    indexed = Image.frombytes("P", (2, 1), b"\0\1")
    indexed.putpalette([10, 20, 30, 40, 50, 60])
    indexed.save(tmp_path / "in.png", transparency=1)
    texel("copy --background 1,2,3 in.png -o out.png")
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[[10, 20, 30], [1, 2, 3]]]


def test_white_is_white_where_the_lowest_number_is(texel, tmp_path):
    clear = np.array([[[9, 0]]], "u1")
    tifffile.imwrite(
        tmp_path / "in.tif", clear, photometric="miniswhite", extrasamples=["unassalpha"]
    )
    texel("copy --background white in.tif -o out.png")
    assert Image.open(tmp_path / "out.png").getpixel((0, 0)) == 255


@pytest.mark.parametrize(("colour", "status"), [("300", 1), ("#12", 2), ("1,2", 2), ("pink", 2)])
def test_a_colour_that_is_none_is_refused(texel, tmp_path, colour, status):
    Image.new("RGBA", (2, 2)).save(tmp_path / "in.png")
    assert "--background" in texel.refuses(
        "copy in.png -o out.png --background", [colour], status=status
    )


@pytest.mark.parametrize(
    "steps",
    ["resize -s 30x30 --fit pad + copy", "warp --rotate 30 + copy", "copy --crop 30x30-9-9"],
)
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_it_shows_wherever_the_image_does_not_reach(texel, tmp_path, steps, mode):
    Image.new("RGB", (30, 16), (255, 0, 0)).convert(mode).save(tmp_path / "in.png")
    texel(steps, "--background white in.png -o out.png")
    result = Image.open(tmp_path / "out.png")
    assert result.getpixel((0, 0)) == (255, 255, 255) and result.getpixel((15, 15)) == (255, 0, 0)


def test_the_border_of_a_filtered_palette_is_a_colour(texel, tmp_path):
    Image.new("RGB", (30, 16), (255, 0, 0)).quantize(2).save(tmp_path / "in.png")
    texel("warp --rotate 30 --border 255 in.png -o out.png")
    assert Image.open(tmp_path / "out.png").getpixel((0, 0)) == (255, 255, 255)
