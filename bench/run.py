#!/usr/bin/env python3
"""Times texel beside the peers that are installed: whole processes, file to file.

Prints for each tool its best time, its speed against the fastest peer, the size of its output,
also against zlib level 6, and its peak memory. Exits with 1 if an output of texel is wrong.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

import inputs
import peers
import verify
from options import parse_with_shared_options
from workloads import ENCODINGS, SUITES, WORKLOADS

HERE = Path(__file__).resolve().parent
MODULES = {"libvips": "pyvips", "opencv": "cv2", "pillow": "PIL"}
CORES = len(os.sched_getaffinity(0))


@dataclass
class Result:
    workload: str
    files: int
    tool: str
    seconds: float = 0
    peak_bytes: int = 0
    output_bytes: int = 0
    speed: float | None = None  # the fastest peer's time over this one's
    size_over_zlib: float | None = None
    fault: str = ""

    @property
    def is_texel(self) -> bool:
        return self.tool.startswith("texel")

    def line(self) -> str:
        start = f"{self.workload:10}{self.files:5}  {self.tool:12}"
        if not self.output_bytes:
            return f"{start}FAILED: {self.fault}"
        speed = f"{self.speed:.2f}x" if self.speed else "-"
        size = f"{self.size_over_zlib:.3f}" if self.size_over_zlib else "-"
        return (
            f"{start}{self.seconds:9.4f}{speed:>9}{self.output_bytes / 1e6:11.2f}{size:>8}"
            f"{self.peak_bytes / 1e6:9.0f}  {self.fault and 'WRONG: ' + self.fault}"
        ).rstrip()


HEADING = "workload  files  tool          seconds    speed  output MB  / zlib  peak MB"


class Contest:
    """One workload. Every tool writes to the same folder, which is emptied before each run."""

    def __init__(self, name: str, source: Path, scratch: Path, args: argparse.Namespace) -> None:
        self.name, self.workload, self.args = name, WORKLOADS[name], args
        self.source, self.output = source, scratch / "output"
        self.sources = sorted(source.iterdir())
        self.targets = [self.output / (p.stem + self.workload.output_suffix) for p in self.sources]
        self.checked = range(len(self.sources))[-inputs.DIFFERENT_FILES :]
        self.zlib_bytes = 0
        with ThreadPoolExecutor() as pool:
            checked = (self.sources[n] for n in self.checked)
            self.references = list(pool.map(lambda p: verify.Reference(self.workload, p), checked))

    def vips_command(self) -> list[str]:
        pairs = zip(self.sources, self.targets, strict=True)
        calls = [peers.vips_arguments(self.workload, str(s), str(t)) for s, t in pairs]
        if len(calls) == 1:
            return [self.args.vips, *calls[0]]
        listing = self.output.with_name("calls")
        listing.write_text("\0".join(word for call in calls for word in call))
        return ["xargs", "-0", f"-a{listing}", f"-n{len(calls[0])}", f"-P{CORES}", self.args.vips]

    def commands(self) -> dict[str, list[str]]:
        args, workload = self.args, self.workload
        single = len(self.sources) == 1
        source = str(self.sources[0] if single else self.source)
        target = str(self.targets[0] if single else self.output)
        texel = [args.texel, *workload.texel_command(), "-q", source, "-o", target]
        commands = {f"texel {device}": [*texel, "-d", device] for device in args.devices}
        for peer in args.peers:
            if peer == "vips":
                suits = self.name in ENCODINGS or (single and workload.operation != "gradient")
                if suits and shutil.which(args.vips):
                    commands[peer] = self.vips_command()
            elif self.name in ENCODINGS and peer != "libvips":
                continue
            elif find_spec(MODULES[peer]) and (peer, workload.operation) != ("pillow", "gradient"):
                worker = [sys.executable, str(HERE / "peers.py"), peer, self.name]
                commands[peer] = [*worker, str(self.source), str(self.output)]
        return commands

    def time(self, command: list[str], result: Result) -> bool:
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        stopwatch = [sys.executable, "-I", "-S", str(HERE / "stopwatch.py")]
        # Up to this size libvips rotates in memory rather than through a temporary file.
        environment = {**os.environ, "VIPS_DISC_THRESHOLD": "8g"}
        done = subprocess.run(
            [*stopwatch, *command], capture_output=True, text=True, env=environment
        )
        if done.returncode != 0:
            result.fault = (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
            return False
        seconds, peak = done.stdout.split()[-2:]
        result.seconds = min(float(seconds), result.seconds or float(seconds))
        result.peak_bytes = max(result.peak_bytes, int(peak))
        return True

    def judge(self, result: Result) -> None:
        if not all(target.is_file() for target in self.targets):
            result.fault = "outputs are missing"
            return
        result.output_bytes = sum(target.stat().st_size for target in self.targets)
        checked = [self.targets[n] for n in self.checked]
        with ThreadPoolExecutor() as pool:
            faults = pool.map(lambda r, p: r.fault(p, result.is_texel), self.references, checked)
            result.fault = max(faults)
            if self.workload.output != "plain" and not self.zlib_bytes and not result.fault:
                self.zlib_bytes = sum(
                    pool.map(lambda p: verify.zlib_size(self.workload, p), checked)
                )
        if self.zlib_bytes:
            result.size_over_zlib = sum(path.stat().st_size for path in checked) / self.zlib_bytes

    def hold(self) -> list[Result]:
        commands = self.commands()
        results = [Result(self.name, len(self.sources), tool) for tool in commands]
        for result in results:
            if self.time(commands[result.tool], result):
                self.judge(result)
        rivals = [result for result in results if not result.is_texel and not result.fault]
        for _ in range(self.args.repeats - 1):
            for result in results:  # a peer that is far behind cannot become the fastest
                behind = result in rivals and result.seconds > 1.5 * min(r.seconds for r in rivals)
                if not result.fault and not behind:
                    self.time(commands[result.tool], result)
        for result in results:
            if rivals and not result.fault:
                result.speed = min(rival.seconds for rival in rivals) / result.seconds
        shutil.rmtree(self.output)
        return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", type=Path, nargs="?", help="a folder of images to cut the inputs from")
    add(
        "--only",
        nargs="+",
        choices=[*SUITES, *WORKLOADS],
        default=["jobs"],
        metavar="NAME",
        help=f"suites ({', '.join(SUITES)}) or workloads ({', '.join(WORKLOADS)}); default: jobs",
    )
    add("--batch", type=int, default=48, help="files in a batch; default: %(default)s")
    add("--devices", nargs="+", default=["auto"], help="cpu, gpu or auto; default: auto")
    add("--peers", nargs="*", choices=["vips", *MODULES], default=["vips", *MODULES])
    add("--vips", default="vips", help="libvips' command")
    return parse_with_shared_options(parser)


def main() -> None:
    args = parse_arguments()
    names = [name for choice in args.only for name in SUITES.get(choice, [choice])]
    results: list[Result] = []
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        folders = {name: (args.inputs or Path(scratch)) / name for name in names}
        missing = [name for name in names if not folders[name].is_dir()]
        if missing and not args.images:
            sys.exit(f"name a folder of images to make the inputs of {missing[0]} from")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(
                pool.map(
                    lambda n: inputs.make(args.images, WORKLOADS[n], args.batch, folders[n]),
                    missing,
                )
            )

        print(f"{CORES} cores, best of {args.repeats}\n{HEADING}", flush=True)
        for name in names:
            contest = Contest(name, folders[name], Path(scratch), args).hold()
            print(*(result.line() for result in contest), sep="\n", flush=True)
            results += contest
            if args.json:
                args.json.write_text("".join(json.dumps(asdict(r)) + "\n" for r in results))
    sys.exit(any(result.fault for result in results if result.is_texel))


if __name__ == "__main__":
    main()
