"""Draws spheres.png: three mirrored balls on a chequered floor, by ray tracing."""

from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, HEIGHT, RAYS_PER_SIDE = 480, 320, 4
EYE = np.array([0.0, 1.5, -5.0])
SUN = np.array([-0.55, 0.7, -0.45]) / np.linalg.norm([-0.55, 0.7, -0.45])
BALLS = [  # x, z, radius, colour
    (0.1, 0.8, 1.0, (0.85, 0.10, 0.06)),
    (-1.6, -0.3, 0.6, (0.02, 0.40, 0.55)),
    (1.45, -0.7, 0.45, (0.95, 0.60, 0.05)),
]
CENTRES = np.array([(x, radius, z) for x, z, radius, _ in BALLS] + [(0, 0, 0)])
COLOURS = np.array([colour for *_, colour in BALLS] + [(0, 0, 0)])


def dot(a, b):
    return (a * b).sum(-1, keepdims=True)


def unit(v):
    return v / np.sqrt(dot(v, v))


def distances(origin, ray):
    """How far each ray goes to each ball and, last, to the floor."""
    found = []
    for centre, (_, _, radius, _) in zip(CENTRES, BALLS, strict=False):
        along = dot(centre - origin, ray)
        found.append(along - np.sqrt(along**2 - dot(centre - origin, centre - origin) + radius**2))
    found = np.concatenate([*found, -origin[:, 1:2] / ray[:, 1:2]], 1)
    return np.where(found > 1e-6, found, np.inf)


def trace(origin, ray, bounces):
    height = np.clip(ray[:, 1:2], 0, 1) ** 0.6
    sky = (1 - height) * [1.0, 0.80, 0.62] + height * [0.03, 0.25, 0.85]
    reach = distances(origin, ray)
    nearest, distance = reach.argmin(1), np.minimum(reach.min(1, keepdims=True), 1e3)
    point, floor = origin + distance * ray, (nearest == len(BALLS))[:, None]
    normal = np.where(floor, [0, 1, 0], unit(point - CENTRES[nearest]))
    dark = np.floor(1.5 * (point[:, ::2] @ [[0.9, -0.45], [0.45, 0.9]])).sum(1, keepdims=True) % 2
    colour = np.where(floor, np.where(dark, [0.04, 0.05, 0.09], 0.85), COLOURS[nearest])
    lit = np.isinf(distances(point, SUN[None])[:, :-1]).all(1, keepdims=True)
    colour = colour * (0.25 + 0.85 * lit * np.clip(dot(normal, SUN), 0, 1))
    mirrored = ray - 2 * dot(ray, normal) * normal
    colour += lit * ~floor * np.clip(dot(mirrored, SUN), 0, 1) ** 80
    if bounces:
        shine = 0.12 + 0.6 * (1 + dot(ray, normal)) ** 5
        colour += shine * (trace(point, mirrored, bounces - 1) - colour)
    return sky + np.exp(-((distance / 30) ** 2)) * (colour - sky)


def main():
    y, x = (np.mgrid[: HEIGHT * RAYS_PER_SIDE, : WIDTH * RAYS_PER_SIDE] + 0.5) / RAYS_PER_SIDE
    ray = unit(np.stack([x - WIDTH / 2, HEIGHT * 0.27 - y, np.full_like(x, 460)], -1))
    ray = ray.reshape(-1, 3)
    with np.errstate(invalid="ignore", divide="ignore"):
        light = trace(np.broadcast_to(EYE, ray.shape), ray, 2)
    light = light.clip(0, 1).reshape(HEIGHT, RAYS_PER_SIDE, WIDTH, RAYS_PER_SIDE, 3).mean((1, 3))
    picture = np.rint(255 * light ** (1 / 2.2)).astype(np.uint8)
    Image.fromarray(picture).save(Path(__file__).with_name("spheres.png"), optimize=True)


if __name__ == "__main__":
    main()
