"""A GPU decodes to the bytes that the libraries give, and leaves refusing to them.

Each test runs on a real GPU if there is one, and on the mock, which plays the same kernels."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

from batches import visible
from harness import BINARY, HUNG_AFTER_SECONDS
from packed_files import write_damaged, write_pngs, write_tiffs
from pictures import noise, seeded

DETAILS = re.compile(r"texel: (.*): \d+x\d+ on .*; read [\d.]+ ms( on the gpu)?,.*\n")


@pytest.fixture(params=["mock", "gpu"])
def on_both(request, tmp_path):
    """Runs a command over in/ on both devices. Gives the files that the GPU decoded."""
    program = BINARY.with_name("texel_mock_gpu") if request.param == "mock" else BINARY
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    elif not program.is_file():
        pytest.skip("texel_mock_gpu is built only with -DTEXEL_TESTS=ON")
    (tmp_path / "in").mkdir()

    def run(command, inputs=("in",), device="gpu", **environment):
        results = []
        for name in ("cpu", device):
            done = subprocess.run(
                [program, *f"{command} -v --json -d {name}".split(), *inputs, "-o", "out/"],
                cwd=tmp_path,
                env=os.environ | environment,
                capture_output=True,
                text=True,
                timeout=HUNG_AFTER_SECONDS,
            )
            told = [json.loads(line) | {"device": None} for line in done.stdout.splitlines()]
            told.sort(key=json.dumps)
            results.append((done.returncode, told, visible(tmp_path / "out")))
            (tmp_path / "out").rename(tmp_path / f"out-{len(list(tmp_path.iterdir()))}")
        assert results[0] == results[1] and told
        return {path for path, on_gpu in DETAILS.findall(done.stderr) if on_gpu}

    return run


@pytest.mark.parametrize("write", [write_pngs, write_tiffs])
def test_every_layout_is_decoded_there(on_both, tmp_path, write):
    write(tmp_path / "in")
    names = {f"in/{path.name}" for path in (tmp_path / "in").iterdir()}
    assert on_both("copy --format tiff --compress none") == names


def test_damaged_files_get_the_same_answer(on_both, tmp_path):
    count = int(os.environ.get("TEXEL_DAMAGED_FILES", "240"))
    write_damaged(tmp_path / "in", count)
    assert count / 50 < len(on_both("copy --format npy")) < count / 2


def test_the_corpus_gets_the_same_answers(on_both, shared):
    folders = [shared / "corpus" / name for name in ("png", "tiff")]
    assert len(on_both("copy --format tiff", folders)) > 120


def write_batch(folder):
    rng = seeded("batch")
    for number in range(12):
        samples = noise(rng, "u8", 90 + 30 * number, 200, 3) // 32
        Image.fromarray(samples).save(folder / f"{number}.png")
    tifffile.imwrite(
        folder / "pages.tif", noise(rng, "u16", 9, 150, 200) // 999, compression="zlib"
    )
    Image.fromarray(samples).quantize(99).save(folder / "palette.png")
    labels = np.kron(rng.integers(0, 9, (8, 8), "u1"), np.ones((70, 70), "u1"))
    Image.fromarray(labels).save(folder / "labels.png")


@pytest.mark.pipeline
@pytest.mark.parametrize(
    "job",
    [
        "resize -s 30% -j 1",
        "resize -s 250% -j 3",
        "warp --rotate 33 -a wrap -j 3 --format tiff --tile 64",
        "copy --crop 150x50+9+20 --flip x -t f32 --format npy -j 2",
        "copy --range 1%:99% -j 3",
    ],
)
def test_jobs_run_on_what_the_gpu_holds(on_both, tmp_path, job):
    write_batch(tmp_path / "in")
    assert len(on_both(job)) == 15


@pytest.mark.pipeline
@pytest.mark.parametrize("on_both", ["mock"], indirect=True)
def test_pages_wait_for_room_on_a_small_card_or_go_to_the_cpu(on_both, tmp_path):
    write_batch(tmp_path / "in")
    assert 3 < len(on_both("resize -s 50% -j 4", MOCK_GPU_MEMORY="700000")) < 15
    assert not on_both("resize -s 50% -j 4", MOCK_GPU_FAILS="allocate:1")


@pytest.mark.pipeline
@pytest.mark.parametrize("on_both", ["mock"], indirect=True)
@pytest.mark.parametrize("fails", ["decode:1", "decode:3", "run:4", "fetch:2"])
def test_auto_decodes_again_what_a_failing_gpu_held(on_both, tmp_path, fails):
    write_batch(tmp_path / "in")
    assert len(on_both("resize -s 50% -j 3", device="auto", MOCK_GPU_FAILS=fails)) < 15
