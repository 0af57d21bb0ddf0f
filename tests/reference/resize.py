from dataclasses import dataclass

import numpy as np

from .field import CURVES, INTERPOLATING, FilterStep, address, counts, curve, vote
from .warp import texture_unit


def overlaps(n, m):
    """Each output's texels, and how many m-ths of each it covers."""
    x = np.arange(m)[:, None]
    index = x * n // m + np.arange(n // m + 2)
    overlap = np.minimum((x + 1) * n, (index + 1) * m) - np.maximum(x * n, index * m)
    return np.minimum(index, n - 1), np.maximum(overlap, 0)


@dataclass
class Resize(FilterStep):
    width: int
    height: int

    default_address = "clamp"

    def command(self):
        return ["resize", "-s", f"{self.width}x{self.height}", "--fit", "stretch", *self.options()]

    def taps(self, n, m, mode):
        """Each output's bordered indices and their weights, which need not sum to 1."""
        if self.name == "area":
            return overlaps(n, m)
        stretch = max(n, m) if self.antialias else m  # k * m, to keep distances exact
        reach = CURVES[self.name][0] * stretch // m + 2
        x = np.arange(m)[:, None]
        index = (2 * x + 1) * n // (2 * m) + np.arange(-reach, reach + 1)
        weights = curve(self.name, ((2 * index + 1) * m - (2 * x + 1) * n) / (2 * stretch))
        return address(index, n, mode), weights * counts(index, n, mode)

    def apply(self, field):
        height, width, channels = field.values.shape
        if (width, height) == (self.width, self.height) and self.name in INTERPOLATING:
            return field  # a shift by no texels, which moves bits
        x, y = 2 * np.arange(self.width) + 1, 2 * np.arange(self.height)[:, None] + 1
        if self.name == "nearest":
            rows, columns = y * height // (2 * self.height), x * width // (2 * self.width)
            return self.result(field, field.values[rows, columns])
        if self.name == "mode":
            return self.result(field, self.votes(field.values))
        if self.name.startswith("hw-"):
            points = np.broadcast_arrays(x * width / self.width / 2, y * height / self.height / 2)
            return self.result(field, texture_unit(self, field, *points))

        columns, across = self.taps(width, self.width, self.modes[0])
        rows, down = self.taps(height, self.height, self.modes[1])

        def weighted_sum(values):
            narrowed = np.einsum("yxtc,xt->yxc", values[:, columns], across)
            return np.einsum("ytxc,yt->yxc", narrowed[rows], down)

        return self.result(field, *self.weigh(field, weighted_sum))

    def votes(self, values):
        height, width, channels = values.shape
        columns, across = overlaps(width, self.width)
        rows, down = overlaps(height, self.height)
        result = np.empty((self.height, self.width, channels))
        for y, x in np.ndindex(self.height, self.width):
            texels = values[rows[y][:, None], columns[x]].reshape(-1, channels)
            result[y, x], _ = vote(texels, np.outer(down[y], across[x]).ravel())
        return result
