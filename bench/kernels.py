"""Times texel's kernels beside NPP's and PyTorch's, on images that are already on the GPU.

Needs PyTorch with CUDA, NPP (libnppig), and the program time_kernel from a build with
-DTEXEL_TESTS=ON. Times are milliseconds; `floor` is a device copy that moves as many bytes.
`noise` is the share of white noise's deviation that NPP leaves, which antialiasing would cut to a
quarter in a shrink.
"""

import argparse
import ctypes
import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import torch

SIDE, LAUNCHES = 8192, 30
TYPES = {"u8": (torch.uint8, "8u"), "u16": (torch.int16, "16u"), "f32": (torch.float32, "32f")}
NPP_FILTERS = {"linear": 2, "cubic": 4, "lanczos3": 16}


@dataclass(frozen=True)
class Job:
    name: str
    filter: str
    source: int
    result: int

    @property
    def command(self) -> str:
        size = f"-s {self.result}x{self.result} -f {self.filter}"
        if self.name == "rotate":
            return f"warp --rotate 30 {size}"
        return f"resize {size}" + (" --no-antialias" if self.name == "aliased" else "")


JOBS = [
    *(Job(name, "lanczos3", SIDE, SIDE // 4) for name in ("shrink", "aliased")),
    *(Job("enlarge", name, SIDE // 4, SIDE) for name in NPP_FILTERS),
    *(Job("rotate", name, SIDE, SIDE) for name in ("linear", "cubic")),
]


class Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class Rect(ctypes.Structure):
    _fields_ = (("corner", Size), ("size", Size))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int) for name in ("device", "processors", "threads", "block_threads")),
        ("shared_memory", ctypes.c_size_t),
        *((name, ctypes.c_int) for name in ("major", "minor", "flags", "reserved")),
    )


def milliseconds(launch: Callable[[], object]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for _ in range(2):  # the first round warms up
        start.record()
        for _ in range(LAUNCHES):
            launch()
        end.record()
        torch.cuda.synchronize()
    return float(start.elapsed_time(end)) / LAUNCHES


def time_npp(
    npp: ctypes.CDLL, job: Job, suffix: str, src: torch.Tensor, dst: torch.Tensor
) -> float:
    gpu = torch.cuda.get_device_properties(0)
    limits = (gpu.multi_processor_count, gpu.max_threads_per_multi_processor, 1024, 48 << 10)
    context = StreamContext(None, 0, *limits, gpu.major, gpu.minor, 0, 0)
    (a, a_step), (b, b_step) = ((ctypes.c_void_p(t.data_ptr()), t[0].nbytes) for t in (src, dst))
    a_size, b_size = Size(job.source, job.source), Size(job.result, job.result)
    a_rect, b_rect = Rect(Size(), a_size), Rect(Size(), b_size)
    arguments: tuple[object, ...] = (a, a_step, a_size, a_rect, b, b_step, b_size, b_rect)
    if job.name == "rotate":
        c, s, half = math.cos(math.pi / 6), 0.5, SIDE / 2
        matrix = (ctypes.c_double * 6)(c, -s, half * (1 - c + s), s, c, half * (1 - c - s))
        arguments = (a, a_size, a_step, a_rect, b, b_step, b_rect, matrix)
    function = npp[f"nppi{'WarpAffine' if job.name == 'rotate' else 'Resize'}_{suffix}_Ctx"]

    def launch() -> None:
        if (status := function(*arguments, NPP_FILTERS[job.filter], context)) < 0:
            raise RuntimeError(f"NPP failed with status {status}")

    return milliseconds(launch)


def time_pytorch(job: Job, src: torch.Tensor) -> float:
    """PyTorch resizes only floats, and has no Lanczos: its antialiased bicubic stands in."""
    if job.name == "rotate" or not src.is_floating_point():
        return math.nan
    batch = src.permute(2, 0, 1)[None].contiguous()
    mode = "bilinear" if job.filter == "linear" else "bicubic"
    return milliseconds(
        lambda: torch.nn.functional.interpolate(
            batch, job.result, mode=mode, antialias=job.name == "shrink"
        )
    )


def measure(program: str, npp: ctypes.CDLL, job: Job, type_name: str, channels: int) -> str:
    dtype, npp_type = TYPES[type_name]
    src = (torch.rand(job.source, job.source, channels, device="cuda") * 255).to(dtype)
    dst = torch.empty(job.result, job.result, channels, device="cuda", dtype=dtype)
    halves = torch.empty(2, (src.nbytes + dst.nbytes) // 2, device="cuda", dtype=torch.uint8)
    floor = milliseconds(lambda: halves[0].copy_(halves[1]))
    theirs = time_npp(npp, job, f"{npp_type}_C{channels}R", src, dst)
    noise = float(dst[len(dst) // 2].float().std() / src[0].float().std())
    pytorch = time_pytorch(job, src)
    command = [program, str(job.source), str(channels), type_name, *job.command.split()]
    ours = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    figures = "".join(f"{value:9.3f}" for value in (ours, theirs, pytorch, floor, noise))
    return f"{job.name:8}{job.filter:9}{type_name:4}{channels:2}{figures}{theirs / ours:8.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/time_kernel")
    parser.add_argument("--npp", default="libnppig.so", help="NPP's geometry library")
    parser.add_argument("--images", nargs="+", default=["u8x4", "u8x1", "u8x3", "u16x4", "f32x4"])
    args = parser.parse_args()
    npp = ctypes.CDLL(args.npp)
    print(torch.cuda.get_device_name())
    headings = ("texel", "NPP", "PyTorch", "floor", "noise", "vs NPP")
    print(" " * 23 + "".join(f"{heading:>9}" for heading in headings))
    for image in args.images:
        type_name, channels = image.split("x")
        for job in JOBS:
            print(measure(args.program, npp, job, type_name, int(channels)), flush=True)


if __name__ == "__main__":
    main()
