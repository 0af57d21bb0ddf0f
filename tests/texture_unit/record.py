"""Records what this machine's GPU returns at the edges of the texture unit's behaviour.

    record.py TEXEL OUTPUT.npz [POINTS]

Prints how many fraction bits of a normalized coordinate the GPU keeps, by the texture's size, and
saves textures, points and readings for test_texture_unit.py.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


class Gpu:
    """One `texel run`, so that CUDA starts once."""

    def __init__(self, texel, folder):
        self.folder = Path(folder)
        self.process = subprocess.Popen(
            [texel, "run", "-q", "-d", "gpu", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def sample(self, texture, points, options):
        image, listing = self.folder / "texture.npy", self.folder / "points.txt"
        np.save(image, texture)
        np.savetxt(listing, points, "%.9g")
        self.process.stdin.write(f"sample {options} --points {listing} {image}\n")
        self.process.stdin.flush()
        return np.array([self.process.stdout.readline().split() for _ in points], np.float32)


def fraction_bits(gpu, rng, width, height, axis):
    """Stripes across `axis` turn a reading into the position in 256ths, whose source shows."""
    side = (width, height)[axis]
    stripes = (np.arange(side) % 2 * 256).astype("u2")
    texture = np.broadcast_to(stripes[:, None] if axis else stripes, (height, width))
    points = rng.uniform(0.01, 0.24, (400, 2)).astype("f4")
    seen = np.rint(gpu.sample(texture, points, "-f hw-linear --normalized")[:, 0] * 65535)
    fitting = []
    for bits in range(18, 27):
        x = np.floor(points[:, axis].astype(float) * 2**bits) / 2**bits * side
        position = np.floor((x - 0.5) * 256 + 0.5).clip(0) % 512
        if (np.minimum(position, 512 - position) == seen).all():
            fitting.append(bits)
    return fitting


def report_fraction_bits(gpu, rng):
    for axis, most in ((0, 17), (1, 16)):
        for power in range(12, most + 1):
            sides = [2**power - 3, 2**power, 2**power + 1, 2**power + 5, 3 * 2 ** (power - 1) + 7]
            for side in (side for side in sides if side <= 2**most):
                shape = (3, side) if axis else (side, 3)
                print("xy"[axis], *shape, fraction_bits(gpu, rng, *shape, axis))
    for width, height in ((100003, 201), (20011, 1001), (1001, 20011), (8200, 4099)):
        print("xy", width, height, *(fraction_bits(gpu, rng, width, height, a) for a in (0, 1)))


def noise(rng, dtype, channels=1):
    shape = (13, 14, channels)
    if np.dtype(dtype).kind == "f":
        return rng.uniform(-1, 1, shape).astype(dtype)
    limits = np.iinfo(dtype)
    texture = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    texture[:3, :3], texture[:3, 3:6] = limits.min, limits.max
    return texture


def cases(rng, count):
    """Yields a name, a texture, points and options."""

    def near():
        return (rng.uniform(-1.5, 15, (count, 2))).astype("f4")

    for dtype in ("u1", "u2", "i1", "i2", "f2", "f4"):
        for name in ("hw-point", "hw-linear"):
            for channels in (1, 2, 4):
                texture = noise(rng, dtype, channels)
                yield f"{dtype} x{channels}", texture, near(), f"-f {name}"
            borders = "0.3,-0.7,1e-6,3000.7" if dtype[0] == "f" else "100,37.4,-20.6,70000"
            texture = noise(rng, dtype, 4)
            yield f"{dtype} border", texture, near(), f"-f {name} -a border --border {borders}"

    for dtype, name in ((d, n) for d in ("f2", "f4") for n in ("hw-point", "hw-linear")):
        limits = np.finfo(dtype)
        spread = noise(rng, dtype) * np.exp2(rng.integers(-12, 12, (13, 14, 1))).astype(dtype)
        yield f"{dtype} spread", spread, near(), f"-f {name}"
        yield f"{dtype} tiny", noise(rng, dtype) * limits.tiny * 3, near(), f"-f {name}"
        yield f"{dtype} huge", noise(rng, dtype) * limits.max, near(), f"-f {name}"
        special = rng.choice([np.nan, np.inf, -np.inf, 0, *[-0.0] * 6, 1, -2], (13, 14, 1))
        on_grid = np.where(rng.random((count, 2)) < 0.5, np.floor(near()) + 0.5, near())
        yield f"{dtype} special", special.astype(dtype), on_grid.astype("f4"), f"-f {name}"

    far = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e9, -1e9, 70000.3, -70000.3, 1e-40, -1e-40]
    far += [-1e-9, 0.37, 1, 17.3, -300.77, 4194304.5, 8388609]
    points = np.array([(x, y) for x in far for y in far], "f4")
    for address in ("clamp", "wrap", "mirror", "border"):
        for options in ("hw-point", "hw-linear", "hw-point --normalized", "hw-linear --normalized"):
            yield "far points", noise(rng, "u2"), points, f"-a {address} -f {options}"


def main():
    rng, saved = np.random.default_rng(1), {}
    with tempfile.TemporaryDirectory() as folder:
        gpu = Gpu(sys.argv[1], folder)
        report_fraction_bits(gpu, rng)
        count = int(sys.argv[3]) if len(sys.argv) > 3 else 200
        for name, texture, points, options in cases(rng, count):
            key = f"{name}|{options}|"
            saved[key + "texture"], saved[key + "points"] = texture, points
            saved[key + "readings"] = gpu.sample(texture, points, options)
        gpu.process.communicate()
    np.savez_compressed(sys.argv[2], **saved)


if __name__ == "__main__":
    main()
