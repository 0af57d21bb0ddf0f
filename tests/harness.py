"""Runs the texel program as a user would, and checks what holds for every run."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("TEXEL", ROOT / "build" / "texel")).resolve()
SHARED = Path(os.environ.get("TEXEL_SHARED", ROOT.parent / "shared")).resolve()

TYPES = {
    "u8": np.uint8,
    "u16": np.uint16,
    "u32": np.uint32,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
DEVICE_COMMANDS = {"copy", "convert", "resize", "warp", "gradient", "sample"}
HUNG_AFTER_SECONDS = 300


def words(*args):
    """Splits strings as a shell does; a path or a number is one word, and a list is literal."""
    result = []
    for arg in args:
        if isinstance(arg, str):
            result += shlex.split(arg)
        elif isinstance(arg, list | tuple):
            result += map(str, arg)
        else:
            result.append(str(arg))
    return result


@dataclass
class Texel:
    """The program, run in `folder` with `device_options` added to each command that takes them."""

    folder: Path
    device_options: tuple[str, ...] = ()

    def arguments(self, *args):
        given = words(*args)
        if given and given[0] in DEVICE_COMMANDS:
            for option, value in zip(*[iter(self.device_options)] * 2, strict=True):
                if not {option, {"-d": "--device"}.get(option)} & set(given):
                    given[1:1] = option, value
        return given

    def start(self, *args, **options):
        return subprocess.Popen([BINARY, *self.arguments(*args)], cwd=self.folder, **options)

    def __call__(self, *args, status=0, env=None, **options):
        """Runs one command and demands its exit status, unless that is None."""
        options = {"stdout": subprocess.PIPE, "text": True, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        if options["text"]:
            options["errors"] = "surrogateescape"
        arguments = self.arguments(*args)
        done = subprocess.run(
            [BINARY, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stderr=subprocess.PIPE,
            timeout=HUNG_AFTER_SECONDS,
            **options,
        )
        assert status in (None, done.returncode), (
            f"texel {shlex.join(arguments)}: status {done.returncode}, not {status}\n{done.stderr}"
        )
        return done

    def refuses(self, *args, status=1, **options):
        """Demands a failure that says one line and changes no file. Returns the line."""
        before = tree(self.folder)
        done = self(*args, status=status, **options)
        assert not done.stdout
        assert done.stderr.startswith("texel: ") and done.stderr.count("\n") == 1, done.stderr
        assert tree(self.folder) == before
        return done.stderr

    def script(self, commands, **options):
        """Runs many commands in one process, which pays for start-up and CUDA once."""
        lines = [shlex.join(self.arguments(*command)) + "\n" for command in commands]
        (self.folder / "script.txt").write_text("".join(lines))
        return self("run script.txt", **options)


def tree(folder):
    """The contents of every regular file under `folder`, hidden ones too, by relative name."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file()
    }
