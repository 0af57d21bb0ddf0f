"""Five classic ways to misread a CUDA texture, each tried on the CPU and with every binding."""

import numpy as np
import pytest

from harness import Texel
from jobs import Job, check_all, transform_all
from pictures import Picture, any_bits, assert_same_bits, load, noise, seeded
from reference import FILTERS, Resize, Rotate

pytestmark = pytest.mark.kernels


def test_a_two_channel_gradient_survives_a_copy(bound_texel, tmp_path):
    Picture(noise(seeded(1), "u8", 100, 130)).save(tmp_path / "in.tif")
    bound_texel.script([["gradient --kind xy in.tif -o xy.tif"], ["copy xy.tif -o copy.tif"]])
    gradient = load(tmp_path / "xy.tif").samples
    assert (gradient.dtype, gradient.shape) == (np.float32, (100, 130, 2)) and gradient.std() > 10
    assert_same_bits(load(tmp_path / "copy.tif").samples, gradient)


def test_floats_2050_a_side(bound_texel, tmp_path):
    samples = noise(seeded(2), "f32", 2050, 2050)
    Picture(samples).save(tmp_path / "in.tif")
    done = bound_texel.script([["copy in.tif -o out.tif"], ["sample --at 2049.5,0.5 in.tif"]])
    assert_same_bits(load(tmp_path / "out.tif").samples, samples)
    assert np.float32(done.stdout) == samples[0, 2049]


def test_doubles_2048_a_side(bound_texel):
    samples = noise(seeded(3), "f64", 2048, 2048)
    copied, halved = transform_all(
        bound_texel, [(samples, "copy"), (samples, "resize -s 50% -f linear")]
    )
    assert_same_bits(copied.samples, samples)

    def halve_rows(values):
        padded = np.pad(values, [(1, 1), (0, 0)], "edge")
        return (padded[:-3:2] + 3 * padded[1:-2:2] + 3 * padded[2:-1:2] + padded[3::2]) / 8

    assert abs(halved.samples[..., 0] - halve_rows(halve_rows(samples).T).T).max() < 1e-12


def test_grey_1500_wide_survives_a_linear_copy(bound_texel):
    samples = noise(seeded(4), "u8", 37, 1500)
    commands = ["copy -f linear", "copy -f hw-linear", "resize -s 100% -f hw-linear"]
    for got in transform_all(bound_texel, [(samples, command) for command in commands]):
        assert_same_bits(got.samples, samples)


def test_rows_of_56_bytes_match_the_reference(bound_texel):
    picture = Picture(noise(seeded(5), "f32", 13, 14))
    names = [*FILTERS, "hw-point", "hw-linear"]
    steps = [Resize(33, 9, filter=name) for name in names]
    steps += [Rotate(25.0, filter=name) for name in names]
    check_all(bound_texel, (Job(picture, [step]) for step in steps))


def test_rows_of_56_bytes_agree_across_pitches_and_bindings(bound_texel, tmp_path):
    dump = any_bits(seeded(6), "f32", 13, 16)
    dump[:, :14] = noise(seeded(7), "f32", 13, 14)
    Picture(dump[:, :14]).save(tmp_path / "in.tif")
    dump[:, :14].tofile(tmp_path / "56.raw")
    dump.tofile(tmp_path / "64.raw")
    sources = ["in.tif", "--raw 14x13x1:f32:56 56.raw", "--raw 14x13x1:f32:64 64.raw"]
    commands = [f"resize -s 33x9 --fit stretch -f {name}" for name in [*FILTERS, "hw-point"]]
    Texel(tmp_path, ("-d", "cpu")).script(
        [command, f"in.tif -o cpu{n}.npy"] for n, command in enumerate(commands)
    )
    runs = [(n, k) for n in range(len(commands)) for k in range(len(sources))]
    bound_texel.script([commands[n], sources[k], f"-o {n}-{k}.npy"] for n, k in runs)
    for n, k in runs:
        got, expected = np.load(tmp_path / f"{n}-{k}.npy"), np.load(tmp_path / f"cpu{n}.npy")
        assert_same_bits(got, expected, f"{commands[n]} {sources[k]}")
