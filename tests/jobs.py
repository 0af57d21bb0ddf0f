"""Runs many small jobs in one process, and holds each result to the reference."""

import shlex
from dataclasses import dataclass
from functools import reduce

import numpy as np

from harness import TYPES, words
from pictures import Picture, load
from reference import Gradient, Map

RINGING = ("cubic", "mitchell", "lanczos2", "lanczos3")


@dataclass
class Job:
    picture: Picture
    steps: list
    output_type: str | None = None  # given with --range keep

    def command(self):
        chain = reduce(lambda a, b: [*a, "+", *b], (step.command() for step in self.steps))
        return chain + (["-t", self.output_type, "--range", "keep"] if self.output_type else [])

    def save_maps(self, folder):
        for step in self.steps:
            if isinstance(step, Map):
                Picture(step.points).save(folder / step.file)


def transform_all(texel, requests, suffix=".tif"):
    """Gives the output of each (picture or samples, command), all from one process."""
    commands = []
    for n, (picture, command) in enumerate(requests):
        picture = picture if isinstance(picture, Picture) else Picture(picture)
        picture.save(texel.folder / f"in{n}.tif")
        commands.append([words(command), f"in{n}.tif -o out{n}{suffix}"])
    texel.script(commands)
    return [load(texel.folder / f"out{n}{suffix}") for n in range(len(commands))]


def transform(texel, picture, command, suffix=".tif"):
    """The samples that one command makes of a picture."""
    return transform_all(texel, [(picture, command)], suffix)[0].samples


def check_all(texel, jobs):
    jobs = list(jobs)
    for job in jobs:
        job.save_maps(texel.folder)
    outputs = transform_all(texel, [(job.picture, job.command()) for job in jobs])
    faults, judged, total = [], 0, 0
    for n, (job, got) in enumerate(zip(jobs, outputs, strict=True)):
        expected = reduce(lambda field, step: step.apply(field), job.steps, job.picture.field())
        sure = ~np.broadcast_to(expected.unsure, expected.values.shape[:2])
        judged, total = judged + sure.sum(), total + sure.size
        if fault := find_fault(job, got, expected):
            source = job.picture.samples
            faults.append(
                f"texel {shlex.join(job.command())} in{n}.tif -o out{n}.tif\n"
                f"    {source.dtype} {source.shape}, alpha {job.picture.alpha}, "
                f"nodata {job.picture.nodata}, mask {job.picture.mask is not None}: {fault}"
            )
    report = "\n".join([f"{len(faults)} of {len(jobs)} in {texel.folder}:", *faults[:5]])
    assert not faults, report
    assert judged > 0.9 * total


def tolerance(job, dtype, expected):
    """The error that texel's stated accuracy allows in each sample of an output of `dtype`."""
    if expected.exact:
        return 0.0
    source = job.picture
    borders = [value for step in job.steps for value in step.border or ()]
    largest = np.nanmax(abs(np.append(source.field().values, [0, *borders])))
    in_double = source.samples.dtype in (np.float64, np.uint32, np.int32)
    arithmetic = largest * (1e-10 if in_double else 1e-5) * expected.sensitivity
    if dtype.kind != "f":
        return 0.5 + arithmetic if in_double and source.nodata is None else 1.0
    return arithmetic + np.finfo(dtype).eps * abs(expected.values) + np.finfo(dtype).tiny / 1024


def find_fault(job, got, expected):
    """Describes the worst way in which `got` breaks the rules, if it does."""
    dtype, source = got.samples.dtype, job.picture.samples.dtype
    gradients = [step for step in job.steps if isinstance(step, Gradient)]
    if job.output_type or not gradients:
        allowed_types = [TYPES[job.output_type] if job.output_type else source]
    else:
        allowed_types = [np.float64] if source == np.float64 else [np.float32, np.float64]
    if dtype not in allowed_types or got.samples.shape != expected.values.shape:
        return f"got {dtype} {got.samples.shape}, not {allowed_types} {expected.values.shape}"
    if got.alpha != expected.alpha:
        return f"alpha is {got.alpha}"

    values, wanted = got.field().values, expected.values
    if dtype.kind != "f":
        wanted = np.clip(wanted, np.iinfo(dtype).min, np.iinfo(dtype).max)
    error = abs(values - wanted)
    if gradients and gradients[-1].kind == "angle":
        error = np.minimum(error, 360 - error)
    if expected.alpha and not expected.exact:
        error[..., :-1] *= np.clip(wanted[..., -1:] / expected.full_scale, 0, 1)
        if dtype.kind == "f" and any(getattr(step, "filter", "") in RINGING for step in job.steps):
            # Under faint alpha a colour is held near its neighbours, which the reference is not.
            top = expected.full_scale
            held = (values >= np.minimum(wanted, 0)) & (values <= np.maximum(wanted, top))
            faint = (wanted[..., -1:] < top / 2) | job.picture.missing().any()
            error[..., :-1][held[..., :-1] & faint] = 0
        clear = values[..., -1] == 0
        error[clear, :-1] = np.where(values[clear, :-1] == 0, 0, np.inf)
    excess = np.nan_to_num(error - tolerance(job, dtype, expected))
    excess[np.isnan(values) != np.isnan(wanted)] = np.inf
    excess[np.broadcast_to(expected.unsure, excess.shape[:2])] = 0
    if excess.max() <= 0:
        return None
    y, x, _ = np.unravel_index(excess.argmax(), excess.shape)
    return f"{(excess > 0).sum()} wrong; at {x},{y} got {values[y, x]}, not {wanted[y, x]}"
