"""Choosing, sharing and losing GPUs, with the stand-in of mock_gpu.c."""

import os
import subprocess

import numpy as np
import pytest
import tifffile

from batches import visible
from harness import BINARY

pytestmark = pytest.mark.pipeline

MOCK = BINARY.with_name("texel_mock_gpu")
JOBS = [
    "resize -s 300% --format png",
    "resize -s 40% --compress deflate",
    "warp --rotate 20 --compress deflate --tile 128",
    "warp --rotate 60 --format png",
    "gradient --format npy",
]


@pytest.fixture
def mock(tmp_path):
    if not MOCK.is_file():
        pytest.skip("texel_mock_gpu is built only with -DTEXEL_TESTS=ON")
    (tmp_path / "in").mkdir()
    rng = np.random.default_rng(5)
    for n in range(6):
        samples = rng.integers(0, 8, (600, 700, 3), np.uint8).cumsum(1, dtype=np.uint8)
        tifffile.imwrite(tmp_path / f"in/{n}.tif", samples, tile=(64, 64), compression="zlib")

    def run(command, output, fails=None):
        environment = os.environ | ({"MOCK_GPU_FAILS": fails} if fails else {})
        arguments = [MOCK, *command.split(), "-j", "3", "in", "-o", output]
        return subprocess.run(
            arguments, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return run


@pytest.mark.parametrize("job", JOBS)
def test_a_gpu_gives_the_same_files(mock, tmp_path, job):
    assert mock(f"{job} -d cpu", "cpu").returncode == 0
    done = mock(f"{job} -d gpu --json", "gpu")
    assert done.returncode == 0 and done.stdout.count('"device": "gpu"') == 6
    assert visible(tmp_path / "gpu") == visible(tmp_path / "cpu")


def test_auto_uses_every_gpu(mock):
    told = mock("warp --rotate 9 -f lanczos3 -s 3000x900 -a wrap -v", "out").stderr
    assert "gpu:0" in told and "gpu:1" in told


@pytest.mark.parametrize("fails", ["open:1", "open:2", "run:1", "run:2", "fetch:1", "fetch:3"])
@pytest.mark.parametrize("job", [JOBS[0], "resize -s 300% --format npy"])
def test_auto_moves_to_the_cpu_with_one_notice(mock, tmp_path, job, fails):
    mock(f"{job} -d cpu", "cpu")
    done = mock(job, "auto", fails)
    assert done.returncode == 0
    assert done.stderr.count("\n") == 1 and "the CPU takes over" in done.stderr
    assert visible(tmp_path / "auto") == visible(tmp_path / "cpu")


@pytest.mark.parametrize("fails", ["open:1", "run:1", "fetch:1"])
def test_a_gpu_that_was_asked_for_never_falls_back(mock, tmp_path, fails):
    done = mock(f"{JOBS[0]} -d gpu", "out", fails)
    assert done.returncode == 1 and "injected" in done.stderr and not visible(tmp_path / "out")


@pytest.mark.parametrize("broken", [0, 1])
def test_one_unusable_gpu_leaves_the_other(mock, broken):
    for device in ("auto", "gpu"):
        done = mock(f"resize -s 300% --format png -v -d {device}", device, f"gpu:{broken}")
        assert done.returncode == 0, done.stderr
        assert f"on gpu:{1 - broken}" in done.stderr and f"on gpu:{broken}" not in done.stderr
    assert "too old" in mock(f"copy -d gpu:{broken}", "named", f"gpu:{broken}").stderr
