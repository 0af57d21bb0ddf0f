#!/usr/bin/env python3
"""Draws texel's speed-up over the fastest peer, a panel for each file that run.py --json wrote."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot

OURS, THEIRS = "#2a6fdb", "#555555"


def speed_ups(path: Path) -> dict[str, float]:
    results = map(json.loads, path.read_text().splitlines())
    return {r["workload"]: r["speed"] for r in results if r["tool"] == "texel auto"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--panel", nargs=2, action="append", required=True, metavar=("TITLE", "RESULTS")
    )
    args = parser.parse_args()
    count = len(args.panel)
    figure, panels = pyplot.subplots(
        1, count, figsize=(4.5 * count, 3), sharex=True, squeeze=False, layout="constrained"
    )
    for panel, (title, path) in zip(panels[0], args.panel, strict=True):
        speeds = speed_ups(Path(path))
        bars = panel.barh(list(speeds), list(speeds.values()), height=0.6, color=OURS)
        panel.bar_label(bars, fmt="{:.1f}\N{MULTIPLICATION SIGN}", padding=3)
        panel.axvline(1, color=THEIRS, linewidth=1, linestyle="--")
        panel.set(title=title, xlabel="times the speed of the fastest peer (dashed)", xmargin=0.12)
        panel.invert_yaxis()
        panel.tick_params(axis="y", length=0)
        panel.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()
