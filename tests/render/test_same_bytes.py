"""Vector width, threads, memory budget, device and binding never change a byte of a file."""

import numpy as np
import pytest

from harness import TYPES, Texel, tree
from jobs import Job
from pictures import Picture, noise, pick, seeded
from random_jobs import (
    HOLES,
    WARPS,
    alpha_picture,
    holed_picture,
    random_edges,
    random_gradient,
    random_picture,
    random_resize,
    random_warp,
)
from reference import FILTERS, KINDS

pytestmark = pytest.mark.kernels


def small_commands(folder):
    """Every kernel, at sizes that leave part of a vector over."""
    rng = seeded("same bytes")
    makers = [lambda t=t: random_picture(rng, t, longest=70) for t in TYPES]
    makers += [lambda holes=holes: holed_picture(rng, holes) for holes in HOLES]
    makers += [lambda: alpha_picture(rng)] * 2
    jobs = []
    for make in makers:
        for name in FILTERS:
            picture = make()
            options = {"filter": name, **random_edges(rng, picture)}
            options["linear"] = (
                picture.samples.dtype in (np.uint8, np.uint16) and rng.random() < 0.3
            )
            jobs.append(Job(picture, [random_resize(rng, 70, **options)]))
            jobs.append(Job(picture, [random_warp(rng, pick(rng, WARPS), picture, **options)]))
    for kind in KINDS * 4:
        picture = holed_picture(rng, pick(rng, HOLES), channels=pick(rng, [1, 3]))
        jobs.append(Job(picture, [random_gradient(rng, kind)]))
    for n, job in enumerate(jobs):
        job.picture.save(folder / f"{n}.tif")
        job.save_maps(folder)
    return [(job.command(), f"{n}.tif", f"{n}.tif") for n, job in enumerate(jobs)]


def large_commands(folder):
    """Every path through the pipeline, with enough rows for many bands and chunks."""
    rng = seeded("same large bytes")
    y, x = np.mgrid[:900, :701]
    waves = 100 + 60 * np.sin(x / 31) * np.cos(y / 47)
    photo = (waves[..., None] + noise(rng, "u8", *waves.shape, 3) // 16).astype(np.uint8)
    Picture(photo).save(folder / "photo.png")
    Picture(photo.astype("u2") * 257).save(folder / "tiles.tif", tile=(64, 64), compression="zlib")
    Picture(waves.astype(np.float32)).save(folder / "strips.tif", rowsperstrip=7)
    return [
        ("copy", "photo.png", "copy.png"),
        ("copy --flip y --compress lzw", "photo.png", "flipped.tif"),
        ("resize -s 37% -f lanczos3 -a wrap", "photo.png", "wrapped.png"),
        ("resize -s 130% -f linear", "strips.tif", "larger.npy"),
        ("resize -s 50% --pyramid", "tiles.tif", "pyramid.tif"),
        ("warp --rotate 33 -f linear", "photo.png", "turned.png"),
        ("warp --perspective 1,0.2,0,0,1,0,0,0.002,1 -f linear", "strips.tif", "leaning.tif"),
        ("gradient --compress deflate", "strips.tif", "edges.tif"),
        ("resize -s 40% + warp --rotate 5 + gradient --kind normal", "tiles.tif", "chain.png"),
        ("copy --range 2%:98% --colormap magma", "strips.tif", "mapped.png"),
    ]


class Workload:
    """Commands, and what they give with the plainest settings."""

    def __init__(self, folder, make_commands):
        self.folder, self.commands = folder, make_commands(folder)
        self.plain = self.outputs(Texel(folder, ("-d", "cpu")), "-j 1")

    def outputs(self, texel, options, env=None):
        out = texel.folder / "out"
        out.mkdir()
        lines = [(c, options, source, "-o", out / name) for c, source, name in self.commands]
        Texel(self.folder, texel.device_options).script(lines, env=env)
        return tree(out)

    def check(self, texel, options="", env=None):
        got = self.outputs(texel, options, env)
        assert [c for c in self.commands if got[c[2]] != self.plain[c[2]]] == []


@pytest.fixture(scope="module")
def small(binary, tmp_path_factory):
    return Workload(tmp_path_factory.mktemp("small"), small_commands)


@pytest.fixture(scope="module")
def large(binary, tmp_path_factory):
    return Workload(tmp_path_factory.mktemp("large"), large_commands)


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512"])
def test_every_vector_width(binary, tmp_path, request, isa, size):
    cpu = Texel(tmp_path, ("-d", "cpu"))
    np.save(tmp_path / "dot.npy", np.zeros((2, 2), np.uint8))
    done = cpu("resize -v -s 50% dot.npy -o dot.png", status=None, env={"TEXEL_ISA": isa})
    if done.returncode == 2:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0 and isa in done.stderr
    request.getfixturevalue(size).check(cpu, env={"TEXEL_ISA": isa})


@pytest.mark.pipeline
@pytest.mark.parametrize("options", ["-j 2", "-j 7", "-j 1 --memory 4M", "-j 4 --memory 6M"])
def test_every_thread_count_and_memory_budget(texel, large, options):
    large.check(texel, options)


@pytest.mark.parametrize("binding", ["array", "pitch", "linear"])
def test_the_gpu_with_every_binding(gpu, tmp_path, small, large, binding):
    for name, workload in {"small": small, "large": large}.items():
        (tmp_path / name).mkdir()
        workload.check(Texel(tmp_path / name, ("-d", "gpu", "--bind", binding)))


def test_devices_check_passes(texel):
    assert "cpu" in texel("devices").stdout.lower()
    done = texel("devices --check")
    assert done.stdout and not done.stderr
