import math
from dataclasses import dataclass

import numpy as np

from .field import CURVES, FilterStep, address, counts, curve, numbers, vote

WIDEST_EXACT_FILTER = 32


def texture_unit(step, field, x, y):
    """The hw- filters as image commands use them, before the result is rounded."""
    height, width, _ = field.values.shape
    values = step.bordered(field)
    x, y = (np.floor(v * 256 + 0.5).astype(int) for v in (x, y))

    def fetch(i, j):
        return values[address(j, height, step.modes[1]), address(i, width, step.modes[0])]

    if step.name == "hw-point":
        return fetch(x >> 8, y >> 8)
    (i, a), (j, b) = divmod(x - 128, 256), divmod(y - 128, 256)
    both = (a * b + 128) >> 8
    weights = {(0, 0): 256 - a - b + both, (1, 0): a - both, (0, 1): b - both, (1, 1): both}
    return sum(w[..., None] * fetch(i + di, j + dj) for (di, dj), w in weights.items()) / 256


def footprints(jacobians):
    """S = sqrt(J Jt) with its eigenvalues raised to 1, and where they are past the exact range."""
    axes, stretch, _ = np.linalg.svd(jacobians)
    too_wide = stretch[:, 0] > WIDEST_EXACT_FILTER - 1e-3
    stretch = np.where(too_wide[:, None], 1, np.maximum(stretch, 1))
    return axes * stretch[:, None, :] @ axes.transpose(0, 2, 1), too_wide


@dataclass(kw_only=True)
class Warp(FilterStep):
    """Subclasses give `geometry`: each output's source point (h, w, 2) and Jacobian."""

    default_address = "border"

    def apply(self, field):
        height, width, channels = field.values.shape
        points, jacobians = self.geometry(width, height)
        shape = points.shape[:2]
        points, jacobians = points.reshape(-1, 2), jacobians.reshape(-1, 2, 2)
        lost = ~np.isfinite(points).all(1)
        points = np.where(lost[:, None], 0.5, points)
        jacobians = np.where(lost[:, None, None] | (not self.antialias), 0, jacobians)

        values, unsure = self.sample(field, points, jacobians)
        for axis, n in enumerate((width, height)):
            if self.modes[axis] == "skip":
                values[(points[:, axis] < 0) | (points[:, axis] >= n)] = self.bordered(field)[
                    -1, -1
                ]
                unsure |= is_near(points[:, axis], 0) | is_near(points[:, axis], n)
        values[lost] = np.nan
        return self.result(field, values.reshape(*shape, channels), unsure.reshape(shape))

    def sample(self, field, points, jacobians):
        height, width, channels = field.values.shape
        if self.name.startswith("hw-"):
            unsure = (abs(points * 256 % 1 - 0.5) < 1e-4).any(1)
            return texture_unit(self, field, *points.T), unsure
        if self.name == "nearest":
            i, j = np.floor(points).astype(int).T
            rows, columns = address(j, height, self.modes[1]), address(i, width, self.modes[0])
            return self.bordered(field)[rows, columns], is_near(points, points.round()).any(1)

        spread, unsure = footprints(jacobians)
        radius = CURVES[self.name][0] if self.name in CURVES else 1
        reaches = np.ceil(radius * abs(spread).sum(2).max(1) + 0.5).astype(int)
        values = np.empty((len(points), channels))
        for reach in np.unique(reaches):
            group = reaches == reach
            values[group], close = self.gather(field, points[group], spread[group], reach)
            unsure[group] |= close
        return values, unsure

    def gather(self, field, points, spread, reach):
        """Filters at points whose taps are all within `reach` texels."""
        height, width, channels = field.values.shape
        offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        index = np.floor(points).astype(int)[:, :, None] + offsets
        inverse = np.linalg.inv(spread)
        uv = inverse @ (index + 0.5 - points[:, :, None])
        if self.name in CURVES:
            weights = curve(self.name, uv).prod(1)
        else:
            k = 1 / np.linalg.norm(inverse, axis=2, keepdims=True)
            weights = np.clip((0.5 - abs(uv)) * k + 0.5, 0, 1).prod(1)
        (i, j), (mode_x, mode_y) = index.transpose(1, 0, 2), self.modes
        weights = weights * counts(i, width, mode_x) * counts(j, height, mode_y)
        rows, columns = address(j, height, mode_y), address(i, width, mode_x)

        if self.name == "mode":
            texels = self.bordered(field)[rows, columns]
            values, leads = np.empty((len(points), channels)), np.empty(len(points))
            for p, weight in enumerate(weights):
                values[p], leads[p] = vote(texels[p, weight > 0], weight[weight > 0])
            return values, leads < 1e-4
        values, unsure = self.weigh(
            field, lambda values: np.einsum("ptc,pt->pc", values[rows, columns], weights)
        )
        if self.name == "gaussian":  # the only curve that ends with a step
            unsure |= is_near(abs(uv).max(1), CURVES["gaussian"][0], 1e-5).any(1)
        return values, unsure


