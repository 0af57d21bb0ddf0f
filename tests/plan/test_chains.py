"""Steps joined by +, with no rounding between them."""

import numpy as np
import pytest

from jobs import Job, check_all, transform, transform_all
from pictures import Picture, any_bits, assert_same_bits, noise, pick, seeded
from random_jobs import (
    WARPS,
    alpha_picture,
    random_edges,
    random_gradient,
    random_picture,
    random_resize,
    random_warp,
)
from reference import WEIGHTED_FILTERS, Gradient, Resize, Rotate

pytestmark = pytest.mark.kernels

SMOOTH_FILTERS = [name for name in WEIGHTED_FILTERS if name != "gaussian"]


def random_step(rng, picture, names):
    options = {"filter": pick(rng, names), **random_edges(rng, picture)}
    if rng.random() < 0.5:
        return random_resize(rng, 20, **options)
    return random_warp(rng, pick(rng, WARPS), picture, **options)


@pytest.mark.parametrize("length", [2, 3])
def test_random_chains(texel, length):
    rng = seeded("chains", length)
    jobs = []
    for _ in range(40):
        picture = random_picture(rng, longest=14)
        steps = [random_step(rng, picture, ["nearest", *SMOOTH_FILTERS]) for _ in range(length)]
        if rng.random() < 0.3:
            steps[-1] = random_gradient(rng, pick(rng, ["magnitude", "xy"]))
        jobs.append(Job(picture, steps))
    check_all(texel, jobs)


def test_alpha_is_carried_along(texel):
    rng = seeded("alpha chains")
    pictures = [alpha_picture(rng, longest=14) for _ in range(16)]
    jobs = [Job(p, [random_step(rng, p, ["linear", "area"]) for _ in range(2)]) for p in pictures]
    check_all(texel, jobs)


def test_missing_samples_are_carried_along(texel):
    samples = noise(seeded(1), "i16", 30, 40) | 1
    samples[8:19, 11:25] = 0
    picture = Picture(samples, nodata=0)
    halve = Resize(20, 15, filter="linear")
    chains = [[halve, Rotate(20.0)], [halve, Gradient()], [Gradient(kind="x"), halve]]
    check_all(texel, (Job(picture, steps) for steps in chains))


def test_each_step_has_its_own_filter_address_and_light(texel):
    picture = random_picture(seeded(2), "u16", 3, (12, 10))
    first = Resize(20, 17, filter="linear", address=("border", "wrap"), border=(900,), linear=True)
    wrap = {"address": ("wrap", "wrap")}
    chains = [[first, Resize(9, 9)], [Resize(9, 9, filter="area"), first], [first, Rotate(10.0)]]
    chains += [[Resize(6, 5, **wrap), Gradient(kind="normal", **wrap)]]
    check_all(texel, (Job(picture, steps) for steps in chains))


def test_chains_that_span_many_bands(texel):
    picture = random_picture(seeded(3), "u8", 1, (300, 420))
    shrink, turn = Resize(130, 170, filter="lanczos3"), Rotate(7.0, filter="linear")
    chains = [[shrink, turn, Gradient()], [turn, shrink], [Gradient(), shrink, Resize(200, 600)]]
    check_all(texel, (Job(picture, steps) for steps in chains))


def test_nothing_is_rounded_between_steps(texel):
    ramp = np.uint8([[0, 1]] * 2)
    got = transform(texel, ramp, "resize -s 8x2 --fit stretch -f linear + gradient --kind x")
    assert np.allclose(got[:, 3:5], 0.25)


def test_a_chain_of_moves_keeps_bits(texel):
    chain = "copy --crop 7x5+1+2 + warp --rotate 90 + copy --flip x + resize -s 200% -f nearest"
    sources = [any_bits(seeded(4), t, 9, 11, 2) for t in ("u8", "i32", "f16", "f32", "f64")]
    outputs = transform_all(texel, [(samples, chain) for samples in sources])
    for samples, got in zip(sources, outputs, strict=True):
        assert_same_bits(got.samples, samples[2:7, 1:8].swapaxes(0, 1).repeat(2, 0).repeat(2, 1))
