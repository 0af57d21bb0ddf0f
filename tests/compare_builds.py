"""Demands the same files, messages and exit statuses from two builds, for a change that users
must not see:

    build/venv/bin/python tests/compare_builds.py OLD_TEXEL NEW_TEXEL
"""

import hashlib
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import SHARED
from pictures import pick, seeded

STEPS = [
    "copy",
    "copy --expand",
    "copy --crop 20x20-3+5 --flip x",
    "copy --channels 0",
    "copy --channels 0 --colormap magma --range auto",
    "copy --project max",
    "copy --project mean",
    "copy --tile 16 --pyramid",
    "resize -s 40%",
    "resize -s 33x -f mode",
    "resize -s 50x50 --fit pad -f lanczos3 --linear",
    *(
        f"resize -s 61x37 --fit stretch -f {name}"
        for name in ("nearest", "linear", "mitchell", "gaussian", "area", "lanczos2", "hw-linear")
    ),
    *(
        f"warp --rotate 17 -s 64x64 -f {name}"
        for name in (
            "nearest",
            "linear",
            "cubic",
            "mitchell",
            "gaussian",
            "area",
            "lanczos3",
            "mode",
        )
    ),
    "warp --affine 0.3,0.1,0,0,0.4,2 -s 40x40 -a mirror",
    "resize -s 64x + gradient",
    "resize -s 64x + gradient --kind hillshade",
    "gradient --kind xy",
]
ENDINGS = [
    "",
    "",
    "",
    "-t f32",
    "-t u8 --range 2%:98%",
    "-t u16",
    "--strip",
    "--nodata 0",
    "--page 0",
]
OUTPUTS = ["out.png", "out.png", "out.tif", "out.tif", "out.npy", "out.raw", "folder/"]


def commands():
    for path in sorted(SHARED.glob("corpus/*/*")):
        rng, name = seeded(path.name), shlex.quote(str(path))
        yield f"info --json --stats {name}"
        yield f"sample -f cubic --explain --at 3.2,4.7 {name}"
        for _ in range(12 if path.parent.name == "tiff" else 3):
            output = pick(rng, OUTPUTS)
            yield f"{pick(rng, STEPS)} {pick(rng, ENDINGS)} --json {name} -o {output}"
        yield f"compare --json {name} {shlex.quote(str(SHARED / 'corpus/png/basn2c08.png'))}"
    for command in ("copy", "resize", "warp", "gradient", "sample", "compare", "info", "run"):
        yield f"{command} --help"
    yield from (f"copy --format {word} a -o b" for word in ("tif", "jpeg", "pgn"))
    yield from ("copy a.png -o b.jpg", "--generate man", "--generate bash")


def outcome(program, command):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([program, *shlex.split(command)], cwd=folder, capture_output=True)
        files = {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:12]
            for path in Path(folder).rglob("[!.]*.*")
        }
    return (
        done.returncode,
        sorted(done.stdout.splitlines()),
        sorted(done.stderr.splitlines()),
        files,
    )


def main():
    old, new = (Path(name).resolve() for name in sys.argv[1:])

    def differs(command):
        pairs = zip(outcome(old, command), outcome(new, command), strict=True)
        changes = [f"  {a!r:.400}\n  {b!r:.400}" for a, b in pairs if a != b]
        if changes:
            print(command, *changes, sep="\n", flush=True)
        return bool(changes)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(differs, commands()))
    print(f"{sum(results)} of {len(results)} commands differ")
    sys.exit(any(results))


if __name__ == "__main__":
    main()
