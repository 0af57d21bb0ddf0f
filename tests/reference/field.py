"""What all steps share: filters, addressing, and weighing with alpha and missing samples."""

from dataclasses import dataclass, replace

import numpy as np

ADDRESSES = ["clamp", "wrap", "mirror", "mirror101", "border", "skip"]
ENOUGH_WEIGHT = 0.499


def bc_spline(b, c):
    def weight(x):
        near = (12 - 9 * b - 6 * c) * x**3 + (12 * b + 6 * c - 18) * x**2 + 6 - 2 * b
        far = -(b + 6 * c) * x**3 + (6 * b + 30 * c) * x**2 - (12 * b + 48 * c) * x + 8 * b + 24 * c
        return np.where(x < 1, near, far) / 6

    return weight


CURVES = {  # name: (radius, weight at a distance below the radius)
    "linear": (1, lambda x: 1 - x),
    "cubic": (2, bc_spline(0, 1 / 2)),
    "mitchell": (2, bc_spline(1 / 3, 1 / 3)),
    "lanczos2": (2, lambda x: np.sinc(x) * np.sinc(x / 2)),
    "lanczos3": (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
    "gaussian": (2, lambda x: np.exp(-(x**2) / (2 * 0.5**2))),
}
WEIGHTED_FILTERS = [*CURVES, "area"]
FILTERS = ["nearest", *WEIGHTED_FILTERS, "mode"]
INTERPOLATING = ["nearest", "linear", "cubic", "lanczos2", "lanczos3", "area"]


def curve(name, x):
    radius, weight = CURVES[name]
    return np.where(abs(x) < radius, weight(abs(x)), 0)


def address(index, n, mode):
    """The texel that each index reads; n stands for the border."""
    if mode == "clamp":
        return np.clip(index, 0, n - 1)
    if mode == "wrap":
        return index % n
    if mode == "mirror":
        return np.array([*range(n), *range(n - 1, -1, -1)])[index % (2 * n)]
    if mode == "mirror101":
        return np.array([*range(n), *range(n - 2, 0, -1)])[index % max(1, 2 * n - 2)]
    return np.where((index >= 0) & (index < n), index, n)


def counts(index, n, mode):
    """False where `skip` takes a tap's weight away."""
    return ((index >= 0) & (index < n)) | (mode != "skip")


def to_light(v):
    return np.where(v <= 0.04045, v / 12.92, ((np.maximum(v, 0) + 0.055) / 1.055) ** 2.4)


def from_light(v):
    return np.where(v <= 0.0031308, v * 12.92, 1.055 * np.maximum(v, 0) ** (1 / 2.4) - 0.055)


@dataclass
class Field:
    values: np.ndarray  # height x width x channels, in stored units; NaN where missing
    full_scale: float
    alpha: bool = False  # the last channel is alpha
    default_border: float = 0.0
    exact: bool = True  # samples have only been moved
    unsure: np.ndarray | bool = False  # height x width: a rounding error may flip a decision here
    sensitivity: np.ndarray | float = 1.0  # how much an error in the source grows in `values`

    @property
    def colours(self):
        return slice(0, -1 if self.alpha else None)


@dataclass(kw_only=True)
class Step:
    address: tuple[str, str] | None = None
    border: tuple[float, ...] | None = None

    def options(self):
        bordered = self.border and (not self.address or {"border", "skip"} & set(self.address))
        return [
            *(["-a", ",".join(self.address)] if self.address else []),
            *([f"--border={numbers(self.border)}"] if bordered else []),
        ]

    @property
    def modes(self):
        return self.address or (self.default_address,) * 2

    def bordered(self, field):
        """The values, with one more row and column that hold the border value."""
        height, width, channels = field.values.shape
        values = np.empty((height + 1, width + 1, channels))
        values[...] = self.border or field.default_border
        values[:height, :width] = field.values
        return values


@dataclass(kw_only=True)
class FilterStep(Step):
    filter: str | None = None
    antialias: bool = True
    linear: bool = False

    default_filter = "cubic"

    def options(self):
        return [
            *super().options(),
            *(["-f", self.filter] if self.filter else []),
            *([] if self.antialias else ["--no-antialias"]),
            *(["--linear"] if self.linear else []),
        ]

    @property
    def name(self):
        return self.filter or self.default_filter

    def weigh(self, field, weighted_sum):
        """Filters with `weighted_sum`, a linear map of bordered values. Gives (values, unsure)."""
        values, colours, full = self.bordered(field), field.colours, field.full_scale
        valid = np.isfinite(values)
        if field.alpha:
            valid &= valid.all(-1, keepdims=True)
        values = np.where(valid, values, 0)
        if self.linear:
            values[..., colours] = full * to_light(values[..., colours] / full)
        if field.alpha:
            values[..., colours] *= values[..., -1:]

        sums = weighted_sum(np.concatenate([values, valid, np.ones_like(values)], -1))
        total, valid_weight, weight = np.split(sums, 3, -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            result, share = total / valid_weight, valid_weight / weight
            if field.alpha:
                alpha = result[..., -1:]
                result[..., colours] = np.where(alpha == 0, 0, result[..., colours] / alpha)
        if self.linear:
            result[..., colours] = full * from_light(result[..., colours] / full)
        unsure = (abs(share - ENOUGH_WEIGHT) < 1e-4).any(-1)
        return np.where(share >= ENOUGH_WEIGHT, result, np.nan), unsure

    def result(self, field, values, unsure=False):
        assert not np.any(field.unsure), "an earlier step of this chain is too close to call"
        exact = field.exact and self.name in ("nearest", "mode")
        return replace(field, values=values, exact=exact, unsure=unsure)


def vote(texels, weights):
    """The texel with most weight, the lowest on a tie, and its lead as a share of all weight."""
    tally = {}
    for texel, weight in zip(texels.tolist(), weights.tolist(), strict=True):
        if weight > 0 and all(map(np.isfinite, texel)):
            tally[tuple(texel)] = tally.get(tuple(texel), 0) + weight
    total = weights.sum()
    spare = sum(tally.values()) / total - ENOUGH_WEIGHT if total else -1
    if spare < 0:
        return np.nan, -spare
    ranked = sorted(tally, key=lambda texel: (-tally[texel], texel))
    runner_up = tally[ranked[1]] if len(ranked) > 1 else 0
    return ranked[0], min(spare, (tally[ranked[0]] - runner_up) / total)


def numbers(values):
    return ",".join(repr(float(value)).removesuffix(".0") for value in np.ravel(values))
