"""Folders of inputs, and ways to watch and disturb a batch."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from harness import HUNG_AFTER_SECONDS, tree
from pictures import Picture, noise, seeded

HALVE = "resize -s 50%"
SLOWLY = "resize -s 1500x1500 + resize -s 16x16"  # much work on a small file


def make_inputs(folder, names, side=8):
    """Writes a different small image under each name."""
    for name in names:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Picture(noise(seeded(name), "u8", side, side, 3)).save(path)


def many_names(count):
    return [f"d{n % 3}/{n:04}.{'png' if n % 2 else 'tif'}" for n in range(count)]


def is_hidden(name):
    return any(part.startswith(".") for part in Path(name).parts)


def visible(folder):
    return {name: content for name, content in tree(folder).items() if not is_hidden(name)}


def leftovers(folder):
    """Hidden files other than the batch's record."""
    return [name for name in tree(folder) if is_hidden(name) and not is_record(name)]


def is_record(name):
    return re.fullmatch(r"\.texel-resume(-\d+-of-\d+)?", name)


def statuses(done):
    """From the output of --json, each input's status."""
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({record["input"] for record in records}) == len(records)
    return {record["input"]: record["status"] for record in records}


def redone(done):
    return sorted(name for name, status in statuses(done).items() if status == "ok")


def count_outputs(folder):
    return sum(not name.startswith(".") for *_, names in os.walk(folder) for name in names)


def wait_until(condition):
    deadline = time.monotonic() + HUNG_AFTER_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def paused(texel, *command, **options):
    """Holds a run still while its temporary file exists."""
    with texel.start(*command, stderr=subprocess.PIPE, text=True, **options) as run:
        wait_until(lambda: any(name.endswith(".tmp") for name in os.listdir(texel.folder)))
        time.sleep(0.005)
        run.send_signal(signal.SIGSTOP)
        try:
            assert run.poll() is None
            yield run
        finally:
            run.send_signal(signal.SIGCONT)
            run.said = run.communicate()[1]
