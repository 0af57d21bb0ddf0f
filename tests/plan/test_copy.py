"""Commands that move bits and must not compute."""

import numpy as np
import pytest

from harness import TYPES
from jobs import transform_all
from pictures import Picture, any_bits, assert_same_bits, noise, pick, seeded
from random_jobs import random_side
from reference import ADDRESSES, FILTERS, INTERPOLATING, address

pytestmark = pytest.mark.kernels


def check_moves(texel, moves):
    """Each move is (picture or samples, command, expected samples)."""
    outputs = transform_all(texel, [move[:2] for move in moves])
    for n, ((_, command, expected), got) in enumerate(zip(moves, outputs, strict=True)):
        assert_same_bits(got.samples, expected, f"{command} in{n}.tif")


def random_bits(rng, type_name=None, channels=None):
    shape = random_side(rng, 70), random_side(rng, 70), channels or pick(rng, range(1, 7))
    return any_bits(rng, type_name or pick(rng, TYPES), *shape)


def window(samples, left, top, width, height, modes, border=0):
    bordered = np.pad(samples, [(0, 1), (0, 1), (0, 0)], constant_values=border)
    rows = address(top + np.arange(height), samples.shape[0], modes[1])
    return bordered[rows[:, None], address(left + np.arange(width), samples.shape[1], modes[0])]


@pytest.mark.parametrize("type_name", TYPES)
def test_copy_keeps_every_bit_with_any_filter(texel, type_name):
    rng = seeded("copy", type_name)
    moves = []
    for channels, name in enumerate(FILTERS, 1):
        samples = random_bits(rng, type_name, channels)
        if name not in ("mitchell", "gaussian"):
            moves.append((samples, f"copy -f {name}", samples))
    check_moves(texel, [*moves, (samples, "convert", samples)])


def test_the_most_channels(texel):
    samples = any_bits(seeded(1), "u16", 3, 5, 1024)
    doubled = samples.repeat(2, 0).repeat(2, 1)
    check_moves(texel, [(samples, "copy", samples), (samples, "resize -s 200% -f area", doubled)])


def test_a_crop_may_reach_outside(texel):
    rng = seeded("crop")
    moves = []
    for modes in [(x, y) for x in ADDRESSES for y in ADDRESSES] * 2:
        samples = random_bits(rng)
        width, height = random_side(rng, 150), random_side(rng, 150)
        left, top = map(int, rng.integers(-20, 20, 2) * pick(rng, [1, 1, 50_000]))
        command = f"copy --crop {width}x{height}{left:+}{top:+} -a {','.join(modes)}"
        command += " --border 9" if {"border", "skip"} & set(modes) else ""
        moves.append((samples, command, window(samples, left, top, width, height, modes, 9)))
    check_moves(texel, moves)


def test_address_modes_by_example(texel):
    examples = {
        "": [0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0],
        "-a clamp": [1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3],
        "-a wrap": [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1],
        "-a mirror": [3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1],
        "-a mirror101": [1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3],
        "-a skip --border 7": [7, 7, 7, 7, 1, 2, 3, 7, 7, 7, 7],
    }
    row = np.uint8([[1, 2, 3]])
    check_moves(
        texel, [(row, f"copy --crop 11x1-4+0 {a}", np.uint8([out])) for a, out in examples.items()]
    )


def test_flips_come_after_the_crop(texel):
    rng = seeded("flip")
    moves = []
    for type_name in TYPES:
        for flip, axes in {"x": 1, "y": 0, "xy": (0, 1)}.items():
            samples = random_bits(rng, type_name)
            cropped = window(samples, 2, -1, 9, 6, ["border"] * 2)
            moves.append((samples, f"copy --flip {flip}", np.flip(samples, axes)))
            moves.append((samples, f"copy --flip {flip} --crop 9x6+2-1", np.flip(cropped, axes)))
    check_moves(texel, moves)


def test_channels_are_picked_reordered_and_repeated(texel):
    rng = seeded("channels")
    moves = []
    for type_name in [*TYPES] * 3:
        samples = random_bits(rng, type_name)
        order = rng.integers(samples.shape[2], size=rng.integers(1, 7))
        moves.append((samples, f"copy --channels {','.join(map(str, order))}", samples[..., order]))
    check_moves(texel, moves)


def test_alpha_stays_alpha_only_if_it_is_picked(texel):
    picture = Picture(noise(seeded(2), "u8", 4, 4, 4), alpha=True)
    outputs = transform_all(
        texel, [(picture, f"copy --channels {order}") for order in ("2,1,0,3", "0,1,2", "3")]
    )
    assert [got.alpha for got in outputs] == [True, False, False]


@pytest.mark.parametrize("name", INTERPOLATING)
def test_quarter_turns_and_whole_shifts_move_bits(texel, name):
    rng = seeded("turns", name)
    moves = []
    for type_name in TYPES:
        samples = random_bits(rng, type_name)
        picture = Picture(samples, alpha=samples.shape[2] in (2, 4))
        height, width, _ = samples.shape
        turns, (dx, dy), mode = rng.integers(-4, 6), rng.integers(-5, 6, 2), pick(rng, ADDRESSES)
        shifted = window(samples, -dx, -dy, width, height, [mode] * 2)
        for mapping, expected in [
            (f"--rotate={90 * turns}", np.rot90(samples, -turns)),
            (f"--translate={dx},{dy} -a {mode}", shifted),
            (f"--affine=1,0,{dx},0,1,{dy} -a {mode}", shifted),
            (f"--affine 0,-1,{height},1,0,0 -s {height}x{width}", np.rot90(samples, -1)),
        ]:
            moves.append((picture, f"warp {mapping} -f {name}", expected))
    check_moves(texel, moves)


def test_nearest_and_mode_move_bits(texel):
    rng = seeded("nearest bits")
    moves = []
    for type_name in TYPES:
        samples = random_bits(rng, type_name)
        moves.append((samples, "resize -s 300% -f nearest", samples.repeat(3, 0).repeat(3, 1)))
        finite = np.where(np.isfinite(samples), samples, samples.dtype.type(1))
        moves.append((finite.repeat(2, 0).repeat(2, 1), "resize -s 50% -f mode", finite))
    check_moves(texel, moves)


def test_a_tap_of_weight_zero_contributes_nothing(texel):
    samples = np.float32([[1, np.inf, 3e38, 2, np.nan, 4]] * 2)
    expected = np.float32([[1, np.nan, 3e38, 2, np.nan, 4]])
    requests = [(samples, f"resize -s 6x1 --fit stretch -f {n}") for n in INTERPOLATING[1:]]
    for got in transform_all(texel, requests):
        np.testing.assert_allclose(got.samples[..., 0], expected, rtol=1e-5)