def is_near(a, b, margin=1e-7):
    return (a != b) & (abs(a - b) < margin)


def projected(to_source, width, height):
    y, x = np.mgrid[:height, :width] + 0.5
    homogeneous = np.stack([x, y, np.ones_like(x)], -1) @ to_source.T
    w = homogeneous[..., 2:]
    with np.errstate(divide="ignore", invalid="ignore"):
        points = homogeneous[..., :2] / w
        return points, (to_source[:2, :2] - points[..., None] * to_source[2, :2]) / w[..., None]


@dataclass
class Perspective(Warp):
    matrix: np.ndarray
    inverse: bool = False
    size: tuple[int, int] | None = None

    def mapping(self):
        return f"--perspective={numbers(self.matrix)}", np.reshape(self.matrix, (3, 3))

    def command(self):
        size = ["-s", "{}x{}".format(*self.size)] if self.size else []
        return ["warp", self.mapping()[0], *["--inverse"] * self.inverse, *size, *self.options()]

    def geometry(self, width, height):
        matrix = self.mapping()[1].astype(float)
        to_source = matrix if self.inverse else np.linalg.inv(matrix)
        return projected(to_source, *(self.size or (width, height)))


class Affine(Perspective):
    def mapping(self):
        return f"--affine={numbers(self.matrix)}", np.append(self.matrix, [0, 0, 1]).reshape(3, 3)


class Translate(Perspective):
    def mapping(self):
        dx, dy = self.matrix
        return f"--translate={numbers(self.matrix)}", np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]])


@dataclass
class Rotate(Warp):
    degrees: float

    def command(self):
        return ["warp", f"--rotate={self.degrees!r}", *self.options()]

    def geometry(self, width, height):
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        back = np.array([[cos, sin], [-sin, cos]])
        canvas = np.ceil(abs(back) @ [width, height] - 1e-9).astype(int)
        shift = (np.array([width, height]) - back @ canvas) / 2
        return projected(np.array([[*back[0], shift[0]], [*back[1], shift[1]], [0, 0, 1]]), *canvas)


def differences(points):
    """Down the rows: the shorter step to a neighbour. If one is absent, the step past the other."""
    points = np.where(np.isfinite(points).all(-1, keepdims=True), points, np.nan)
    steps = np.diff(np.pad(points, [(2, 2), (0, 0), (0, 0)], constant_values=np.nan), axis=0)
    far_back, back, ahead, far_ahead = (steps[k : k + len(points)] for k in range(4))
    alone = np.isnan(back) & np.isnan(ahead)
    back, ahead = (
        np.where(np.isnan(back), far_ahead, back),
        np.where(np.isnan(ahead), far_back, ahead),
    )
    lengths = [np.nan_to_num((s**2).sum(-1, keepdims=True), nan=np.inf) for s in (back, ahead)]
    return np.where(alone, 0, np.where(lengths[0] < lengths[1], back, ahead))


@dataclass
class Map(Warp):
    points: np.ndarray
    file: str

    def command(self):
        return ["warp", "--map", self.file, *self.options()]

    def geometry(self, width, height):
        points = self.points.astype(float)
        along_x = differences(points.transpose(1, 0, 2)).transpose(1, 0, 2)
        return points, np.stack([along_x, differences(points)], -1)


@dataclass
class Sample(Warp):
    """Gives a field one row high, with a texel for each point."""

    points: np.ndarray

    default_address = "clamp"
    default_filter = "nearest"

    def command(self):
        return ["sample", *(f"--at={numbers(point)}" for point in self.points), *self.options()]

    def geometry(self, width, height):
        return np.array([self.points], float), np.zeros((1, len(self.points), 2, 2))
