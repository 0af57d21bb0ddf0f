"""What the tests of compare share."""

import json
from functools import cache

import numpy as np
from PIL import Image

from harness import ROOT


@cache
def spheres():
    return np.asarray(Image.open(ROOT / "tests" / "images" / "spheres.png").convert("RGB"))


def results(texel, *args, **options):
    done = texel("compare --json", *args, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare(texel, expected, actual, options="", status=None):
    """Compares two arrays, and checks that the exit status follows the verdict."""
    np.save(texel.folder / "expected.npy", expected)
    np.save(texel.folder / "actual.npy", actual)
    done = texel("compare --json expected.npy actual.npy", options, status=status)
    result = json.loads(done.stdout)
    assert done.returncode == {"same": 0, "within": 0, "different": 1}[result["verdict"]]
    return result


def kinds(result):
    return [cause["kind"] for cause in result["causes"]]


def save_trees(folder, pairs):
    """`pairs` has the two images, or None, for each relative name."""
    for name, images in pairs.items():
        for tree, samples in zip(("expected", "actual"), images, strict=True):
            path = folder / tree / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if samples is not None and path.suffix == ".npy":
                np.save(path, samples)
            elif samples is not None:
                Image.fromarray(samples).save(path, compress_level=1)
