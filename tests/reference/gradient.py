import math
from dataclasses import dataclass

import numpy as np

from .field import Field, Step, address, counts, numbers

KINDS = ["magnitude", "x", "y", "xy", "angle", "slope", "hillshade", "normal"]
PER_CHANNEL_KINDS = KINDS[:4]
REC_709 = np.array([0.2126, 0.7152, 0.0722])


def stencil(operator):
    if operator == "central":
        return np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], float)
    if operator.startswith("gaussian:"):
        sigma = float(operator.split(":")[1])
        radius = max(1, math.floor(4 * sigma + 0.5))
        line = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2))
    else:
        line = np.array({"sobel": [1, 2, 1], "scharr": [3, 10, 3]}[operator], float)
    return np.outer(line, line)


def unit_normals(dx, dy):
    """Of a surface that rises by dx to the right and dy downwards, as (right, up, out)."""
    normals = np.concatenate([-dx, dy, np.ones_like(dx)], -1)
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)


@dataclass
class Gradient(Step):
    operator: str | None = None
    kind: str | None = None
    spacing: tuple[float, float] | None = None
    strength: float | None = None
    green: str | None = None

    default_address = "skip"

    def command(self):
        own = {name: getattr(self, name) for name in ("operator", "kind", "strength", "green")}
        own["spacing"] = self.spacing and numbers(self.spacing)
        given = [f"--{name}={value}" for name, value in own.items() if value]
        return ["gradient", *given, *self.options()]

    def fit_planes(self, values):
        """(gx, gy, unsure) of the weighted least-squares plane around each of bordered `values`."""
        height, width = values.shape[0] - 1, values.shape[1] - 1
        weights = stencil(self.operator or "sobel")
        radius = len(weights) // 2
        dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
        i, j = np.arange(width)[:, None] + dx, np.arange(height)[:, None, None] + dy
        taps = values[address(j, height, self.modes[1]), address(i, width, self.modes[0])]
        weights = (
            weights.ravel() * counts(i, width, self.modes[0]) * counts(j, height, self.modes[1])
        )

        taps = np.moveaxis(taps, 3, 2)  # y, x, channel, tap
        weights = weights[:, :, None] * np.isfinite(taps)
        weights /= np.maximum(weights.sum(-1, keepdims=True), 1e-300)
        offsets = np.array([dx, dy]) - (weights @ np.array([dx, dy]).T)[..., None]
        weighted = offsets * weights[..., None, :]
        spread = weighted @ offsets.swapaxes(-1, -2)
        rise = weighted @ np.nan_to_num(taps - values[:-1, :-1, :, None], posinf=0)[..., None]
        slope = np.linalg.pinv(spread, rcond=1e-13, hermitian=True) @ rise

        # Whether a direction held up by a mere sliver of weight is determined is a matter of taste.
        eigenvalues = np.linalg.eigvalsh(spread)
        unsure = ((eigenvalues > 1e-14) & (eigenvalues < 1e-4)).any((-1, -2))
        slope[~np.isfinite(values[:-1, :-1])] = np.nan
        return slope[..., 0, 0], slope[..., 1, 0], unsure

    def apply(self, field):
        kind = self.kind or "magnitude"
        values = self.bordered(field)
        if field.alpha:
            values[values[..., -1] == 0] = np.nan
        values = values[..., field.colours]
        if kind not in PER_CHANNEL_KINDS and values.shape[2] == 3:
            values = values @ REC_709[:, None]
        gx, gy, unsure = self.fit_planes(values)
        values, sensitivity = self.derive(kind, gx, gy, field.full_scale)
        return Field(values, 1.0, False, field.default_border, False, unsure, sensitivity)

    def derive(self, kind, gx, gy, full_scale):
        """The values of a kind, and how much an error in gx or gy grows in them."""
        if kind in PER_CHANNEL_KINDS:
            xy = np.stack([gx, gy], -1).reshape(*gx.shape[:2], -1)
            return {"magnitude": np.hypot(gx, gy), "x": gx, "y": gy, "xy": xy}[kind], 1.0
        if kind == "angle":
            return np.degrees(np.arctan2(gy, gx)), np.degrees(1 / (np.hypot(gx, gy) + 1e-30))
        if kind == "normal":
            scale = (self.strength or 8) / full_scale
            return unit_normals(gx * scale, gy * scale * (-1 if self.green == "down" else 1)), scale
        spacing = self.spacing or (1, 1)
        dx, dy, finest = gx / spacing[0], gy / spacing[1], min(map(np.min, spacing))
        if kind == "slope":
            return np.degrees(np.arctan(np.hypot(dx, dy))), np.degrees(1 / finest)
        azimuth, altitude = np.radians(315), np.radians(45)
        sun = np.array([np.sin(azimuth), np.cos(azimuth), np.tan(altitude)]) * np.cos(altitude)
        return np.maximum(unit_normals(dx, dy) @ sun[:, None], 0), 1 / finest
