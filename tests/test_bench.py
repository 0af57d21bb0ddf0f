"""The benchmarks run, and see a wrong output."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from harness import ROOT


def prepare(binary, folder, substitution):
    """Makes a folder of images, and a texel whose arguments go through a bash substitution."""
    (folder / "images").mkdir()
    grain = np.random.default_rng(0).integers(64, 192, (300, 300, 3), np.uint8)
    Image.fromarray(grain).save(folder / "images" / "grain.png")
    program = folder / "texel"
    program.write_text(f'#!/bin/bash\nexec {shlex.quote(str(binary))} "${{@/{substitution}}}"\n')
    program.chmod(0o755)
    return program


@pytest.mark.parametrize(("filter_name", "status"), [("lanczos3", 0), ("linear", 1)])
def test_the_benchmark_judges_outputs(binary, tmp_path, filter_name, status):
    program = prepare(binary, tmp_path, f"lanczos3/{filter_name}")
    options = "images --only small --repeats 1 --peers pillow --work . --json out.json --texel"
    command = [sys.executable, ROOT / "bench" / "run.py", *options.split(), program]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == status
    ours, theirs = map(json.loads, (tmp_path / "out.json").read_text().splitlines())
    assert bool(ours["fault"]) == bool(status) and not theirs["fault"]
    assert theirs["size_over_zlib"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("flip", "status"), [("x", 0), ("y", 1)])
def test_the_sweep_counts_only_peers_that_agree(binary, tmp_path, flip, status):
    program = prepare(binary, tmp_path, f"#x/{flip}")
    options = "images --only flip-x/u8x1$ --repeats 1 --peers pillow --work . --json out.json"
    command = [sys.executable, ROOT / "bench" / "sweep.py", *options.split(), "--texel", program]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == status
    result = json.loads((tmp_path / "out.json").read_text())
    assert (result["ratio"] is None) == ("pillow" in result["left_out"]) == bool(status)
