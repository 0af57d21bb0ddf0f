"""Images larger than the memory budget."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from harness import tree
from pictures import Picture, noise, seeded

pytestmark = pytest.mark.pipeline

BUDGET = "--memory 4M"
COMMANDS = [
    "warp --rotate 90",
    "warp --rotate 40 -f linear",
    "warp --affine 0.05,0.02,0,-0.02,0.05,30 -s 90x70 -f linear -a mirror",
    "resize -s 30% -f linear -a wrap",
    "resize -s 3x2 -f area",
    "copy --flip y",
    "copy --crop 500x5000-100-1000 -a wrap",
    "gradient --kind x -a wrap + resize -s 10% -f area",
    "resize -s 90% -f nearest + warp --rotate 100 -f nearest",
    "copy --range 1%:99%",
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A folder with one image of 8 MB, as a stream and as tiles."""
    folder = tmp_path_factory.mktemp("sources")
    picture = Picture(np.tile(noise(seeded(1), "u16", 199, 2000), (10, 1)))
    picture.save(folder / "stream.png")
    picture.save(folder / "tiles.tif", tile=(128, 128))
    return folder


@pytest.mark.parametrize(
    ("command", "name"),
    [(command, "stream.png") for command in COMMANDS] + [(c, "tiles.tif") for c in COMMANDS[:2]],
)
def test_a_small_budget_gives_the_same_bytes_and_leaves_nothing(
    texel, tmp_path, sources, command, name
):
    texel(command, sources / name, "-o roomy.npy")
    texel(command, sources / name, "-o tight.npy", BUDGET)
    files = tree(tmp_path)
    assert list(files) == ["roomy.npy", "tight.npy"]
    assert len(set(files.values())) == 1


def test_what_spills_goes_to_the_temporary_folder(texel, tmp_path, sources):
    command = "warp --rotate 90", sources / "stream.png", "-o out.npy", BUDGET, "--temp scratch"
    done = texel(*command, status=None)
    assert done.returncode in (1, 2) and "scratch" in done.stderr and not tree(tmp_path)
    (tmp_path / "scratch").mkdir()
    texel(*command)
    assert list(tree(tmp_path)) == ["out.npy"]


def test_a_budget_too_small_for_a_row_is_refused_with_the_amount_needed(texel, tmp_path):
    Picture(np.zeros((4, 500_000), np.float32)).save(tmp_path / "in.npy")
    message = texel.refuses("resize -s 50% --memory 1M in.npy -o out.npy")
    needed = re.search(r"--memory (\d+[KMG])", message)
    assert needed, message
    texel("resize -s 50% in.npy -o out.npy --memory", needed[1])


@pytest.mark.pipeline
@pytest.mark.parametrize("name, options", [("in.png", {}), ("in.tif", {"compression": "zlib"})])
def test_several_threads_spill_at_once(texel, tmp_path, name, options):
    y, x = np.mgrid[:4096, :4096].astype("u2")
    samples = np.dstack([x, y, x // 16, y // 16]).astype("u1")
    Picture(samples, alpha=True).save(tmp_path / name, **options)
    threads, spilled = 0, False
    with texel.start("warp --rotate 90 -d cpu -j 3 --memory 36M", name, "-o out.npy") as run:
        process = Path(f"/proc/{run.pid}")
        while run.poll() is None:
            with suppress(OSError):
                threads = max(threads, len(os.listdir(process / "task")))
                spilled |= any(
                    "(deleted)" in os.readlink(fd) and ".texel-" in os.readlink(fd)
                    for fd in process.glob("fd/*")
                )
            time.sleep(0.001)
    assert run.returncode == 0 and threads >= 3 and spilled
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.rot90(samples, -1))
