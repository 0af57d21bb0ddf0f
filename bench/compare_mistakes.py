"""Each mistake that compare knows, made with NumPy and SciPy. The tests use these too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

Samples = NDArray[Any]  # height x width x channels
T = TypeVar("T")


@dataclass
class Planted:
    expected: Samples
    actual: Samples
    truth: dict[str, Any] = field(default_factory=dict)


def pick(random: Generator, choices: Sequence[T]) -> T:
    return choices[int(random.integers(len(choices)))]


def stored(values: Samples, like: Samples) -> Samples:
    if like.dtype.kind != "f":
        values = np.clip(np.rint(values), 0, np.iinfo(like.dtype).max)
    return values.astype(like.dtype)


def full_scale(image: Samples) -> float:
    return float(image.max() if image.dtype.kind == "f" else np.iinfo(image.dtype).max)


def add_noise(image: Samples, sigma: float, random: Generator) -> Samples:
    return stored(image + random.normal(0, sigma, image.shape), image)


def each_channel(image: Samples, change: Callable[[Samples], Samples]) -> Samples:
    return stored(np.dstack([change(plane) for plane in np.moveaxis(image, 2, 0) * 1.0]), image)


def constant(image: Samples, random: Generator) -> Planted:
    value = pick(random, [0, random.uniform(0, float(image.max()))])
    return Planted(image, stored(np.full(image.shape, value), image))


def shift(image: Samples, random: Generator) -> Planted:
    size = pick(random, [0.5, 1, 3, 20])
    dx, dy = random.uniform(0.2, 1, 2) * size * random.choice([-1, 1], 2)
    dx, dy = pick(random, [(dx, dy), (dx, 0), (0.5, 0.5), (-0.5, -0.5), (np.ceil(dx), round(dy))])
    order, mode = pick(random, [1, 3]), pick(random, ["nearest", "constant", "grid-wrap"])
    actual = each_channel(image, lambda p: ndimage.shift(p, (dy, dx), order=order, mode=mode))
    return Planted(image, actual, {"dx": dx, "dy": dy, "order": order, "mode": mode})


def scale(image: Samples, random: Generator) -> Planted:
    """The edges move by `spread` texels, as when an enlargement aligns the corners."""
    size = np.array(image.shape[:2])
    spread = pick(random, [-1, 1]) * random.uniform(0.25, 4)
    factor, order = 1 + 2 * spread / size, pick(random, [1, 3])
    offset = (1 - factor) * (size - 1) / 2 * pick(random, [1, 1, 0])
    actual = each_channel(
        image,
        lambda p: ndimage.affine_transform(p, np.diag(factor), offset, order=order, mode="nearest"),
    )
    return Planted(image, actual, {"spread": spread, "order": order, "offset": offset})


def pitch(image: Samples, random: Generator) -> Planted:
    height, row = len(image), image[0].size
    aligned = (row // (256 // image.itemsize) + 1) * (256 // image.itemsize)
    padded = pick(random, [aligned, row + image.shape[2] * int(random.integers(1, 130))])
    written, read = pick(random, [(padded, row), (padded, row), (row, padded)])
    memory = np.zeros((height + 1) * padded, image.dtype)
    if random.random() < 0.3:
        memory[:] = random.uniform(0, full_scale(image), memory.size)
    memory[: height * written].reshape(height, written)[:, :row] = image.reshape(height, row)
    actual = memory[: height * read].reshape(height, read)[:, :row].reshape(image.shape)
    truth = {"pitch": written * image.itemsize, "read_pitch": read * image.itemsize}
    return Planted(image, actual, truth)


def flip(image: Samples, random: Generator) -> Planted:
    turned = {
        "x": image[:, ::-1],
        "y": image[::-1],
        "xy": image[::-1, ::-1],
        "transpose": image.swapaxes(0, 1),
        "clockwise": np.rot90(image, -1),
        "anticlockwise": np.rot90(image),
    }
    axis = pick(random, list(turned))
    return Planted(image, turned[axis], {"axis": axis})


def channels(image: Samples, random: Generator) -> Planted | None:
    order = pick(random, [[2, 1, 0], [2, 1, 0], [1, 2, 0], [0, 2, 1]])
    return Planted(image, image[..., order], {"order": order}) if image.shape[2] == 3 else None


def planar(image: Samples, random: Generator) -> Planted:
    if random.random() < 0.5:
        return Planted(image, np.moveaxis(image, 2, 0).reshape(image.shape), {"axes": "chw"})
    planes = image.reshape(image.shape[2], *image.shape[:2])
    return Planted(image, np.moveaxis(planes, 0, 2), {"axes": "hwc"})


def byte_order(image: Samples, random: Generator) -> Planted:
    return Planted(image, image.byteswap(), {"bytes": image.itemsize})


def gain(image: Samples, random: Generator) -> Planted:
    factor = random.uniform(1.03, 2) ** pick(random, [-1, -1, 0.5])
    offset = random.uniform(0.05, 0.4) * pick(random, [-1, 1]) * float(image.std())
    factor, offset = pick(random, [(factor, 0), (factor, offset), (1, offset)])
    return Planted(
        image, stored(image * 1.0 * factor + offset, image), {"gain": factor, "offset": offset}
    )


def gamma(image: Samples, random: Generator) -> Planted:
    power, full = random.uniform(1.15, 2.4) ** pick(random, [-1, 1]), full_scale(image)
    return Planted(image, stored(full * (image.clip(0) / full) ** power, image), {"gamma": power})


def rounding(image: Samples, random: Generator) -> Planted:
    if image.dtype.kind == "f" and random.random() < 0.5:
        return Planted(image, image.astype(np.float16).astype(image.dtype), {"mode": "f16"})
    if image.dtype.kind != "f" and random.random() < 0.4:
        exact = ndimage.uniform_filter(image * 1.0, (2, 3, 1)).round(6)
        return Planted(stored(exact, image), exact.astype(image.dtype), {"mode": "down", "step": 1})
    step, mode = pick(random, [2, 4, 8, 16, 17, 32]), pick(random, ["down", "nearest"])
    levels = np.floor(image / step) if mode == "down" else np.rint(image / step)
    return Planted(image, stored(levels * step, image), {"mode": mode, "step": step})


def premultiplied(image: Samples, random: Generator) -> Planted | None:
    if image.dtype.kind == "f":
        return None
    y, x = np.indices(image.shape[:2]) / random.uniform(15, 90)
    alpha = stored((0.6 + 0.6 * np.sin(x) * np.cos(y)) * full_scale(image), image)[..., None]
    colours = stored(image * (alpha / full_scale(image)), image)
    return Planted(np.dstack([image, alpha]), np.dstack([colours, alpha]))


def another_filter(image: Samples, random: Generator) -> Planted:
    sigma, amount = random.uniform(0.5, 2.5), random.uniform(0.3, 1.5)
    blurred = ndimage.gaussian_filter(image * 1.0, (sigma, sigma, 0))
    box = ndimage.uniform_filter(image * 1.0, (3, 3, 1))
    pairs = {
        "blur": (image, stored(blurred, image)),
        "box": (image, stored(box, image)),
        "unsharp": (image, stored(image + amount * (image - blurred), image)),
        "unblurred": (stored(blurred, image), image),
    }
    how = pick(random, list(pairs))
    return Planted(*pairs[how], {"how": how, "sigma": sigma})


def unwritten(image: Samples, random: Generator) -> Planted:
    block = pick(random, [8, 16, 32, 64])
    height, width = (side // block * block for side in image.shape[:2])
    actual = np.zeros_like(image) + pick(random, [0, 0, 205])
    actual[:height, :width] = image[:height, :width]
    return Planted(image, actual, {"width": width, "height": height})


def border(image: Samples, random: Generator) -> Planted:
    size = (pick(random, [3, 5, 9, 15]),) * 2 + (1,)
    modes = pick(random, [("nearest", "constant"), ("reflect", "wrap"), ("mirror", "constant")])
    expected, actual = (ndimage.uniform_filter(image * 1.0, size, mode=mode) for mode in modes)
    return Planted(stored(expected, image), stored(actual, image), {"width": size[0] // 2})


def nan(image: Samples, random: Generator) -> Planted:
    expected = image.astype(np.float32)
    actual = expected.copy()
    places = random.choice(actual.size, int(10 ** random.uniform(0, 3)), replace=False)
    actual.flat[places] = pick(random, [np.nan, np.nan, np.inf])
    return Planted(expected, actual, {"count": len(places)})


MISTAKES: dict[str, Callable[[Samples, Generator], Planted | None]] = {
    "constant": constant,
    "shift": shift,
    "scale": scale,
    "pitch": pitch,
    "flip": flip,
    "channels": channels,
    "planar": planar,
    "byte-order": byte_order,
    "gain": gain,
    "gamma": gamma,
    "rounding": rounding,
    "premultiplied": premultiplied,
    "filter": another_filter,
    "unwritten": unwritten,
    "border": border,
    "nan": nan,
}


def plant(kind: str, image: Samples, random: Generator, noise: float = 0) -> Planted | None:
    """None if the mistake cannot be made in such an image, or changes nothing.

    `noise` is a share of the mistake's RMSE, or of the image's deviation if that is less.
    """
    planted = MISTAKES[kind](image, random)
    if not planted or np.array_equal(planted.expected, planted.actual):
        return None
    if noise and (kind != "byte-order" or image.dtype.kind != "f"):
        spread = float(image.std())
        if planted.actual.shape == planted.expected.shape:
            error = np.nan_to_num(planted.actual * 1.0 - planted.expected, posinf=0)
            spread = min(spread, float(np.sqrt(np.mean(error**2))))
        planted.actual = add_noise(planted.actual, noise * spread, random)
    return planted
