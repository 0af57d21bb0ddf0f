#!/usr/bin/env python3
"""Times every kind of job with texel and with each installed peer that does the same job.

Commands are timed as whole processes. Libraries run inside this process, which is warm, and
beside them texel is spared the time of `texel --version`. A peer counts only if its output roughly
agrees with texel's. The ratio is texel's time over the fastest peer's, so above 1 texel is slower.
Exits with 1 if texel fails, or if no peer that ran agrees with it.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import sweep_commands
import sweep_inputs
from inputs import Samples
from options import parse_with_shared_options
from sweep_cases import CASES, Case, Measure, Pages
from sweep_commands import COMMANDS, Files
from sweep_libraries import LIBRARIES, PERCENTILES, Library, OtherJob

CORES = len(os.sched_getaffinity(0))
# The mean difference that is allowed, as a share of the samples' mean deviation. Peers' filters,
# rims and rounding differ by less; a wrong angle, scale or channel order by more.
AGREEMENT = 0.15


@dataclass
class Result:
    case: str
    seconds: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # peers that tried, and why
    fault: str = ""
    start_up: float = 0  # texel's, which is not charged against a warm library

    @property
    def ours(self) -> float:
        spared = self.start_up if self.best_peer in LIBRARIES else 0
        return max(self.seconds["texel"] - spared, self.seconds["texel"] / 10)

    @property
    def best_peer(self) -> str:
        return min(self.seconds.keys() - {"texel"}, key=self.seconds.__getitem__, default="")

    @property
    def ratio(self) -> float | None:
        return self.ours / self.seconds[self.best_peer] if self.best_peer else None

    def line(self) -> str:
        if self.fault:
            return f"{self.case:62} FAILED: {self.fault}"
        line = f"{self.case:62}{self.ours * 1e3:9.2f}"
        if self.ratio:
            line += f"{self.seconds[self.best_peer] * 1e3:9.2f}{self.ratio:7.2f}  {self.best_peer}"
        return line + "".join(f"  [{peer}: {why}]" for peer, why in self.left_out.items())


@dataclass
class Entrant:
    run: Callable[[], object]
    samples: Callable[[object], Samples]  # of the run that returned this


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


CLOCKS: dict[str, Callable[[], float]] = {"wall": time.perf_counter, "cpu": cpu_seconds}


def start_up_seconds(texel: str, clock: Callable[[], float]) -> float:
    def once() -> float:
        start = clock()
        subprocess.run([texel, "--version"], capture_output=True, check=True)
        return clock() - start

    return min(once() for _ in range(20))


def difference(ours: Samples, theirs: Samples) -> float:
    ours, theirs = np.squeeze(ours), np.squeeze(theirs)
    if ours.shape != theirs.shape:
        return np.inf
    ours, theirs = (s.ravel()[:: 1 + s.size // 700_000 * 7].astype(float) for s in (ours, theirs))
    spread = np.nanmean(np.abs(ours - np.nanmean(ours)))
    return float(np.nanmean(np.abs(ours - theirs)) / (spread or 1e-9))


def printed_numbers(job: Measure, text: str) -> Samples:
    if job.what == "sample":
        return np.loadtxt(text.splitlines())
    if job.what in ("same", "close"):
        return np.zeros(1)  # the status said so
    info = json.loads(text.splitlines()[0])
    if job.what == "size":
        return np.array([info["width"], info["height"]])
    return np.array([[c["mean"], *(c[f"p{p}"] for p in PERCENTILES)] for c in info["stats"]])


class Contest:
    """One case. Every tool writes to the same folder, which is emptied before each run."""

    def __init__(self, case: Case, args: argparse.Namespace, scratch: Path) -> None:
        self.case, self.args, self.output = case, args, scratch / "output"
        sources = sweep_inputs.make(args.images, case.source, args.inputs or scratch)
        targets = [self.output / (source.stem + case.suffix) for source in sources]
        self.files = Files(sources, sweep_inputs.make_second(case, sources[0], scratch), targets)

    def written(self, _: object = None) -> Samples:
        last = max(self.output.glob("[!.]*"), key=lambda path: int(path.stem))
        array = self.output / ".decoded.npy"
        subprocess.run(
            [self.args.texel, "copy", "-qdcpu", "--expand", last, "-o", array], check=True
        )
        samples: Samples = np.load(array)
        return samples

    def call(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        if self.case.route == "pipe":
            pipe = 'set -o pipefail; cat "$1" | "${@:3}" | cat > "$2"'
            ends = str(self.files.sources[0]), str(self.files.targets[0])
            command = ["bash", "-c", pipe, "-", *ends, *command]
        return subprocess.run(command, capture_output=True, check=True, text=True)

    def texel(self) -> Entrant:
        case, files = self.case, self.files
        command = [self.args.texel, *sweep_commands.texel(case, files), "-d", self.args.device]

        def run() -> str:
            done = self.call(command)
            return done.stdout + done.stderr * (case.route == "memory")

        if isinstance(job := case.job, Measure):
            return Entrant(run, lambda text: printed_numbers(job, str(text)))
        return Entrant(run, self.written)

    def library(self, library: Library) -> Entrant:
        case, sources, targets = self.case, self.files.sources, self.files.targets
        batch = len(sources) > 1
        library.use_threads(1 if batch or case.route == "memory" else CORES)
        if case.route == "memory":
            image = library.hold(sources[0])
            return Entrant(lambda: library.compute(image), library.samples)

        def convert(source: Path, target: Path) -> object:
            result = library.transform(library.read(source))
            if isinstance(case.job, Measure) or case.job == Pages("stack"):
                return result
            library.write(result, target)
            return None

        def run() -> object:
            if not batch or CORES == 1:
                results = list(map(convert, sources, targets))
            else:
                with ThreadPoolExecutor(CORES) as pool:
                    results = list(pool.map(convert, sources, targets))
            if case.job == Pages("stack"):
                library.write(np.array(results), targets[0])
            return results[0]

        return Entrant(run, library.samples if isinstance(case.job, Measure) else self.written)

    def peer(self, name: str) -> Entrant:
        if name in LIBRARIES:
            if self.case.route in ("process", "pipe"):
                raise OtherJob
            return self.library(LIBRARIES[name](self.case, self.files.second))
        words = COMMANDS[name](self.case, str(self.files.sources[0]), str(self.files.targets[0]))
        return Entrant(lambda: self.call([name, *words]), self.written)

    def time(self, name: str, entrant: Entrant, result: Result) -> object:
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        clock = CLOCKS[self.args.clock]
        start = clock()
        returned = entrant.run()
        seconds = clock() - start
        if name == "texel" and self.case.route == "memory":
            seconds = float(re.findall(r"compute ([\d.]+) ms", str(returned))[0]) / 1e3
        result.seconds[name] = min(seconds, result.seconds.get(name, seconds))
        return returned

    def agreeing_peers(self, ours: Samples, result: Result) -> Iterator[tuple[str, Entrant]]:
        for name in self.args.peers:
            try:
                entrant = self.peer(name)
                gap = difference(ours, entrant.samples(self.time(name, entrant, result)))
                if gap <= AGREEMENT:
                    yield name, entrant
                    continue
                result.left_out[name] = f"differs by {gap:.2f}"
            except OtherJob:
                pass
            except Exception as error:  # each library has its own for what it cannot do
                result.left_out[name] = "failed: " + " ".join(str(error).split())[:60]
            result.seconds.pop(name, None)

    def hold(self) -> Result:
        result, texel = Result(self.case.name), self.texel()
        try:
            ours = texel.samples(self.time("texel", texel, result))
        except subprocess.CalledProcessError as error:
            return Result(self.case.name, fault=(error.stderr or str(error)).strip())
        peers = dict(self.agreeing_peers(ours, result))
        if not peers and any(why.startswith("differs") for why in result.left_out.values()):
            result.fault = f"no peer agrees: {result.left_out}"
        for _ in range(self.args.repeats - 1):
            self.time("texel", texel, result)
            for name, entrant in peers.items():  # one that is far behind cannot become the fastest
                if result.seconds[name] < min(
                    2 * result.seconds[result.best_peer], 8 * result.seconds["texel"]
                ):
                    self.time(name, entrant, result)
        return result


def summarise(results: list[Result], worst: int) -> None:
    ranked = sorted((r for r in results if r.ratio), key=lambda r: r.ratio or 0)
    ratios = [r.ratio for r in ranked if r.ratio]
    print(
        f"\n{len(results)} cases, {len(ranked)} with a peer, {sum(r > 1 for r in ratios)} above 1"
    )
    if ratios:
        print(f"The median ratio is {statistics.median(ratios):.2f}. The worst:")
    print(*(r.line() for r in ranked[-worst:] + [r for r in results if r.fault]), sep="\n")


def parse_arguments() -> argparse.Namespace:
    installed = [name for name, library in LIBRARIES.items() if find_spec(library.module)]
    installed += filter(shutil.which, COMMANDS)
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", type=Path, help="a folder of images to cut the inputs from")
    add("--only", default="", metavar="REGEX", help="the cases whose names match")
    add("--clock", choices=CLOCKS, default="wall", help="default: %(default)s")
    add("--cold", action="store_true", help="charge texel for starting against libraries too")
    add("--device", default="auto", help="cpu, gpu or auto; default: %(default)s")
    add("--peers", nargs="*", choices=installed, default=installed)
    add("--worst", type=int, default=10, help="how many to repeat last; default: %(default)s")
    return parse_with_shared_options(parser)


def main() -> None:
    args = parse_arguments()
    os.environ["VIPS_DISC_THRESHOLD"] = "8g"  # or it would turn large images through a file
    cases = [c for c in CASES if re.search(args.only, c.name)]
    print(f"{CORES} cores, {args.clock} time, best of {args.repeats}; {', '.join(args.peers)}")
    start_up = 0 if args.cold else start_up_seconds(args.texel, CLOCKS[args.clock])
    print(f"Beside a library, texel's time is less {start_up * 1e3:.2f} ms for starting")
    print(f"{'case':62} texel ms  peer ms  ratio", flush=True)
    results = []
    with tempfile.TemporaryDirectory(dir=args.work) as scratch, suppress(KeyboardInterrupt):
        for case in cases:
            try:
                contest = Contest(case, args, Path(scratch))
            except OSError as error:  # a codec or a colour profile is not installed
                print(f"{case.name:62} skipped: {error}")
                continue
            results.append(contest.hold())
            results[-1].start_up = start_up * (case.route != "memory")
            print(results[-1].line(), flush=True)
            if args.json:
                args.json.write_text(
                    "".join(json.dumps(asdict(r) | {"ratio": r.ratio}) + "\n" for r in results)
                )
    summarise(results, args.worst)
    sys.exit(any(result.fault for result in results))


if __name__ == "__main__":
    main()
