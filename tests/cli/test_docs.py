"""The commands in the docs and in --help work as they stand."""

import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import HUNG_AFTER_SECONDS, ROOT
from pictures import UTM_SCALE, Picture, geo_tags, load, noise, seeded

RECIPES = (ROOT / "docs/recipes.md").read_text()
SPHERES = ROOT / "tests/images/spheres.png"
LABELS = [0, 3, 7]


def waves(height, width):
    """Seamless, from 0 to 1."""
    y, x = np.mgrid[:height, :width]
    return (2 + np.sin(8 * np.pi * x / width) + np.cos(6 * np.pi * y / height)) / 4


@pytest.fixture(scope="module")
def props(tmp_path_factory):
    """Every file that a recipe or an example names."""
    folder, rng = tmp_path_factory.mktemp("props"), seeded("props")
    photo = load(SPHERES).samples[::4, ::4]
    for name in ["photos", "scans", "frames", "expected", "actual", "masks", "stacks"]:
        (folder / name).mkdir()
    for name in ["photo", "in", "other", "tile", "expected", "actual", "photos/a", "expected/a"]:
        Picture(photo).save(folder / f"{name}.png")
    for name in ["scan", "page", "scans/a", "frames/a"]:
        Picture(photo).save(folder / f"{name}.tif")
    Picture(photo | 1).save(folder / "actual/a.png")
    labels = np.uint8(LABELS)[rng.integers(3, size=(600, 900))]
    Picture(labels).save(folder / "masks/a.png")
    for name, peak in {"stack.tif": 900, "stacks/bright.tif": 4000, "stacks/dim.tif": 1000}.items():
        stack = rng.integers(peak, size=(5, 16, 16), dtype=np.uint16)
        tifffile.imwrite(folder / name, stack, imagej=True, metadata={"axes": "ZYX"})
    heights = np.tile(np.arange(20, dtype=np.float32) * 30, (20, 1))
    heights[5, 5] = -9999
    Picture(heights, nodata=-9999, tags=geo_tags((30, 30))).save(folder / "dem.tif")
    Picture(np.uint8(255 * waves(48, 64))).save(folder / "height.png")
    np.save(folder / "lens.npy", np.float32(np.mgrid[:8, :8].T + 0.5))
    expected = np.float32(waves(300, 400) + 0.1 * noise(rng, "f32", 300, 400))
    np.save(folder / "expected.npy", expected)
    pitched = np.pad(expected, ((0, 0), (0, 112)))
    pitched.tofile(folder / "pitched.bin")
    pitched.ravel()[: expected.size].tofile(folder / "dump.bin")
    noise(rng, "u8", 480, 2560).tofile(folder / "frame.bin")
    (folder / "jobs.txt").write_text("copy photo.png -o photo.tif\n")
    return folder


@pytest.fixture
def desk(props, tmp_path):
    return shutil.copytree(props, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def follow(binary, desk):
    """Runs the shell blocks of the recipe with this title, and gives what they print."""

    def run(title):
        section = RECIPES.split(f"\n## {title}\n")[1].split("\n## ")[0]
        script = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
        path = f"{binary.parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=desk,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=HUNG_AFTER_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def check_previews(desk, _):
    bright, dim = (load(desk / f"previews/{name}.png").samples for name in ("bright", "dim"))
    assert bright.shape == (16, 16, 1) and bright.max() == 255 and 0 < dim.max() < 64


def check_masks(desk, _):
    mask = load(desk / "small/masks/a.png").samples
    assert mask.shape == (256, 256, 1) and np.unique(mask).tolist() == LABELS
    assert Image.open(desk / "small/photos/a.png").size == (256, 256)
    matrix = json.loads((desk / "geometry.jsonl").read_text())["matrix"]
    assert np.dot(matrix, [60, 40, 1]) == pytest.approx([128, 128, 1])


def check_slope(desk, _):
    slope = load(desk / "slope.tif")
    assert np.argwhere(slope.missing()).tolist() == [[5, 5, 0]]
    assert slope.samples[~slope.missing()] == pytest.approx(
        np.degrees(np.arctan(UTM_SCALE)), abs=1e-3
    )
    assert Image.open(desk / "slope.png").mode == "RGB" and (desk / "relief.png").exists()


def check_normals(desk, _):
    normals = load(desk / "normal.png").samples.astype(int)
    assert normals.shape == (24, 32, 3) and np.ptp(normals[..., 0]) > 100
    assert abs(normals - np.roll(normals, (8, 8), (0, 1))).max() <= 1  # the waves' period


def check_dump(desk, printed):
    assert "2048" in printed
    assert (
        np.float32(printed.split()[-3:]).tolist() == np.load(desk / "expected.npy")[1, :3].tolist()
    )


def check_renders(desk, _):
    assert 'failures="0"' in (desk / "results.xml").read_text()
    assert "<html" in (desk / "report.html").read_text()


CHECKS = {
    "Microscope stacks to comparable previews": check_previews,
    "Photographs and label masks to one size": check_masks,
    "An elevation model to slope": check_slope,
    "A seamless texture to a normal map": check_normals,
    "A raw dump to its cause": check_dump,
    "Render folders in CI": check_renders,
}


@pytest.mark.parametrize(
    "title", [part.split("\n")[0] for part in RECIPES.split("\n## ") if "```sh" in part]
)
def test_a_recipe(desk, follow, title):
    CHECKS[title](desk, follow(title))


def test_the_table_of_other_tools(texel, desk):
    commands = re.findall(r"\| `texel (.*?)` \|", RECIPES)
    assert len(commands) > 10
    for command in commands:
        texel(command)


def test_the_examples_in_the_readme(texel, desk):
    commands = re.findall(r"^    texel (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert commands
    for command in commands:
        texel(command)


def test_the_examples_in_help(texel, desk):
    def examples(*command):
        return re.findall(r"^  texel (.*)", texel(*command, "--help").stdout, re.MULTILINE)

    commands = [example for first in examples() for example in examples(first.split()[0])]
    assert len(commands) > 20
    for command in commands:
        dump = (
            np.zeros((13, 16), np.float32) if "14x13" in command else np.load(desk / "expected.npy")
        )
        dump.tofile(desk / "dump.bin")
        # The check of all devices is slow, and has its own test, as the GPU has.
        if not {"--check", "gpu"} & set(shlex.split(command)):
            texel(command)


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            heading = rf"(?im)^#+ {anchor.replace('-', '[- ]')}$"
            if not target.exists() or (anchor and not re.search(heading, target.read_text())):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken
