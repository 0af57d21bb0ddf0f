"""The options that the benchmarks share."""

import argparse
import shutil
from pathlib import Path


def parse_with_shared_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    add = parser.add_argument
    program = Path(__file__).resolve().parents[1] / "build" / "texel"
    add("--texel", default=str(program), help="the program")
    add("--repeats", type=int, default=3, help="runs of each tool; default: %(default)s")
    add("--inputs", type=Path, help="keep the inputs here, and reuse those that are there")
    add("--work", type=Path, default="/dev/shm", help="for scratch files; default: %(default)s")
    add("--json", type=Path, help="also write the results to this file, an object a line")
    args = parser.parse_args()
    if not shutil.which(args.texel):
        parser.error(f"{args.texel} is not there: build it, or name it with --texel")
    return args
