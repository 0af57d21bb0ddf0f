#!/usr/bin/env python3
"""Plants mistakes of random strength in images, and counts how often compare names them first."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from compare_mistakes import MISTAKES, Planted, Samples, add_noise, plant

HERE = Path(__file__).parent
SIDES = (160, 900)


def load_images(folders: list[Path]) -> dict[str, Samples]:
    images = {}
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        try:
            image = Image.open(path)
            deep = image.mode.startswith("I;16") or image.mode in ("F", "L")
            samples = np.atleast_3d(np.asarray(image if deep else image.convert("RGB")))
        except OSError:
            continue
        if min(samples.shape[:2]) >= SIDES[0]:
            images[path.name] = samples.astype(samples.dtype.newbyteorder("="))
    return images


def cut(image: Samples, random: np.random.Generator, shape: Samples | None = None) -> Samples:
    """A part that is not blank, since in a blank one most mistakes change nothing."""
    shape = np.minimum(random.integers(*SIDES, 2), image.shape[:2]) if shape is None else shape
    for _ in range(50):
        y, x = random.integers(np.subtract(image.shape[:2], shape) + 1)
        part = image[y : y + shape[0], x : x + shape[1]]
        if (part[1:] != part[:-1]).mean() > 0.01 and (part[:, 1:] != part[:, :-1]).mean() > 0.01:
            break
    return part


def unrelated(first: Samples, second: Samples, random: np.random.Generator) -> Planted:
    shape = np.minimum(random.integers(*SIDES, 2), np.minimum(first.shape[:2], second.shape[:2]))
    expected, actual = cut(first, random, shape), cut(second, random, shape)
    return Planted(expected, np.broadcast_to(actual[..., : expected.shape[2]], expected.shape))


def cases(
    images: dict[str, Samples], kind: str, count: int, noise: float, seed: int
) -> Iterator[tuple[str, Planted]]:
    random = np.random.default_rng([seed, *kind.encode()])
    names = list(images)
    for _ in range(50 * count):
        name, other = (str(n) for n in random.choice(names, 2, replace=len(names) < 2))
        planted: Planted | None
        if kind == "unrelated":
            planted = unrelated(images[name], images[other], random) if name != other else None
        elif kind == "noise":
            part = cut(images[name], random)
            share = 10 ** random.uniform(-2.3, -0.3)
            planted = Planted(part, add_noise(part, share * part.std(), random))
        else:
            planted = plant(kind, cut(images[name], random), random, noise)
        if planted and not np.array_equal(planted.expected, planted.actual):
            yield name, planted
            count -= 1
        if not count:
            return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, nargs="+", help="folders of PNG, TIFF or JPEG")
    parser.add_argument("--texel", default=HERE.parent / "build" / "texel")
    parser.add_argument("--count", type=int, default=40, help="pairs of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--noise", type=float, default=0, help="added noise, as a share of the mistake's RMSE"
    )
    parser.add_argument("--kinds", nargs="+", default=[*MISTAKES, "unrelated", "noise"])
    options = parser.parse_args()
    images = load_images(options.images)
    right, total, worst_shift = Counter[str](), Counter[str](), 0.0
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "expected.npy"), Path(folder, "actual.npy")]
        for kind in options.kinds:
            for name, planted in cases(images, kind, options.count, options.noise, options.seed):
                np.save(paths[0], planted.expected)
                np.save(paths[1], planted.actual)
                command = [options.texel, "compare", "--json", *paths]
                causes = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)[
                    "causes"
                ]
                named = [cause["kind"] for cause in causes]
                hit = named[:1] == ([kind] if kind in MISTAKES else [])
                if hit and kind == "shift":
                    error = max(abs(causes[0][key] - planted.truth[key]) for key in ("dx", "dy"))
                    worst_shift = max(worst_shift, error)
                    hit = error <= 0.05
                right[kind] += hit
                total[kind] += 1
                if not hit:
                    said = [cause["text"] for cause in causes]
                    print(f"  {kind} in {name} {planted.truth}: {named} {said}", file=sys.stderr)
            print(f"{kind:14} {right[kind]:4} of {total[kind]:4}", flush=True)
    hits, planted_count = (sum(tally[kind] for kind in MISTAKES) for tally in (right, total))
    false, others = (
        total.total() - right.total() - planted_count + hits,
        total.total() - planted_count,
    )
    print(f"first cause right: {hits} of {planted_count}; worst shift: {worst_shift:.3f} texel off")
    print(f"false causes: {false} of {others}")
    return int(hits < 0.95 * planted_count or false > 0.02 * others)


if __name__ == "__main__":
    sys.exit(main())
