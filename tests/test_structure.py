"""The rules of docs/architecture.md that a compiler does not check."""

import re
from graphlib import TopologicalSorter

import pytest

from harness import BINARY, ROOT
from outside import tool

SOURCES = {
    str(path.relative_to(ROOT / "src")): path.read_text() for path in ROOT.glob("src/**/*.*")
}
LAYERS = "base program codec meta format device plan input render stats job batch compare cli"


def includes(name):
    return [path for path in re.findall(r'#include "(.*)"', SOURCES[name]) if path in SOURCES]


def test_a_folder_uses_only_those_below_it():
    def height(name):
        return LAYERS.split().index(name.split("/")[0])

    upwards = [(a, b) for a in SOURCES for b in includes(a) if height(b) > height(a)]
    assert not upwards


@pytest.mark.parametrize("ending", [r"(_simd)?\.\w+$", r"/[^/]+$"], ids=["files", "folders"])
def test_nothing_includes_itself_by_way_of_others(ending):
    uses = {}
    for name in SOURCES:
        own = re.sub(ending, "", name)
        uses.setdefault(own, set()).update({re.sub(ending, "", b) for b in includes(name)} - {own})
    # A format or a device takes its interface from the folder above, which only lists it.
    for table in ("format", "device"):
        uses[table] = {used for used in uses.get(table, ()) if not used.startswith(table)}
    assert len(list(TopologicalSorter(uses).static_order())) >= len(uses)


def test_code_asks_what_a_format_holds_and_not_which_it_is():
    asks = re.compile(r"[=!]= &tx_\w+_format|#include \"format/\w+/")
    assert not [
        n for n, text in SOURCES.items() if not n.startswith("format/") and asks.search(text)
    ]


def test_the_engine_never_prints_exits_or_catches_signals():
    library = BINARY.with_name("libtexel_core.a")
    if not library.exists():
        pytest.skip("the engine's library is not beside the program")
    lines = tool("nm --undefined-only --print-file-name", library).stdout.splitlines()
    # nvcc gives each device function a host twin that is never called, and only exits.
    used = {line.split()[-1] for line in lines if not re.search(r"\.cu\.o:.* exit$", line)}
    forbidden = (
        "stdout stderr printf puts putchar perror exit _exit abort signal sigaction setlocale"
    )
    assert "malloc" in used and not used & set(forbidden.split())
