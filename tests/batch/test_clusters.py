"""One batch spread over many processes by GNU parallel or Slurm: see docs/clusters.md."""

import os
import shutil
import signal
import subprocess

import pytest

from batches import SLOWLY, count_outputs, leftovers, make_inputs, many_names, visible, wait_until
from harness import BINARY, ROOT, words

ARRAY_SCRIPT = ROOT / "share" / "texel-array.sbatch"


@pytest.fixture
def shell(binary, tmp_path):
    """Runs another program in the test's folder, with texel on the PATH, and gives its output."""

    def run(*args, **variables):
        path = f"{BINARY.parent}:{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, "TEXEL": str(BINARY), "HOME": str(tmp_path), **variables}
        return subprocess.check_output(words(*args), cwd=tmp_path, env=env, text=True).strip()

    return run


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_the_documented_gnu_parallel_recipe(texel, shell, tmp_path):
    manual = (ROOT / "docs" / "clusters.md").read_text().splitlines()
    recipe = next(line for line in manual if "| parallel" in line)
    make_inputs(tmp_path / "photos", many_names(12))
    shell("sh -c", [recipe])
    texel("resize -s 512x512 photos -o one")
    assert visible(tmp_path / "thumbs") == visible(tmp_path / "one")


def test_the_array_script_counts_from_any_first_task_and_refuses_gaps(texel, shell, tmp_path):
    def task(number, count):
        values = {"ID": number, "MIN": 1, "MAX": 3, "COUNT": count}
        variables = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}
        shell(ARRAY_SCRIPT, "copy -o out -- in", SLURM_CPUS_PER_TASK="2", **variables)

    make_inputs(tmp_path / "in", many_names(12))
    with pytest.raises(subprocess.CalledProcessError):
        task(1, count=2)
    assert not (tmp_path / "out").exists()
    for number in (1, 2, 3):
        task(number, count=3)
    texel("copy in -o one")
    assert visible(tmp_path / "out") == visible(tmp_path / "one")


@pytest.mark.skipif("TEXEL_TEST_CLUSTER" not in os.environ, reason="run scripts/test slurm")
@pytest.mark.parametrize("disturbed", [False, True], ids=["unbroken", "killed and requeued"])
def test_a_slurm_array_gives_the_tree_of_one_run(texel, shell, tmp_path, disturbed):
    count, out = 600, tmp_path / "out"
    make_inputs(tmp_path / "in", many_names(count))
    texel(SLOWLY, "in -o one")

    def wait_for_the_queue():
        wait_until(lambda: not shell("squeue --noheader"))

    job = shell("sbatch --parsable", ARRAY_SCRIPT, SLOWLY, "in -o out")
    if disturbed:
        wait_until(lambda: count_outputs(out) > count // 8)
        os.kill(task_process(shell, job, 1), signal.SIGKILL)
        wait_for_the_queue()
        assert count_outputs(out) < count and "FAILED" in shell(f"scontrol show job {job}_1")
        shell(f"scontrol requeue {job}_1")
    wait_for_the_queue()

    report = shell(f"scontrol show job {job}")
    assert report.count("JobState=COMPLETED") == 4 and report.count("Restarts=1") == disturbed
    assert visible(out) == visible(tmp_path / "one") and not leftovers(out)


def task_process(shell, job, task):
    """The process that Slurm started for one task of this test's own array."""
    number = shell(f"squeue --noheader --format=%A --jobs={job}_{task}")
    rows = [line.split() for line in shell(f"scontrol listpids {number}").splitlines()[1:]]
    return next(int(row[0]) for row in rows if row[3] == "0")
