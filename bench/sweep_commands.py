"""A case as a command line: texel's, and those of the other commands that do the same job."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sweep_cases import Case, Convert, Copy, Gradient, Measure, Pages, Resize, Warp
from sweep_libraries import OtherJob, choose, crop_of, require


@dataclass
class Files:
    sources: list[Path]
    second: Path  # see make_second
    targets: list[Path]


def listed(numbers: list[float]) -> str:
    return ",".join(map(str, numbers))


def texel_warp(case: Case, job: Warp, second: Path) -> list[str]:
    matrix, size = job.matrix(case.source), "{}x{}".format(*job.size(case.source))
    mapping = {
        "rotate": ["--affine", listed(matrix[:6]), "-s", size],
        "perspective": ["--perspective", listed(matrix)],
        "map": ["--map", str(second)],
    }[job.mapping]
    return ["warp", *mapping, "-f", job.filter, "-a", job.address] + ["--no-antialias"] * (
        not job.antialias
    )


def texel_step(case: Case, second: Path) -> list[str]:
    match job := case.job:
        case Copy():
            return {
                "copy": "copy" + " --expand" * (case.source.content == "palette"),
                "flip-x": "copy --flip x",
                "flip-y": "copy --flip y",
                "turn": "warp --rotate 90",
                "crop": "copy --crop {2}x{3}+{0}+{1}".format(*crop_of(case)),
                "reverse": f"copy --channels {listed([*range(case.source.channels)][::-1])}",
                "pick": "copy --channels 1",
            }[job.action].split()
        case Convert():
            # The peers do not check that the samples fit.
            return ["copy", "-t", job.type, "--range=auto" if job.stretch else "--clip"]
        case Pages("split"):
            return ["copy", "--name", "{page}.tif"]
        case Pages():
            return (
                ["copy", "--stack"] if job.action == "stack" else ["copy", "--project", job.action]
            )
        case Resize():
            size = "{}x{}".format(*job.size(case.source))
            return ["resize", "-s", size, "--fit", "stretch", "-f", job.filter] + [
                "--linear"
            ] * job.linear
        case Warp():
            return texel_warp(case, job, second)
        case Gradient():
            return ["gradient", "--kind", job.kind, "--operator", job.operator]
        case Measure("size" | "stats"):
            return ["info", "--json"] + ["--stats"] * (job.what == "stats")
        case Measure("sample"):
            return ["sample", "-f", "linear", "--points", str(second)]
        case Measure():
            return ["compare", "-q", "--tolerance", "1", str(second)]


def texel_encoding(case: Case) -> list[str]:
    special = {"plain": "--compress none", "tiled": "--compress deflate --tile 256", "g4": ""}
    if case.suffix != ".tif":
        return ["--format", case.output]
    return ["--format", "tiff", *special.get(case.output, f"--compress {case.output}").split()]


def texel(case: Case, files: Files) -> list[str]:
    """For the route "run", this also writes the file of commands."""
    step, one = texel_step(case, files.second), len(files.sources) == 1
    source = str(files.sources[0] if one else files.sources[0].parent)
    if isinstance(case.job, Measure):
        return [*step, source]
    step += [*texel_encoding(case), "-q"]
    if case.route == "pipe":
        return [*step, "-", "-o", "-"]
    if case.route == "run":
        script = files.second.with_name("commands")
        pairs = zip(files.sources, files.targets, strict=True)
        script.write_text("".join(f"{' '.join(step)} '{s}' -o '{t}'\n" for s, t in pairs))
        return ["run", str(script)]
    single = case.job == Pages("stack") or (one and case.job != Pages("split"))
    step += ["-j1", "-v"] * (case.route == "memory")
    return [*step, source, "-o", str(files.targets[0] if single else files.targets[0].parent)]


def vips(case: Case, source: str, target: str) -> list[str]:
    if case.route not in ("process", "pipe") or not isinstance(case.job, Resize):
        raise OtherJob
    if case.route == "pipe":
        source, target = "stdin", case.suffix
    return ["resize", source, target, str(case.job.scale), "--kernel", case.job.filter]


def widening_warp(case: Case) -> Warp:
    """The libraries have no such warp, and are faster than these commands at all else."""
    if not (isinstance(case.job, Warp) and case.job.widens and case.job.mapping != "map"):
        raise OtherJob
    return case.job


def magick(case: Case, source: str, target: str) -> list[str]:
    job = widening_warp(case)
    name = choose({"linear": "Triangle", "cubic": "Catrom", "lanczos3": "Lanczos"}, job.filter)
    outside = choose({"border": "black", "wrap": "tile"}, job.address)
    return [source, "-filter", name, "-virtual-pixel", outside, "-mattecolor", "black"] + [
        *("-define", "distort:viewport={}x{}+0+0".format(*job.size(case.source))),
        *("-distort", "PerspectiveProjection", listed(job.matrix(case.source)[:8])),
        *("-compress", "none", target),
    ]


def oiiotool(case: Case, source: str, target: str) -> list[str]:
    job = widening_warp(case)
    require(job.address == "border")
    name = choose(
        {"linear": "triangle", "cubic": "catmull-rom", "lanczos3": "lanczos3"}, job.filter
    )
    matrix = np.reshape(job.matrix(case.source), (3, 3)).T.ravel().tolist()
    size = "{}x{}+0+0".format(*job.size(case.source))
    return [
        source,
        f"--warp:filter={name}",
        listed(matrix),
        "--cut",
        size,
        "--compression",
        "none",
        "-o",
        target,
    ]


def gdal_translate(case: Case, source: str, target: str) -> list[str]:
    job, holes = case.job, case.source.content == "holes"
    if not (isinstance(job, Resize) and (job.filter == "mode" or holes)):
        raise OtherJob
    method = ["-r", "lanczos", "-a_nodata", "nan"] if holes else ["-r", "mode"]
    return ["-q", *method, "-outsize", *map(str, job.size(case.source)), source, target]


COMMANDS = {command.__name__: command for command in (vips, magick, oiiotool, gdal_translate)}
