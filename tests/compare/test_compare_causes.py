"""Each mistake is named, with its parameters. bench/compare_causes.py measures the rates."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from compare_mistakes import MISTAKES, add_noise, plant, stored
from comparing import compare, kinds, results, spheres
from pictures import seeded

TOLERANCES = {"dx": 0.05, "dy": 0.05, "gain": 0.01, "gamma": 0.02}
EXACT = {"pitch", "read_pitch", "axis", "axes", "bytes", "step", "count"}


def scene():
    return spheres()[30:233, 40:317]


def terrain(*words):
    rough = seeded("terrain", *words).normal(size=(173, 211, 1))
    hills = sum(ndimage.gaussian_filter(rough, (s, s, 0)) * s**1.5 for s in (1, 3, 9))
    return (2000 + 200 * hills).astype(np.float32)


IMAGES = {"u8": scene, "u16": lambda: (terrain() * 8).astype(np.uint16), "f32": terrain}
IMPOSSIBLE = {
    "u8": {"byte-order"},
    "u16": {"channels", "planar"},
    "f32": {"channels", "planar", "premultiplied"},
}


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(
    "image, kind",
    [(image, kind) for image in IMAGES for kind in MISTAKES if kind not in IMPOSSIBLE[image]],
)
def test_planted(texel, image, kind, noise):
    planted = plant(kind, IMAGES[image](), seeded(image, kind, noise), noise)
    (cause,) = compare(texel, planted.expected, planted.actual)["causes"]
    assert cause["kind"] == kind and cause["text"] and cause["hint"]
    for key, truth in planted.truth.items():
        if key in TOLERANCES:
            assert cause[key] == pytest.approx(truth, abs=TOLERANCES[key])
        elif key in EXACT:
            assert cause[key] == truth


@pytest.mark.parametrize(
    "change, named",
    [
        (lambda image: image[::-1, :, ::-1], ["flip", "channels"]),
        (lambda image: np.rot90(image)[..., ::-1], ["flip", "channels"]),
        (lambda image: stored(image[:, ::-1] * 0.6, image), ["flip", "gain"]),
        (lambda image: np.roll(image, (7, -12), (0, 1))[..., ::-1], ["channels", "shift"]),
        (lambda image: stored(image[::-1, :, ::-1] * 0.8, image), ["flip", "channels", "gain"]),
    ],
)
def test_several_at_once(texel, change, named):
    actual = add_noise(change(scene()), 1, seeded("several"))
    assert kinds(compare(texel, scene(), actual)) == named


def test_a_cause_beside_an_unwritten_strip(texel):
    actual = np.pad(scene()[:192, :, ::-1], ((0, 11), (0, 0), (0, 0)))
    assert kinds(compare(texel, scene(), actual)) == ["unwritten", "channels"]


def test_no_cause_for_noise_or_another_image(texel):
    rng = seeded("no cause")
    page = np.where(terrain() > 2100, 0, 255).astype(np.uint8)
    for image in (scene(), terrain(), page, np.full((64, 64), 255, np.uint8)):
        for sigma in (0.4, 3, 30):
            assert not compare(texel, image, add_noise(image, sigma, rng))["causes"]
    coast = terrain() * (np.arange(173) > 90)[:, None, None]
    assert not compare(texel, coast, terrain(1) / 3000)["causes"]
    for seed in range(4):
        assert not compare(texel, terrain(), terrain(seed) * (1 + seed))["causes"]
    assert "no cause found" in texel("compare expected.npy actual.npy", status=1).stdout


@pytest.mark.parametrize("land", [np.s_[90:], np.s_[:, 120:], np.s_[:30]])
def test_another_image_with_a_far_wider_range(texel, land):
    """Beside the error on land, that on the sea is tiny, yet the sea is no more right."""
    coast = np.full((173, 211, 1), 0.4, np.float32)
    coast[land] = terrain()[land] / 30
    for actual in (coast, np.where(coast > 1, np.float32(70), coast)):
        assert not compare(texel, scene()[:173, :211, :1], actual)["causes"]


def test_the_closest_cause_is_not_called_one(texel):
    result = compare(texel, scene(), add_noise(scene()[..., ::-1], 20, seeded("partial")))
    assert not result["causes"] and result["partial"]["kind"] == "channels"
    assert "the closest leaves" in texel("compare expected.npy actual.npy", status=1).stdout


def test_aligned_corners(texel):
    small = terrain()[:60, :80, 0]
    centres, corners = (
        ndimage.zoom(small, 4, order=1, mode="nearest", grid_mode=g) for g in (True, False)
    )
    (cause,) = compare(texel, centres, corners)["causes"]
    assert cause["kind"] == "scale"
    assert cause["scale_x"] == pytest.approx(319 / 79 / 4, abs=3e-4)


def test_pitch_and_planes_of_another_shape(texel):
    image = np.ascontiguousarray(scene())
    Image.fromarray(image).save(texel.folder / "expected.png")
    for actual, kind in (
        (np.pad(image, ((0, 0), (0, 43), (0, 0))), "pitch"),
        (np.moveaxis(image, 2, 0).reshape(-1, image.shape[1]), "planar"),
    ):
        Image.fromarray(actual).save(texel.folder / "actual.tif")
        assert kinds(*results(texel, "expected.png actual.tif", status=1)) == [kind]
    assert kinds(compare(texel, image, np.moveaxis(image, 2, 0))) == ["planar"]


def test_a_tiny_image(texel):
    expected = terrain()[:13, :14, 0]
    dump = np.pad(expected, ((0, 0), (0, 2))).ravel()[: 13 * 14].reshape(13, 14)
    assert compare(texel, expected, dump)["causes"][0]["pitch"] == 64
    assert kinds(compare(texel, expected, expected[::-1])) == ["flip"]
    assert kinds(compare(texel, expected, np.roll(expected, 1, 1))) == ["shift"]


def test_holes_move_with_the_image(texel):
    expected = np.where(terrain() > 2300, np.nan, terrain())
    assert kinds(compare(texel, expected, expected[::-1])) == ["flip"]
    assert kinds(compare(texel, expected, np.roll(expected, 3, 0))) == ["shift"]
    assert kinds(compare(texel, terrain(), expected * 2)) == ["nan", "gain"]


def test_a_small_subject_on_a_large_blank_page(texel):
    page = np.zeros((2000, 3000), np.uint8)
    page[900:1000, 2000:2100] = scene()[50:150, 80:180, 1]
    (cause,) = compare(texel, page, np.roll(page, (-2, 5), (0, 1)))["causes"]
    assert (cause["kind"], cause["dx"], cause["dy"]) == ("shift", 5, -2)


@pytest.mark.parametrize("edge, strip", [("top", np.s_[:6]), ("left", np.s_[:, :6])])
def test_zeros_at_the_top_or_left(texel, edge, strip):
    actual = scene().copy()
    actual[strip] = 0
    (cause,) = compare(texel, scene(), actual)["causes"]
    assert (cause["kind"], cause[edge]) == ("unwritten", 6)


def test_advice_on_misdescribed_data(texel):
    swapped = terrain().reshape(211, 173, 1)
    assert "are swapped" in compare(texel, terrain(), swapped)["causes"][0]["hint"]
    floats = scene().astype(np.float32)
    for pair in ((scene(), floats), (floats, scene())):
        assert "--range keep" in compare(texel, *pair)["causes"][0]["hint"]


def test_a_strip_under_noise_as_strong_as_the_picture(texel):
    faint = (33000 + terrain() / 4).astype(np.uint16)
    actual = add_noise(
        np.pad(faint[:160, :192], ((0, 13), (0, 19), (0, 0))), faint.std(), seeded(1)
    )
    assert kinds(compare(texel, faint, actual)) == ["unwritten"]


def test_a_strip_beside_a_faint_shift_is_no_border(texel):
    expected = scene() // 4 + 160
    moved = stored(ndimage.shift(expected * 1.0, (0.5, 0.5, 0), order=1, mode="nearest"), expected)
    moved[-10:] = moved[:, -10:] = 0
    assert kinds(compare(texel, expected, moved))[0] == "unwritten"


@pytest.mark.parametrize("step", [1, -1])
def test_a_padded_frame_buffer_from_either_end(texel, step):
    expected = scene()
    dump = np.pad(expected[::step], ((0, 0), (0, 43), (0, 0))).ravel()[: expected.size]
    (cause,) = compare(texel, expected, dump.reshape(expected.shape))["causes"]
    assert (cause["kind"], cause["pitch"], cause["upside_down"]) == ("pitch", 960, step < 0)
