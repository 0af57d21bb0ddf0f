"""hw-point and hw-linear.

texture_unit/readings.tsv.xz holds what tex2D<float> returned on an H200 (driver 580, CUDA 13.0)
for the one-channel textures beside it, with a border of zero and integers read as 0..1.
"""

import csv
import lzma
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from jobs import Job, check_all, transform_all
from pictures import Picture, assert_same_bits, noise, pick, seeded
from random_jobs import WARPS, alpha_picture, random_picture, random_resize, random_warp

pytestmark = pytest.mark.kernels

FOLDER = Path(__file__).parent.with_name("texture_unit")
HARDWARE_ADDRESSES = ["clamp", "wrap", "mirror", "border"]


def readings(texture):
    """The rows of one texture, by the options that reproduce them."""
    groups = defaultdict(list)
    with lzma.open(FOLDER / "readings.tsv.xz", "rt") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["texture"] == texture:
                normalized = " --normalized" * int(row["normalized"])
                groups[f"-f {row['filter']} -a {row['address']}{normalized}"].append(row)
    return groups


@pytest.mark.parametrize("texture", sorted(path.name for path in FOLDER.glob("*.tif")))
def test_sample_reproduces_the_recorded_readings(texel, texture):
    groups = readings(texture)
    commands = [
        [f"sample {options}", [f"--at={row['x']},{row['y']}" for row in rows], FOLDER / texture]
        for options, rows in groups.items()
    ]
    got = np.array(texel.script(commands).stdout.split(), np.float32)
    rows = [row for rows in groups.values() for row in rows]
    recorded = np.array([row["value"] for row in rows], np.float32)
    wrong = np.flatnonzero(got != recorded)
    assert not len(wrong), [(rows[n], got[n]) for n in wrong[:5]]


def test_sample_reproduces_the_recorded_edge_cases(texel, tmp_path):
    """Signed types, borders, subnormals, NaN and far points: see texture_unit/record.py."""
    saved = np.load(FOLDER / "edges.npz")
    keys = [key.removesuffix("texture") for key in saved if key.endswith("texture")]
    commands = []
    for n, key in enumerate(keys):
        np.save(tmp_path / f"{n}.npy", saved[key + "texture"])
        np.savetxt(tmp_path / f"{n}.txt", saved[key + "points"], "%.9g")
        commands.append([f"sample -q {key.split('|')[1]} --points {n}.txt {n}.npy"])
    got = np.array(texel.script(commands).stdout.split(), np.float32)
    for key in keys:
        recorded = saved[key + "readings"].ravel()
        mine, got = got[: recorded.size], got[recorded.size :]
        same = (mine.view("u4") == recorded.view("u4")) | (np.isnan(mine) & np.isnan(recorded))
        assert same.all(), key
    assert len(keys) > 70 and not got.size


def test_the_quirk_of_unnormalized_wrap_is_named(texel):
    done = texel("sample --explain -f hw-linear -a wrap --at 20,1", FOLDER / "u8-14x13.tif")
    assert "clamp" in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["hw-point", "hw-linear"])
def test_image_commands_follow_the_model_without_its_quirks(texel, name):
    rng = seeded(name)
    jobs = []
    for type_name in ["u8", "u16", "f16", "f32"] * 20:
        picture = random_picture(rng, type_name, longest=20)
        if type_name == "f16":  # no bits that the blend would cut off, which the reference keeps
            step = np.spacing(abs(picture.samples).max())
            picture.samples[:] = np.rint(picture.samples / step) * step
        options = {"filter": name, "address": tuple(rng.choice(HARDWARE_ADDRESSES, 2))}
        warp = random_warp(rng, pick(rng, WARPS), picture, **options)
        jobs.append(Job(picture, [pick(rng, [warp, random_resize(rng, **options)])]))
    check_all(texel, jobs)


def test_alpha_and_nodata_are_filtered_like_any_sample(texel):
    samples = alpha_picture(seeded(2), "u8", size=(9, 9)).samples
    pictures = [Picture(samples), Picture(samples, alpha=True), Picture(samples, nodata=0)]
    plain, *others = transform_all(texel, [(p, "resize -s 14x14 -f hw-linear") for p in pictures])
    for got in others:
        assert_same_bits(got.samples, plain.samples)


@pytest.mark.parametrize("type_name", ["u32", "i32", "f64"])
def test_types_that_the_hardware_cannot_filter_are_refused(texel, tmp_path, type_name):
    Picture(noise(seeded(1), type_name, 4, 4)).save(tmp_path / "in.tif")
    assert type_name in texel.refuses("resize -s 50% -f hw-linear in.tif -o out.tif")
    assert type_name in texel.refuses("sample --at 1,1 -f hw-linear in.tif")
