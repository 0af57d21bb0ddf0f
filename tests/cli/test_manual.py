"""--version, the manual page, and completions as real shells use them."""

import os
import pty
import re
import shutil
import subprocess

import pytest

from harness import HUNG_AFTER_SECONDS

COMPLETIONS = {  # what is typed before Tab: the word that it becomes
    "resi": "resize",
    "resize --shri": "--shrink-only",
    "resize --fit cov": "cover",
    "resize --fit=cov": "--fit=cover",
    "convert -f mit": "mitchell",
    "resize -s 50% + grad": "gradient",
    "resize -s 50% + gradient --kind hill": "hillshade",
    "resize -s 50% + gradient --shri": "--shri",
    "resize --shrink-only pho": "photo.png",
    "copy -o pho": "photo.png",
    "copy --crop pho": "pho",
    "copy --temp p": "pile",
    "compare --tol": "--tolerance",
}


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def test_the_version_names_the_libraries(texel):
    printed = texel("--version").stdout
    assert re.match(r"texel \d+\.\d+\.\d+\ncpu: (portable|avx2|avx512)\ngpu: .*CUDA", printed)
    for library in [
        "libpng",
        "libtiff",
        "libdeflate",
        "ISA-L",
        "zlib",
        "lcms2",
        "expat",
        "jansson",
    ]:
        assert re.search(rf"^{library} \d+\.\d+\S*$", printed, re.MULTILINE), library


@pytest.mark.parametrize("what", ["", "tcsh", "man bash"])
def test_generate_lists_its_choices(texel, what):
    assert "fish" in texel.refuses("--generate", what, status=2)


def test_the_manual_page_says_all_that_help_does(texel):
    need("groff")
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
        input=texel("--generate man").stdout,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    manual = " ".join(done.stdout.split())
    commands = re.findall(r"^  texel (\w+)", texel("--help").stdout, re.MULTILINE)
    assert commands
    for command in commands:
        for line in texel(command, "--help").stdout.splitlines():
            text = " ".join(line.split()).removeprefix("Usage: ").removeprefix("# ")
            assert text.removesuffix(":") in manual or text == "Examples:"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "photo.png").touch()
    (tmp_path / "pile").mkdir()


def type_into(shell, folder, keys):
    """Types at an interactive shell, whose texel notes its last word. Gives those words."""
    terminal, device = pty.openpty()
    process = subprocess.Popen(
        shell,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb"},
        stdin=device,
        stdout=device,
        stderr=device,
        start_new_session=True,
    )
    os.write(terminal, f'texel() {{ echo "${{@: -1}}" >> words; }}\n{keys}exit\n'.encode())
    try:
        process.wait(HUNG_AFTER_SECONDS)
    finally:
        process.kill()
        os.close(device)
        os.close(terminal)
    return (folder / "words").read_text().split()


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc", "-i"], "source _texel"),
        (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
    ],
    ids=["bash", "zsh"],
)
def test_tab_completes(texel, tmp_path, files, shell, setup):
    need(shell[0])
    (tmp_path / "_texel").write_text(texel("--generate", shell[0]).stdout)
    keys = setup + "\n" + "".join(f"texel {typed}\t\n" for typed in COMPLETIONS)
    words = type_into(shell, tmp_path, keys)
    assert [word.rstrip("/=") for word in words] == list(COMPLETIONS.values())


def test_fish_completes(texel, tmp_path, files):
    need("fish")
    script = texel("--generate fish").stdout + "".join(
        f"echo (complete -C 'texel {typed}')[1]\n" for typed in COMPLETIONS
    )
    done = subprocess.run(
        ["fish", "--no-config", "-c", script],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path / ".home")},
        capture_output=True,
        text=True,
    )
    assert not done.stderr
    for (typed, word), offer in zip(COMPLETIONS.items(), done.stdout.splitlines(), strict=True):
        assert (offer.split("\t")[0].rstrip("/") or typed.split()[-1]) == word
